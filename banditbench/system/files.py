"""Files that are whole or absent."""

import os
import platform
import re
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

# A file being written is named after the machine and the process that write it.
PARTIAL = re.compile(r"\.(?P<machine>[0-9a-f]{8})(?P<process>[0-9a-f]{8})[0-9a-f]{16}\.partial")
_LONGEST_WRITE = 24 * 3600  # seconds; another machine's file is abandoned after that long


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[Path]:
    """Give a temporary path beside `path`, which takes its place only once it is fully written.

    `durable` also waits for the disk, so that a power cut leaves the old file or the new.
    """
    with partial_file(path.parent) as temporary:
        yield temporary
        if durable:
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
        temporary.replace(path)


@contextmanager
def partial_file(folder: Path) -> Iterator[Path]:
    """An unused path in `folder`. Whatever is there afterwards is deleted."""
    path = folder / f".{_machine()}{os.getpid():08x}{uuid.uuid4().hex[:16]}.partial"
    try:
        yield path
    finally:
        with suppress(OSError):  # it is gone already, or `remove_if_abandoned` finds it later
            path.unlink()


def remove_if_abandoned(path: Path) -> None:
    """Delete a partial file whose writer was killed. Any other file is left."""
    if not (name := PARTIAL.fullmatch(path.name)):
        return
    with suppress(OSError):  # another command was first, or it is another user's
        writer_died = name["machine"] == _machine() and not psutil.pid_exists(int(name["process"], 16))
        if writer_died or time.time() - path.stat().st_mtime > _LONGEST_WRITE:
            path.unlink()


def _machine() -> str:
    return f"{zlib.crc32(platform.node().encode()):08x}"
