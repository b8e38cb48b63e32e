"""Imports a plugin that is one loose file."""

import importlib
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from banditbench.api.errors import InputError
from banditbench.provenance.blame import explained
from banditbench.provenance.private_modules import PrivateModules


def import_file(path: Path) -> tuple[ModuleType, PrivateModules]:
    """Run the file as it is now. It may import the files beside it.

    Neither it nor they stay in `sys.modules`, so the next call sees every edit, and two plugins may each
    have a `helpers.py`.
    """
    if not path.is_file():
        raise InputError("there is no such plugin file")
    module, modules = ModuleType(f"banditbench_file_{path.stem}"), PrivateModules(str(path.parent))
    module.__file__ = str(path)
    modules.add(module.__name__, module)
    importlib.invalidate_caches()
    with modules.installed():
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise InputError(f"it failed on import: {explained(error)}") from None
    return module, modules


def sources_of(path: Path, modules: PrivateModules) -> dict[str, str]:
    """The text of a loose file and of the helpers beside it, by their paths from its folder."""
    files = sorted(Path(file) for each in modules.modules.values() if (file := getattr(each, "__file__", None)))
    beside = [file for file in files if file.suffix == ".py" and file.is_relative_to(path.parent)]
    return {file.relative_to(path.parent).as_posix(): decode_source(file.read_bytes()) for file in beside}
