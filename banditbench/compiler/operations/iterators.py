"""Iterators, and Python's functions that use one up."""

import itertools
import math
import operator
import sys
from functools import partial
from typing import Any

import numpy as np

from banditbench.compiler.operations.steps import Function, Item, Items, Real, answer, known, whole
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Obstacle, Unlisted
from banditbench.compiler.translation.stand_ins import Generated, Starred
from banditbench.compiler.translation.table import Known, implements, rule, step
from banditbench.compiler.translation.types import INT, NEVER, NO_VALUE, NONE, List, Tuple, Value, is_iterator

_MISSING: Any = object()
_COMPENSATES = sys.version_info >= (3, 12)  # from then on `sum` keeps the errors of rounding, as Neumaier did


@rule(enumerate)
def _enumerate(code: Code, iterable: Value, start: Value = Value(INT, "0")) -> Value:  # noqa: B008
    return code.pack([code.held(iterable), code.held(whole(code, start))], enumerate)


@rule(reversed)
def _reversed(code: Code, items: Value, /) -> Value:
    if is_iterator(items.type):
        raise Unlisted
    return code.pack([code.held(items)], reversed)


@rule(zip)
def _zip(code: Code, *sources: Value, strict: Value = NO_VALUE) -> Value:
    if not sources:
        raise Unlisted
    if Starred in sources[0].type.classes:
        return _columns(code, *code.members(sources[0]))
    for each in sources[1:] if known(strict) else ():
        lengths = (code.at_run_time(apply(code, len, items)) for items in (sources[0], each))
        code.require("{} == {}".format(*lengths), "zip was given sequences of different lengths")
    return code.pack(list(map(code.held, sources)), zip)


def _columns(code: Code, rows: Value) -> Value:
    """`zip(*rows)`, for a list of tuples. It is an iterator, so it can only be unpacked or looped over."""
    assert isinstance(rows.type, List)
    reason = "zip(*rows) was given no rows"
    if rows.type.item == NEVER:
        raise code.stop(reason)
    if not isinstance(rows.type.item, Tuple):
        raise Unlisted
    code.require(f"{apply(code, len, rows)} > 0", reason)
    columns = [apply(code, _column, rows, position) for position in range(len(rows.type.item.members))]
    return code.pack(columns, Unzipped)


class Unzipped(tuple[Any, ...]):
    def __next__(self) -> None:
        """This makes it count as an iterator."""


def _column(rows: Items, position: Known) -> Items:
    return tuple(row[position] for row in rows)


@rule(map)
def _map(code: Code, function: Value, items: Value, /) -> Value:
    return code.pack([code.held(items), NO_VALUE, code.held(function)], Generated)


@rule(filter)
def _filter(code: Code, test: Value, items: Value, /) -> Value:
    return code.pack([code.held(items), answer(bool) if test.type == NONE else code.held(test), NO_VALUE], Generated)


@rule(itertools.islice)
def _islice(code: Code, items: Value, *limits: Value) -> Value:
    if not 1 <= len(limits) <= 2:
        raise Unlisted
    start, stop = (answer(0), *limits)[-2:]
    numbers = [code.held(whole(code, answer(sys.maxsize) if each.type == NONE else each)) for each in (start, stop)]
    code.require("({} >= 0) & ({} >= 0)".format(*numbers), "islice was given a negative position")
    return code.pack([code.held(items), *numbers], itertools.islice)


@rule(itertools.count)
def _count(code: Code, start: Value = Value(INT, "0")) -> Value:  # noqa: B008
    whole(code, start)
    return code.pack([code.held(start)], itertools.count)


@implements(itertools.accumulate)
def _accumulate(items: Items, /) -> Items:
    totals: list[Real] = []
    for each in items:
        totals.append(totals[-1] + each if totals else each)
    return itertools.islice(totals, None)


@implements(itertools.pairwise)
def _pairwise(source: Items, /) -> Items:
    items = list(source)
    return zip(items, itertools.islice(items, 1, None))  # noqa: B905


@implements(itertools.product)
def _pairs_of(first: Items, second: Items, /) -> Items:
    left, right = list(first), list(second)
    return itertools.islice([(a, b) for a in left for b in right], None)


@implements(itertools.combinations)
def _combinations(source: Items, r: Known) -> Items:
    if r != 2:
        raise Unlisted
    items = list(source)
    return itertools.islice([(a, b) for place, a in enumerate(items) for b in items[place + 1 :]], None)


@implements(next, takes_none=True)
def _next(items: Items, default: Item = _MISSING, /) -> Item:
    _require_iterator(items)
    for each in items:
        return each
    if default is _MISSING:
        raise ValueError("next() found no item")
    return default


@step
def _require_iterator(code: Code, items: Value) -> Value:
    if not is_iterator(items.type):
        raise Unlisted
    return NO_VALUE


@implements(any)
def _any(items: Items, /) -> bool:
    for each in items:  # noqa: SIM110
        if each:
            return True
    return False


@implements(all)
def _all(items: Items, /) -> bool:
    for each in items:  # noqa: SIM110
        if not each:
            return False
    return True


@implements(sum)
def _sum(items: Items, /, start: Item = 0) -> Item:
    total, lost = start, 0.0
    for each in items:
        if isinstance(each, np.ndarray):
            raise Unlisted
        following = total + each
        if _COMPENSATES and _are_pythons_floats(following):
            larger, smaller = (total, each) if abs(total) >= abs(each) else (each, total)
            lost += float(larger) - float(following) + float(smaller)
        total = following
    return total + lost if _are_pythons_floats(total) and lost != 0 and math.isfinite(lost) else total


@implements(sum)
def _sum_of_arrays(items: Items, /, start: Item = 0) -> Item:
    """The total is a number until the first array is added, so there must be one."""
    arrays = list(items)
    total = start + arrays[0]
    for each in arrays[1:]:
        total = total + each
    return total


@step
def _are_pythons_floats(code: Code, total: Value) -> Value:
    return answer(float in total.type.classes and total.type.classes <= {int, float})


@implements(math.prod)
def _product(items: Items, /, *, start: Real = 1) -> Real:
    for each in items:
        start = start * each
    return start


def _extreme_of(beats: Any, code: Code, *items: Value, key: Value = NO_VALUE, default: Value | None = None) -> Value:
    if not items or (default and len(items) > 1):
        raise Unlisted
    if Starred in items[0].type.classes:
        raise Obstacle("* does not compile here; pass the list itself")
    given = items[0] if len(items) == 1 else code.pack(items)
    return apply(code, _extreme, beats, given, key, default or answer(_MISSING))


def _extreme(beats: Function, items: Items, key: Function, default: Item) -> Item:
    """The first of the best, as Python finds it, also among NaNs."""
    found = False
    for each in items:
        score = each if key is None else key(each)
        if not found or beats(score, best_score):  # type: ignore[has-type]  # noqa: F821
            best, best_score, found = each, score, True  # noqa: F841
    if found:
        return best
    if default is _MISSING:
        raise ValueError("min() or max() was given no items")
    return default


rule(min, takes_none=True)(partial(_extreme_of, operator.lt))
rule(max, takes_none=True)(partial(_extreme_of, operator.gt))
