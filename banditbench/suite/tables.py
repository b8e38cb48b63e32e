"""Tables of numbers, written in a suite or kept in a CSV file."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from banditbench.api.errors import InputError, located
from banditbench.api.parameters import Floats
from banditbench.suite.csv_table import read_csv
from banditbench.suite.files import read_text


def as_table(value: Any, folder: Path, horizon: int | None) -> Floats:
    if isinstance(value, str | Path):
        with located(value):
            table = read_csv(read_text(folder / Path(value).expanduser()), horizon)
    else:
        table = _from_rows(value.tolist() if isinstance(value, np.ndarray) else value)
    table.flags.writeable = False
    return table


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
