"""Which of a module's globals a function can reach, and which modules it imports."""

import inspect
import itertools
import re
import sys
from dataclasses import dataclass
from importlib.util import resolve_name
from types import FunctionType, ModuleType
from typing import Any

from banditbench.provenance.bytecode import codes_in, globals_in, imports_in, names_in
from banditbench.provenance.origins import PRIVATE, Origin, origin_of_package
from banditbench.provenance.private_modules import PrivateModules

ANNOTATIONS = {"__annotations__", "__annotate__", "__annotate_func__", "__annotations_cache__"}
_IDENTITY = ("__name__", "__package__", "__file__", "__path__")
_BOOKKEEPING = {*_IDENTITY, *ANNOTATIONS, PRIVATE}
_BOOKKEEPING |= {"__builtins__", "__spec__", "__loader__", "__cached__", "__warningregistry__"}
_UNPICKLERS = {"pickle", "dill", "joblib", "read_pickle"}
_EVALUATORS = {"query", "eval", "evaluate"}  # of pandas and numexpr, which find the globals that a text names


@dataclass(eq=False)
class Globals:
    """Stands for a module's namespace, so that the copies of the module and of its functions share one."""

    namespace: dict[str, Any]

    def identity(self) -> dict[str, Any]:
        identity = {"__name__": ""} | {name: self.namespace[name] for name in _IDENTITY if name in self.namespace}
        return identity | ({"__path__": list(identity["__path__"])} if "__path__" in identity else {})


def members_of(namespace: dict[str, Any]) -> dict[str, Any]:
    # Tools such as pytest keep their own things under names that no code could use.
    return {name: each for name, each in namespace.items() if name.isidentifier() and name not in _BOOKKEEPING}


def used_globals(function: FunctionType) -> dict[str, Any]:
    """The globals that a function names; or all of them, if it can compute a name."""
    namespace, code = function.__globals__, function.__code__
    names = set(globals_in(code))
    if names & {"globals", "eval", "exec"} or finds_modules(function):
        return members_of(namespace)
    if names_in(code) & _EVALUATORS:
        texts = (each for inner in codes_in(code) for each in inner.co_consts if isinstance(each, str))
        names |= {word for text in texts for word in re.findall(r"\w+", text)}
    if unpickles(function):
        names |= {
            name
            for name, each in namespace.items()
            if issubclass(type(each), type) and each.__module__ == namespace.get("__name__")
        }
    return {name: namespace[name] for name in sorted(names - _BOOKKEEPING) if name in namespace}


def unpickles(function: FunctionType) -> bool:
    """Whether it may load objects of its own module's classes, which pickle looks up by name."""
    return bool(names_in(function.__code__) & _UNPICKLERS)


def finds_modules(function: FunctionType) -> bool:
    names = names_in(function.__code__)
    return bool(names & {"import_module", "__import__", "__globals__", "f_globals"}) or {"sys", "modules"} <= names


def imported_by(function: FunctionType, otherwise: PrivateModules) -> tuple[dict[str, object], set[str]]:
    """The plugin modules and the libraries that a function imports in its body.

    The former are imported now: beside the function's own module if that is private, and else into `otherwise`.
    """
    namespace = function.__globals__
    fellows: PrivateModules = namespace.get(PRIVATE, otherwise)
    modules: dict[str, object] = dict(fellows.modules) if finds_modules(function) else {}
    libraries = set()
    for statement in imports_in(function.__code__):
        with fellows.installed():
            try:
                name = resolve_name("." * statement.level + statement.module, namespace.get("__package__"))
                package = name.partition(".")[0]
                if origin_of_package(package) is not Origin.PLUGIN:
                    libraries.add(package)
                    continue
                __import__(name, fromlist=statement.names)
            except (Exception, SystemExit):
                continue  # a run that gets to this import raises the same error, and reports it
            modules |= {each: sys.modules[each] for each in itertools.accumulate(name.split("."), "{}.{}".format)}
    return modules, libraries


def libraries_among(members: dict[str, Any]) -> set[str]:
    """The libraries whose modules, classes and functions are among some globals."""
    found = set()
    for member in members.values():
        if type(member) is ModuleType:
            found.add(member.__name__.partition(".")[0])
        elif callable(member):
            found.add(str(getattr(member, "__module__", None)).partition(".")[0])
    return {name for name in found if name in sys.modules and origin_of_package(name) is Origin.LIBRARY}


def annotations_of(item: FunctionType | type) -> dict[str, Any]:
    try:
        return dict(inspect.get_annotations(item))
    except NameError:  # Python 3.14 evaluates them late, and some name what is imported only for type checkers
        return dict(inspect.get_annotations(item, format=4))  # type: ignore[call-arg, unused-ignore] # as text
