"""The dimensions of a result, whatever a user has selected from it."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from banditbench.api.errors import InputError
from banditbench.model.variables import DISPLAY_NAMES, PER_RUN, variable_named

_FIXED_COORDINATES = {
    "scenario": ("environment", "horizon", DISPLAY_NAMES["scenario"]),
    "policy": ("algorithm", "oracle", DISPLAY_NAMES["policy"]),
    "run": ("seed", "seed_run"),
}
_DESCRIBING = (
    *("final_regret", "total_reward", "regret", "status", "reason", "parameters"),
    *("scenario_parameters", "scenario_defaults", "scenario_code", "policy_code"),
)


def with_all_dimensions(dataset: xr.Dataset) -> xr.Dataset:
    """The dataset with the dimensions that selecting one entry has dropped, in their usual order."""
    dataset = dataset.drop_indexes([name for name in dataset.xindexes if name not in dataset.dims])
    for dimension in reversed(PER_RUN):
        if dimension in dataset.dims:
            continue
        if dimension not in dataset.coords:
            raise InputError(f"this needs the dimension '{dimension}', which the dataset no longer has")
        others = {
            name: each.variable for name, each in dataset.items() if dimension not in variable_named(name).dimensions
        }
        coordinates = {
            name: (dimension, [dataset[name].item()]) for name in _FIXED_COORDINATES[dimension] if name in dataset
        }
        dataset = dataset.drop_vars(list(others)).expand_dims(dimension).assign(others).assign_coords(coordinates)
    return dataset.transpose(*PER_RUN, ..., missing_dims="ignore")


def whole(dataset: xr.Dataset) -> xr.Dataset:
    """`with_all_dimensions`, for work that needs to know what was played as well as its numbers."""
    if missing := [name for name in _DESCRIBING if name not in dataset]:
        raise InputError(f"this needs a result with all its variables, and it lacks {', '.join(missing)}")
    return with_all_dimensions(dataset)


def runs_of(dataset: xr.Dataset) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each entry along `run`: its seed, and its number under that seed."""
    if "seed" in dataset.coords:
        return dataset["seed"].values, dataset["seed_run"].values
    return np.full(dataset.sizes["run"], dataset.attrs["seed"]), dataset["run"].values


def renumbered(dataset: xr.Dataset, numbers: list[int]) -> xr.Dataset:
    """With its runs, and their traces, under other numbers."""
    if "traced_run" in dataset.dims:
        number_of = dict(zip(dataset["run"].values, numbers, strict=True))
        dataset = dataset.isel(traced_run=np.isin(dataset["traced_run"], list(number_of)))
        dataset = dataset.assign_coords(traced_run=[number_of[run] for run in dataset["traced_run"].values])
    return dataset.assign_coords(run=numbers)
