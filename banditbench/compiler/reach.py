"""Finds what compiled methods can reach: classes, functions, the names that those use, and global data.

This needs no translation, so it can say which machine code to look for in the cache.
"""

import inspect
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cache, partial
from types import CellType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from banditbench.model.pairs import is_class_hook
from banditbench.provenance.bytecode import codes_in, globals_in, names_in
from banditbench.provenance.origins import Origin, origin_of

_HOOKS = ("__getattr__", "__getattribute__", "__del__", "__set_name__")
_HARMLESS = ("__new__", "__init__", "__repr__", "__str__", "__format__", "__hash__", "__annotate_func__")
_LEAVES = {bool, int, float, str, type(None), np.float64, np.int64, np.bool_}


def is_translated(value: object) -> bool:
    """Whether this is a function, a module or a class that is compiled from its source. No library is."""
    return isinstance(value, FunctionType | ModuleType | type) and origin_of(value) is not Origin.LIBRARY


def overrides_object(cls: type, method: str) -> bool:
    return getattr(cls, method, None) is not getattr(object, method, None)


def why_not_plain(cls: type) -> str:
    """What makes its objects more than their fields, or ""."""
    return _why_not_plain(cls) if origin_of(cls) is Origin.PLUGIN else _why_not_plain_for_good(cls)


def _why_not_plain(cls: type) -> str:
    if overrides_object(cls, "__new__") or type(cls).__call__ is not type.__call__ or not is_translated(cls):
        return "is not a plain class of the plugin's own"
    is_frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
    hooks = [name for base in cls.__mro__[:-1] for name in vars(base) if name in _HOOKS]
    if hooks or (overrides_object(cls, "__setattr__") and not is_frozen):
        return f"defines {hooks[0] if hooks else '__setattr__'}; use plain fields and properties"
    return "is abstract" if inspect.isabstract(cls) else ""


_why_not_plain_for_good = cache(_why_not_plain)


def why_not_as_its_base(cls: type) -> str:
    """A named tuple or an enumeration compiles as a tuple or a name, so it may not have operators of its own."""
    bases = filter(is_translated, cls.__mro__) if issubclass(cls, tuple | Enum) else ()
    special = (name for base in bases for name, each in vars(base).items() if name[:2] == "__" and _is_own(each))
    name = next((name for name in special if name not in _HARMLESS), "")
    return name and f"is a {cls.__name__}, which defines {name}; make that a plain class"


def _is_own(member: object) -> bool:
    return isinstance(member, FunctionType) and is_translated(member)


def is_plain(value: object) -> bool:
    return not why_not_plain(type(value))


def fields_of(value: object) -> dict[str, Any]:
    cls = type(value)
    if not hasattr(cls, "__slots__"):
        return vars(value)
    slots = (name for base in cls.__mro__ for name, each in vars(base).items() if type(each) is MemberDescriptorType)
    return getattr(value, "__dict__", {}) | {name: getattr(value, name) for name in slots if hasattr(value, name)}


def cells_of(value: object) -> list[Any]:
    """The values in the closure of a plugin's function, unless one of its variables has none."""
    with suppress(ValueError):
        if isinstance(value, FunctionType) and is_translated(value):
            return [cell.cell_contents for cell in value.__closure__ or ()]
    return []


def without_cells(function: FunctionType) -> FunctionType:
    """What is left of a function in a field once the values in its closure are laid out as fields are."""
    cells = tuple(CellType() for _ in function.__code__.co_freevars)
    bare = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, cells)
    bare.__kwdefaults__ = function.__kwdefaults__
    return bare


def owner_of(array: Any) -> object:
    """What an array and all views of its memory have in common."""
    while getattr(array, "base", None) is not None:
        array = array.base
    return array


@dataclass
class Reach:
    """What some compiled methods can reach.

    Attributes:
        code: The classes of the objects, and the functions in their fields.
        names: Every name in the methods and the helpers. Only the fields of those names need to be compiled.
        constants: The ids of the arrays, lists and objects that those reach as globals or through a class.
        functions: The methods and the helpers.
    """

    code: list[Any] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    constants: set[int] = field(default_factory=set)
    functions: list[FunctionType] = field(default_factory=list)


