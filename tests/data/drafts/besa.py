"""BESA, best empirical sampled average (Baransi, Maillard and Mannor, 2014)."""

import numpy as np

from banditbench import Policy


class BESA(Policy):
    name = "draft-besa"
    compiled = True

    def __init__(self, problem):
        self.K = problem.arms
        self.history = [[] for _ in range(self.K)]

    def _duel(self, a, b, rng):
        n_a, n_b = len(self.history[a]), len(self.history[b])
        n = min(n_a, n_b)
        mean_a = np.mean(rng.choice(self.history[a], size=n, replace=False))
        mean_b = np.mean(rng.choice(self.history[b], size=n, replace=False))
        if mean_a == mean_b:
            # ties go to the arm we know less about
            return a if n_a <= n_b else b
        return a if mean_a > mean_b else b

    def _tournament(self, arms, rng):
        if len(arms) == 1:
            return arms[0]
        half = len(arms) // 2
        left = self._tournament(arms[:half], rng)
        right = self._tournament(arms[half:], rng)
        return self._duel(left, right, rng)

    def select(self, t, rng):
        for arm, rewards in enumerate(self.history):
            if not rewards:
                return arm
        return int(self._tournament(rng.permutation(self.K), rng))

    def update(self, arm, reward):
        self.history[arm].append(reward)
