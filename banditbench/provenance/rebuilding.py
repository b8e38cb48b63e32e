"""The functions that a snapshot's pickle calls to put a copy together. `reduction` says when.

They go around the hooks of a plugin's classes and metaclasses, which have done their work on the originals.
"""

import abc
import builtins
import inspect
import io
import marshal
import threading
import types
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import spec_from_file_location
from typing import IO, Any

import numpy as np

from banditbench.provenance.origins import PRIVATE
from banditbench.provenance.private_modules import PrivateModules


@dataclass(frozen=True)
class CopyUnderWay:
    modules: PrivateModules
    open_files: ExitStack
    shared: list[object]  # what could not be pickled


under_way: ContextVar[CopyUnderWay] = ContextVar("under_way")
_spec_of = lru_cache(1024)(spec_from_file_location)


def new_module(identity: dict[str, Any]) -> types.ModuleType:
    module = types.ModuleType(identity["__name__"])
    vars(module).update(identity, __builtins__=vars(builtins), **{PRIVATE: under_way.get().modules})
    if identity.get("__file__"):  # importlib.resources needs it
        module.__spec__ = _spec_of(identity["__name__"], identity["__file__"])
    return module


def fill_module(module: types.ModuleType, members: dict[str, Any]) -> None:
    vars(module).update(members)


def make_importable(name: str, module: types.ModuleType) -> None:
    under_way.get().modules.add(name, module)


@lru_cache(4096)  # code cannot change, and what the interpreter has learned about it is worth keeping
def new_code(marshalled: bytes) -> Any:
    return marshal.loads(marshalled)


def new_function(code: types.CodeType, module: types.ModuleType, closure: Any) -> types.FunctionType:
    return types.FunctionType(code, vars(module), closure=closure)


def fill_function(function: types.FunctionType, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
    attributes, used_globals = state
    set_attributes(function, attributes)
    function.__globals__.update(used_globals)


def set_attributes(item: object, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(item, name, value)


def new_cell() -> types.CellType:
    return types.CellType()


def fill_cell(cell: types.CellType, contents: list[object]) -> None:
    [cell.cell_contents] = contents


def new_class(metaclass: Any, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> Any:
    maker: Any = abc.ABCMeta if issubclass(metaclass, abc.ABCMeta) else type
    return maker.__new__(metaclass, name, bases, body)


def fill_class(cls: type, members: dict[str, Any]) -> None:
    for name, member in members.items():
        type.__setattr__(cls, name, member)


def finish_class(cls: type, state: tuple[object, dict[str, Any], list[str], list[type]]) -> None:
    _, data, order, virtual_subclasses = state
    fill_class(cls, data)
    if [name for name in vars(cls) if name in order] != order:  # a plugin may go through its members in turn
        members = {name: vars(cls)[name] for name in order}
        for name in order:
            type.__delattr__(cls, name)
        fill_class(cls, members)
    for subclass in virtual_subclasses:
        abc.ABCMeta.register(cls, subclass)  # type: ignore[arg-type]


def new_instance(base: Any, cls: type, arguments: tuple[object, ...]) -> Any:
    return base.__new__(cls, *arguments)


def fill_instance(item: Any, state: tuple[Any, Any, Any, dict[str, Any]]) -> None:
    """The state is what it holds as the C type that it extends, how to put that in, its fields, and its slots."""
    content, put, fields, slots = state
    if put is not None:
        put(item, content)
    if fields is not None:
        object.__setattr__(item, "__dict__", fields)
    for name, value in slots.items():
        inspect.getattr_static(type(item), name).__set__(item, value)


def new_view(base: Any, shape: Any, dtype: Any, offset: int, strides: Any, writable: bool) -> Any:
    view: Any = np.ndarray(shape, dtype, base, offset, strides)
    view.flags.writeable = writable
    return view


def new_memo(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def new_jitted(*arguments: Any) -> Any:
    from banditbench.provenance.jitted import JittedCopy  # it imports numba

    return JittedCopy(*arguments)


def new_lock(reentrant: bool) -> Any:
    return threading.RLock() if reentrant else threading.Lock()


def reopened_file(path: str, mode: str, options: dict[str, Any], position: int) -> IO[Any]:
    file: IO[Any] = under_way.get().open_files.enter_context(open(path, mode, **options))  # noqa: PTH123, SIM115
    if "r" in mode:
        file.seek(position)
    return file


def reopened_archive(path: str, allow_pickle: bool) -> Any:
    return under_way.get().open_files.enter_context(np.load(path, allow_pickle=allow_pickle))


def closed_file() -> IO[str]:
    with io.StringIO() as file:
        return file


def shared_object(position: int) -> object:
    return under_way.get().shared[position]


def same(item: object) -> object:
    return item
