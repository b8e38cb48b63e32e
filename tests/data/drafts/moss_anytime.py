"""MOSS-anytime (Degenne and Perchet, 2016)."""

import math

from banditbench import IndexPolicy


class MossAnytime(IndexPolicy):
    """MOSS with the current round in place of the horizon."""

    name = "draft-moss-anytime"
    compiled = True

    def __init__(self, problem, alpha=1.35):
        super().__init__(problem)
        self.n_arms = problem.arms
        self.alpha = alpha

    @staticmethod
    def log_plus(x):
        return max(0, math.log(x))

    def index(self, arm, t):
        n = self.pulls[arm]
        exploration = self.log_plus(t / (self.n_arms * n))
        return self.means[arm] + math.sqrt((1 + self.alpha) / 2 * exploration / n)
