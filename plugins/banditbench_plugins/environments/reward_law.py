"""Rewards around a mean in [0, 1]."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from banditbench import Floats

Rewards: TypeAlias = Literal["bernoulli", "beta", "gaussian"]
_MARGIN = 4  # deviations


def check_means(means: Floats) -> Floats:
    table = np.asarray(means, dtype=float)
    for row, arm in np.argwhere((table < 0) | (table > 1))[:1]:
        raise ValueError(f"means: row {row + 1} has the mean {table[row, arm]:g}, outside [0, 1]")
    return table


class RewardLaw:
    """Draws a reward that has a given mean."""

    def __init__(self, rewards: Rewards, noise: float | None, concentration: float | None) -> None:
        if noise is not None and rewards != "gaussian":
            raise ValueError('noise: it applies only to rewards = "gaussian"')
        if concentration is not None and rewards != "beta":
            raise ValueError('concentration: it applies only to rewards = "beta"')
        self.gaussian, self.beta = rewards == "gaussian", rewards == "beta"
        self.noise = 0.5 if noise is None else noise
        self.concentration = 4.0 if concentration is None else concentration

    def declared(self) -> dict[str, Any]:
        """What a Problem says of these rewards."""
        margin = _MARGIN * self.noise
        return {"noise": self.noise, "reward_range": (-margin, 1 + margin)} if self.gaussian else {}

    def parameters(self) -> dict[str, Any]:
        """Those that this law has, for the record."""
        return {
            "noise": self.noise if self.gaussian else None,
            "concentration": self.concentration if self.beta else None,
        }

    def draw(self, mean: float, rng: Generator) -> float:
        if self.gaussian:
            return mean + self.noise * rng.standard_normal()
        if self.beta and 0 < mean < 1:
            return rng.beta(self.concentration * mean, self.concentration * (1 - mean))
        return 1.0 if rng.random() < mean else 0.0
