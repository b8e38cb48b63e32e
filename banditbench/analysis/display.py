"""Puts display names in the place of policies' labels and scenarios' names, for whatever people read."""

from collections import Counter

import numpy as np
import xarray as xr

from banditbench.model.variables import DISPLAY_NAMES

_SPELLED = "_spelled_{}"
SPELLED = set(map(_SPELLED.format, DISPLAY_NAMES))
HIDDEN = {*DISPLAY_NAMES.values(), *SPELLED}  # coordinates that only repeat a name


def display_names(dataset: xr.Dataset, dimension: str) -> dict[str, str]:
    """By name. Merged results may give two entries one display name, and then each keeps its name beside it."""
    names = dataset[dimension].values.tolist()
    if DISPLAY_NAMES[dimension] not in dataset.coords:
        return dict(zip(names, names, strict=True))
    shown = [str(label) or name for label, name in zip(dataset[DISPLAY_NAMES[dimension]].values, names, strict=True)]
    uses = Counter(shown)
    return {name: each if uses[each] == 1 else f"{each} ({name})" for name, each in zip(names, shown, strict=True)}


def displayed(dataset: xr.Dataset) -> xr.Dataset:
    """It needs both dimensions."""
    for dimension, coordinate in DISPLAY_NAMES.items():
        if coordinate in dataset.coords:
            shown = np.array(list(display_names(dataset, dimension).values()), object)
            names = {dimension: shown, _SPELLED.format(dimension): (dimension, dataset[dimension].values)}
            dataset = dataset.assign_coords(names).drop_vars(coordinate)
    return dataset


def spelled(dataset: xr.Dataset, dimension: str) -> list[str]:
    """The names as a suite spells them, whether or not the dataset is `displayed`."""
    return list(dataset.coords.get(_SPELLED.format(dimension), dataset[dimension]).values)
