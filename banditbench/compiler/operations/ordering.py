"""Sorting, and searching what is sorted."""

import bisect
import heapq
from typing import Any

import numpy as np

from banditbench.compiler.operations.delegating import in_the_interpreter
from banditbench.compiler.operations.elements import combined
from banditbench.compiler.operations.steps import Function, Item, Items, NDArray, Numbers, Real, in_numpy, is_number
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.table import Known, implements

_UNORDERED = "a NaN was sorted or searched for"
_SHORT = 100  # NumPy sorts a longer array faster, even with the cost of asking it


def _stable_order(keys: Items, descending: bool) -> NDArray:
    """The positions of the keys in order, by merging runs that double in length."""
    count, width = len(keys), 1
    order, merged = np.arange(count), np.empty(count, int)
    while width < count:
        for start in range(0, count, 2 * width):
            left, right = start, min(start + width, count)
            middle, end = right, min(start + 2 * width, count)
            for place in range(start, end):
                takes_right = left == middle
                if left < middle and right < end:
                    a, b = keys[order[left]], keys[order[right]]
                    takes_right = bool(a < b if descending else b < a)
                merged[place] = order[right if takes_right else left]
                left, right = left + (not takes_right), right + takes_right
        order, merged, width = merged, order, 2 * width
    for place in range(1, count):  # among NaNs, the result would depend on the way of sorting
        a, b = keys[order[place - 1]], keys[order[place]]
        if (is_number(a) or isinstance(a, tuple | list)) and not (b <= a if descending else a <= b):
            raise ValueError(_UNORDERED)
    return order


@implements(sorted)
def _sorted(source: Items, /, *, key: Function = None, reverse: bool = False) -> Items:
    items = list(source)
    keys = items if key is None else [key(each) for each in items]
    return [items[position] for position in _stable_order(keys, bool(reverse))]


@implements(list.sort)
def _sort_list(items: Items, /, *, key: Function = None, reverse: bool = False) -> None:
    unsorted = items.copy()
    items.clear()  # as a key function sees it in Python
    ordered = sorted(unsorted, key=key, reverse=reverse)
    if items:
        raise ValueError("a list was changed while it was sorted")
    items.extend(ordered)


@implements(np.sort)
def _sort(a: Numbers) -> NDArray:
    if np.ndim(a) != 1:
        raise Unlisted
    a = np.asarray(a)
    return in_the_interpreter("numpy:sort", a) if len(a) > _SHORT or np.isnan(a).any() else a[_stable_order(a, False)]


@implements(np.ndarray.sort)
def _sort_in_place(a: NDArray) -> None:
    a[...] = np.sort(a)


@implements(np.argsort, np.ndarray.argsort)
def _argsort(a: Numbers, *, kind: Known = None) -> NDArray:
    if np.ndim(a) != 1 or kind not in (None, "stable"):
        raise Unlisted
    a = np.asarray(a)
    if len(a) <= _SHORT and not np.isnan(a).any():
        order = _stable_order(a, False)
        if kind == "stable" or all(a[order[place - 1]] < a[order[place]] for place in range(1, len(a))):
            return order
    return in_the_interpreter("numpy:argsort", a, kind=kind)  # the order of ties depends on the processor


def _place_for(items: Items, wanted: Item, after_equals: Known) -> int:
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        if not wanted < items[middle] if after_equals else items[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@implements(np.searchsorted, np.ndarray.searchsorted)
def _searchsorted(a: Numbers, v: Numbers, side: Known = "left") -> Numbers:
    if np.ndim(a) != 1 or side not in ("left", "right"):
        raise Unlisted
    for position in range(len(a)):
        if not a[max(position - 1, 0)] <= a[position]:  # NumPy's answer then depends on its way of searching
            raise ValueError("np.searchsorted was given an array that is not sorted")

    def place(wanted: Real) -> Real:
        if wanted != wanted:
            raise ValueError(_UNORDERED)
        return in_numpy(_place_for(a, wanted, side == "right"))

    return place(v) if is_number(v) else combined(place, v)


@implements(bisect.bisect_left)
def _bisect_left(a: Items, x: Item) -> int:
    return _place_for(a, x, False)


@implements(bisect.bisect_right)
def _bisect_right(a: Items, x: Item) -> int:
    return _place_for(a, x, True)


@implements(bisect.insort_right)
def _insort(a: Items, x: Item) -> None:
    a.insert(bisect.bisect_right(a, x), x)


@implements(heapq.heappush)
def _heappush(heap: list[Any], item: Item, /) -> None:
    heap.append(item)
    _lift(heap, len(heap) - 1)


@implements(heapq.heappop)
def _heappop(heap: list[Any], /) -> Item:
    last = heap.pop()
    if not heap:
        return last
    top, place = heap[0], 0
    while (child := 2 * place + 1) < len(heap):  # the gap sinks to a leaf, as in heapq, so ties fall alike
        child += child + 1 < len(heap) and not heap[child] < heap[child + 1]
        heap[place], place = heap[child], child
    heap[place] = last
    _lift(heap, place)
    return top


def _lift(heap: list[Any], place: int) -> None:
    while place > 0 and heap[place] < heap[parent := (place - 1) // 2]:
        heap[place], heap[parent], place = heap[parent], heap[place], parent
