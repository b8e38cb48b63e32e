"""Which build of a library, or of banditbench itself, is installed. A version alone would miss a reinstall."""

import hashlib
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from banditbench.provenance.origins import (
    BUILT_IN_PACKAGES,
    ENGINE_LIBRARIES,
    distribution_of,
    listed_files,
    location_of,
)

_CODE_ENDINGS = (".py", ".so", ".pyd")


def short_hash(*facts: object) -> str:
    """32 hexadecimal digits for text, numbers, and lists and tuples of them."""
    return hashlib.sha256(repr(facts).encode(errors="backslashreplace")).hexdigest()[:32]


@cache
def own_build() -> str:
    """A digest of the source of banditbench and its built-in plugins, the same on every machine."""
    folders = [Path(location) for package in BUILT_IN_PACKAGES if (location := location_of(package))]
    files = (file for folder in folders for file in sorted(folder.rglob("*.py"), key=Path.as_posix))
    return short_hash([file.read_text(encoding="utf-8") for file in files])


@cache
def engine_build() -> str:
    """A digest of all that a run's numbers depend on besides its plugins."""
    return short_hash(own_build(), sys.version_info[:3], [build_of(library) for library in ENGINE_LIBRARIES])


def build_of(package: str) -> str:
    """A digest of a library as it would run here: as it was first seen if it is imported, else as it is now."""
    if package in sys.stdlib_module_names or package in BUILT_IN_PACKAGES:
        return ""  # `engine_build` covers these
    return _first_seen_build(package) if package in sys.modules else _build_on_disk(package)


def version_of(package: str) -> str:
    """A library's version, or "" if it is not installed. Builds differ between platforms, and versions do not."""
    location = location_of(package)
    distribution = distribution_of(Path(location).resolve()) if location else None
    return distribution.stem.split("-")[1] if distribution and "-" in distribution.stem else ""


@cache
def _first_seen_build(package: str) -> str:
    return _build_on_disk(package)


def _build_on_disk(package: str) -> str:
    """The checksums that the installer listed, and the time and size of any code that changed after that."""
    if (location := location_of(package)) is None:
        return "absent"
    root = Path(location).resolve()
    distribution = distribution_of.__wrapped__(root)  # uncached, since it may have been upgraded
    rows = listed_files(distribution) if distribution else []
    checksums = sorted(row[:2] for row in rows if row and row[0].startswith(package) and row[0].endswith(_CODE_ENDINGS))
    installed = (distribution / "RECORD").stat().st_mtime_ns if distribution and rows else 0
    changed = sorted((each.st_mtime_ns, each.st_size) for each in _code_files(root) if each.st_mtime_ns > installed)
    return short_hash(distribution and distribution.name, checksums, changed)


def _code_files(root: Path) -> Iterator[os.stat_result]:
    if not root.is_dir():
        yield from [root.stat()] if root.is_file() else []
        return
    for entry in os.scandir(root):
        if entry.name.endswith(_CODE_ENDINGS):
            yield entry.stat()
        elif entry.is_dir(follow_symlinks=False) and entry.name not in ("__pycache__", "tests"):
            yield from _code_files(Path(entry))
