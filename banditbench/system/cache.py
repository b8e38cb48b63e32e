"""The cache folder. Its entries are whole or absent, and losing one costs only time."""

import logging
import math
import os
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

import platformdirs

from banditbench.api.errors import InputError
from banditbench.system.files import remove_if_abandoned, replacing

log = logging.getLogger(__name__)
_DEFAULT_LIMIT_GB = 5
_SMALLEST_FILE = 4096  # bytes that any file takes on disk
_KEY = "[0-9a-f]{32}"


class Section(StrEnum):
    CODE = "code"
    FUNCTIONS = "functions"
    UNITS = "units"
    DATA = "data"


# Only files of such names are ever deleted, so a cache pointed at a folder of the user's own does no harm.
_NAMES = {
    Section.CODE: f"{_KEY}-{_KEY}",
    Section.FUNCTIONS: _KEY,
    Section.UNITS: rf"{_KEY}/\d+-\d+",
    Section.DATA: rf"{_KEY}(\.\w*)?",
}
_ENTRY = re.compile("|".join(f"{section}/{name}" for section, name in _NAMES.items()))


@dataclass(frozen=True, order=True)
class Entry:
    last_used: float
    size: int
    name: str


def directory() -> Path:
    return Path(os.environ.get("BANDITBENCH_CACHE_DIR") or platformdirs.user_cache_dir("banditbench")).absolute()


def limit() -> float:
    """In bytes."""
    text = os.environ.get("BANDITBENCH_CACHE_GB") or _DEFAULT_LIMIT_GB
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text) * 1e9
    raise InputError(f"BANDITBENCH_CACHE_GB: should be a number of gigabytes, not '{text}'")


def read(name: str) -> bytes | None:
    """An entry's content, or None if it is missing or damaged."""
    path = directory() / name
    try:
        stored = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        _warn_once(f"cannot read the cache in {directory()}: {error.strerror}")
        return None
    checksum, content = stored[:4], stored[4:]
    if checksum != _checksum(name, content):
        log.warning("the cache entry %s is damaged, and is computed again", name)
        _delete(path)
        return None
    with suppress(OSError):  # a cache may be read-only
        os.utime(path)  # pruning goes by last use
    return content


def write(name: str, content: bytes) -> None:
    """Store an entry if the disk allows it, and otherwise say so."""
    path = directory() / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_bytes(_checksum(name, content) + content)
    except OSError as error:
        _warn_once(f"not cached: cannot write in {directory()}: {error.strerror}")


def names_in(folder: str) -> list[str]:
    """The names, within it, of a folder's entries."""
    return [each.name for each in (directory() / folder).glob("*") if _ENTRY.fullmatch(f"{folder}/{each.name}")]


def contents() -> list[Entry]:
    """Every entry, the one used longest ago first. Files that a killed run left half written are deleted."""
    root, found = directory(), []
    for section in Section:
        for folder, _, files in os.walk(root / section):
            prefix = Path(folder).relative_to(root).as_posix()
            for name in (f"{prefix}/{file}" for file in files):
                if not _ENTRY.fullmatch(name):
                    remove_if_abandoned(root / name)
                    continue
                with suppress(FileNotFoundError):  # another run is pruning
                    status = (root / name).stat()
                    found.append(Entry(status.st_mtime, max(status.st_size, _SMALLEST_FILE), name))
    return sorted(found)


def prune(size: float) -> None:
    """Delete the entries that were used longest ago until the rest fit in `size` bytes."""
    entries = contents()
    excess = sum(entry.size for entry in entries) - size
    for entry in entries:
        if excess <= 0:
            break
        excess -= entry.size
        _delete(directory() / entry.name)


def _delete(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        _warn_once(f"cannot delete from the cache in {directory()}: {error.strerror}")
    if re.fullmatch(_KEY, path.parent.name):
        with suppress(OSError):  # it holds other entries
            path.parent.rmdir()


def _checksum(name: str, content: bytes) -> bytes:
    return zlib.crc32(content, zlib.crc32(name.encode())).to_bytes(4)


@cache
def _warn_once(message: str) -> None:
    log.warning(message)
