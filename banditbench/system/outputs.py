"""Writes a command's output, and never over an input or a file of another kind."""

import errno
import itertools
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from banditbench.api.errors import InputError
from banditbench.system.files import partial_file, remove_if_abandoned, replacing


@dataclass(frozen=True)
class FileKind:
    """A kind of file that banditbench writes, and how an existing one is recognised."""

    name: str
    recognises: Callable[[Path], bool]


def check_output(path: Path, kind: FileKind, inputs: Iterable[Path] = ()) -> None:
    """Make the folder for `path`, and find out now whether a file of this kind may be written there."""
    try:
        if path.is_dir():
            raise InputError(f"{path}: it is a folder; give a file name")
        if path.exists():
            _check_replaceable(path, kind, inputs)
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = path.resolve().parent
        with partial_file(folder) as probe:  # one try: on Windows, tempfile tries names without end
            probe.touch()
        for leftover in folder.glob(".*.partial"):
            remove_if_abandoned(leftover)
    except OSError as error:
        cause = "a file is in the way of its folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{path}: cannot write there: {cause}") from None


@contextmanager
def writing(path: Path, kind: FileKind, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A temporary path whose content replaces `path` in one step, so a failure leaves the old file whole."""
    check_output(path, kind, inputs)
    try:
        with replacing(path.resolve(), durable=True) as temporary:
            yield temporary
    except (OSError, RuntimeError) as error:  # netCDF4 raises the second
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot write it{_likely_cause(error)} ({cause})") from None


def moved_aside(path: Path) -> Path:
    """Put the time when a file was made into its name."""
    made = time.strftime("%Y%m%d-%H%M%S", time.localtime(path.stat().st_mtime))
    names = (path.with_stem(f"{path.stem}.{made}{f'-{n}' if n else ''}") for n in itertools.count())
    return path.resolve().rename(next(name for name in names if not name.exists()))


def _check_replaceable(path: Path, kind: FileKind, inputs: Iterable[Path]) -> None:
    if not (path.is_file() and os.access(path, os.W_OK)):
        raise InputError(f"{path}: cannot write there: it is read-only, or not a regular file")
    if any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path}: it is an input of this command; choose another name")
    if path.stat().st_size and not kind.recognises(path):
        raise InputError(f"{path}: it exists and is not a {kind.name} of banditbench; choose another name or delete it")


def _likely_cause(error: Exception) -> str:
    if isinstance(error, PermissionError):  # the folder is writable, but Windows cannot replace an open file
        return "; is it open in another program?"
    if not isinstance(error, OSError) or error.errno in (errno.ENOSPC, errno.EFBIG):
        return "; is the disk full?"
    return ""
