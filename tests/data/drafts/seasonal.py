"""Seasonal world: Bernoulli means follow phase-shifted sinusoids."""

import numpy as np

from banditbench import Environment, Problem


class Seasonal(Environment):
    name = "draft-seasonal"
    compiled = True

    def __init__(self, horizon, arms=3, period=500, amplitude=0.3, level=0.5):
        self.problem = Problem(arms=arms, horizon=horizon)
        self.period = period
        self.amplitude = amplitude
        self.level = level
        self.phases = np.linspace(0, 2 * np.pi, arms, endpoint=False)
        self.t = 0

    @property
    def means(self):
        wave = np.sin(2 * np.pi * self.t / self.period + self.phases)
        return np.clip(self.level + self.amplitude * wave, 0, 1)

    def advance(self, t, rng):
        self.t = t

    def reward(self, arm, rng):
        return float(rng.binomial(1, self.means[arm]))

    def regret(self, arm, reward):
        return np.max(self.means) - self.means[arm]

    def best_arm(self):
        return int(self.means.argmax())
