"""Looks in a model's errors for what it missed."""

import math

import numpy as np

from banditbench.api.history import History
from banditbench.api.parameters import Floats

_LONGEST_LAG = 5000
_NOTABLE, _SIGNIFICANT = 0.08, 6  # a correlation; and its standard errors, which allow for the many lags


def misfit_in(log: History, predictions: Floats) -> str:
    """A pattern that is left in the errors, or ""."""
    assert log.played is not None
    errors = log.rewards - predictions
    if errors.std() <= 1e-6 * log.rewards.std():
        return ""
    errors = errors.clip(*np.quantile(errors, [0.001, 0.999]))  # a few outliers could correlate by chance
    errors -= errors.mean()
    by_arm = errors[np.argsort(log.played, kind="stable")]
    for series, apart in ((errors, "rows apart"), (by_arm, "plays of one arm apart")):
        lag, correlation = _strongest_echo(series)
        if lag:
            return f"its errors {lag:,} {apart} still correlate, by {correlation:.2f}"
    return ""


def _strongest_echo(errors: Floats) -> tuple[int, float]:
    """A lag and its correlation. The lag is 0 if none is both notable and more than chance."""
    lags = slice(1, min(_LONGEST_LAG, len(errors) // 4) + 1)

    def products(series: Floats) -> Floats:
        size = 2 ** math.ceil(math.log2(len(series) + _LONGEST_LAG))
        return np.fft.irfft(np.abs(np.fft.rfft(series, size)) ** 2)[lags]

    if not (total := errors @ errors):
        return 0, 0.0
    # Each sum's own deviation, since the noise may be larger at some times than at others.
    sums, deviations = products(errors), np.sqrt(np.abs(products(errors**2)))
    correlations = np.where(np.abs(sums) > _SIGNIFICANT * deviations, sums / total, 0)
    if np.abs(correlations).max(initial=0) < _NOTABLE:
        return 0, 0.0
    lag = int(np.argmax(np.abs(correlations) >= 0.9 * np.abs(correlations).max()))
    return lag + 1, float(correlations[lag])
