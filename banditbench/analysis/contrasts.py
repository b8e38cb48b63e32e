"""The one paired test. Marks in tables, `compare`, rankings and claims all come from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditbench.analysis.estimates import Estimate, critical_value, quotient
from banditbench.api.parameters import Floats

_LOG_RANGE, _HALVINGS = 64.0, 50


@dataclass(frozen=True)
class Interval:
    value: Floats
    low: Floats
    high: Floats

    def __getitem__(self, index: Any) -> "Interval":
        return Interval(self.value[index], self.low[index], self.high[index])

    def excludes(self, level: float) -> NDArray[np.bool_]:
        """False where there is no interval."""
        return (self.low > level) | (self.high < level)


@dataclass(frozen=True)
class PairedTest:
    """Its intervals hold together, at `level`, in this many `comparisons`."""

    level: float = 0.95
    comparisons: int = 1

    def difference(self, ours: Estimate, theirs: Estimate) -> Interval:
        difference = ours - theirs
        return Interval(difference.value, *difference.limits(self.level, self.comparisons))

    def p_value(self, ours: Estimate, theirs: Estimate) -> Floats:
        """NaN where there are too few runs to tell."""
        difference = ours - theirs
        return np.where(difference.has_enough_runs, difference.p_value(self.comparisons), np.nan)

    def tells_apart(self, ours: Estimate, theirs: Estimate) -> NDArray[np.bool_]:
        return ours.has_enough_runs & theirs.has_enough_runs & self.difference(ours, theirs).excludes(0)

    def ratio(self, ours: Estimate, theirs: Estimate) -> Interval:
        """Its interval holds each r for which `ours` cannot be told from r times `theirs` (Fieller's method).

        So it holds 1 exactly when the difference's interval holds 0. A negative mean gives no interval.
        """
        ratio = np.where((theirs.value == 0) & (ours.value > 0), np.inf, quotient(ours.value, theirs.value))
        critical = critical_value(np.minimum(ours.runs, theirs.runs), self.level, self.comparisons)

        def end(side: int) -> Floats:
            log_r, step = np.zeros(ratio.shape), _LOG_RANGE
            for _ in range(_HALVINGS):
                low, high = (ours - theirs * np.exp(log_r)).limits_at(critical)
                step /= 2
                log_r += np.where(low > 0 if side < 0 else high >= 0, step, -step)
            r = np.exp(np.where(abs(log_r) > _LOG_RANGE - 1, np.copysign(np.inf, log_r), log_r))
            r = np.where(np.isclose(r, ratio, rtol=1e-11, atol=0) | (side * r < side * ratio), ratio, r)
            return np.where((ours.value >= 0) & (theirs.value >= 0) & ~np.isnan(critical + ratio), r, np.nan)

        return Interval(ratio, end(-1), end(1))

    def pooled_ratio(self, ours: Estimate, theirs: Estimate) -> Interval:
        """The geometric mean of the ratios along the first axis, which is that of scenarios."""
        ratio = self.ratio(ours.geometric_mean(), theirs.geometric_mean())
        return Interval(ratio.value, ratio.low / _shortfall(theirs), ratio.high * _shortfall(ours))

    def pooled_ratio_to_best(self, ours: Estimate, best: Estimate, rivals: Estimate, sign: int) -> Interval:
        """`pooled_ratio`, widened by how much better than `best`, which only seemed the best, a rival may truly be.

        All three lie along scenarios and policies; `best` has one policy. `sign` is -1 if higher is better.
        """
        lead = quotient(self.difference(best * sign, rivals * sign).high, best.value)
        doubt = np.exp(np.log1p(np.nan_to_num(lead).max(axis=1).clip(min=0)).mean())
        ratio = self.pooled_ratio(ours, best)
        return Interval(ratio.value, ratio.low / doubt, ratio.high * doubt)


def _shortfall(means: Estimate) -> Floats:
    """The logarithm of an erratic mean is too low on average, and more scenarios do not average that out."""
    factor: Floats = np.exp((1 - 1 / len(means.value)) * (quotient(means.error, means.value) ** 2).mean(axis=0))
    return factor
