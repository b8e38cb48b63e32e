"""Lets one `.sel` call use several labels of one dimension."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from xarray.core.indexing import IndexSelResult


class LabelIndex(xr.Index):
    """A table of labels, with a row for each name along the dimension. It aligns as those names do."""

    def __init__(self, labels: Any, dimension: Hashable) -> None:
        self.labels, self.dimension = labels, dimension

    def create_variables(self, variables: Mapping[Any, xr.Variable] | None = None) -> dict[Any, xr.Variable]:
        return {name: xr.Variable(self.dimension, column.to_numpy()) for name, column in self.labels.items()}

    def sel(self, labels: dict[Any, Any], **_: Any) -> IndexSelResult:
        chosen = np.ones(len(self.labels), bool)
        for name, wanted in labels.items():
            column = self.labels[name]
            if isinstance(wanted, slice):
                low = column.min() if wanted.start is None else wanted.start
                chosen &= column.between(low, column.max() if wanted.stop is None else wanted.stop).to_numpy()
            else:
                chosen &= column.isin(np.atleast_1d(wanted).tolist()).to_numpy()
        positions = np.flatnonzero(chosen)
        if not len(positions):
            raise KeyError(f"no {self.dimension} has {labels}")
        single = len(positions) == 1 and all(
            np.ndim(each) == 0 and not isinstance(each, slice) for each in labels.values()
        )
        return IndexSelResult({self.dimension: positions[0] if single else positions})

    def isel(self, indexers: Mapping[Any, Any]) -> Self | None:
        positions = indexers[self.dimension]
        if isinstance(positions, xr.Variable):
            if positions.dims != (self.dimension,):
                return None
            positions = positions.data
        keeps_dimension = isinstance(positions, slice) or np.ndim(positions) == 1
        return self._with(self.labels.iloc[positions]) if keeps_dimension else None

    def equals(self, other: Any, *, exclude: frozenset[Hashable] | None = None) -> bool:
        return isinstance(other, LabelIndex) and bool(self.labels.equals(other.labels))

    def join(self, other: Self, how: str = "inner") -> Self:
        ours, theirs = self.labels.index, other.labels.index
        names = ours.union(theirs) if how == "outer" else ours.intersection(theirs)
        return self._with(pd.concat([self.labels, other.labels[~theirs.isin(ours)]]).loc[names])

    def reindex_like(self, other: Self) -> dict[Hashable, Any]:
        return {self.dimension: self.labels.index.get_indexer(other.labels.index)}

    @classmethod
    def concat(cls, indexes: Any, dim: Hashable, positions: Any = None) -> Self:
        labels = pd.concat([each.labels for each in indexes])
        return cls(labels if positions is None else labels.iloc[np.argsort(np.concatenate(positions))], dim)

    def rename(self, name_dict: Mapping[Any, Hashable], dims_dict: Mapping[Any, Hashable]) -> Self:
        return type(self)(self.labels.rename(columns=name_dict), dims_dict.get(self.dimension, self.dimension))

    def _with(self, labels: Any) -> Self:
        return type(self)(labels, self.dimension)


def label_names(dataset: xr.Dataset | xr.DataArray, dimension: str) -> list[str]:
    return [str(name) for name, each in dataset.coords.items() if each.dims == (dimension,) and name != dimension]


def with_label_indexes(dataset: xr.Dataset) -> xr.Dataset:
    for dimension in ("scenario", "policy"):
        if not (names := label_names(dataset, dimension)):
            continue
        index = LabelIndex(
            pd.DataFrame({name: dataset[name].values for name in names}, dataset[dimension].values), dimension
        )
        dataset = dataset.assign_coords(xr.Coordinates.from_xindex(index))
    return dataset
