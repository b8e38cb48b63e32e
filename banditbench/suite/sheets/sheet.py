"""A table's cells by column, and what they mean as numbers."""

import math
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from banditbench.api.errors import InputError
from banditbench.api.parameters import Floats

_SPOILED_NUMBER = re.compile(r"[-+]?(nan|inf)|n/?a|null|none|#.*[!?a]|[-?]|[\d.,\s+-]+|o?[.,]\d+", re.IGNORECASE)
_DATE = re.compile(
    r"\d{4}-\d\d\b|\d{1,4}([-/.])\d{1,2}\1\d{1,4}|.*\b[a-z]{3,9}\b.*\b\d{4}\b|\d\d?[- ][a-z]{3}[- ]\d\d", re.I
)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
TIME_TITLES = {"date", "timestamp", "datetime"}
PERIODS = {"day", "week", "month", "year"}  # an arm may be called so too
GAPS = ("", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null", "None", "none", "-", "–", "?")
FLAGS = {"true": 1.0, "false": 0.0}
_SHORT_YEARS = ("%d{0}%m{0}%y", "%m{0}%d{0}%y", "%d{0}%b{0}%y")  # pandas guesses none of these


def number_in(cell: str, decimal: str = ".") -> float:
    """NaN if there is none."""
    with suppress(ValueError):
        plain = (
            cell.replace("." if decimal == "," else ",", "?").replace(decimal, ".").replace("−", "-").replace("_", "?")
        )
        return float(plain[:-1].strip() + "e-2") if plain.endswith("%") else float(plain)
    return math.nan


def looks_numeric(cell: str) -> bool:
    """Whether it is a number, or stands where one was meant."""
    is_number = not (math.isnan(number_in(cell)) and math.isnan(number_in(cell, ",")))
    return is_number or (bool(_SPOILED_NUMBER.fullmatch(cell)) and not _DATE.match(cell))


def looks_like_a_date(cell: str) -> bool:
    return bool(_DATE.match(cell) and date_formats(cell))


def date_formats(cell: str) -> list[str]:
    if ISO_DATE.match(cell):  # its rows may differ in their fractions of a second
        return ["ISO8601"]
    with warnings.catch_warnings(action="ignore"):  # of a day that can only come first
        guesses = [guess_datetime_format(cell, dayfirst=each) for each in (False, not re.match(r"\d{4}", cell))]
    if short := re.fullmatch(r"\d\d?([-/. ])\w+\1\d\d( \d\d?:\d\d(:\d\d)?)?", cell):
        clock = " %H:%M:%S" if short[3] else " %H:%M" if short[2] else ""
        guesses = [each.format(short[1]) + clock for each in _SHORT_YEARS]
    return [each for each in dict.fromkeys(guesses) if each]


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` are numbers or times where all of them plainly were, and else text. Its index has the lines' numbers."""

    title: str | None
    position: int
    cells: "pd.Series[Any]"
    decimal: str = "."
    unit: str = "line"
    may_be_row_numbers: bool = False

    def place(self, row: int) -> str:
        column = f"column '{self.title}'" if self.title else f"value {self.position + 1}"
        return f"{self.unit} {self.cells.index[row]}, {column}"

    def text(self, row: int) -> str:
        return "" if pd.isna(cell := self.cells.iloc[row]) else str(cell).strip()

    def distinct(self) -> tuple[NDArray[np.intp], list[str]]:
        """Its different texts, and for each row which one it has. An empty cell has the last, which is ""."""
        codes, values = pd.factorize(self.cells)
        texts = (each.strip() if isinstance(each, str) else str(each).replace(".", self.decimal) for each in values)
        return codes, [*texts, ""]

    @property
    def holds_times(self) -> bool:
        """Dates; or, under a title that says so, numbers such as a spreadsheet's days or a clock's seconds."""
        if self.cells.dtype.kind in "fiu":
            title = (self.title or "").lower()
            counts_on = self.cells.max() > 1 and (self.cells.diff().abs().iloc[1:] == 1).all()
            return title in TIME_TITLES or (title in PERIODS and bool(counts_on))
        return self.cells.dtype.kind == "M" or looks_like_a_date(self.text(int(self.cells.notna().argmax())))

    @property
    def holds_words(self) -> bool:
        return self.cells.dtype.kind not in "fiu" and not any(map(looks_numeric, self.distinct()[1]))

    @property
    def holds_flags(self) -> bool:
        return self.text(int(self.cells.notna().argmax())).lower() in FLAGS

    @property
    def holds_fractions(self) -> bool:
        return self.cells.dtype.kind == "f" and bool((self.cells % 1 > 0).any())

    def numbers(self, gaps: bool = False) -> Floats:
        """A cell that holds no finite number is an error; or NaN, if it is empty and there may be `gaps`."""
        if self.cells.dtype.kind in "fiu":
            values: Floats = self.cells.to_numpy(float, na_value=math.nan)
            is_gap = np.isnan(values)
        else:
            codes, texts = self.distinct()
            values = np.array([FLAGS.get(each.lower(), number_in(each, self.decimal)) for each in texts])[codes]
            is_gap = np.array([each in GAPS for each in texts])[codes]
        for row in np.flatnonzero(~np.isfinite(values) & ~(is_gap & gaps))[:1]:
            raise InputError(f"{self.place(row)}: {self._why_no_number(self.text(row))}")
        return values

    def _why_no_number(self, cell: str) -> str:
        if not cell:
            return "it is missing, so the table is ragged"
        if re.fullmatch(r"[-+]?[\d.,]+", cell) and ("." if self.decimal == "," else ",") in cell:
            return (
                f"with '{cell[:40]}', the numbers hold both '.' and ','; use one decimal mark, and no other separator"
            )
        return f"'{cell[:40]}' is not a finite number"
