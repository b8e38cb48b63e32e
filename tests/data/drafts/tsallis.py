"""Tsallis-INF (Zimmert & Seldin 2021). Pure numpy."""

import numpy as np

from banditbench import Policy


class TsallisINF(Policy):
    name = "tsallis"
    compiled = True

    def __init__(self, problem, eta=2.0, gamma=1.0):
        self.K, self.eta, self.gamma = problem.arms, eta, gamma
        self.L = np.zeros(self.K)
        self.p = None

    def select(self, t, rng):
        eta = self.eta / np.sqrt(t if self.gamma == 1 else min(t, 1 / (1 - self.gamma)))
        x = self.L.min() - 2 / eta
        for _ in range(50):
            w = 4 / (eta * (self.L - x)) ** 2
            if np.isclose(w.sum(), 1):
                break
            x -= (w.sum() - 1) / (eta * np.sum(w**1.5))
        self.p = w / w.sum()
        return rng.choice(self.K, p=self.p)

    def update(self, arm, reward):
        self.L *= self.gamma
        self.L[arm] += (1 - reward) / self.p[arm]
