"""Reads the text of suites and tables."""

import tomllib
from pathlib import Path
from typing import Any

from banditbench.api.errors import InputError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it again as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"it is not valid TOML: {error}") from None


def title_of(path: Path) -> str:
    """A suite's title, or what is wrong with its file."""
    try:
        return str(read_toml(path).get("title", ""))
    except InputError as error:
        return f"broken: {error}"
