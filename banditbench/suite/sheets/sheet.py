"""A table's cells by column, and what they mean as numbers."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banditbench.api.errors import InputError
from banditbench.api.parameters import Floats
from banditbench.suite.sheets.dates import DATE_LIKE, looks_like_a_date

_SPOILED_NUMBER = re.compile(r"[-+]?(nan|inf)|n/?a|null|none|#.*[!?a]|[-?]|[\d.,\s+-]+|o?[.,]\d+", re.IGNORECASE)
_CURRENCY = re.compile(r"\s?[$€£¥₹]\s?")
_AMOUNT = re.compile(r"[-+−(]?[$€£¥₹]\s?-?[\d.,]+\)?|[-+−]?\d[\d.,]*\s?([$€£¥₹]|EUR|USD|GBP|CHF)")
TIME_TITLES = {"date", "timestamp", "datetime"}
PERIODS = {"day", "week", "month", "year"}  # an arm may be called so too
GAPS = ("", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null", "None", "none", "-", "–", "?")
FLAGS = {"true": 1.0, "false": 0.0}
_ANSWERS = {**FLAGS, "yes": 1.0, "no": 0.0}  # these two could be titles, so they tell no header from data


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
    return is_number or (bool(_SPOILED_NUMBER.fullmatch(cell)) and not DATE_LIKE.match(cell))


def is_amount(cell: str) -> bool:
    """Of money. It may be a reward, or an arm's title."""
    return bool(_AMOUNT.fullmatch(cell))


def without_currency(cell: str) -> str:
    return _CURRENCY.sub("", cell)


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

    @property
    def first_text(self) -> str:
        return self.text(int(self.cells.notna().argmax()))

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
        return self.cells.dtype.kind == "M" or looks_like_a_date(self.first_text)

    @property
    def holds_words(self) -> bool:
        return self.cells.dtype.kind not in "fiu" and not any(map(looks_numeric, self.distinct()[1]))

    @property
    def holds_answers(self) -> bool:
        return self.first_text.lower() in _ANSWERS

    @property
    def holds_amounts(self) -> bool:
        return any(map(is_amount, map(self.text, range(min(100, len(self.cells))))))

    def numbers(self, gaps: bool = False) -> Floats:
        """A cell that holds no finite number is an error; or NaN, if it is empty and there may be `gaps`."""
        if self.cells.dtype.kind in "fiu":
            values: Floats = self.cells.to_numpy(float, na_value=math.nan)
            is_gap = np.isnan(values)
        else:
            codes, texts = self.distinct()
            found = [_ANSWERS.get(each.lower(), number_in(without_currency(each), self.decimal)) for each in texts]
            values = np.array(found)[codes]
            is_gap = np.array([each in GAPS for each in texts])[codes]
        for row in np.flatnonzero(~np.isfinite(values) & ~(is_gap & gaps))[:1]:
            raise InputError(f"{self.place(row)}: {self._why_no_number(self.text(row))}")
        return values

    def _why_no_number(self, cell: str) -> str:
        if not cell:
            return "it is missing"
        if re.fullmatch(r"[-+]?[\d.,]+", without_currency(cell)) and ("." if self.decimal == "," else ",") in cell:
            return (
                f"with '{cell[:40]}', the numbers hold both '.' and ','; use one decimal mark, and no other separator"
            )
        return f"'{cell[:40]}' is not a finite number"
