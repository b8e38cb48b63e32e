"""Keeps the columns of a table that hold its values, and puts its rows in the order of their dates."""

import re
from dataclasses import replace

import numpy as np

from banditbench.api.errors import InputError
from banditbench.api.parameters import Floats
from banditbench.suite.sheets.headers import COUNTER_TITLES, ROUND_TITLES
from banditbench.suite.sheets.sheet import Column
from banditbench.suite.sheets.times import times_of

SUMMARY = re.compile(r"(grand )?(totals?|sum|means?|averages?):?", re.IGNORECASE)
PLAY_TITLES = {"action", "arm", "item", "item_id", "variant", "choice"}
OUTCOME_TITLES = {"reward", "click", "outcome", "payoff"}


def values_of(columns: list[Column], horizon: int | None) -> tuple[Floats, list[str]]:
    """The table, and remarks on it. Columns of dates are passed over, and so are titled ones of counters or names."""
    titles = {(each.title or "").lower(): each.title for each in columns}
    if (plays := titles.keys() & PLAY_TITLES) and (outcomes := titles.keys() & OUTCOME_TITLES):
        action, reward = titles[min(plays)], titles[min(outcomes)]
        raise InputError(
            f"it is a log of plays, and not a table with a column for each arm; `banditbench fit FILE --action "
            f"{action} --reward {reward}` makes a suite of it"
        )
    for column in (each for each in columns if each.cells.isna().all()):
        raise InputError(f"the column '{column.title or column.position + 1}' has no values")
    refuse_untitled_counter(columns)
    dated = [each for each in columns if each.holds_times]
    others = [each for each in columns if each not in dated]
    kept = [each for each in others if len(columns) == 1 or not (names_rows(each) or _counts_rows(each, horizon))]
    if not kept:
        raise InputError("it holds no column of numbers")
    table = np.column_stack([replace(each, position=j).numbers() for j, each in enumerate(kept)])
    if not dated:
        return table, []
    times = times_of(dated[0])
    return table[times.order], [times.span]


def refuse_untitled_counter(columns: list[Column]) -> None:
    if columns[0].may_be_row_numbers and not columns[0].holds_times:
        raise InputError(
            "its first column could be row numbers or values; title it 'segment', or write values as 0.0 and 1.0"
        )


def names_rows(column: Column) -> bool:
    if column.title is None or not column.holds_words:
        return False
    codes, texts = column.distinct()
    for code, text in enumerate(texts):
        if SUMMARY.fullmatch(text):
            raise InputError(f"{column.place(int(np.argmax(codes == code)))}: it is a summary of the others; remove it")
    return True


def _counts_rows(column: Column, horizon: int | None) -> bool:
    if column.title is None or (title := column.title.lower()) not in COUNTER_TITLES:
        return False
    numbers = column.numbers()
    expected = np.arange(len(numbers)) + (numbers[0] != 0)
    for row in np.flatnonzero(numbers != expected)[:1]:
        advice = "; put rounds of change in `changes`" if title in ROUND_TITLES else ""
        raise InputError(f"{column.place(row)}: it should count on with {expected[row]}, not {numbers[row]:g}{advice}")
    if title in ROUND_TITLES and horizon not in (None, len(numbers)):
        raise InputError(f"it has a row for each of {len(numbers):,} rounds, but the horizon is {horizon:,}")
    return True
