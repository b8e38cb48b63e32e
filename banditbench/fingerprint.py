"""A digest of loaded code and data: it changes when they do, and is the same in every process."""

import copyreg
import dis
import functools
import hashlib
import inspect
import io
import os
import sys
import sysconfig
import threading
from collections.abc import Iterator
from importlib import import_module, metadata
from importlib.util import resolve_name
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_INSTALLED = tuple({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})
_STATELESS = (type(threading.Lock()), type(threading.RLock()), io.IOBase)
_NOT_FOR_PLUGINS = ("run", "load", "merge", "rerun")  # common words, which would lead through all of the core
_CORE = __name__.partition(".")[0]


class Fingerprint:
    """Digests objects with all that they reach: methods, helpers, closures and constants.

    Code is read as loaded, since its file may have been edited since. A library counts by its version.

    Args:
        skip: Members of classes to leave out.
        portable: Go by source text, and not by libraries' versions, so that other machines agree.

    Attributes:
        names: Every global and attribute name that the code mentions.
        modules: The modules, libraries apart, that the code comes from.
    """

    def __init__(self, *objects: object, skip: frozenset[str] = frozenset(), portable: bool = False) -> None:
        self.names: set[str] = set()
        self.modules: set[str] = set()
        self._skip, self._portable = skip, portable
        self._hash = hashlib.sha256()
        self._seen: dict[object, tuple[int, object]] = {}
        try:
            self._add(objects, ())
        except Exception:  # what cannot be read, such as an endless chain, is never taken for unchanged
            self._note(os.urandom(16))
        self.digest = self._hash.hexdigest()[:32]

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode(errors="backslashreplace"))

    def _add(self, item: Any, names: tuple[str, ...]) -> None:
        if item is None or type(item) in (bool, int, float, str, bytes):
            self._note(item)
        elif isinstance(item, np.ndarray | np.generic) and item.dtype != object:
            self._note(item.dtype.str, item.shape)
            self._hash.update(np.ascontiguousarray(item).reshape(-1).view(np.uint8).data)
        elif type(item) in (tuple, set, frozenset):
            self._note(type(item).__name__, len(item))
            for each in item if type(item) is tuple else sorted(item, key=repr):
                self._add(each, names)
        else:
            # A module or an object's class is read through the names used with it, so those count too.
            key = (id(item), names) if inspect.ismodule(item) else id(item)
            if key in self._seen:
                return self._note("again", self._seen[key][0])
            self._seen[key] = len(self._seen), item
            if isinstance(item, FunctionType) and not is_library(item):
                names = tuple(sorted({name for code in codes_in(item.__code__) for name in code.co_names}))
                self.names.update(names)
            self._add(tuple(self._parts(item, names)), names)
        return None

    def _parts(self, item: Any, names: tuple[str, ...]) -> Iterator[object]:
        if isinstance(item, CodeType) and self._portable and (source := _source(item)):
            yield source
        elif isinstance(item, CodeType):
            yield from (item.co_code, item.co_names, item.co_consts, item.co_exceptiontable)
            yield item.co_varnames[: item.co_argcount + item.co_kwonlyargcount]
        elif type(item) in (list, dict):
            yield tuple(item.items() if type(item) is dict else item)
        elif isinstance(item, staticmethod | classmethod | MethodType):
            yield from (item.__func__, getattr(item, "__self__", None))
        elif isinstance(item, property | functools.cached_property):
            yield from (getattr(item, name, None) for name in ("fget", "fset", "func"))
        elif not inspect.ismodule(item) and not inspect.isclass(item) and hasattr(item, "__wrapped__"):
            yield inspect.unwrap(item)  # under numba.njit, functools.cache and the like
            yield getattr(item, "__code__", None)
        elif inspect.ismodule(item) or inspect.isclass(item) or isinstance(item, FunctionType):
            yield from self._definition(item, names)
        elif not is_library(type(item)) and hasattr(item, "__dict__"):
            yield from (type(item), vars(item), tuple(item) if isinstance(item, list | tuple) else None)
            yield tuple(item.items()) if isinstance(item, dict) else None
        elif item is not np.random.mtrand._rand:  # SciPy's distributions hold it, and drawing from it is refused
            yield from _reduced(item)

    def _definition(self, item: Any, names: tuple[str, ...]) -> Iterator[object]:
        if is_library(item):
            yield from (package_of(item), getattr(item, "__qualname__", item.__name__))
            yield None if self._portable else version_of(package_of(item))
            return
        self.modules.add(item.__name__ if inspect.ismodule(item) else item.__module__)
        if inspect.ismodule(item):
            wanted = (name for name in names if item.__name__ != _CORE or name not in _NOT_FOR_PLUGINS)
            yield tuple((name, getattr(item, name)) for name in wanted if hasattr(item, name))
        elif inspect.isclass(item):
            yield item.__bases__
            for name, member in sorted(vars(item).items()):
                bookkeeping = name.startswith(("__", "_abc_")) and not inspect.isfunction(member)
                if not (bookkeeping or name in self._skip or inspect.ismemberdescriptor(member)):
                    yield name, member
        else:
            yield from (item.__code__, item.__defaults__, item.__kwdefaults__)
            yield tuple(cell.cell_contents for cell in item.__closure__ or ())
            used = (
                name for name in _globals_of(item.__code__) if name in item.__globals__ and not name.startswith("__")
            )
            yield tuple((name, item.__globals__[name]) for name in used)
            yield tuple(_imported_by(item))


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def package_of(item: object) -> str:
    """The top-level package that a module, class or function belongs to."""
    module = item.__name__ if isinstance(item, ModuleType) else getattr(item, "__module__", None)
    return (module or "builtins").partition(".")[0]


