"""How a mean grows: with the rounds, or with a swept parameter."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from banditbench.analysis.estimates import critical_value

LAWS = ("logarithmic", "power", "exponential")
_RESAMPLES = 200
_MOST_RESAMPLED_RUNS = 2000  # fewer runs only make the agreement more cautious

Array = NDArray[np.float64]


def growth(
    values: xr.DataArray, along: str, level: float = 0.95, comparisons: int = 1, resample: bool = True
) -> xr.Dataset:
    """Fit the mean over runs against the coordinate `along`.

    Returns:
        `exponent`, the slope of ln(mean) against ln(x), from `low` to `high` by the delta method over runs;
        `law`, whichever of a + b·ln x, a·x^b and a·e^(bx) has the least relative error; and `agreement`,
        the share of bootstrap resamples of the runs that pick the same law, if `resample` is set.
    """
    x = values[along].astype(float).variable
    exponent, error, runs, law, agreement = xr.apply_ufunc(
        _fit,
        values.drop_vars([name for name, each in values.coords.items() if x.dims[0] in each.dims]),
        x,
        input_core_dims=[["run", x.dims[0]], x.dims],
        output_core_dims=[[]] * 5,
        output_dtypes=[float, float, int, object, float],
        vectorize=True,
        kwargs={"resample": resample},
    )
    half = error * critical_value(runs, level, comparisons)
    return xr.Dataset(
        {"exponent": exponent, "low": exponent - half, "high": exponent + half, "law": law, "agreement": agreement}
    )


def regret_growth(
    dataset: xr.Dataset, start: float = 0.1, level: float = 0.95, comparisons: int = 1, resample: bool = True
) -> xr.Dataset:
    """The growth of regret with the rounds, from the share `start` of the horizon on."""
    return growth(
        dataset["regret"].where(dataset["t"] >= start * dataset["horizon"]), "t", level, comparisons, resample
    )


def _fit(table: Array, x: Array, resample: bool) -> tuple[float, float, int, str, float]:
    points = ~np.isnan(table).all(axis=0) & (x > 0)
    table, x = table[:, points], x[points]
    table = table[~np.isnan(table).any(axis=1)]
    if len(table):  # a mean of zero has no logarithm
        positive = table.mean(axis=0) > 0
        table, x = table[:, positive], x[positive]
    if not len(table) or len(np.unique(x)) < 2:
        return np.nan, np.nan, 0, "", np.nan
    means, runs = table.mean(axis=0), len(table)
    centred = np.log(x) - np.log(x).mean()
    weights = centred / (centred @ centred)
    exponent = float(weights @ np.log(means))
    error = float((table @ (weights / means)).std(ddof=1) / np.sqrt(runs)) if runs > 1 else np.nan
    if len(np.unique(x)) < 3:
        return exponent, error, runs, "", np.nan
    law, agreement = int(_best_law(means[None], x)[0]), np.nan
    if runs > 1 and resample:
        size = min(runs, _MOST_RESAMPLED_RUNS)
        counts = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
        agreement = float(np.mean(_best_law(counts @ table[:size] / size, x) == law))
    return exponent, error, runs, LAWS[law], agreement


def _best_law(means: Array, x: Array) -> NDArray[np.intp]:
    """For each row of means, the position in LAWS of the best fit."""
    with np.errstate(all="ignore"):
        means = means / means.max(axis=1, keepdims=True)
        logs, even = np.log(means), np.ones_like(means)
        errors = (
            _line(np.log(x), means, means**-2) / means - 1,
            _line(np.log(x), logs, even) - logs,
            _line(x, logs, even) - logs,
        )
        return np.nan_to_num([(each**2).sum(axis=1) for each in errors], nan=np.inf).argmin(axis=0)  # type: ignore[no-any-return]


def _line(x: Array, y: Array, weights: Array) -> Array:
    """The values of each row's weighted least-squares line."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    centred = x - (weights @ x)[:, None]
    slope = (weights * centred * y).sum(axis=1) / (weights * centred**2).sum(axis=1)
    line: Array = (weights * y).sum(axis=1)[:, None] + slope[:, None] * centred
    return line
