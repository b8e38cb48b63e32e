"""Tsallis-INF with alpha = 1/2, normalised by Newton's method (Zimmert and Seldin, 2021)."""

import numpy as np

from banditbench import Policy


class TsallisINF(Policy):
    name = "draft-tsallis-inf"
    compiled = True

    MAX_ITER = 50
    TOL = 1e-9

    def __init__(self, problem):
        problem.require_unit_rewards()
        self.L = np.zeros(problem.arms)
        self.w = np.ones(problem.arms) / problem.arms

    def _solve(self, eta):
        x = np.min(self.L) - 2 / eta
        for _ in range(self.MAX_ITER):
            w = 4 * (eta * (self.L - x)) ** -2
            excess = np.sum(w) - 1
            if abs(excess) < self.TOL:
                break
            x -= excess / (eta * np.sum(np.power(w, 1.5)))
        return w / np.sum(w)

    def select(self, t, rng):
        self.w = self._solve(eta=2 / np.sqrt(t))
        arm = np.searchsorted(np.cumsum(self.w), rng.random())
        return min(arm, len(self.w) - 1)

    def update(self, arm, reward):
        self.L[arm] += (1 - reward) / self.w[arm]
