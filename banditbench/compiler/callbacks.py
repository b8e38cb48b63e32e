"""Answers machine code that hands a call to Python. `operations/delegating.py` writes the other side.

The arguments come, and the results go back, in one array of words. A form says how to read them:

    ["known", value]               no word
    ["number", dtype, is_numpys]   one word
    ["array", dtype, ndim, cls]    its address, its shape and its strides; cls is "ndarray" or "list"
    ["tuple", forms]               each member in turn
    ["rng"]                        the address of a generator's state
"""

import ctypes
import json
import pkgutil
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

Form: TypeAlias = list[Any]
MOST_WORDS = 64
STATE_BYTES = 40  # of an SFC64
_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.POINTER(ctypes.c_int64 * MOST_WORDS))
_last = threading.local()  # the last results, which must live until machine code has copied them


class _Borrowed:
    """Memory of the machine code's, in the form that NumPy takes."""

    def __init__(self, address: int, dtype: str, shape: list[int], strides: list[int]) -> None:
        layout = {"shape": tuple(shape), "strides": tuple(strides), "typestr": np.dtype(dtype).str}
        self.__array_interface__ = {"version": 3, "data": (address, True), **layout}


def callback(request: str) -> Any:
    """A C function that makes the call, and returns 0 unless that raised or gave a result of another form."""
    name, positional, named, result_form = json.loads(request)
    function = pkgutil.resolve_name(name)
    generator = np.random.Generator(np.random.SFC64(0))
    state = generator.bit_generator.ctypes.state_address

    def answer(place: Any) -> int:
        words, lent = place.contents, list[int]()

        def borrow_generator(address: int) -> np.random.Generator:
            ctypes.memmove(state, address, STATE_BYTES)
            lent.append(address)
            return generator

        try:
            given = iter(words)
            arguments = [_read(form, given, borrow_generator) for form in positional]
            keywords = {key: _read(form, given, borrow_generator) for key, form in named.items()}
            _last.arrays = []
            with np.errstate(all="ignore"):
                results = list(_written(result_form, function(*arguments, **keywords)))
            words[: len(results)] = results
        except BaseException:  # it cannot cross machine code, and the interpreter's replay will raise it again
            return 1
        for address in lent:
            ctypes.memmove(address, state, STATE_BYTES)
        return 0

    return _Callback(answer)


def _read(form: Form, words: Iterator[int], borrow_generator: Callable[[int], Any]) -> Any:
    match form:
        case ["known", value]:
            return value
        case ["number", dtype, is_numpys]:
            word = np.int64(next(words))
            number = word.view(dtype) if dtype != "bool" else np.bool_(word & 1)
            return number if is_numpys else number.item()
        case ["array", dtype, ndim, cls]:
            address, *numbers = (next(words) for _ in range(1 + 2 * ndim))
            array = np.asarray(_Borrowed(address, dtype, numbers[:ndim], numbers[ndim:]))
            return array.tolist() if cls == "list" else array
        case ["tuple", forms]:
            return tuple(_read(each, words, borrow_generator) for each in forms)
    return borrow_generator(next(words))


def _written(form: Form, result: Any) -> Iterator[int]:
    match form:
        case ["tuple", forms]:
            for each, member in zip(forms, result, strict=True):
                yield from _written(each, member)
        case ["number", dtypes, _]:
            number = np.asarray(result)
            if number.ndim or number.dtype.name not in dtypes:
                raise TypeError
            yield int(number.astype(np.float64).view(np.int64) if "float64" in dtypes else number)
        case ["array", dtypes, ndim, _]:
            if result.ndim != ndim or result.dtype.name not in dtypes:
                raise TypeError
            _last.arrays.append(array := result.astype("float64" if "float64" in dtypes else dtypes[-1]))
            yield from (array.__array_interface__["data"][0], *array.shape, *array.strides)
