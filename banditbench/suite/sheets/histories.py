"""Turns columns into a history: a wide table, a long one, a log of plays, or a file for each arm."""

import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banditbench.api.errors import InputError, located
from banditbench.api.history import History
from banditbench.api.parameters import Floats, Ints
from banditbench.suite.sheets.roles import NamedColumns, Roles, roles_of
from banditbench.suite.sheets.sheet import Column, number_in
from banditbench.suite.sheets.suspects import NAME_THE_COLUMNS
from banditbench.suite.sheets.times import Times, periods_of, span_of, times_of
from banditbench.suite.sheets.values import SUMMARY

_MOST_CELLS, _LARGEST = 200_000_000, 1e50
_SHARED_TIMES = 1.2  # arms for each time, on average, from which rows may be a long table
_SET_A_PERIOD = "set a suite's `period`, such as '1h', to average the rewards within each"


@dataclass(frozen=True)
class _Rows:
    """Rewards in the order of their `times`, which are None if no column has them."""

    names: list[str]
    rewards: Floats
    times: NDArray[Any] | None
    remarks: list[str]
    played: Ints | None = None


def history_of(columns: list[Column], named: NamedColumns, period: str | None) -> tuple[History, list[str]]:
    """The history, and remarks on how it was read."""
    roles = roles_of(columns, named)
    times = times_of(roles.time, bool(period), roles.clock) if roles.time else None
    if roles.arm:
        return _finished(_by_arm_column(roles, roles.arm, times, period, is_log=bool(named.action)))
    if times and roles.time and not (period or named.time):
        _refuse_repeats(roles.time, times, f"{NAME_THE_COLUMNS}; or {_SET_A_PERIOD}; or name the column as `time`")
    return _finished(_averaged(_by_columns(roles, times), period))


def history_of_arms(
    files: Iterable[tuple[str, str, list[Column]]], named: NamedColumns, period: str | None
) -> tuple[History, list[str]]:
    """From each arm's name, its file's name, and that file's columns. They are joined on their times, if any."""
    series = {}
    for name, file, columns in files:
        with located(file):
            roles = roles_of(columns, named)
            if roles.arm or len(roles.rewards) > 1:
                raise InputError("an arm's own file should have one column of rewards; name it in `columns`")
            times = times_of(roles.time, True, roles.clock) if roles.time else None
            if times and roles.time and not period:
                _refuse_repeats(roles.time, times, f"remove one, or {_SET_A_PERIOD}")
            rows = _by_columns(roles, times)
            series[name] = pd.Series(rows.rewards[:, 0], rows.times)
            if len(kinds := {each.index.dtype.kind for each in series.values()}) > 1:
                raise InputError("its times are of another kind than those of the files before it, or one has none")
    stacked = pd.concat(series.values())
    played = np.repeat(np.arange(len(series)), [len(each) for each in series.values()])
    keys = stacked.index.to_numpy()
    rewards, keys = _pivoted(periods_of(keys, period) if period else keys, played, stacked.to_numpy(), len(series))
    return _finished(_Rows(list(series), rewards, keys, ["joined row by row"] if kinds == {"i"} else [span_of(keys)]))


def _by_columns(roles: Roles, times: Times | None) -> _Rows:
    names = [each.title or str(j) for j, each in enumerate(roles.rewards)]
    if len(set(names)) < len(names):
        raise InputError(f"two columns are called '{max(names, key=names.count)}'; rename one")
    rewards = np.empty((len(roles.rewards[0].cells), len(names)))
    for j, column in enumerate(roles.rewards):
        rewards[:, j] = column.numbers(gaps=True)[times.order if times else slice(None)]
    remarks = [times.span] if times else []
    if roles.passed_over:
        remarks.append("without " + " and ".join(f"'{each.title}'" for each in roles.passed_over[:5]))
    return _Rows(names, rewards, times.values if times else None, remarks)


def _by_arm_column(roles: Roles, arm: Column, times: Times | None, period: str | None, is_log: bool) -> _Rows:
    order = times.order if times else slice(None)
    remarks = [times.span if times else "in the order given", f"with rewards in '{roles.rewards[0].title}'"]
    names, played = _arms_in(arm)
    played = played[order]
    if period:
        keys = periods_of(times.values if times else played, period)
    elif times and not is_log and _is_a_long_table(arm, times, played, len(names)):
        keys = times.values
    else:
        return _Rows(names, roles.rewards[0].numbers()[order], None, remarks, played)
    rewards, keys = _pivoted(keys, played, roles.rewards[0].numbers(gaps=True)[order], len(names))
    return _Rows(names, rewards, keys, remarks)


