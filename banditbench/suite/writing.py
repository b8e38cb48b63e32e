"""Writes a suite file that people can read."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit

from banditbench.system.outputs import FileKind, moved_aside, writing


def suite_kind(name: str, mark: str) -> FileKind:
    """Suites that begin with the comment `mark`."""

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(mark)) == mark.encode()

    return FileKind(name, recognises)


def write_suite(path: Path, kind: FileKind, text: str, inputs: Sequence[Path] = ()) -> None:
    """A different suite at `path` may have been edited by hand, so it is kept."""
    with writing(path, kind, inputs) as temporary:
        temporary.write_bytes(text.encode())
        if path.exists() and path.read_bytes() not in (b"", text.encode()):
            logging.getLogger("banditbench").warning("kept the earlier, different suite as %s", moved_aside(path))


def path_from(folder: Path, file: str | Path) -> str:
    return Path(os.path.relpath(Path(file).expanduser().resolve(), folder.resolve())).as_posix()


def as_toml(suite: dict[str, Any], mark: str, plugin_files: Sequence[str], folder: Path) -> str:
    """For a file in `folder`."""
    plugins = [path_from(folder, each) for each in plugin_files]
    suite = _without_nones(suite)
    scenarios = [{key: _laid_out(value) for key, value in each.items()} for each in suite["scenarios"]]
    content = {**({"plugins": plugins} if plugins else {}), **suite, "scenarios": scenarios}
    return f"{mark} It is an ordinary suite.\n{tomlkit.dumps(content)}"


def _without_nones(value: Any) -> Any:
    """TOML has no such value, and leaving its key out means the same."""
    if isinstance(value, dict):
        return {key: _without_nones(each) for key, each in value.items() if each is not None}
    return [*map(_without_nones, value)] if isinstance(value, list) else value


def _laid_out(value: Any) -> Any:
    """A table of numbers gets a line for each row, and labels stay on one line."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    if isinstance(value, list) and value and isinstance(value[0], list):
        rows = tomlkit.array()
        rows.extend(value)
        return rows.multiline(True)
    return value
