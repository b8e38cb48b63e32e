"""What environments share whose every arm has a mean that moves in every round."""

import numpy as np

from banditbench import Environment


class MovingMeans(Environment):
    """Regret is Σ(max μ[t] - μ[t](played arm)). A subclass keeps `means` current in `advance`."""

    compiled = True

    def __init__(self, arms: int) -> None:
        self.means = np.zeros(arms)

    def best_arm(self) -> int:
        best = 0
        for arm in range(1, len(self.means)):
            best = arm if self.means[arm] > self.means[best] else best
        return best

    def regret(self, arm: int, reward: float) -> float:
        return float(self.means[self.best_arm()] - self.means[arm])
