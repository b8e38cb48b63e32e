"""Takes a plugin apart, in pickle's terms: each object becomes a function that rebuilds it, and its parts.

This is the one account of what a plugin consists of. Runs play copies that are made from it, and the cache's keys
are digests of it, so whatever it leaves out of a key cannot reach a run either.

A plugin's modules, classes and functions are taken apart. A library's go by name.
"""

import abc
import enum
import functools
import io
import itertools
import marshal
import mmap
import os
import sys
import threading
import typing
import weakref
from ast import literal_eval
from dataclasses import dataclass
from importlib.util import resolve_name
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, GeneratorType, MemberDescriptorType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from banditbench.provenance import rebuilding
from banditbench.provenance.bytecode import globals_in, imports_in, names_in
from banditbench.provenance.origins import PRIVATE, Origin, home_of, origin_of, origin_of_package
from banditbench.provenance.private_modules import PrivateModules

Reduction = tuple[Any, ...]

_MODULE_IDENTITY = ("__name__", "__package__", "__file__", "__path__")
_ANNOTATIONS = {"__annotations__", "__annotate__", "__annotate_func__", "__annotations_cache__"}
_MODULE_BOOKKEEPING = {
    *_MODULE_IDENTITY,
    *_ANNOTATIONS,
    *("__builtins__", "__spec__", "__loader__", "__cached__", "__warningregistry__", PRIVATE),
}
_CLASS_BOOKKEEPING = {
    *_ANNOTATIONS,
    *("__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "__static_attributes__", "_abc_impl"),
    "__init_subclass__",  # what it did for the original subclasses is part of the copy already
}
_CLASS_BODY = ("__module__", "__doc__", "__slots__", "__orig_bases__")  # these are set while a class is made
_FUNCTION_ATTRIBUTES = ("__name__", "__qualname__", "__module__", "__doc__", "__defaults__", "__kwdefaults__")
_STANDARD_METACLASSES = (type, abc.ABCMeta, enum.EnumType, type(typing.Protocol))
_LOCKS = {type(threading.Lock()): False, type(threading.RLock()): True}


class CannotCopy(Exception):
    """Says what the object is, as in "a generator"."""


@dataclass(eq=False)
class Globals:
    """Stands for a module's namespace, so that the copies of the module and of its functions share one."""

    namespace: dict[str, Any]


def goes_by_name(item: object) -> bool:
    """Whether this is a module, a class or a function that every process can import."""
    if isinstance(item, ModuleType | type):
        return origin_of(item) is not Origin.PLUGIN
    if isinstance(item, FunctionType):
        home = home_of(item)
        return home is not None and origin_of(home) is not Origin.PLUGIN
    return False


class Reducer:
    """Takes objects apart, and notes on the way what else they depend on.

    Attributes:
        namespaces: Those of the plugin modules that it met.
        libraries: The packages that plugin code names or imports, installed or not.
        files: The files that are held open for reading.
        names: The globals and attributes that the functions mention.
    """

    def __init__(self) -> None:
        self.namespaces: dict[int, Globals] = {}
        self.libraries: set[str] = set()
        self.files: set[str] = set()
        self.names: set[str] = set()
        self._imported_late = PrivateModules()

    def reduce(self, item: Any) -> Reduction | str:
        """For anything that does not go by name. A text is the name of a library's object, as for pickle."""
        match item:
            case Globals(namespace):
                identity = {name: namespace[name] for name in _MODULE_IDENTITY if name in namespace}
                if "__path__" in identity:
                    identity["__path__"] = list(identity["__path__"])
                return rebuilding.new_module, ({"__name__": "", **identity},)
            case ModuleType():
                members = self._noting_libraries(_members(item))
                return _filled(rebuilding.same, (self._globals(vars(item)),), rebuilding.fill_module, members)
            case type():
                return _class(item)
            case FunctionType():
                return self._function(item)
            case CodeType():
                return rebuilding.new_code, (marshal.dumps(item),)
            case CellType():
                return _cell(item)
            case io.TextIOWrapper() | io.BufferedReader() | io.BufferedWriter() | io.FileIO():
                return self._file(item)
            case np.memmap(mode="r", base=mmap.mmap(), filename=path) if path:
                self.files.add(str(path))
                return np.memmap, (path, item.dtype, "r", item.offset, item.shape, "F" if np.isfortran(item) else "C")
        return _library_constant(item) or _ordinary_object(item)

    def used_globals(self, function: FunctionType) -> dict[str, Any]:
        """The globals that a function names; or all of them, if it can compute a name."""
        namespace, named = function.__globals__, globals_in(function.__code__)
        computes_names = {"globals", "eval", "exec"}.intersection(named) or _finds_modules(function)
        names = sorted(namespace.keys() - _MODULE_BOOKKEEPING) if computes_names else named
        return {name: namespace[name] for name in names if name in namespace and name not in _MODULE_BOOKKEEPING}

    def _globals(self, namespace: dict[str, Any]) -> Globals:
        return self.namespaces.setdefault(id(namespace), Globals(namespace))

    def _noting_libraries(self, members: dict[str, Any]) -> dict[str, Any]:
        for member in members.values():
            if isinstance(member, ModuleType) or callable(member):
                module = member.__name__ if isinstance(member, ModuleType) else getattr(member, "__module__", None)
                package = str(module).partition(".")[0]
                if package in sys.modules and origin_of_package(package) is Origin.LIBRARY:
                    self.libraries.add(package)
        return members

    def _function(self, function: FunctionType) -> Reduction:
        attributes = {name: getattr(function, name) for name in _FUNCTION_ATTRIBUTES} | vars(function)
        module: object = sys.modules.get(function.__globals__.get("__name__", ""))
        if origin_of(function) is not Origin.PLUGIN and getattr(module, "__dict__", None) is function.__globals__:
            state: Reduction = (attributes, {}, {})  # a library made it, as a decorator makes a wrapper
        else:
            self.names |= names_in(function.__code__)
            module = self._globals(function.__globals__)
            state = (attributes, self._noting_libraries(self.used_globals(function)), self.imported_by(function))
        arguments = (function.__code__, module, function.__closure__)
        return _filled(rebuilding.new_function, arguments, rebuilding.fill_function, state)

    def imported_by(self, function: FunctionType) -> dict[str, object]:
        """The plugin modules that a function imports in its own body, or may look up."""
        namespace = function.__globals__
        fellows: PrivateModules = namespace.get(PRIVATE, self._imported_late)
        found: dict[str, object] = {}
        if _finds_modules(function):
            found |= {**fellows.modules, namespace["__name__"]: self._globals(namespace)}
        for statement in imports_in(function.__code__):
            with fellows.installed():
                try:
                    name = resolve_name("." * statement.level + statement.module, namespace.get("__package__"))
                    package = name.partition(".")[0]
                    if origin_of_package(package) is not Origin.PLUGIN:
                        self.libraries.add(package)
                        continue
                    __import__(name, fromlist=statement.names)
                except (Exception, SystemExit):
                    continue  # a run that gets to this import raises the same error, and reports it
                lineage = itertools.accumulate(name.split("."), "{}.{}".format)
                found |= {each: sys.modules[each] for each in lineage}
        return found

    def _file(self, file: Any) -> Reduction:
        for stream in ("stdout", "stderr"):
            if file is getattr(sys, stream) or file is getattr(sys, f"__{stream}__"):
                return getattr, (sys, stream)
        if file.closed:
            return rebuilding.closed_file, ()
        path, mode = getattr(file, "name", ""), getattr(file, "mode", "+")
        if "+" in mode or not _still_names(path, file):
            raise CannotCopy("an open file that cannot be opened again")
        path = os.path.abspath(path)  # noqa: PTH100
        options = {"encoding": file.encoding, "errors": file.errors} if "b" not in mode else {}
        if "r" not in mode:
            return rebuilding.reopened_file, (path, "ab" if "b" in mode else "a", options, 0)
        self.files.add(path)
        try:
            return rebuilding.reopened_file, (path, mode, options, file.tell())
        except OSError:
            raise CannotCopy("a file that is being iterated over") from None


def _filled(make: Any, arguments: Reduction, fill: Any, state: object) -> Reduction:
    """An object that is made empty and filled afterwards, since its parts may lead back to it."""
    return make, arguments, state, None, None, fill


def _finds_modules(function: FunctionType) -> bool:
    names = names_in(function.__code__)
    return bool(names & {"import_module", "__import__", "__globals__", "f_globals"}) or {"sys", "modules"} <= names


def _members(module: ModuleType) -> dict[str, Any]:
    # Python and tools such as pytest keep their own things under names that no code could use.
    return {
        name: each for name, each in vars(module).items() if name.isidentifier() and name not in _MODULE_BOOKKEEPING
    }


def own_members(cls: type) -> dict[str, Any]:
    """What a class's body and later assignments put into it, without what Python makes for every class."""
    if isinstance(cls, enum.EnumType):
        methods = {name: each for name, each in vars(cls).items() if isinstance(each, FunctionType | property)}
        methods = {name: each for name, each in methods.items() if not goes_by_name(each)}
        values: dict[str, Any] = cls.__members__  # type: ignore[assignment]
        return methods | {name: member.value for name, member in values.items()}
    return {
        name: member
        for name, member in vars(cls).items()
        if name not in _CLASS_BOOKKEEPING and name not in _CLASS_BODY and not isinstance(member, MemberDescriptorType)
    }


def _class(cls: type) -> Reduction:
    metaclass: type = type(cls)
    maker = next(each for each in metaclass.__mro__ if goes_by_name(each))
    if maker not in _STANDARD_METACLASSES:
        raise CannotCopy(f"the class {cls.__name__}, which {maker.__module__.partition('.')[0]} builds")
    body = {"__qualname__": cls.__qualname__} | {name: vars(cls)[name] for name in _CLASS_BODY if name in vars(cls)}
    members = own_members(cls)
    if maker is enum.EnumType:
        body, members = body | members, {}
    elif issubclass(cls, tuple):
        body.pop("__orig_bases__", None)  # typing.NamedTuple, which is a function
    arguments = (maker, metaclass, cls.__name__, cls.__bases__, body)
    return _filled(rebuilding.new_class, arguments, rebuilding.fill_class, members)


def _cell(cell: CellType) -> Reduction:
    try:
        return _filled(rebuilding.new_cell, (), rebuilding.fill_cell, [cell.cell_contents])
    except ValueError:  # its variable has no value yet
        return rebuilding.new_cell, ()


def _still_names(path: Any, file: Any) -> bool:
    return isinstance(path, str) and os.path.isfile(path) and os.path.samestat(os.stat(path), os.fstat(file.fileno()))  # noqa: PTH113, PTH116


def _library_constant(item: object) -> Reduction | None:
    """An object that a library keeps for everyone, such as `os.environ` or NumPy's global generator."""
    kind: type = type(item)
    if goes_by_name(kind) and kind is not BuiltinFunctionType:
        for module, name in _constants_of(kind):
            if getattr(module, name, None) is item:
                return getattr, (module, name)
    return None


@functools.cache
def _constants_of(kind: type) -> list[tuple[ModuleType, str]]:
    module = sys.modules.get(kind.__module__)
    return [(module, name) for name, each in list(vars(module).items()) if type(each) is kind] if module else []


def _ordinary_object(item: Any) -> Reduction | str:
    kind = type(item)
    if kind in _LOCKS:
        return rebuilding.new_lock, (_LOCKS[kind],)
    if kind is type(_constants_of) and not _is_a_librarys(item):  # a memo, whose copy starts empty
        return rebuilding.new_memo, (item.__wrapped__, item.cache_parameters())
    if kind is functools.cached_property:  # it holds a lock in Python 3.11
        return kind, (item.func,), {"attrname": item.attrname}
    if kind is weakref.WeakKeyDictionary:  # `singledispatch` keeps one
        return kind, (dict(item),)
    if kind is itertools.count:  # Python 3.14 no longer pickles it
        return kind, literal_eval(repr(item).removeprefix("count").replace(")", ",)"))
    if kind is GeneratorType and item.gi_frame is None:
        return iter, ((),)
    reducer = cloudpickle.Pickler.dispatch_table.get(kind)
    try:
        reduction: Reduction | str = reducer(item) if reducer else item.__reduce_ex__(5)
    except Exception:
        raise CannotCopy(f"a {kind.__name__}") from None
    return reduction


def _is_a_librarys(memo: Any) -> bool:
    home = home_of(memo) if hasattr(memo, "__qualname__") else None
    return home is not None and origin_of(home) is not Origin.PLUGIN
