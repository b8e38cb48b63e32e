"""Takes libraries' objects apart: as pickle does, or in a way of our own where pickle refuses or loses something."""

import functools
import io
import itertools
import mmap
import os
import sys
import threading
import typing
import weakref
from ast import literal_eval
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, GeneratorType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from banditbench.provenance import rebuilding
from banditbench.provenance.bytecode import names_in
from banditbench.provenance.origins import Origin, home_of, origin_of

Reduction = tuple[Any, ...]
_LOCKS = {type(threading.Lock()): False, type(threading.RLock()): True}
_FILES = (io.TextIOWrapper, io.BufferedReader, io.BufferedWriter, io.FileIO)
_MEMO = type(functools.cache(int))


class CannotCopy(Exception):
    """Says what the object is, as in "a generator"."""


def filled(make: Any, arguments: Reduction, fill: Any, state: object) -> Reduction:
    """An object that is made empty and filled afterwards, since its parts may lead back to it."""
    return make, arguments, state, None, None, fill


def reduce(item: Any, files: set[str], memos: list[Any]) -> Reduction | str:
    """Adds to `files` any that the object reads, and to `memos` the object if it is one."""
    kind = type(item)
    if kind is np.ndarray:
        return as_view(item) or by_pickle(item)
    if kind in _FILES:
        return _file(item, files)
    if kind is np.memmap and item.mode == "r" and isinstance(item.base, mmap.mmap) and item.filename:
        files.add(str(item.filename))
        return np.memmap, (item.filename, item.dtype, "r", item.offset, item.shape, "F" if np.isfortran(item) else "C")
    if kind is np.lib.npyio.NpzFile and item.fid is not None:
        files.add(path := _path_of(item.fid))
        return rebuilding.reopened_archive, (path, item.allow_pickle)
    if kind is _MEMO and not _is_a_librarys(item):
        memos.append(item)
        arguments = (item.__wrapped__, item.cache_parameters())
        attributes = {name: each for name, each in vars(item).items() if not name.startswith(("__", "cache_"))}
        return filled(rebuilding.new_memo, arguments, rebuilding.set_attributes, attributes)  # the copy starts empty
    if is_jitted(item) and not _is_a_librarys(item):
        return _jitted(item)
    return _constant(item) or _refused_by_pickle(item) or by_pickle(item)


def is_jitted(item: object) -> bool:
    registry = sys.modules.get("numba.core.registry")  # numba is slow to import, and many commands need none of it
    return issubclass(type(item), getattr(registry, "CPUDispatcher", ()))


def is_jitclass(item: object) -> bool:
    return type(item).__name__ == "JitClassType"


def declared_signatures(jitted: Any) -> list[Any]:
    return list(getattr(jitted, "declared", []) if jitted._can_compile else jitted.nopython_signatures)


def by_pickle(item: Any) -> Any:
    reducer = cloudpickle.Pickler.dispatch_table.get(type(item))
    try:
        return reducer(item) if reducer else item.__reduce_ex__(5)
    except Exception:
        raise CannotCopy(f"a {type(item).__name__}") from None


def _refused_by_pickle(item: Any) -> Reduction | None:
    kind = type(item)
    if kind in _LOCKS:
        return rebuilding.new_lock, (_LOCKS[kind],)
    if kind is functools.cached_property:  # it holds a lock in Python 3.11
        return kind, (item.func,), {"attrname": item.attrname}
    if kind is weakref.WeakKeyDictionary:  # `singledispatch` keeps one
        return kind, (dict(item),)
    if kind is itertools.count:  # Python 3.14 no longer pickles it
        try:
            return kind, literal_eval(repr(item).removeprefix("count").replace(")", ",)"))
        except (ValueError, SyntaxError):
            raise CannotCopy("a count of other numbers than Python's") from None
    if kind is GeneratorType and item.gi_frame is None:
        return iter, ((),)
    if kind in (typing.TypeVar, typing.ParamSpec, typing.TypeVarTuple):
        return kind, (item.__name__,)
    if kind is typing.NewType:
        return kind, (item.__name__, item.__supertype__)
    if kind.__name__ == "TypeAliasType" and not _is_a_librarys(item):
        return rebuilding.same, (item.__value__,)
    return None


def _jitted(item: Any) -> Reduction:
    function = item.py_func
    for name in names_in(function.__code__):
        used = function.__globals__.get(name)
        # numba knows these by their identity, so it would not know their copies.
        if is_jitclass(used) or (type(used) is FunctionType and origin_of(used) is Origin.PLUGIN):
            raise CannotCopy(f"a numba function that uses the extension `{name}`")
    return rebuilding.new_jitted, (function, item.locals, item.targetoptions, declared_signatures(item))


def as_view(array: Any) -> Reduction | None:
    """A view of an array that can change must go on showing it."""
    base = array.base
    if type(base) is not np.ndarray or not (base.flags.writeable and base.flags.forc) or array.dtype.hasobject:
        return None
    offset = array.ctypes.data - base.ctypes.data
    return rebuilding.new_view, (base, array.shape, array.dtype, offset, array.strides, array.flags.writeable)


def _file(file: Any, files: set[str]) -> Reduction:
    for stream in ("stdout", "stderr"):
        if file is getattr(sys, stream) or file is getattr(sys, f"__{stream}__"):
            return getattr, (sys, stream)
    if file.closed:
        return rebuilding.closed_file, ()
    path, mode = _path_of(file), getattr(file, "mode", "+")
    if "+" in mode:
        raise CannotCopy("a file that is open for both reading and writing")
    options = {} if "b" in mode else {"encoding": file.encoding, "errors": file.errors}
    if "r" not in mode:
        return rebuilding.reopened_file, (path, "ab" if "b" in mode else "a", options, 0)
    files.add(path)
    try:
        return rebuilding.reopened_file, (path, mode, options, file.tell())
    except OSError:
        raise CannotCopy("a file that is being iterated over") from None


def _path_of(file: Any) -> str:
    name = getattr(file, "name", None)
    path = Path(name).absolute() if isinstance(name, str | Path) else None
    if not (path and path.is_file() and os.path.samestat(path.stat(), os.fstat(file.fileno()))):
        raise CannotCopy("an open file that cannot be opened again")
    return str(path)


def _constant(item: object) -> Reduction | None:
    """An object that a library keeps for everyone, such as `os.environ` or NumPy's global generator."""
    kind: type = type(item)
    if kind is not BuiltinFunctionType:
        for module, name in _constants_of(kind):
            if getattr(module, name, None) is item:
                return getattr, (module, name)
    return None


@functools.cache
def _constants_of(kind: type) -> list[tuple[ModuleType, str]]:
    module = sys.modules.get(kind.__module__)
    return [(module, name) for name, each in list(vars(module).items()) if type(each) is kind] if module else []


def _is_a_librarys(item: Any) -> bool:
    home = home_of(item)
    return home is not None and origin_of(home) is not Origin.PLUGIN
