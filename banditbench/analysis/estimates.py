"""Means over runs, with confidence intervals."""

import xarray as xr
from scipy.special import stdtrit

from banditbench.api.errors import InputError


def mean_interval(values: xr.DataArray, level: float = 0.95, comparisons: int = 1) -> xr.Dataset:
    """The `mean` over runs, with Student's interval from `low` to `high`. One run gives no interval."""
    mean, error, runs = moments(values)
    half = error * critical_value(runs, level, comparisons)
    return xr.Dataset({"mean": mean, "low": mean - half, "high": mean + half, "runs": runs})


def moments(values: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray, xr.DataArray]:
    """The mean over runs, its standard error, and the number of runs."""
    if "run" not in values.dims:
        values = values.expand_dims("run")
    runs = values.count("run")
    mean = values.sum("run") / runs.where(runs > 0)
    variance = ((values - mean) ** 2).sum("run") / (runs - 1).where(runs > 1)
    return mean, (variance / runs) ** 0.5, runs


def critical_value(runs: xr.DataArray, level: float, comparisons: int | xr.DataArray = 1) -> xr.DataArray:
    """Student's, for intervals that hold together in all `comparisons` (Bonferroni)."""
    if not 0 < level < 1:
        raise InputError(f"level: should lie between 0 and 1, not {level}")
    value: xr.DataArray = xr.apply_ufunc(stdtrit, (runs - 1).where(runs > 1), 1 - (1 - level) / (2 * comparisons))
    return value
