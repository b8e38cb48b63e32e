"""NumPy's sums, extremes and the like, over a whole array or along an axis."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from banditbench.compiler.operations.arrays import item_of
from banditbench.compiler.operations.elements import combined, is_contiguous, known_axis, strides_of, visit
from banditbench.compiler.operations.shapes import moved
from banditbench.compiler.operations.steps import (
    Function,
    NDArray,
    Numbers,
    Real,
    cast,
    in_numpy,
    inner_loop,
    is_number,
    is_whole,
)
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.table import Known, implements, rule
from banditbench.compiler.translation.types import NO_VALUE

Lane = Callable[[NDArray], Real]
_PAIRWISE_FROM = 8  # NumPy adds up fewer numbers than this one by one
_EMPTY = "an empty array had no smallest or largest element"


def reduction(*keys: Any) -> Callable[[Lane], Lane]:
    """List a function of one lane, a 1-D array, as NumPy's function of that name."""

    def call(of_lane: Function, code: Code, a: Any, axis: Any = NO_VALUE, *, keepdims: Any = False) -> Any:
        return apply(code, reduced, of_lane, a, axis, keepdims)

    def add(of_lane: Lane) -> Lane:
        rule(*keys)(partial(call, of_lane))
        return of_lane

    return add


def reduced(of_lane: Function, values: Numbers, axis: Known, keepdims: Known) -> Numbers:
    if is_number(values) and (axis is not None or keepdims):
        raise Unlisted
    a = np.full(1, values) if is_number(values) else np.asarray(values)
    if axis is None or a.ndim == 1:
        known_axis(axis or 0, 1)
        result = of_lane(a if a.ndim == 1 else _flat(a, of_lane is _sum))
        return np.full((1,) * a.ndim, result) if keepdims else result
    lanes = moved(a, axis, -1)
    if of_lane is _sum and not _runs_along_memory(lanes):
        out = _of_each(_sum_in_turn, lanes)
    else:
        out = _of_each(of_lane, lanes)
    return moved(out[None], 0, axis) if keepdims else out


def _of_each(of_lane: Function, lanes: NDArray) -> NDArray:
    if lanes.ndim > 2:
        return np.array([_of_each(of_lane, each) for each in lanes])
    if lanes.size == 0:
        of_lane(np.zeros(lanes.shape[1], item_of(lanes)))  # NumPy refuses empty lanes even if there are none
    rows = np.arange(len(lanes))
    return combined(lambda row: of_lane(lanes[row]), rows)


def _flat(a: NDArray, in_memory_order: Known) -> NDArray:
    if in_memory_order and not is_contiguous(a) and abs(strides_of(a)[0]) < abs(strides_of(a)[-1]):
        return a.T.ravel()
    return a.ravel()


def _runs_along_memory(lanes: NDArray) -> bool:
    """Whether NumPy's innermost loop is along the last axis. Only then does it add up in pairs."""
    strides = strides_of(lanes)
    return all(lanes.shape[axis] == 1 or abs(strides[axis]) > abs(strides[-1]) for axis in range(lanes.ndim - 1))


@reduction(np.sum, np.ndarray.sum)
def _sum(lane: NDArray) -> Real:
    if is_whole(lane) or len(lane) < _PAIRWISE_FROM:
        return _sum_in_turn(lane)
    total = np.zeros(1)
    inner_loop("numpy:add", (len(lane),), (0, strides_of(lane)[0], 0), total, lane, total)
    if item_of(lane) != item_of(0.0) and abs(total[0]) >= 2**53:
        raise ValueError("a whole number was too large to mix with floats")
    return cast(total[0], item_of(lane))


def _sum_in_turn(lane: NDArray) -> Real:
    total = cast(0, int if is_whole(lane) else item_of(lane))
    for each in lane:
        total += each
    return total


@reduction(np.prod, np.ndarray.prod)
def _product(lane: NDArray) -> Real:
    product = cast(1, int if is_whole(lane) else item_of(lane))
    for each in lane:
        product *= each
    return product


@reduction(np.argmin, np.ndarray.argmin)
def _argmin(lane: NDArray) -> Real:
    return _first_best(np.less, lane)


@reduction(np.argmax, np.ndarray.argmax)
def _argmax(lane: NDArray) -> Real:
    return _first_best(np.greater, lane)


def _first_best(beats: Function, lane: NDArray) -> Real:
    """A NaN beats everything."""
    if len(lane) == 0:
        raise ValueError(_EMPTY)
    best, record = 0, lane[0]
    for position, each in enumerate(lane):
        if each != each:
            return in_numpy(position)
        if beats(each, record):
            best, record = position, each
    return in_numpy(best)