def is_installed(package: str) -> bool:
    """Whether a package lies in site-packages, where every worker finds it too."""
    return (getattr(sys.modules.get(package), "__file__", None) or "").startswith(_INSTALLED)


def is_library(item: object) -> bool:
    """Whether a module, class or function is of the standard library, or installed and not a plugin's."""
    package = package_of(item)
    return package in sys.stdlib_module_names or (is_installed(package) and package not in plugin_packages())


@functools.cache
def plugin_packages() -> frozenset[str]:
    """The packages of banditbench and of every installed plugin."""
    entries = metadata.entry_points(group=_CORE)
    return frozenset({_CORE, *(entry.module.partition(".")[0] for entry in entries)})


@functools.cache
def version_of(package: str) -> str:
    """An imported library's version."""
    if package in sys.stdlib_module_names:
        return sys.version.partition(" ")[0]
    if version := getattr(sys.modules.get(package), "__version__", None):
        return str(version)
    return ",".join(map(metadata.version, metadata.packages_distributions().get(package, [])))


@functools.cache
def engine_digest() -> str:
    """A digest of all that a run's numbers depend on besides its plugins."""
    root = Path(__file__).parent
    files = sorted(file for part in ("api", "compiler", "engine") for file in (root / part).glob("*.py"))
    versions = [metadata.version(name) for name in ("numpy", "numba", "llvmlite")]
    return Fingerprint([file.read_text(encoding="utf-8") for file in files], versions, sys.version_info[:2]).digest


@functools.cache
def _globals_of(code: CodeType) -> list[str]:
    """Attributes are left out: `self.n` has nothing to do with a notebook's `n`."""
    steps = (step for inner in codes_in(code) for step in dis.get_instructions(inner))
    return sorted({step.argval for step in steps if "GLOBAL" in step.opname or step.opname == "LOAD_NAME"})


def _imported_by(function: FunctionType) -> Iterator[object]:
    """The modules that a function imports in its own body. A worker reads them anew, so their files count."""
    for code in codes_in(function.__code__):
        if dis.opmap["IMPORT_NAME"] not in code.co_code[::2]:
            continue
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                try:
                    name = resolve_name("." * level.argval + step.argval, function.__globals__["__package__"])
                    __import__(name, fromlist=members.argval)
                    yield (module := import_module(name))
                    yield None if is_library(module) else Path(inspect.getfile(module)).read_bytes()
                except Exception:  # it fails in the run too, if it is reached
                    continue


def _source(code: CodeType) -> str:
    try:
        return inspect.getsource(code)
    except (OSError, SyntaxError):
        return ""


def _reduced(item: Any) -> Iterator[object]:
    """A library's object, as the parts that pickle would rebuild it from."""
    if isinstance(item, _STATELESS):
        yield type(item).__name__
        return
    reduction = copyreg.dispatch_table.get(type(item), lambda each: each.__reduce_ex__(4))(item)
    if isinstance(reduction, str):
        yield reduction
    elif isinstance(item, BuiltinFunctionType):
        yield from (item.__qualname__, item.__self__)
    else:
        yield from (tuple(part) if isinstance(part, Iterator) else part for part in reduction)
