"""Files that are whole or absent, and the cache directory made of them."""

import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs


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


def _checksum(name: str, content: bytes) -> bytes:
    return zlib.crc32(content, zlib.crc32(name.encode())).to_bytes(4)
