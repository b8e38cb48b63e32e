"""Finds a suite by name or path, and reads it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from banditbench.api.errors import InputError, located
from banditbench.registry.catalogue import Kind, Registry
from banditbench.suite.files import read_text, read_toml
from banditbench.suite.sections import Suite

SuiteLike = str | Path | Mapping[str, Any]


@dataclass(frozen=True)
class Source:
    """A suite and where it came from. Paths in it count from `folder`."""

    name: str
    place: str
    folder: Path
    suite: Suite
    file: Path | None = None


def locate(suite: str | Path, registry: Registry, folder: Path = Path()) -> Path:
    """The file of a suite that is given as a path or as a registered name."""
    path = folder / Path(suite).expanduser()
    if isinstance(suite, Path) or Path(suite).suffix or len(Path(suite).parts) > 1:
        return path
    try:
        found: Path = registry.find(Kind.SUITE, suite).item
    except InputError:
        if not path.is_file():
            raise
        return path
    return found


def read_suite(suite: SuiteLike, registry: Registry, folder: Path = Path()) -> Source:
    if isinstance(suite, Mapping):
        with located("the suite"):
            return Source("suite", "the suite", folder, Suite.read(suite))
    path = locate(suite, registry, folder)
    with located(suite):
        if any(entry.name == path.suffix.lower() for entry in registry.entries(Kind.FORMAT)):
            table = registry.find(Kind.FORMAT, path.suffix.lower()).item(read_text(path))
        else:
            table = read_toml(path)
        return Source(path.stem, str(suite), path.parent, Suite.read(table), path)
