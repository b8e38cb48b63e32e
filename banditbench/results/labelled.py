"""Datasets and arrays whose `sel` takes several labels of one dimension. In all else they are xarray's own."""

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from types import FunctionType
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

T = TypeVar("T")
_METHODS = (None, "nearest", "pad", "ffill", "backfill", "bfill")


def labelled(result: T) -> T:
    """The same object, made a labelled one if it is a plain dataset or array, or a window or a grouping of one."""
    kind: type = type(result)
    if kind in _LABELLED:
        object.__setattr__(result, "__class__", _LABELLED[kind])
    elif kind.__module__.startswith("xarray.") and kind.__name__.endswith(
        ("Rolling", "Coarsen", "GroupBy", "Weighted")
    ):
        object.__setattr__(result, "__class__", _labelling_subclass(kind))
    return result


@functools.cache
def _labelling_subclass(kind: type) -> type:
    return _staying_labelled(type(kind.__name__, (kind,), {"__slots__": (), "__module__": __name__}))


def _select(
    data: Any, indexers: Any = None, method: Any = None, tolerance: Any = None, drop: Any = False, **keywords: Any
) -> Any:
    """As xarray's `sel`, and also by several labels of one dimension, by lists of repeated labels, and by ranges."""
    if indexers is not None and keywords:
        raise ValueError("cannot specify both keyword and positional arguments to .sel")
    wanted = dict(indexers or keywords)
    # A label may be called as one of the options is.
    if "method" in data.coords and (not isinstance(method, str | None) or method not in _METHODS):
        wanted["method"], method = method, None
    if "tolerance" in data.coords and tolerance is not None and method is None:
        wanted["tolerance"], tolerance = tolerance, None
    if "drop" in data.coords and not isinstance(drop, bool):
        wanted["drop"], drop = drop, False

    along: dict[Hashable, dict[Hashable, Any]] = defaultdict(dict)
    for name, value in wanted.items():
        if name in data.coords and data[name].ndim == 1:
            along[data[name].dims[0]][name] = value
    positions = {}
    for dimension, labels in along.items():
        if _is_beyond_xarray(data, labels):
            positions[dimension] = _positions(data, labels, method, tolerance)
            wanted = {name: value for name, value in wanted.items() if name not in labels}
    plain = xr.Dataset if isinstance(data, xr.Dataset) else xr.DataArray
    return labelled(plain.sel(data, wanted, method, tolerance, drop).isel(positions, drop=drop))


def _is_beyond_xarray(data: Any, labels: Mapping[Hashable, Any]) -> bool:
    unindexed = [name for name in labels if name not in data.xindexes]
    if not unindexed:
        return False
    if len(labels) > 1:
        return True
    [(name, value)] = labels.items()
    index = pd.Index(data[name].values)
    if isinstance(value, slice):
        return not _follows(value, index)
    return not index.is_unique and np.ndim(value) == 1


def _follows(span: slice, index: Any) -> bool:
    """Whether the labels are sorted in the direction of a slice."""
    ascends = span.start is not None and span.stop is not None and span.start < span.stop
    return bool(index.is_monotonic_increasing or (index.is_monotonic_decreasing and not ascends))


def _positions(data: Any, labels: Mapping[Hashable, Any], method: Any, tolerance: Any) -> Any:
    """The entries that have all the labels, in the order of any list; or the one entry that single values pick."""
    indexes = {name: pd.Index(data[name].values) for name in labels}
    inexact = [
        name for name in labels if method and indexes[name].dtype.kind in "fi" and not isinstance(labels[name], slice)
    ]
    chosen = list(range(len(next(iter(indexes.values())))))
    for name in [*(each for each in labels if each not in inexact), *inexact]:
        value = labels[name]
        if name in inexact:  # the nearest among the entries that the other labels leave
            values = indexes[name][chosen].dropna().unique().sort_values()
            value = xr.DataArray(values, {name: values}, [name]).sel({name: value}, method, tolerance).values
        found = _matching(indexes[name], name, value)
        first, second = (found, set(chosen)) if np.ndim(value) == 1 else (chosen, set(found))
        chosen = [position for position in first if position in second]
    singles = all(np.ndim(each) == 0 and not isinstance(each, slice) for each in labels.values())
    if not chosen and len(labels) > 1:
        raise KeyError(f"no entry has all of {dict(labels)}")
    return chosen[0] if singles and len(chosen) == 1 else np.array(chosen, int)


def _matching(index: Any, name: Hashable, value: Any) -> list[int]:
    if not isinstance(value, slice):
        found = []
        for each in np.atleast_1d(np.asarray(value, object)):
            if not (places := np.flatnonzero(index.isin([each])).tolist()):
                raise KeyError(f"no entry has {name}={each!r}")
            found += places
        return found
    if _follows(value, index):
        span: slice = index.slice_indexer(value.start, value.stop, value.step)
        return list(range(len(index)))[span]
    low = index.min() if value.start is None else value.start
    high = index.max() if value.stop is None else value.stop
    return [int(place) for place in np.flatnonzero((low <= index) & (index <= high))[:: value.step]]


def _staying_labelled(cls: type[T]) -> type[T]:
    """Many of xarray's methods answer with a plain object, whatever they are called on."""

    def wrapped(method: Callable[..., Any]) -> Callable[..., Any]:
        return functools.wraps(method)(lambda *arguments, **keywords: labelled(method(*arguments, **keywords)))

    [base] = cls.__bases__
    for name in dir(base):
        method = next(vars(each)[name] for each in base.__mro__ if name in vars(each))
        is_offered = not name.startswith("_") or name in ("__getitem__", "__array_ufunc__")
        if isinstance(method, FunctionType) and is_offered and name not in vars(cls):
            setattr(cls, name, wrapped(method))
    return cls


@_staying_labelled
class Dataset(xr.Dataset):  # type: ignore[no-untyped-call]
    __slots__ = ()
    sel = _select


@_staying_labelled
class DataArray(xr.DataArray):  # type: ignore[no-untyped-call]
    __slots__ = ()
    sel = _select


_LABELLED: dict[type, type] = {xr.Dataset: Dataset, xr.DataArray: DataArray}
