"""Brownian bandits: means take reflected random walks (Slivkins and Upfal, 2008)."""

import numpy as np

from banditbench import Environment, Problem


def reflect(x):
    x = np.mod(x, 2.0)
    return np.where(x > 1.0, 2.0 - x, x)


class Brownian(Environment):
    name = "draft-brownian"
    compiled = True

    def __init__(self, horizon, arms: int = 5, volatility: float = 0.01):
        if volatility < 0:
            raise ValueError("volatility must be non-negative")
        self.problem = Problem(arms=arms, horizon=horizon)
        self.volatility = volatility
        self.mu = None

    def start(self, run, rng):
        self.mu = rng.random(self.problem.arms)

    def advance(self, t, rng):
        self.mu = reflect(self.mu + rng.normal(scale=self.volatility, size=len(self.mu)))

    def reward(self, arm, rng):
        return float(rng.uniform() < self.mu[arm])

    def regret(self, arm, reward):
        return float(self.mu.max() - self.mu[arm])

    def best_arm(self):
        return np.argmax(self.mu)
