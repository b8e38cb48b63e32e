"""Finds the outside code that machine code calls, by the name of its symbol.

Where a result depends on how NumPy was built or on the processor, machine code calls the very code that the
interpreter would, and so gets the same bits.

| Symbol | What it is |
|---|---|
| `c pow` | A function of the C library, under a name that LLVM does not rewrite |
| `ufunc numpy:exp d->d` | A pair of words: a ufunc's inner loop for those types, and the data to give it |
| `random random_beta` | One of the functions of numpy.random's C API |
| `bits next_double` | One of those of its SFC64 |
| `python {...}` | A call of a function through Python: see `callbacks.py` |
"""

import ctypes
import os
import pkgutil
from functools import cache
from typing import Any

import numpy as np

from banditbench.compiler import Uncompilable
from banditbench.compiler.callbacks import callback


class _Ufunc(ctypes.Structure):
    """The start of `PyUFuncObject`, in NumPy's C API."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_void_p)),
        ("data", ctypes.POINTER(ctypes.c_void_p)),
        ("ntypes", ctypes.c_int),
    )


def address_of(symbol: str) -> int:
    try:
        return ctypes.cast(_found(symbol), ctypes.c_void_p).value or 0
    except (AttributeError, ImportError, OSError, ValueError):
        raise Uncompilable(f"it calls {symbol}, which these libraries do not offer to machine code") from None


@cache  # this keeps each alive
def _found(symbol: str) -> Any:
    match symbol.split(" ", 1):
        case ["ufunc", rest]:
            name, types = rest.split()
            return _inner_loop(pkgutil.resolve_name(name), types)
        case ["random", name]:
            return getattr(ctypes.CDLL(pkgutil.resolve_name("numpy.random._generator").__file__), name)
        case ["bits", name]:
            return getattr(np.random.SFC64(0).ctypes, name)
        case ["python", request]:
            return callback(request)
    return getattr(ctypes.CDLL("ucrtbase" if os.name == "nt" else None), symbol.removeprefix("c "))


def _inner_loop(ufunc: np.ufunc, types: str) -> Any:
    parts, position = _Ufunc.from_address(id(ufunc)), ufunc.types.index(types)
    if parts.ntypes != ufunc.ntypes or not parts.functions[position]:
        raise ValueError
    return (ctypes.c_void_p * 2)(parts.functions[position], parts.data[position] if parts.data else None)
