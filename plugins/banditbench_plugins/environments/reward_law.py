"""Rewards around a mean."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from banditbench import Floats, NonNegative
from banditbench_plugins.ranges import MARGIN

Rewards: TypeAlias = Literal["bernoulli", "beta", "gaussian"]
Noise: TypeAlias = NonNegative | list[NonNegative]


def for_each_arm(name: str, given: float | list[float], arms: int) -> Floats:
    if isinstance(given, list) and len(given) != arms:
        raise ValueError(f"{name}: it has {len(given)} values, and there are {arms} arms")
    return np.full(arms, given, float)


def checked_names(names: list[str] | None, arms: int) -> list[str]:
    if names is not None and len(names) != arms:
        raise ValueError(f"arm_names: it has {len(names)} names, and there are {arms} arms")
    return names or []


def gaussian_terms(lowest: float, highest: float, noise: float, hints: dict[str, Any]) -> dict[str, Any]:
    """What a Problem says of Gaussian rewards whose means lie between those two, and its hints."""
    margin = MARGIN * noise
    if lowest >= 0 and highest <= 1:
        return {"noise": noise, "reward_range": (-margin, 1 + margin), "hints": hints}
    reach = (lowest - margin, highest + margin) if highest - lowest + margin > 0 else (lowest - 1, highest + 1)
    # A range that follows from the true means gives them away.
    hints = {**hints, "reward_range": reach, "mean_range": (lowest, highest)}
    return {"noise": noise, "reward_range": reach, "hints": hints}


class RewardLaw:
    """Draws a reward that has a given mean. `means` has a column for each arm, and spans all that will come."""

    def __init__(self, means: Floats, rewards: Rewards, noise: Noise | None, concentration: float | None) -> None:
        if noise is not None and rewards != "gaussian":
            raise ValueError('noise: it applies only to rewards = "gaussian"')
        if concentration is not None and rewards != "beta":
            raise ValueError('concentration: it applies only to rewards = "beta"')
        self.gaussian, self.beta = rewards == "gaussian", rewards == "beta"
        self.lowest, self.highest = float(means.min()), float(means.max())
        if not self.gaussian and (self.lowest < 0 or self.highest > 1):
            row, arm = np.argwhere((means < 0) | (means > 1))[0]
            raise ValueError(
                f'means: row {row + 1} has the mean {means[row, arm]:g}, outside [0, 1]; rewards = "gaussian" allows it'
            )
        self.noise = 0.5 if noise is None else noise
        self.deviations = for_each_arm("noise", self.noise, means.shape[1])
        self.concentration = 4.0 if concentration is None else concentration

    def declared(self, hints: dict[str, Any]) -> dict[str, Any]:
        """What a Problem says of these rewards, and its hints. Policies are told the largest noise."""
        if not self.gaussian:
            return {"hints": hints}
        return gaussian_terms(self.lowest, self.highest, float(self.deviations.max()), hints)

    def parameters(self) -> dict[str, Any]:
        """Those that this law has, for the record."""
        return {
            "noise": self.noise if self.gaussian else None,
            "concentration": self.concentration if self.beta else None,
        }

    def draw(self, arm: int, mean: float, rng: Generator) -> float:
        if self.gaussian:
            return float(mean + self.deviations[arm] * rng.standard_normal())
        if self.beta and 0 < mean < 1:
            return rng.beta(self.concentration * mean, self.concentration * (1 - mean))
        return 1.0 if rng.random() < mean else 0.0
