"""Rexp3, Exp3 restarted in batches (Besbes, Gur and Zeevi, 2014)."""

import math

from banditbench import Policy


class Rexp3(Policy):
    name = "draft-rexp3"
    compiled = True

    def __init__(self, problem, variation=2.0):
        problem.require_unit_rewards()
        K = self.K = problem.arms
        size = (K * math.log(K)) ** (1 / 3) * (problem.horizon / variation) ** (2 / 3)
        self.batch = max(1, math.ceil(size))
        self.gamma = min(1, math.sqrt(K * math.log(K) / ((math.e - 1) * self.batch)))
        self.weights = []
        self.probs = []

    def select(self, t, rng):
        if (t - 1) % self.batch == 0:
            self.weights = [1.0] * self.K
        total = sum(self.weights)
        self.probs = [(1 - self.gamma) * w / total + self.gamma / self.K for w in self.weights]
        return rng.choice(self.K, p=self.probs)

    def update(self, arm, reward):
        estimate = reward / self.probs[arm]
        self.weights[arm] *= math.exp(self.gamma * estimate / self.K)
