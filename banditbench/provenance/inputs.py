"""What a plugin reads from outside itself: files, folders, environment variables and libraries."""

import hashlib
import os
import stat
import sys
import time
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from banditbench.provenance.builds import build_of, short_hash

_SETTLED_SECONDS = 3  # a file that changed more lately may change again within its clock's tick


class InputKind(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    WORKING_FOLDER = "working folder"
    VARIABLE = "environment variable"
    VARIABLE_NAMES = "list of environment variables"
    ARGUMENTS = "command line"
    LIBRARY = "library"


@dataclass(frozen=True, order=True)
class Input:
    kind: InputKind
    name: str = ""

    def __str__(self) -> str:
        return f"the {self.kind} {self.name}".strip()

    def state(self) -> str:
        """A digest of it as it is now. A variable may hold a secret, so no value is kept."""
        match self.kind:
            case InputKind.FILE:
                return _file_state(Path(self.name))
            case InputKind.FOLDER:
                return _folder_state(Path(self.name))
            case InputKind.WORKING_FOLDER:
                return short_hash(str(Path.cwd()))
            case InputKind.VARIABLE:
                return short_hash(os.environ.get(self.name))
            case InputKind.VARIABLE_NAMES:
                return short_hash(sorted(os.environ))
            case InputKind.ARGUMENTS:
                return short_hash(sys.argv)
            case InputKind.LIBRARY:
                return build_of(self.name)


def _file_state(path: Path) -> str:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return f"type {stat.S_IFMT(status.st_mode)}"
        if time.time() - max(status.st_ctime, status.st_mtime) < _SETTLED_SECONDS or os.name == "nt":
            return _content_of(path)  # Windows does not keep the time of the last change of any kind
        return _settled_content_of(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except (OSError, ValueError) as error:  # what the plugin would get too
        return type(error).__name__


def _content_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


@lru_cache(1024)
def _settled_content_of(path: Path, version: tuple[int, ...]) -> str:
    return _content_of(path)


def _folder_state(path: Path) -> str:
    try:
        return short_hash(sorted(each.name for each in path.iterdir()))
    except OSError as error:
        return type(error).__name__
