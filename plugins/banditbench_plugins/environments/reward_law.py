"""Rewards around a mean in [0, 1]."""

from typing import Any, Literal, TypeAlias

from numpy.random import Generator

Rewards: TypeAlias = Literal["bernoulli", "beta", "gaussian"]
_MARGIN = 4  # deviations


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

    def draw(self, mean: float, rng: Generator) -> float:
        if self.gaussian:
            return mean + self.noise * rng.standard_normal()
        if self.beta and 0 < mean < 1:
            return rng.beta(self.concentration * mean, self.concentration * (1 - mean))
        return 1.0 if rng.random() < mean else 0.0
