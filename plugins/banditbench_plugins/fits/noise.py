"""What is left of rewards once their means are taken away."""

import math

import numpy as np

from banditbench import Floats, Ints

_POOLED_WEIGHT = 20  # the rows that all arms' variance counts for, in each one's
_HEAVIEST = 13  # kurtosis; a Gaussian has 3, and an exponential law 9


def is_binary(rewards: Floats) -> bool:
    return bool(((rewards == 0) | (rewards == 1)).all())


def variances_by_arm(played: Ints, squares: Floats, arms: int) -> Floats:
    """A rarely played arm's is close to that of all."""
    pooled = _POOLED_WEIGHT * squares.sum() / max(1, len(squares))
    counts = np.bincount(played, minlength=arms)
    variances: Floats = (np.bincount(played, squares, arms) + pooled) / (counts + _POOLED_WEIGHT)
    return variances


def why_not_gaussian(residuals: Floats) -> str:
    variance = np.mean(residuals**2)
    if not variance or (kurtosis := np.mean((residuals**2 / variance) ** 2)) < _HEAVIEST:
        return ""
    return f"its noise is Gaussian, and the rewards have far heavier tails (kurtosis {kurtosis:,.0f}, not 3)"


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def rounded_to(value: float, error: float) -> float:
    """With the digits that its error supports."""
    return round(float(value), 1 - math.floor(math.log10(error))) if error else rounded(value, 12)
