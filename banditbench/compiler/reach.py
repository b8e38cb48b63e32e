"""Finds the names that compiled methods use. Only the fields of those names need to be compiled."""

from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from banditbench.provenance.bytecode import names_in
from banditbench.provenance.library_objects import is_jitted
from banditbench.provenance.origins import Origin, origin_of

_built_in_names: WeakKeyDictionary[type, frozenset[str]] = WeakKeyDictionary()


def is_translated(value: object) -> bool:
    """Whether this is a function, a module or a class that is compiled from its code. numba knows the libraries."""
    return isinstance(value, FunctionType | ModuleType | type) and origin_of(value) is not Origin.LIBRARY


def names_used_by(cls: type) -> frozenset[str]:
    """Every name in its methods and in the helpers that they call. `__init__` is never compiled."""
    if cls in _built_in_names:
        return _built_in_names[cls]
    names: frozenset[str] = frozenset()
    waiting, seen = list(_methods_of(cls)), set()
    while waiting:
        if (function := waiting.pop()) not in seen:
            seen.add(function)
            names |= names_in(function.__code__)
            waiting += _helpers_of(function)
    if origin_of(cls) is Origin.BUILT_IN:  # a plugin's class may be changed between two suites
        _built_in_names[cls] = names
    return names


def _methods_of(cls: type) -> Iterator[FunctionType]:
    for base in filter(is_translated, cls.__mro__):
        for name, member in vars(base).items():
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            if isinstance(function, FunctionType) and not name.startswith("__"):
                yield function


def _helpers_of(function: FunctionType) -> list[FunctionType]:
    """The functions among its globals and in its closure, and in the modules and classes among those."""
    names = names_in(function.__code__)
    waiting: list[Any] = [function.__globals__.get(name) for name in names]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # its variable has no value yet
            waiting.append(cell.cell_contents)
    helpers, seen = [], set()
    while waiting:
        value = waiting.pop()
        if is_jitted(value) or type(value).__module__.startswith("numba."):
            value = getattr(value, "py_func", None)
        if not is_translated(value) or value in seen:
            continue
        seen.add(value)
        if isinstance(value, FunctionType):
            helpers.append(value)
        else:
            waiting += [getattr(value, name, None) for name in names if not name.startswith("__")]
    return helpers
