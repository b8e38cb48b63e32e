"""Every policy, environment and suite that the plugins offer, by name."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path
from typing import Any

import pluggy

from banditbench.api.detector import Detector
from banditbench.api.environment import Environment
from banditbench.api.errors import InputError
from banditbench.api.policy import Policy
from banditbench.model.names import proper_name
from banditbench.provenance.blame import cause_of, explained
from banditbench.provenance.origins import count_as_plugin
from banditbench.provenance.private_modules import PrivateModules
from banditbench.registry import hooks
from banditbench.registry.loose import import_file, sources_of


class Kind(StrEnum):
    """What a plugin can offer."""

    POLICY = "policy"
    DETECTOR = "detector"
    ENVIRONMENT = "environment"
    SUITE = "suite"
    FORMAT = "format"


_HOOKS = {
    Kind.POLICY: "banditbench_policies",
    Kind.ENVIRONMENT: "banditbench_environments",
    Kind.DETECTOR: "banditbench_detectors",
    Kind.SUITE: "banditbench_suites",
    Kind.FORMAT: "banditbench_formats",
}
Plugin = str | PathLike[str] | type  # a loose file, or a class
BASES = {Kind.POLICY: Policy, Kind.DETECTOR: Detector, Kind.ENVIRONMENT: Environment}


@dataclass(frozen=True)
class Entry:
    kind: Kind
    name: str
    item: Any
    origin: str


class Registry:
    """The installed plugins, and those added to it.

    Attributes:
        broken: The error of each installed plugin that could not be loaded.
        versions: The version of each installed plugin.
    """

    def __init__(self) -> None:
        self.broken: dict[str, str] = {}
        self.versions: dict[str, str] = {}
        self._loose_modules: dict[Path, PrivateModules] = {}
        self._files: dict[Path, list[Entry]] = {}
        self._entries: dict[Kind, dict[str, list[Entry]]] = {kind: defaultdict(list) for kind in _HOOKS}
        for point in sorted(entry_points(group=hooks.PROJECT), key=lambda point: point.name != "built-in"):
            origin = point.dist.name if point.dist else point.name
            count_as_plugin(point.module)
            try:
                self._admit(_offered_by(point.load(), origin))
                self.versions[origin] = point.dist.version if point.dist else ""
            except (Exception, SystemExit) as error:
                self.broken[origin] = explained(error)

    def add(self, plugin: Plugin) -> list[Entry]:
        """Add a loose file or a class, and return what it offers."""
        if isinstance(plugin, type):
            kind = next((kind for kind, base in BASES.items() if issubclass(plugin, base)), Kind.POLICY)
            entries = [_entry(kind, plugin, plugin.__module__)]
        elif (path := Path(plugin).expanduser().resolve()) in self._files:
            return self._files[path]
        else:
            try:
                module, self._loose_modules[path] = import_file(path)
                entries = self._files[path] = _offered_by(module, str(plugin))
            except Exception as error:
                raise InputError(f"{plugin}: {cause_of(error)}") from None
            if not entries:
                raise InputError(f"{plugin}: it defines no Policy, Detector or Environment subclass with a `name`")
        self._admit(entries)
        return [self.find(entry.kind, entry.name) for entry in entries]

    def add_all(self, plugins: Iterable[Plugin] | Plugin | None) -> None:
        """One plugin may stand for a list of one."""
        for plugin in [plugins] if isinstance(plugins, str | PathLike | type) else plugins or ():
            self.add(plugin)

    def sources(self) -> dict[str, dict[str, str]]:
        """For each loose file that was added, its text and that of the helpers beside it."""
        return {str(path): sources_of(path, modules) for path, modules in self._loose_modules.items()}

    def entries(self, kind: Kind) -> list[Entry]:
        """In the order in which they were offered, banditbench's own first."""
        return [entry for rivals in self._entries[kind].values() for entry in rivals]

    def find(self, kind: Kind, name: str) -> Entry:
        with self.naming_broken_plugins():
            rivals = self._entries[kind][proper_name(name, self._entries[kind], kind)]
        if len(rivals) > 1:
            raise InputError(_clash(rivals))
        return rivals[0]

    def find_class(self, name: str) -> Entry:
        """The policy or, failing that, the detector or the environment of this name."""
        kinds = {each: kind for kind in reversed(BASES) for each in self._entries[kind]}
        with self.naming_broken_plugins():
            name = proper_name(name, kinds, "policy, detector or environment")
        return self.find(kinds[name], name)

    def complaints(self) -> list[str]:
        clashes = [rivals for names in self._entries.values() for rivals in names.values() if len(rivals) > 1]
        return [*self._failures(), *map(_clash, clashes)]

    @contextmanager
    def naming_broken_plugins(self) -> Iterator[None]:
        """An unknown name may belong to a plugin that did not load."""
        try:
            yield
        except InputError as error:
            raise InputError("\n".join([str(error), *self._failures()])) from None

    def _failures(self) -> list[str]:
        return [f"the plugin {origin} is broken: {why}" for origin, why in self.broken.items()]

    def _admit(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            rivals = self._entries[entry.kind][entry.name]
            if all(rival.item != entry.item for rival in rivals):
                rivals.append(entry)
            rivals[:] = [each for each in rivals if not _gives_way(each)] or rivals


def _gives_way(entry: Entry) -> bool:
    """Whether it leaves its name to another plugin, as one does whose name many have chosen for their own."""
    return isinstance(entry.item, type) and bool(vars(entry.item).get("gives_way"))


def _clash(rivals: list[Entry]) -> str:
    origins = " and ".join(f"{each.origin} ({getattr(each.item, '__name__', each.item)})" for each in rivals)
    return f"the {rivals[0].kind} name '{rivals[0].name}' is claimed by both {origins}; rename one"


def _offered_by(module: Any, origin: str) -> list[Entry]:
    """What a module's hooks return or, if it has none, the named classes that it defines."""
    manager = pluggy.PluginManager(hooks.PROJECT)  # one for each plugin, so a fault stays its own
    manager.add_hookspecs(hooks)
    manager.register(module)
    manager.check_pending()
    if manager.get_hookcallers(module):
        offers = {kind: getattr(manager.hook, hook)() for kind, hook in _HOOKS.items()}
        return [
            _entry(kind, item, origin)
            for kind, lists in offers.items()
            for items in lists
            for item in (items.items() if kind is Kind.FORMAT else items)
        ]
    own = [each for each in vars(module).values() if inspect.isclass(each) and each.__module__ == module.__name__]
    named = [cls for cls in own if "name" in vars(cls)]
    return [_entry(kind, cls, origin) for cls in named for kind, base in BASES.items() if issubclass(cls, base)]


def _entry(kind: Kind, item: Any, origin: str) -> Entry:
    if kind is Kind.FORMAT:
        return Entry(kind, item[0], item[1], origin)
    if kind is Kind.SUITE:
        return Entry(kind, Path(item).stem, Path(item), origin)
    if not (inspect.isclass(item) and issubclass(item, BASES[kind])):
        raise InputError(f"{item!r} is not a subclass of banditbench.{BASES[kind].__name__}")
    name = getattr(item, "name", None)
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.+-]*", name)):
        raise InputError(f"the class {item.__name__} needs a `name` of letters, digits and hyphens")
    count_as_plugin(item.__module__)
    return Entry(kind, name, item, origin)
