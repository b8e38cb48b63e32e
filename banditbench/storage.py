"""Files that are whole or absent, and the cache directory made of them."""

import math
import os
import re
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from banditbench.errors import InputError

_DEFAULT_LIMIT_GB = 5
_SMALLEST_FILE = 4096  # bytes that any file takes on disk
# Only such files are ever deleted, so a cache pointed at a folder of the user's own does no harm.
_OURS = re.compile(r"(code|units/[0-9a-f]{32})/([0-9a-f]{32}-[0-9a-f]{32}|\d+-\d+|\.[0-9a-f]{32}\.partial)")


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[Path]:
    """Give a temporary path beside `path`, which takes its place only once it is fully written.

    `durable` also waits for the disk, so that a power cut leaves the old file or the new.
    """
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield temporary
        if durable:
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def cache_directory() -> Path:
    return Path(os.environ.get("BANDITBENCH_CACHE_DIR") or platformdirs.user_cache_dir("banditbench"))


def read_entry(name: str) -> bytes | None:
    """A cache entry, or None if it is missing or damaged."""
    path = cache_directory() / name
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    content = stored[4:]
    whole = stored[:4] == _checksum(name, content)
    with suppress(OSError):
        os.utime(path) if whole else path.unlink()  # pruning goes by last use
    return content if whole else None


def write_entry(name: str, content: bytes) -> None:
    """Store a cache entry if the disk allows it. Failing to costs only time."""
    path = cache_directory() / name
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_bytes(_checksum(name, content) + content)


def entries_in(folder: str) -> list[str]:
    try:
        return [each.name for each in os.scandir(cache_directory() / folder) if re.fullmatch(r"\d+-\d+", each.name)]
    except OSError:
        return []


def cache_limit() -> float:
    """In bytes."""
    text = os.environ.get("BANDITBENCH_CACHE_GB") or _DEFAULT_LIMIT_GB
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text) * 1e9
    raise InputError(f"BANDITBENCH_CACHE_GB: should be a number of gigabytes, not '{text}'")


def cache_contents() -> list[tuple[float, int, str]]:
    """The time of last use, the size and the name of every entry, oldest first."""
    root, found = cache_directory(), []
    for folder, _, files in (each for section in ("code", "units") for each in os.walk(root / section)):
        prefix = Path(folder).relative_to(root).as_posix()
        for name in filter(_OURS.fullmatch, (f"{prefix}/{file}" for file in files)):
            with suppress(OSError):  # another run may be pruning
                status = (root / name).stat()
                found.append((status.st_mtime, max(status.st_size, _SMALLEST_FILE), name))
    return sorted(found)


def prune(limit: float) -> None:
    """Delete the entries that were used longest ago until the rest fit."""
    contents = cache_contents()
    excess = sum(size for _, size, _ in contents) - limit
    for _, size, name in contents:
        if excess <= 0:
            break
        excess -= size
        with suppress(OSError):
            (path := cache_directory() / name).unlink()
            path.parent.rmdir()  # fails unless it is empty


def _checksum(name: str, content: bytes) -> bytes:
    return zlib.crc32(content, zlib.crc32(name.encode())).to_bytes(4)
