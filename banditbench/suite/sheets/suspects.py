"""Refuses a history whose columns may not be what they seem, since any column of numbers would pass for an arm."""

import re

import numpy as np
import pandas as pd

from banditbench.api.errors import InputError
from banditbench.suite.sheets.dates import DATE_LIKE
from banditbench.suite.sheets.sheet import Column
from banditbench.suite.sheets.values import PLAY_TITLES, SUMMARY, refuse_untitled_counter

NAME_THE_COLUMNS = (
    'if each row names its arm, give columns = { arm = "...", reward = "..." }, or --action and --reward to `fit`'
)
_LIST_THE_ARMS = 'if each arm has a column, remove that one or list them, as in columns = { reward = ["a", "b"] }'
_TIME_TITLE = re.compile(r".*(date|timestamp).*|time|when|hour|day|week|month|quarter|year|period|.*[ _]at")
_OF_NO_ARM = re.compile(r"user|customer|session|propensity.*|.*[ _]id")
_CALENDAR = {
    "year": (1900, 2100),
    "quarter": (1, 4),
    "month": (1, 13),
    "week": (1, 53),
    "day": (1, 31),
    "hour": (0, 24),
}
_REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "weekday", "phase", *_CALENDAR}
_ROWS_TO_JUDGE = 10


def refuse_unread_times(columns: list[Column]) -> None:
    """Where no column orders the rows: left in the file's order, they might be played backwards."""
    for column in (each for each in columns if each.cells.dtype.kind not in "fiu"):
        cell = column.first_text
        is_titled = _TIME_TITLE.fullmatch((column.title or "").lower()) and re.search(r"\d", cell)
        if is_titled or (DATE_LIKE.match(cell) and cell[:1].isdigit()):
            raise InputError(
                f"{column.place(0)}: '{cell[:40]}' seems to be a time, and cannot be read; write dates as 2027-12-31, "
                'or give `time` as "" to keep the order of the rows'
            )


def refuse_doubtful_arms(arms: list[Column], words: list[Column], time: Column | None) -> None:
    """`arms` are the columns that a wide table would have, and `words` those that it would pass over."""
    for column in words + arms:
        title = (column.title or "").lower()
        if _names_arms(column, time, is_words=column in words):
            raise InputError(f"its column '{column.title}' seems to name arms; {NAME_THE_COLUMNS}; {_LIST_THE_ARMS}")
        if column in arms and (SUMMARY.fullmatch(title) or _OF_NO_ARM.fullmatch(title) or _is_of_the_calendar(column)):
            raise InputError(f"its column '{column.title}' seems to be no arm; {_LIST_THE_ARMS}")
    if not time:
        refuse_untitled_counter(arms)
    if arms[0].title is None and arms[0].unit == "line" and all(map(_begins_with_a_stranger, arms)):
        raise InputError(
            f"line {arms[0].cells.index[0]} could be a header or rewards; give each column a title with a letter in it"
        )


def refuse_false_counters(counters: list[Column]) -> None:
    """An arm may have the title of a counter, as Norway's NO and the share T do."""
    for column in (each for each in counters if each.cells.dtype.kind in "fiu" and not each.holds_times):
        cells = column.cells.dropna()
        is_in_order = cells.is_monotonic_increasing or cells.is_monotonic_decreasing
        if not is_in_order and not (cells.is_unique and (cells % 1 == 0).all()):
            raise InputError(f"its column '{column.title}' could count the rows or be an arm; {_LIST_THE_ARMS}")


def _names_arms(column: Column, time: Column | None, is_words: bool) -> bool:
    title, cells = (column.title or "").lower(), column.cells
    if title in _REMARKS or cells.isna().any() or (not is_words and (column.numbers(gaps=True) % 1 != 0).any()):
        return False
    if title in PLAY_TITLES or (is_words and 1 < cells.nunique() <= len(cells) / 3):
        return True
    if time is None or time.cells.is_unique:
        return False
    # As in a long table: a few values, of which none comes twice at one time.
    pairs = pd.DataFrame({"time": time.cells, "arm": cells})
    return bool(cells.nunique() <= time.cells.value_counts().max() and not pairs.duplicated().any())


def _is_of_the_calendar(column: Column) -> bool:
    if (span := _CALENDAR.get((column.title or "").lower())) is None:
        return False
    values = column.numbers(gaps=True)
    return bool(((span[0] <= values) & (values <= span[1])).all() and values.max() > 1)


def _begins_with_a_stranger(column: Column) -> bool:
    """Whether its first number is unlike all below it, as an arm's price or code would be."""
    first, rest = np.split(column.numbers(gaps=True), [1])
    if not len(rest := rest[~np.isnan(rest)]):
        return False
    low, high = rest.min(), rest.max()
    if len(rest) < _ROWS_TO_JUDGE:
        return bool(len(rest) > 1 and low >= 0 and high <= 1 and first[0] > 2)
    return not 2 * low - high <= first[0] <= 2 * high - low and not np.isnan(first[0])
