"""What a column means as times, and the order of its rows."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banditbench.api.errors import InputError
from banditbench.suite.sheets.dates import ORDINAL, clock_format, date_formats
from banditbench.suite.sheets.headers import ROUND_TITLES
from banditbench.suite.sheets.sheet import Column

_SAMPLE = 1000  # the rows on which a format of dates is tried first
_DAY_OF_A_CLOCK = np.datetime64("1900-01-01")  # pandas puts a bare time there, and its zone may move it off
_WRITE_PLAINLY = "write dates as 2027-12-31"


@dataclass(frozen=True)
class Times:
    """The rows from the earliest to the latest, their times in that order, and the first and the last in words."""

    order: NDArray[np.intp]
    values: NDArray[Any]
    span: str


def times_of(column: Column, exactly: bool = False, clock: Column | None = None) -> Times:
    """Where day and month could be swapped, that must not matter to the order; or, `exactly`, to any time.

    `clock` has the time of day, if that has a column of its own.
    """
    readings = [_as_numbers(column)] if column.cells.dtype.kind in "fiu" else _readings_as_dates(column)
    if clock and readings[0].dtype.kind == "M" and (readings[0] == readings[0].astype("datetime64[D]")).all():
        [on_some_day] = _readings(clock, [clock_format(clock.first_text)])
        readings = [each + (on_some_day - _DAY_OF_A_CLOCK) for each in readings]
    in_turn = [each for each in readings if _rises(each) or _rises(each[::-1])]  # as the file has them, or reversed
    values, *others = in_turn or readings
    order = _order_of(values)
    for other in others:
        for row in np.flatnonzero(values != other)[:1] if exactly else order[order != _order_of(other)][:1]:
            raise InputError(
                f"{column.place(row)}: in '{column.text(row)}' the day or the month could come first, and the "
                f"result depends on it; {_WRITE_PLAINLY}"
            )
    if any((values != other).any() for other in others):
        return Times(order, values[order], f"{column.text(order[0])} to {column.text(order[-1])}")
    return Times(order, values[order], span_of(values[order[[0, -1]]]))


def span_of(times: NDArray[Any]) -> str:
    """From the first to the last."""
    ends = times[[0, -1]]
    if times.dtype.kind != "M":
        return f"{ends[0]:.15g} to {ends[1]:.15g}"
    unit: Any = "D" if (ends == ends.astype("datetime64[D]")).all() else "s"
    return " to ".join(each.replace("T", " ") for each in np.datetime_as_string(ends, unit))


def periods_of(times: NDArray[Any], period: str) -> NDArray[Any]:
    """The start of the period that each time lies in. Periods count from the midnight before the first."""
    try:
        is_unclear = re.search(r"\d\s*m$", period, re.IGNORECASE)  # minutes, or months?
        length = (
            pd.Timedelta(0 if is_unclear else re.sub(r"\s*(weeks?|w)$", "W", period))
            .to_timedelta64()
            .astype("timedelta64[us]")
        )
    except (ValueError, TypeError):
        length = np.timedelta64(0, "us")
    if not length > np.timedelta64(0, "us"):
        raise InputError(f"period: should be a length of time such as '15min', '1h' or '7 days', not {period!r:.40}")
    if times.dtype.kind != "M":
        raise InputError("period: it needs a column of dates")
    starts: NDArray[Any] = times - (times - times.min().astype("datetime64[D]")) % length
    return starts


def _rises(values: NDArray[Any]) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def _order_of(values: NDArray[Any]) -> NDArray[np.intp]:
    """Rows of one time keep their order, unless the whole file has its newest rows first."""
    is_reversed = values[0] > values[-1] and _rises(values[::-1])
    return np.arange(len(values))[::-1] if is_reversed else np.argsort(values, kind="stable")


def _as_numbers(column: Column) -> NDArray[Any]:
    """Dates such as 31.01 or 31012027 pass for numbers, but have another order."""
    values = column.numbers()
    with_point = values.min() >= 1 and values.max() < 32 and (values % 1 > 0).all()
    with_year_last = values.min() > 10_000 and (abs(values % 10_000 - 2000) <= 100).all()
    if (with_point or with_year_last) and (column.title or "").lower() not in ROUND_TITLES:
        raise InputError(f"{column.place(0)}: '{column.text(0)}' could be a number or a date; {_WRITE_PLAINLY}")
    return values


def _readings_as_dates(column: Column) -> list[NDArray[Any]]:
    if not (formats := date_formats(column.first_text)):
        place = column.place(int(column.cells.notna().argmax()))
        raise InputError(f"{place}: '{column.first_text[:40]}' is no date or number; {_WRITE_PLAINLY}")
    return _readings(column, formats)


def _readings(column: Column, formats: list[str]) -> list[NDArray[Any]]:
    """One for each format that fits every cell."""
    cells = column.cells.str.strip() if str(column.cells.iloc[0]).endswith(" ") else column.cells
    if ORDINAL.search(column.first_text):
        cells = cells.str.replace(ORDINAL, "", regex=True)

    def read(format: str, step: int = 1) -> Any:
        return pd.to_datetime(cells.iloc[::step], format=format, errors="coerce", utc=True)

    likely = [each for each in formats if read(each, 1 + len(cells) // _SAMPLE).notna().all()]
    readings = [times.to_numpy("datetime64[us]") for times in map(read, likely) if times.notna().all()]
    if not readings:
        row = max(int(read(each).isna().argmax()) for each in formats)
        cause = f"'{column.text(row)[:40]}' is not a date like the first" if column.text(row) else "its date is missing"
        raise InputError(f"{column.place(row)}: {cause}")
    return readings
