"""Imports a plugin that is one loose file."""

import importlib
import sys
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from banditbench.errors import InputError, explained
from banditbench.fingerprint import is_library


def import_file(path: Path) -> tuple[ModuleType, dict[str, str]]:
    """Run the file as it is now. It may import the files beside it. Also returns the text of each.

    Neither it nor they stay in `sys.modules`, so the next call sees every edit, and two plugins may each
    have a `helpers.py`.
    """
    if not path.is_file():
        raise InputError("there is no such plugin file")
    module = ModuleType(f"banditbench_file_{path.stem}")
    module.__file__ = str(path)
    folder, before, writes_bytecode = str(path.parent), set(sys.modules), sys.dont_write_bytecode
    sys.modules[module.__name__] = module
    sys.path.insert(0, folder)
    sys.dont_write_bytecode = True  # bytecode misses an edit made within the same second
    importlib.invalidate_caches()
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"it failed on import: {explained(error)}") from None
    finally:
        sys.dont_write_bytecode = writes_bytecode
        sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)  # for imports inside its functions
        added = set(sys.modules) - before
        own = [
            sys.modules.pop(name)
            for name in [each for each in added if _lies_beside(path, each) or each == module.__name__]
        ]
    files = [Path(str(each.__file__)) for each in own if (getattr(each, "__file__", None) or "").endswith(".py")]
    beside = [file for file in sorted(files) if file.is_relative_to(path.parent)]
    return module, {file.relative_to(path.parent).as_posix(): decode_source(file.read_bytes()) for file in beside}


def _lies_beside(path: Path, name: str) -> bool:
    package = name.partition(".")[0]
    there = (path.parent / f"{package}.py").is_file() or (path.parent / package).is_dir()
    return there and package != "banditbench" and not is_library(ModuleType(package))
