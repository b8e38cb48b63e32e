"""The columns of a file, of a workbook's sheet or of a DataFrame."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from banditbench.api.errors import InputError
from banditbench.suite.files import read_text
from banditbench.suite.sheets.dates import looks_like_a_date
from banditbench.suite.sheets.sheet import Column
from banditbench.suite.sheets.text import read_text_table

_LARGEST_FILE = 2 * 10**9  # bytes
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_file(path: Path, arm_titles: Collection[str] | None = None) -> list[Column]:
    """`book.xlsx#name` is one sheet of a workbook. `arm_titles` are for `read_text_table`."""
    book, _, sheet = path.name.partition("#")
    is_workbook = book.lower().endswith(_WORKBOOKS)
    path = path.with_name(book) if is_workbook else path
    try:
        if (size := path.stat().st_size) > _LARGEST_FILE:
            raise InputError(f"it has {size / 1e9:,.1f} GB, and the limit is {_LARGEST_FILE / 1e9:g} GB")
        if path.suffix.lower() == ".npy":
            return _read_array(path)
        return read_text_table(_sheet_as_text(path, sheet) if is_workbook else read_text(path), arm_titles)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None


def read_frame(frame: Any) -> list[Column]:
    """An index of times counts as a column. Any other index only names the rows."""
    if frame.empty:
        raise InputError("it holds no row of numbers")
    titles = [None if isinstance(frame.columns, pd.RangeIndex) else str(each) for each in frame.columns]
    cells = [frame.iloc[:, j] for j in range(len(titles))]
    index = frame.index.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame.index
    if looks_like_a_date(str(index[0])) and index.nlevels == 1:
        titles, cells = [str(index.name or "index"), *titles], [index.to_series(), *cells]
    rows = pd.RangeIndex(1, len(frame) + 1)
    cells = [each.astype(float) if each.dtype.kind == "b" else each for each in cells]
    return [Column(titles[j], j, each.set_axis(rows), unit="row") for j, each in enumerate(cells)]


def _read_array(path: Path) -> list[Column]:
    try:
        array = np.load(path, allow_pickle=False)
    except (ValueError, EOFError):
        raise InputError("it is not an array of numbers that NumPy saved") from None
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiub" or not array.size:
        raise InputError(f"it should hold rows of numbers, not {array.dtype} in the shape {array.shape}")
    return read_frame(pd.DataFrame(np.atleast_2d(array).astype(float, copy=False), copy=False))


def _sheet_as_text(path: Path, name: str) -> str:
    """So that its titles, header and cells are read as those of a text file are."""
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    except CalamineError as error:
        raise InputError(f"it is not a workbook, or is damaged ({error})") from None
    with_numbers = [
        title for title, cells in sheets.items() if any(isinstance(each, int | float) for each in cells.values.flat)
    ]
    chosen = (
        [title for title in sheets if title.casefold() == name.casefold()] if name else with_numbers or [*sheets][:1]
    )
    if len(chosen) != 1:
        titles = chosen or list(sheets)
        raise InputError(f"name one of its sheets ({', '.join(titles)}), as in '{path.name}#{titles[0]}'")
    text: str = (
        sheets[chosen[0]]
        .replace(r"[\r\n]+", " ", regex=True)
        .to_csv(sep="\t", header=False, index=False, lineterminator="\n")
    )
    return text
