"""The functions that a snapshot's pickle calls to put a copy together. `reduction` says when."""

import builtins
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

from banditbench.provenance.origins import PRIVATE
from banditbench.provenance.private_modules import PrivateModules


@dataclass(frozen=True)
class CopyUnderWay:
    modules: PrivateModules
    open_files: ExitStack
    shared: list[object]  # what could not be pickled


under_way: ContextVar[CopyUnderWay] = ContextVar("under_way")


def new_module(identity: dict[str, Any]) -> types.ModuleType:
    module = types.ModuleType(identity["__name__"])
    vars(module).update(identity, __builtins__=vars(builtins), **{PRIVATE: under_way.get().modules})
    if identity.get("__file__"):  # importlib.resources needs it
        module.__spec__ = spec_from_file_location(identity["__name__"], identity["__file__"])
    return module


def fill_module(module: types.ModuleType, members: dict[str, Any]) -> None:
    vars(module).update(members)


@lru_cache(4096)  # code cannot change, and what the interpreter has learned about it is worth keeping
def new_code(marshalled: bytes) -> Any:
    return marshal.loads(marshalled)


def new_function(code: types.CodeType, module: types.ModuleType, closure: Any) -> types.FunctionType:
    return types.FunctionType(code, vars(module), closure=closure)


def fill_function(function: types.FunctionType, state: tuple[dict[str, Any], ...]) -> None:
    attributes, used_globals, imported = state
    for name, value in attributes.items():
        setattr(function, name, value)
    function.__globals__.update(used_globals)
    for name, module in imported.items():
        under_way.get().modules.add(name, module)


def new_cell() -> types.CellType:
    return types.CellType()


def fill_cell(cell: types.CellType, contents: list[object]) -> None:
    [cell.cell_contents] = contents


def new_class(maker: Any, metaclass: type, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> Any:
    """`maker` is the standard metaclass behind `metaclass`. A plugin's own has done its work on the original."""
    namespace = maker.__prepare__(name, bases)
    for key, value in body.items():
        namespace[key] = value
    return maker.__new__(metaclass, name, bases, namespace)


def fill_class(cls: type, members: dict[str, Any]) -> None:
    for name, member in members.items():
        setattr(cls, name, member)


def new_memo(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def new_lock(reentrant: bool) -> Any:
    return threading.RLock() if reentrant else threading.Lock()


def reopened_file(path: str, mode: str, options: dict[str, str], position: int) -> IO[Any]:
    file: IO[Any] = under_way.get().open_files.enter_context(open(path, mode, **options))  # type: ignore[call-overload] # noqa: PTH123, SIM115
    if "r" in mode:
        file.seek(position)
    return file


def closed_file() -> IO[str]:
    with io.StringIO() as file:
        return file


def shared_object(position: int) -> object:
    return under_way.get().shared[position]


def same(item: object) -> object:
    return item