def _arms_in(column: Column) -> tuple[list[str], Ints]:
    """Their names, sorted, and each row's arm."""
    codes, texts = column.distinct()
    for row in np.flatnonzero(np.array([not each for each in texts])[codes])[:1]:
        raise InputError(f"{column.place(row)}: its arm is missing")
    numbers = [number_in(each, column.decimal) for each in texts[:-1]]
    if SUMMARY.fullmatch(texts[codes[-1]]) and (codes == codes[-1]).sum() == 1:
        raise InputError(f"{column.place(len(codes) - 1)}: it is a summary of the others; remove it")
    if not any(map(math.isnan, numbers)):
        if all(each.endswith(f"{column.decimal}0") for each in texts[:-1]):  # whole numbers that became floats
            texts = [each[:-2] for each in texts]
        names = list(dict.fromkeys(text for _, text in sorted(zip(numbers, texts, strict=False))))
    else:
        names = sorted(set(texts[:-1]), key=lambda text: (text.casefold(), text))
    spellings: dict[str, str] = {}
    for name in names:
        if (first := spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)) != name:
            place = column.place(int(np.argmax(codes == max(texts.index(first), texts.index(name)))))
            raise InputError(f"{place}: '{first}' and '{name}' could be one arm or two; spell them alike, or apart")
    return names, pd.Index(names).get_indexer(texts).astype(np.int64)[codes]


def _is_a_long_table(arm: Column, times: Times, played: Ints, arms: int) -> bool:
    """There arms share their times, and none comes twice in one. In a log with coarse times they do, by chance."""
    moments = np.cumsum(np.append(False, times.values[1:] != times.values[:-1]))
    sizes = np.bincount(moments)
    if len(played) < _SHARED_TIMES * len(sizes):
        return False
    repeats = np.flatnonzero(pd.Series(moments * arms + played).duplicated())
    by_chance = (sizes * (sizes - 1.0)).sum() / (2 * arms)
    if 0 < len(repeats) <= max(1, min(by_chance / 10, len(played) / 20)):
        raise InputError(
            f"{arm.place(times.order[repeats[0]])}: '{arm.text(times.order[repeats[0]])}' has another row for that "
            f"time. Remove one; or {_SET_A_PERIOD}; or, if the rows are a log of plays, name the column as `action`"
        )
    return not len(repeats)


def _refuse_repeats(column: Column, times: Times, advice: str) -> None:
    for place in np.flatnonzero(times.values[1:] == times.values[:-1])[:1]:
        first, second = sorted(times.order[place : place + 2])
        raise InputError(
            f"{column.place(second)}: {column.unit} {column.cells.index[first]} has that time too; {advice}"
        )


def _pivoted(keys: NDArray[Any], played: Ints, rewards: Floats, arms: int) -> tuple[Floats, NDArray[Any]]:
    """A row of each arm's mean reward for each distinct key, and those keys in order."""
    keys, rows = np.unique(keys, return_inverse=True)
    if (size := len(keys) * arms) > _MOST_CELLS:
        raise InputError(f"{len(keys):,} times of {arms:,} arms make {size:,} cells, and the limit is {_MOST_CELLS:,}")
    seen = ~np.isnan(rewards)
    cells = (rows * arms + played)[seen]
    with np.errstate(invalid="ignore"):  # a gap is 0/0
        means = np.bincount(cells, rewards[seen], size) / np.bincount(cells, minlength=size)
    return means.reshape(-1, arms), keys


def _averaged(rows: _Rows, period: str | None) -> _Rows:
    if not period:
        return rows
    means = (
        pd.DataFrame(rows.rewards).groupby(periods_of(np.zeros(1) if rows.times is None else rows.times, period)).mean()
    )
    return replace(rows, rewards=means.to_numpy(), times=means.index.to_numpy())


def _finished(rows: _Rows) -> tuple[History, list[str]]:
    rewards, remarks = rows.rewards, rows.remarks
    if len(rows.names) < 2:
        advice = "" if rows.played is not None else f"; give each arm a column, or {NAME_THE_COLUMNS}"
        raise InputError(f"it has only the arm '{rows.names[0]}', so there is nothing to choose{advice}")
    if max(np.nanmax(rewards, initial=0), -np.nanmin(rewards, initial=0)) > _LARGEST:
        raise InputError(f"a reward is beyond ±{_LARGEST:g}, so sums of squares would overflow")
    if rows.played is None:
        seen = ~np.isnan(rewards)
        for arm in np.flatnonzero(~seen.any(axis=0))[:1]:
            raise InputError(f"the arm '{rows.names[arm]}' has no rewards")
        offered = seen.sum(axis=1)
        if 2 * (offered > 1).sum() < (offered == 1).sum():
            raise InputError(f"most rows have a reward for only one arm; if the arms' times differ, {_SET_A_PERIOD}")
        if empty := int((offered == 0).sum()):
            rewards, remarks = rewards[offered > 0], [*remarks, f"without {empty:,} rows that hold no reward"]
    return History(rows.names, np.ascontiguousarray(rewards), rows.played), remarks
