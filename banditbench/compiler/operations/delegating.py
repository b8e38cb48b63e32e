"""Hands a call to Python, for a function that changes nothing but the generator that it is given.

The answer is exact by construction, and takes as long as in the interpreter. `callbacks.py` is the other side.
"""

import json
import pkgutil
import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from banditbench.compiler import plain
from banditbench.compiler.callbacks import MOST_WORDS, Form
from banditbench.compiler.operations.elements import sizes_of, strides_of
from banditbench.compiler.operations.steps import address, answer, c_function, is_sequence, known, scratch
from banditbench.compiler.translation import objects
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.table import step
from banditbench.compiler.translation.types import (
    INT,
    MEMORY,
    NONE,
    NUMBERS,
    RNG,
    WIDTHS,
    Array,
    Constant,
    List,
    Number,
    Tuple,
    Type,
    Value,
)

_DECIDE_THE_FORM = ("axis", "ddof", "k", "n", "deg", "ord")  # a literal for one of these keywords is sent as it is


class UnsupportedResult:
    """A member of a result that compiled code cannot hold. It may be ignored, and not used."""


@step
def in_the_interpreter(code: Code, name: Value, *arguments: Value, **keywords: Value) -> Value:
    """`name` is as `pkgutil.resolve_name` takes it."""
    words: list[Value] = []
    kept: list[Value] = []
    positional = [_sent(code, each, words, kept) for each in arguments]
    named = {key: _sent(code, each, words, kept, key in _DECIDE_THE_FORM) for key, each in keywords.items()}
    mixed = any(len(_item(each.type).widths) > 1 for each in (*words, *kept))
    result = _result_type(code, pkgutil.resolve_name(known(name)), positional, named, mixed)
    if len(words) > MOST_WORDS:
        raise Unlisted
    memory = scratch(code, answer(MOST_WORDS))
    for position, each in enumerate(words):
        objects.store(code, memory, position, each)
    request = json.dumps([known(name), positional, named, _form_of(result)])
    failed = c_function(code, answer(f"python {request}"), answer(int), memory)
    code.require(f"{failed} == 0", f"{known(name).partition(':')[2]} raised, or gave a result of another type")
    code.primitive("keep", NONE, *kept)
    return _received(code, result, memory, iter(range(MOST_WORDS)))


def _item(type: Type) -> Number:
    return type.item if isinstance(type, Array) else type if isinstance(type, Number) else INT


def _sent(code: Code, value: Value, words: list[Value], kept: list[Value], as_known: bool = False) -> Form:
    """Adds what stands for the value to `words`, and returns its form."""
    value = code.present(value)
    if isinstance(value.type, Constant) and isinstance(known(value), str | bool | None):
        return ["known", known(value)]
    if as_known and isinstance(value.type, Constant) and type(known(value)) in (int, float):
        return ["known", known(value)]
    if value.type == RNG:
        words.append(address(code, value))
        return ["rng"]
    if isinstance(value.type, Tuple) and value.type.cls is tuple:
        return ["tuple", [_sent(code, each, words, kept, as_known) for each in code.members(value)]]
    is_pythons = isinstance(value.type, List) and value.type.item.classes <= {bool, int, float}
    value = apply(code, np.asarray, value) if is_sequence(value) else code.at_run_time(value)
    if isinstance(value.type, Array):
        words += [address(code, value), *sizes_of(code, value), *code.members(strides_of(code, value))]
        kept.append(value)
        return ["array", value.type.item.plain, value.type.ndim, "list" if is_pythons else "ndarray"]
    if not isinstance(value.type, Number):
        raise Unlisted
    words.append(value)
    return ["number", value.type.plain, value.type == value.type.in_numpy]


def _result_type(code: Code, function: Any, positional: list[Form], named: dict[str, Form], mixed: bool) -> Type:
    """Found by calling the function on small samples. The callback checks each real result against it."""
    results = []
    for as_whole in {False, mixed}:
        for whole_number in (2, 1, 0):
            arguments = [_sample(each, whole_number, as_whole) for each in positional]
            keywords = {key: _sample(each, whole_number, as_whole) for key, each in named.items()}
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                results.append(_type_of(function(*arguments, **keywords)))
                break
    if not results or results[0] == Constant(UnsupportedResult):
        raise Unlisted
    return code.program.join(results[0], results[-1])


def _sample(form: Form, whole_number: int, as_whole: bool) -> Any:
    match form:
        case ["known", value]:
            return value
        case ["number", dtype, is_numpys]:
            number = np.array(0.5, dtype)[()] if dtype != plain.INT and not as_whole else np.int64(whole_number)
            return number if is_numpys else number.item()
        case ["array", dtype, ndim, cls]:
            fractions = np.full(2, 0.5) if ndim == 1 else np.full((2,) * ndim, 0.25) + np.eye(2) / 4
            array = fractions if dtype == plain.FLOAT and not as_whole else np.indices((2,) * ndim)[-1]
            array = array.astype(bool) if dtype == plain.BOOL else array
            return array.tolist() if cls == "list" else array
        case ["tuple", forms]:
            return tuple(_sample(each, whole_number, as_whole) for each in forms)
    return np.random.default_rng(0)


def _type_of(result: Any) -> Type:
    if type(result) in NUMBERS:
        return Number.of(type(result))
    if type(result) is np.ndarray and result.dtype.type in NUMBERS:
        item = Number.of(result.dtype.type)
        return Array(item, result.ndim, contiguous=result.ndim == 1) if result.ndim else Constant(UnsupportedResult)
    if isinstance(result, tuple):
        return Tuple(tuple(map(_type_of, result)), type(result))
    return Constant(UnsupportedResult)


def _form_of(result: Type) -> Form:
    dtypes = sorted(_item(result).widths, key=WIDTHS.index)
    match result:
        case Number():
            return ["number", dtypes, None]
        case Array(_, ndim):
            return ["array", dtypes, ndim, None]
        case Tuple(members):
            return ["tuple", list(map(_form_of, members))]
    return ["known", None]


def _received(code: Code, type: Type, memory: Value, positions: Any) -> Value:
    match type:
        case Number():
            return objects.load(code, memory, next(positions), type)
        case Array(item, ndim):
            start, *numbers = (objects.load(code, memory, next(positions), INT) for _ in range(1 + 2 * ndim))
            lent = code.primitive("at_address", MEMORY, start)
            return apply(
                code, np.array, code.primitive("view", Array(item, ndim, False), lent, Value(INT, "0"), *numbers)
            )
        case Tuple(members, cls):
            return code.pack([_received(code, each, memory, positions) for each in members], cls)
    return Value(type)