@reduction(np.min, np.amin, np.ndarray.min)
def _min(lane: NDArray) -> Real:
    return _extreme(np.minimum, lane)


@reduction(np.max, np.amax, np.ndarray.max)
def _max(lane: NDArray) -> Real:
    return _extreme(np.maximum, lane)


def _extreme(better_of: Function, lane: NDArray) -> Real:
    if len(lane) == 0:
        raise ValueError(_EMPTY)
    record = lane[0]
    for position in range(1, len(lane)):
        record = better_of(lane[position], record)
    return record


@reduction(np.any, np.ndarray.any)
def _any(lane: NDArray) -> Real:
    return in_numpy(any(lane))


@reduction(np.all, np.ndarray.all)
def _all(lane: NDArray) -> Real:
    return in_numpy(all(lane))


@reduction(np.count_nonzero)
def _count_nonzero(lane: NDArray) -> Real:
    count = 0
    for each in lane:
        count += int(each != 0)
    return count if count < 0 else in_numpy(count)  # an int or NumPy's, by its version


@implements(np.mean, np.ndarray.mean)
def _mean(a: Numbers, axis: Known = None, *, keepdims: Known = False) -> Numbers:
    a = np.asarray(a, float)
    return np.sum(a, axis, keepdims=keepdims) / (a.size if axis is None else a.shape[axis])


@implements(np.var, np.ndarray.var)
def _variance(a: Numbers, axis: Known = None, *, ddof: Real = 0, keepdims: Known = False) -> Numbers:
    a = np.asarray(a, float)
    squares = np.square(a - np.mean(a, axis, keepdims=axis is not None))
    return np.sum(squares, axis, keepdims=keepdims) / max((a.size if axis is None else a.shape[axis]) - ddof, 0)


@implements(np.std, np.ndarray.std)
def _deviation(a: Numbers, axis: Known = None, *, ddof: Real = 0, keepdims: Known = False) -> Numbers:
    return np.sqrt(np.var(a, axis, ddof=ddof, keepdims=keepdims))


@implements(np.average)
def _average(a: Numbers, *, weights: Numbers) -> Real:
    a, weights = np.asarray(a, float), np.asarray(weights, float)
    if a.shape != weights.shape or weights.sum() == 0:
        raise ValueError("the weights of an average had another shape, or summed to zero")
    return (a * weights).sum() / weights.sum()


@implements(np.ptp)
def _spread(a: Numbers, axis: Known = None) -> Numbers:
    return np.max(a, axis) - np.min(a, axis)


@implements(np.cumsum, np.ndarray.cumsum)
def _cumsum(a: Numbers, axis: Known = None) -> NDArray:
    return _accumulated(np.add, np.asarray(a) + 0, axis)


@implements(np.cumprod, np.ndarray.cumprod)
def _cumprod(a: Numbers, axis: Known = None) -> NDArray:
    return _accumulated(np.multiply, np.asarray(a) * 1, axis)


@implements(np.maximum.accumulate)
def _running_maximum(array: Numbers, axis: Known = 0) -> NDArray:
    return _accumulated(np.maximum, np.array(array), axis)


@implements(np.minimum.accumulate)
def _running_minimum(array: Numbers, axis: Known = 0) -> NDArray:
    return _accumulated(np.minimum, np.array(array), axis)


def _accumulated(function: Function, copy: NDArray, axis: Known) -> NDArray:
    """In place: each element is visited just after the one before it along the axis."""
    out = copy.ravel() if axis is None else copy
    lanes = moved(out, axis or 0, 0)
    later = lanes[1:]
    visit(later.shape, function, (lanes[:-1], later), later)
    return out


@implements(np.bincount)
def _bincount(x: Numbers, /, weights: Numbers = None, minlength: int = 0) -> NDArray:
    if np.ndim(x) != 1 or item_of(x) != item_of(0) or (weights is not None and np.ndim(weights) != 1):
        raise Unlisted
    if minlength < 0 or any(each < 0 for each in x) or (weights is not None and len(weights) != len(x)):
        raise ValueError("np.bincount was given a negative number, or weights of another length")
    if weights is not None and len(x) == 0:
        raise ValueError("np.bincount was given no weights, and so returned whole numbers")
    counts = np.zeros(max(minlength, max(x, default=-1) + 1), int if weights is None else float)
    for position, each in enumerate(x):
        counts[each] += 1 if weights is None else weights[position]
    return counts
