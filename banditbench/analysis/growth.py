"""How a mean grows: with the rounds, or with a swept parameter."""

from enum import StrEnum

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from banditbench.analysis.estimates import Estimate
from banditbench.api.parameters import Floats

_RESAMPLES = 200
_MOST_RESAMPLED_RUNS = 2000  # fewer runs only make the agreement more cautious
_MOST_MISFIT = 0.1  # of the spread of the means' logarithms
_FLAT = 0.01  # the change in a logarithm that counts as none
_STOPPED = 0.2  # the later half's share of the growth, up to which it has stopped


class Law(StrEnum):
    LOGARITHMIC = "logarithmic"
    POWER = "power"
    EXPONENTIAL = "exponential"
    BOUNDED = "bounded"
    NONE = "none"


_LAWS = list(Law)


def growth(
    values: xr.DataArray, along: str, level: float = 0.95, comparisons: int = 1, resample: bool = True
) -> xr.Dataset:
    """Fit the mean over runs against the coordinate `along`.

    Returns:
        `exponent`, the slope of ln(mean) against ln(x), from `low` to `high` by the delta method over its `runs`;
        `law`, the `Law` that fits; and `agreement`, the share of bootstrap resamples of the runs that pick the
        same law, if `resample` is set.
    """
    x = values[along].astype(float).variable
    names = ("exponent", "low", "high", "law", "agreement", "runs")
    found = xr.apply_ufunc(
        _fit,
        values.drop_vars([name for name, each in values.coords.items() if x.dims[0] in each.dims]),
        x,
        input_core_dims=[["run", x.dims[0]], x.dims],
        output_core_dims=[[]] * len(names),
        output_dtypes=[float, float, float, object, float, int],
        vectorize=True,
        keep_attrs=False,
        kwargs={"level": level, "comparisons": comparisons, "resample": resample},
    )
    return xr.Dataset(dict(zip(names, found, strict=True)))


def regret_growth(
    dataset: xr.Dataset, start: float = 0.1, level: float = 0.95, comparisons: int = 1, resample: bool = True
) -> xr.Dataset:
    """The growth of regret with the rounds, from the share `start` of the horizon on."""
    return growth(
        dataset["regret"].where(dataset["t"] >= start * dataset["horizon"]), "t", level, comparisons, resample
    )


def _fit(
    table: Floats, x: Floats, level: float, comparisons: int, resample: bool
) -> tuple[float, float, float, str, float, int]:
    points = ~np.isnan(table).all(axis=0) & (x > 0)
    table, x = table[:, points], x[points]
    table = table[~np.isnan(table).any(axis=1)]
    if table.size:  # a mean of zero has no logarithm
        if not table.any():
            return np.nan, np.nan, np.nan, Law.BOUNDED.value, 1.0, len(table)
        positive = table.mean(axis=0) > 0
        table, x = table[:, positive], x[positive]
    if not len(table) or len(np.unique(x)) < 2:
        return np.nan, np.nan, np.nan, "", np.nan, 0
    means, runs = table.mean(axis=0), len(table)
    relative = table / means
    centred = np.log(x) - np.log(x).mean()
    weights = centred / (centred @ centred)
    exponent = float(weights @ np.log(means))
    slope = Estimate.of_mean(relative @ weights + exponent)  # the weights add up to 0
    low, high = map(float, slope.limits(level, comparisons))
    if len(np.unique(x)) < 3:
        return exponent, low, high, "", np.nan, runs
    noise = float((relative - relative.mean(axis=1, keepdims=True)).var(axis=0).mean()) / max(1, runs - 1)
    law, agreement = int(_law(means[None], x, noise)[0]), np.nan
    if runs > 1 and resample:
        size = min(runs, _MOST_RESAMPLED_RUNS)
        counts = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
        agreement = float(np.mean(_law(counts @ table[:size] / size, x, noise * runs / size) == law))
    return exponent, low, high, _LAWS[law].value, agreement, runs


def _law(means: Floats, x: Floats, noise: float) -> NDArray[np.intp]:
    """For each row of means, the position of its law. `noise` is the variance that sampling gives a logarithm.

    Of a + b·ln x, a·x^b and a·e^(bx) it takes the one with the least relative error, if that is small enough.
    """
    with np.errstate(all="ignore"):
        means = means / means.max(axis=1, keepdims=True)
        logs, even = np.log(means), np.ones_like(means)
        exponential = _line(x, logs, even)
        errors = (
            _line(np.log(x), means, means**-2) / means - 1,
            _line(np.log(x), logs, even) - logs,
            exponential - logs,
        )
        misfits = np.nan_to_num([(each**2).mean(axis=1) for each in errors], nan=np.inf)
        # Over less than a factor e, an exponential is only a straight line.
        rise = exponential[:, x.argmax()] - exponential[:, x.argmin()]
        misfits[_LAWS.index(Law.EXPONENTIAL), ~(rise > 1)] = np.inf
        fits = misfits.min(axis=0) <= _MOST_MISFIT**2 * logs.var(axis=1) + 4 * noise
        whole, late = (np.ptp(each, axis=1) for each in (logs, logs[:, x >= np.median(x)]))
        fits &= whole >= _FLAT  # any law fits a flat line
        has_stopped = (late < _FLAT) & (late <= _STOPPED * whole + 1e-12)
    bounded, none = _LAWS.index(Law.BOUNDED), _LAWS.index(Law.NONE)
    return np.select([fits, has_stopped], [misfits.argmin(axis=0), bounded], none)


def _line(x: Floats, y: Floats, weights: Floats) -> Floats:
    """The values of each row's weighted least-squares line."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    centred = x - (weights @ x)[:, None]
    slope = (weights * centred * y).sum(axis=1) / (weights * centred**2).sum(axis=1)
    line: Floats = (weights * y).sum(axis=1)[:, None] + slope[:, None] * centred
    return line
