"""Giro: garbage in, reward out (Kveton et al., 2019), for binary rewards."""

import numpy as np

from banditbench import Policy


class Giro(Policy):
    name = "draft-giro"
    compiled = True

    def __init__(self, problem, a=1):
        problem.require_unit_rewards()
        self.K = problem.arms
        self.a = a  # pseudo-rewards of each kind per observation
        self.pulls = np.zeros(self.K, dtype=int)
        self.ones = np.zeros(self.K)

    def select(self, t, rng):
        if t <= self.K:
            return t - 1
        # bootstrapping a binary history is one binomial draw
        size = (2 * self.a + 1) * self.pulls
        p = (self.ones + self.a * self.pulls) / size
        mu = rng.binomial(size, p) / size
        return np.argmax(mu + 1e-9 * rng.random(self.K))

    def update(self, arm, reward):
        self.pulls[arm] += 1
        self.ones[arm] += reward
