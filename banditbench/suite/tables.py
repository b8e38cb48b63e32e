"""Tables and histories: written in a suite, kept in files, or given as an array or a DataFrame.

pandas takes a while to import and most suites do without it, so `sheets` is imported only when it is needed.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from banditbench.api.errors import InputError, located
from banditbench.api.history import History
from banditbench.api.parameters import Floats
from banditbench.model.names import matching
from banditbench.model.pairs import Reading
from banditbench.suite.downloads import Download

if TYPE_CHECKING:
    from banditbench.suite.sheets.sheet import Column


class TableReader:
    """It reads a file once, however many scenarios name it. Paths count from `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._read: dict[str, Any] = {}
        self._readings: dict[int, tuple[object, Reading]] = {}  # holding each table keeps its id its own

    def reading_of(self, table: object) -> Reading | None:
        """How it was read, if it came from outside the suite."""
        return self._readings[id(table)][1] if id(table) in self._readings else None

    def table(self, value: Any, horizon: int | None) -> Floats:
        table: Floats
        if _is_file(value) or hasattr(value, "iloc"):
            key = repr((value if _is_file(value) else id(value), horizon))
            if key not in self._read:
                self._read[key] = self._from_sheet(value, horizon)
            table = self._read[key]
        elif isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "fiu" and value.size:
            table = value.astype(float) if np.isfinite(value).all() else _from_rows(value.tolist())
            self._note(table, Reading("an array"))
        else:
            rows = value.tolist() if isinstance(value, np.ndarray) else value
            if isinstance(rows, list | tuple):
                rows = [each.tolist() if isinstance(each, np.ndarray | np.generic) else each for each in rows]
            is_flat = (
                isinstance(rows, list | tuple) and rows and not any(isinstance(each, list | tuple) for each in rows)
            )
            table = _from_rows([rows] if is_flat else rows)
        table.flags.writeable = False
        return table

    def history(self, value: Any, columns: Any = None, period: Any = None) -> History:
        if isinstance(value, History):
            return value
        key = repr((value if _is_file(value) else id(value), columns, period))
        if key not in self._read:
            self._read[key] = self._history(value, columns, period)
        history: History = self._read[key]
        return history

    def _from_sheet(self, value: Any, horizon: int | None) -> Floats:
        from banditbench.suite.sheets.values import values_of

        with _located(value):
            columns = self._columns(value.to_frame().T if getattr(value, "ndim", 2) == 1 else value)
            table, remarks = values_of(columns, horizon)
        is_bare_column = len(columns) == 1 and columns[0].title is None and len(table) > 1
        self._note(table, Reading(_name_of(value), tuple(remarks), is_bare_column))
        return table

    def _history(self, value: Any, columns: Any, period: Any) -> History:
        from banditbench.suite.sheets.histories import history_of, history_of_arms
        from banditbench.suite.sheets.roles import NamedColumns

        with located("columns"):
            named = NamedColumns.read(columns or {})
        if files := self._file_of_each_arm(value):
            history, remarks = history_of_arms(self._arms_in(files, named.arm_titles), named, period)
            source = f"{len(files):,} files"
        else:
            with _located(value):
                table = value if _is_file(value) else _as_frame(value, [*map(str, named.given().values())])
                history, remarks = history_of(self._columns(table, named.arm_titles), named, period)
            source = _name_of(value)
        self._note(history, Reading(source, tuple(remarks)))
        return history

    def _file_of_each_arm(self, value: Any) -> dict[str, Any]:
        """From a table of names and files, a list of files, or a pattern. It is empty for anything else."""
        if isinstance(value, str) and "*" in Path(value).name:
            pattern = Path(value).expanduser()
            found = sorted((self.folder / pattern.parent).glob(pattern.name))
            if not (value := [pattern.parent / each.name for each in found]):
                raise InputError(f"{pattern}: no file matches it")
        if isinstance(value, Mapping) and not _is_file(value) and all(map(_is_file, value.values())):
            return {str(name): file for name, file in value.items()}
        if not (isinstance(value, list | tuple) and all(map(_is_file, value))):
            return {}
        files = {Path(_name_of(each)).stem: each for each in value}
        if len(files) < len(value):
            raise InputError('two files have one name; name their arms, as in { a = "a/x.csv", b = "b/x.csv" }')
        return files

    def _arms_in(self, files: dict[str, Any], arm_titles: list[str]) -> Iterator[tuple[str, str, list["Column"]]]:
        for name, file in files.items():
            with _located(file):
                columns = self._columns(file, arm_titles)
            yield name, _name_of(file), columns

    def _columns(self, value: Any, arm_titles: list[str] | None = None) -> list["Column"]:
        from banditbench.suite.sheets.sources import read_file, read_frame

        if isinstance(value, Mapping):
            return read_file(Download.read(value).file(), arm_titles)
        return read_file(self.folder / Path(value).expanduser(), arm_titles) if _is_file(value) else read_frame(value)

    def _note(self, table: object, reading: Reading) -> None:
        self._readings[id(table)] = table, reading


def _is_file(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(matching(str(key), ("url", "sha256")) for key in value)
    return isinstance(value, str | Path)


def _name_of(value: Any) -> str:
    """Without its folder, which is of no use to whoever gets the result."""
    if _is_file(value):
        return Download.read(value).name if isinstance(value, Mapping) else Path(value).name
    return "a DataFrame" if hasattr(value, "iloc") else "an array"


def _located(value: Any) -> Any:
    if not _is_file(value):
        return nullcontext()
    return located(_name_of(value) if isinstance(value, Mapping) else value)


def _as_frame(value: Any, named: list[str]) -> Any:
    """Levels of its index that are among the `named` columns become columns."""
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        return value.reset_index([name for name in value.index.names if name in named and name not in value.columns])
    rows = list(value.values()) if isinstance(value, Mapping) else value
    is_array = isinstance(rows, np.ndarray) and rows.ndim == 2
    if not (is_array or (isinstance(rows, list | tuple) and all(np.ndim(each) == 1 for each in rows))):
        raise InputError("should be a file, a file for each arm, or rows with a reward for each arm")
    if not is_array and len(set(map(len, rows))) > 1:
        raise InputError("the table is ragged: its lists differ in length; write nan for a gap")
    return pd.DataFrame(value)


def _from_rows(rows: Any) -> Floats:
    if not (isinstance(rows, list | tuple) and rows and all(isinstance(row, list | tuple) for row in rows)):
        raise InputError("should be a list of rows, such as [[0.9, 0.2], [0.2, 0.9]], or the path of a CSV file")
    for number, row in enumerate(rows, 1):
        if not row:
            raise InputError(f"row {number} is empty")
        if len(row) != len(rows[0]):
            raise InputError(f"the table is ragged: row {number} has {len(row)} values and row 1 has {len(rows[0])}")
        for value in row:
            if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e308:
                shown = "NaN" if isinstance(value, float) and math.isnan(value) else repr(value)
                raise InputError(f"row {number} holds {shown:.40}, which is not a finite number")
    return np.array(rows, dtype=float)
