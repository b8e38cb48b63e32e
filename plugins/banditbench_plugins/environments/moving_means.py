"""What environments share whose every arm has a mean that moves in every round."""

import numpy as np

from banditbench import Environment


class MovingMeans(Environment):
    """Regret is Σ(max μ[t] - μ[t](played arm)). A subclass keeps `means` current in `advance`."""

    compiled = True

    def __init__(self, arms: int) -> None:
        self.means = np.zeros(arms)

    def best_arm(self) -> int:
        return int(self.means.argmax())

    def regret(self, arm: int, reward: float) -> float:
        return float(self.means.max() - self.means[arm])