def reach_of(*objects: object) -> Reach:
    code = (_code_of(each) for each in held_by(objects) if type(each) is not np.ndarray)
    reach = Reach([each for each in {id(each): each for each in code}.values() if is_translated(each)])
    for each in reach.code:
        part = _of_built_in(each) if isinstance(each, type) and origin_of(each) is Origin.BUILT_IN else reach_from(each)
        reach.names |= part.names
        reach.constants |= part.constants
    return reach


def _code_of(value: Any) -> Any:
    if is_plain(value) or isinstance(value, tuple):
        return type(value)
    return without_cells(value) if cells_of(value) else value


def held_by(values: Iterable[object]) -> Iterator[Any]:
    """These values and all that they hold, but for numbers and strings."""
    waiting, seen = list(values), set()
    while waiting:
        if type(value := waiting.pop()) in _LEAVES or id(value) in seen:
            continue
        seen.add(id(value))
        yield value
        if isinstance(value, list | deque | tuple):
            waiting += value
        elif isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, FunctionType):
            waiting += cells_of(value)
        elif isinstance(value, MethodType):
            waiting += value.__self__, value.__func__
        elif isinstance(value, partial):
            waiting += value.func, *value.args, *value.keywords.values()
        elif not isinstance(value, np.ndarray) and is_plain(value):
            waiting += fields_of(value).values()


def reach_from(start: type | FunctionType, with_init: bool = False) -> Reach:
    """The `__init__` of `start` is left out, since it runs in Python. That of a class that a method names is not."""
    reach, seen = Reach(), set[int]()
    waiting: list[Any] = [start]
    modules: list[ModuleType] = []
    while waiting:
        for value in held_by([waiting.pop()]):
            if id(value) in seen:
                continue
            seen.add(id(value))
            if not is_translated(value):
                reach.constants.add(id(owner_of(value) if isinstance(value, np.ndarray) else value))
                if is_translated(type(value)):
                    waiting.append(type(value))
            elif isinstance(value, FunctionType):
                reach.functions.append(value)
                reach.names |= _names_used_by(value)
                waiting += _outer_values(value)
            elif isinstance(value, ModuleType):
                modules.append(value)
            else:
                members = list(_members_of(value, with_init or value is not start))
                reach.names |= {name for name, each in members if isinstance(each, FunctionType)}
                waiting += [each for _, each in members]
        if not waiting:
            named = (vars(module)[name] for module in modules for name in reach.names if name in vars(module))
            waiting = [each for each in named if id(each) not in seen and type(each) not in _LEAVES]
    return reach


_of_built_in = cache(reach_from)  # a plugin's class may be changed between two suites


def _names_used_by(function: FunctionType) -> frozenset[str]:
    names = names_in(function.__code__)
    if names.isdisjoint(("getattr", "hasattr", "setattr", "attrgetter")):
        return names
    return names | {each for code in codes_in(function.__code__) for each in code.co_consts if isinstance(each, str)}


def _outer_values(function: FunctionType) -> Iterator[Any]:
    yield from (function.__globals__.get(name) for name in globals_in(function.__code__))
    yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # its variable has no value yet
            yield cell.cell_contents


def _members_of(cls: type, with_init: bool) -> Iterator[tuple[str, Any]]:
    for base in filter(is_translated, cls.__mro__):
        for name, member in vars(base).items():
            if is_class_hook(base, name):  # it runs in Python, between runs
                continue
            if isinstance(member, property):
                yield from ((name, member.fget), (name, member.fset))
            elif name == "__dataclass_fields__" and with_init:
                yield from ((name, each.default_factory) for each in member.values())
            elif not name.startswith("__") or (callable(member) and (with_init or name != "__init__")):
                yield name, getattr(member, "__func__", member)


def sources_of(classes: Iterable[type]) -> dict[str, str]:
    """By file name, the sources that a worker may not find as they were: a notebook's cells, or `python -c`."""
    texts = {"<string>": sys.orig_argv[-len(sys.argv)]} if sys.argv[:1] == ["-c"] else {}
    plugins = (cls for cls in classes if origin_of(cls) is not Origin.BUILT_IN)
    for function in (function for cls in plugins for function in reach_from(cls, with_init=True).functions):
        if (name := function.__code__.co_filename) not in texts:
            with suppress(OSError):
                texts[name] = "".join(inspect.findsource(function.__code__)[0])
    return texts
