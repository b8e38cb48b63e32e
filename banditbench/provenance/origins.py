"""Tells libraries, banditbench's own code and users' plugins apart, wherever each is installed."""

import csv
import os
import re
import sys
from collections.abc import Mapping
from enum import Enum, auto
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

BUILT_IN_PACKAGES = ("banditbench", "banditbench_plugins")
ENGINE_LIBRARIES = ("numpy", "numba", "llvmlite")
# The global through which a module that is kept out of `sys.modules` finds its fellows.
PRIVATE = "__private_modules__"

_STANDARD_FOLDERS = (Path(os.__file__).resolve().parent, Path(sys.base_exec_prefix).resolve() / "DLLs")
_SITE_FOLDERS = {"site-packages", "dist-packages"}
_IMMUTABLE, _MADE_AT_RUN_TIME = 1 << 8, 1 << 9  # CPython's flags of a type
_plugin_packages: set[str] = set()
_built_in_classes: dict[int, type] = {}  # those met so far, by id. They are asked about for every run that is drawn


class Origin(Enum):
    LIBRARY = auto()  # the standard library, an installed package, or an extension module
    BUILT_IN = auto()
    PLUGIN = auto()  # all other code: loose files, scripts, notebooks, editable installs and plugin packages


def count_as_plugin(module_name: str) -> None:
    """Note that a package offers plugins, so that it is no library even where it is installed as one."""
    _plugin_packages.add(module_name.partition(".")[0])


def origin_of(item: ModuleType | FunctionType | type) -> Origin:
    if isinstance(item, FunctionType):
        return origin_of_globals(item.__globals__)  # not its `__module__`, which a decorator copies
    if isinstance(item, ModuleType):
        return origin_of_globals(vars(item))
    if not item.__flags__ & _MADE_AT_RUN_TIME or item.__flags__ & _IMMUTABLE:
        return Origin.LIBRARY
    if id(item) in _built_in_classes:
        return Origin.BUILT_IN
    home = home_of(item)
    origin = Origin.PLUGIN if home is None else origin_of(home)
    if origin is Origin.BUILT_IN:
        _built_in_classes[id(item)] = item
    return origin


def goes_by_name(item: Any) -> bool:
    """Whether this is a module, a class or a function that every process can import."""
    if issubclass(type(item), ModuleType | type):
        return origin_of(item) is not Origin.PLUGIN
    if type(item) is FunctionType:
        home = home_of(item)
        return home is not None and origin_of(home) is not Origin.PLUGIN
    return False


def module_of(function: FunctionType) -> ModuleType | None:
    """The imported module whose globals a function has, if there is one."""
    module = sys.modules.get(function.__globals__.get("__name__", ""))
    return module if getattr(module, "__dict__", None) is function.__globals__ else None


def home_of(item: Any) -> ModuleType | None:
    """The imported module in which a class or a function is found under its own name, if there is one."""
    found = module = sys.modules.get(getattr(item, "__module__", None) or "")
    for name in str(getattr(item, "__qualname__", getattr(item, "__name__", ""))).split("."):
        found = getattr(found, name, None)
    return module if found is item else None


def origin_of_globals(namespace: Mapping[str, Any]) -> Origin:
    if PRIVATE in namespace:
        return Origin.PLUGIN
    name, file = str(namespace.get("__name__")), namespace.get("__file__")
    package = name.partition(".")[0]
    if file is None and namespace.get("__path__"):  # a package without `__init__.py`
        file = next(iter(namespace["__path__"]))
    if file is not None:
        return _origin_of_file(package, file)
    if package in sys.stdlib_module_names:
        return Origin.LIBRARY
    if package != name and package in sys.modules:  # a module that its package made
        return origin_of(sys.modules[package])
    return Origin.PLUGIN


def location_of(package: str) -> str | None:
    """The file or the folder of a top-level package, without importing it."""
    spec = getattr(sys.modules[package], "__spec__", None) if package in sys.modules else find_spec(package)
    if spec is None:
        return None
    return next(iter(spec.submodule_search_locations or ()), spec.origin)


def origin_of_package(package: str) -> Origin | None:
    """None if there is no such package. It is not imported."""
    if sys.modules.get(package) is not None:
        return origin_of(sys.modules[package])
    if package in sys.builtin_module_names or (location := location_of(package)) == "frozen":
        return Origin.LIBRARY
    return None if location is None else _origin_of_file(package, location)


def _origin_of_file(package: str, file: str) -> Origin:
    if package in BUILT_IN_PACKAGES:
        return Origin.BUILT_IN
    if package in ENGINE_LIBRARIES or file.endswith(tuple(EXTENSION_SUFFIXES)):
        return Origin.LIBRARY
    if package in _plugin_packages or package == "__main__":
        return Origin.PLUGIN
    return Origin.LIBRARY if is_installed(file) else Origin.PLUGIN


@cache
def is_installed(file: str) -> bool:
    """Whether a file belongs to the standard library or to an installed distribution."""
    path = Path(file).resolve()
    if not _SITE_FOLDERS.intersection(path.parts) and any(map(path.is_relative_to, _STANDARD_FOLDERS)):
        return True
    return any(map(distribution_of, (path, *path.parents)))


@cache
def distribution_of(location: Path) -> Path | None:
    """The metadata folder, beside a package's folder or a module's file, of the distribution that installed it."""
    package = location.name.partition(".")[0]
    candidates = _distributions_in(location.parent)
    # Reading every list of files is slow, and most distributions are called what their package is.
    candidates.sort(key=lambda each: re.split(r"-\d", each.stem)[0].lower().replace("-", "_") != package.lower())
    return next((each for each in candidates if package in _packages_of(each)), None)


def listed_files(distribution: Path) -> list[list[str]]:
    """The name, the checksum and the size of each file of a distribution, if its installer left them."""
    record = distribution / "RECORD"
    return list(csv.reader(record.read_text(encoding="utf-8").splitlines())) if record.is_file() else []


def _distributions_in(folder: Path) -> list[Path]:
    # Outside a site folder, an .egg-info is what building or an editable install leaves beside the source.
    pattern = "*.*-info" if folder.name in _SITE_FOLDERS else "*.dist-info"
    return sorted(folder.glob(pattern))


@cache
def _packages_of(distribution: Path) -> frozenset[str]:
    if files := listed_files(distribution):
        return frozenset(re.split("[/.]", row[0])[0] for row in files if row)
    if distribution.parent.name not in _SITE_FOLDERS:
        return frozenset()
    top_level = distribution / "top_level.txt"  # Linux distributions leave no list of files
    names = top_level.read_text(encoding="utf-8").split() if top_level.is_file() else []
    return frozenset({*names, distribution.stem.partition("-")[0].lower()})
