"""How likely a stretch of a log is if each arm's mean is constant in it."""

import numpy as np
from scipy.special import betaln

from banditbench import Floats, Ints
from banditbench_plugins.fits.noise import is_binary, variances_by_arm

_OUTLIERS = 0.002  # the share of an arm's rewards that is clipped at each end, since one alone is no change


class Evidence:
    """The log marginal likelihood of each arm's rewards between any two rows.

    Rewards of 0 and 1 have Jeffreys' prior on their mean. Others are Gaussian, with a Gaussian prior.
    """

    def __init__(self, played: Ints, rewards: Floats, arms: int) -> None:
        self.rows, self.arms, self._is_binary = len(played), arms, is_binary(rewards)
        order = np.argsort(played, kind="stable")
        values = rewards[order] if self._is_binary else _standardised(played[order], rewards[order], arms)
        self._prior_variance = max(1.0, float(values.var()))
        self._keys = played[order] * (self.rows + 1) + order
        self._sums = np.append(0, np.cumsum(values))

    def places(self, rows: Ints) -> Ints:
        """For `between`. `rows` has a last axis of one row for all arms, or of one for each."""
        return np.searchsorted(self._keys, np.arange(self.arms) * (self.rows + 1) + rows)

    def between(self, starts: Ints, ends: Ints) -> Floats:
        counts, sums = ends - starts, self._sums[ends] - self._sums[starts]
        evidence: Floats
        if self._is_binary:
            evidence = betaln(sums + 0.5, counts - sums + 0.5) - betaln(0.5, 0.5)
        else:
            evidence = (sums**2 / (counts + 1 / self._prior_variance) - np.log1p(counts * self._prior_variance)) / 2
        return evidence


def _standardised(played: Ints, rewards: Floats, arms: int) -> Floats:
    """Of rewards that are sorted by arm. The noise is judged by steps, which changes of the mean hardly touch."""
    parts = np.split(rewards, np.flatnonzero(np.diff(played)) + 1)
    centred = np.concatenate(
        [each.clip(*np.quantile(each, [_OUTLIERS, 1 - _OUTLIERS])) - each.mean() for each in parts]
    )
    is_step = played[1:] == played[:-1]
    variances = variances_by_arm(played[1:][is_step], np.diff(centred)[is_step] ** 2 / 2, arms)
    floor = 1e-8 * centred.var() or 1.0  # rewards may have no noise at all
    standardised: Floats = centred / np.sqrt(np.maximum(variances, floor))[played]
    return standardised
