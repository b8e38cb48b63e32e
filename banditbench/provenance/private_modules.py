"""Plugins' modules that are kept out of `sys.modules`, so that no later import finds an old or a used one."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from banditbench.provenance.origins import PRIVATE, Origin, origin_of

# Held by whoever lends modules to `sys.modules`, or looks there for a plugin's.
lock = threading.RLock()


class PrivateModules:
    """Modules that can import each other while they are `installed`, and the files in `folder`."""

    def __init__(self, folder: str | None = None) -> None:
        self.folder = folder
        self.modules: dict[str, ModuleType] = {}

    def add(self, name: str, module: ModuleType) -> None:
        self.modules[name] = module
        vars(module).setdefault(PRIVATE, self)

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Any other plugin module that is imported meanwhile joins these, and leaves with them."""
        with lock, self._folder_first():
            hidden = {name: sys.modules.pop(name) for name in self.modules if name in sys.modules}
            before = set(sys.modules)
            sys.modules.update(self.modules)
            try:
                yield
            finally:
                for name in sys.modules.keys() - before:
                    if name in self.modules or _is_plugin_file(sys.modules.get(name)):
                        self.add(name, sys.modules.pop(name))
                sys.modules.update(hidden)

    @contextmanager
    def _folder_first(self) -> Iterator[None]:
        previous, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # bytecode misses an edit within a second
        if self.folder:
            sys.path.insert(0, self.folder)
        try:
            yield
        finally:
            sys.dont_write_bytecode = previous
            if self.folder in sys.path:
                sys.path.remove(self.folder)


def _is_plugin_file(module: object) -> bool:
    """Extension modules register helper modules that have no file. Those stay."""
    if not isinstance(module, ModuleType) or not vars(module).keys() & {"__file__", "__path__"}:
        return False
    return origin_of(module) is Origin.PLUGIN
