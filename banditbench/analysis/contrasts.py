"""Comparisons between policies. They are paired by run, since all policies meet the same noise."""

import numpy as np
import xarray as xr
from scipy.special import stdtr

from banditbench.analysis.estimates import critical_value, moments


def paired(ours: xr.DataArray, theirs: xr.DataArray, level: float = 0.95, comparisons: int | None = None) -> xr.Dataset:
    """The difference and the ratio of two means, on the runs that both have.

    Intervals and p-values are Bonferroni-corrected: they hold together for all `comparisons`, which by
    default is the number of comparisons made here.
    """
    ours, theirs = _shared_runs(ours, theirs)
    difference, error, runs = moments(ours - theirs)
    count = comparisons or max(1, int((runs > 1).sum()))
    critical = critical_value(runs, level, count)
    score = (abs(difference) / error).where(difference != 0, 0).where(runs > 1)
    log_error = moments(log_ratio_terms(ours, theirs))[1]
    base = moments(theirs)[0]
    ratio = moments(ours)[0] / base.where(base != 0)
    spread = xr.apply_ufunc(np.exp, critical * log_error).where((ratio != 0) | (runs < 2), 1)
    return xr.Dataset(
        {
            "difference": difference,
            "difference_low": difference - critical * error,
            "difference_high": difference + critical * error,
            "ratio": ratio,
            "ratio_low": ratio / spread,
            "ratio_high": ratio * spread,
            "p_value": (2 * count * xr.apply_ufunc(stdtr, runs - 1, -score)).clip(max=1),
            "runs": runs,
        }
    )


def log_ratio_terms(ours: xr.DataArray, theirs: xr.DataArray) -> xr.DataArray:
    """A value for each run, whose mean is ln(ratio of means) and whose spread is that of the delta method."""
    ours, theirs = _shared_runs(ours, theirs)
    top, bottom = (mean.where(mean > 0) for mean in (moments(ours)[0], moments(theirs)[0]))
    terms: xr.DataArray = ours / top - theirs / bottom + np.log(top / bottom)
    return terms


def ranks(values: xr.DataArray, level: float = 0.95) -> xr.DataArray:
    """One more than the number of policies that are clearly lower, so statistical ties share a rank.

    The correction is for all pairs of policies in a scenario. Oracles are not ranked, nor is a single run.
    """
    values = values.where(~values["oracle"])
    ranked = values.count("run") > 1
    pairs = (ranked.sum("policy") * (ranked.sum("policy") - 1) / 2).clip(min=1)
    rank = xr.ones_like(ranked, float)
    for rival in range(values.sizes["policy"]):
        difference, error, runs = moments(values - values.isel(policy=rival, drop=True))
        rank += difference > critical_value(runs, level, pairs) * error
    return rank.where(ranked).rename("rank")


def _shared_runs(ours: xr.DataArray, theirs: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    both = ours.notnull() & theirs.notnull()
    return ours.where(both), theirs.where(both)
