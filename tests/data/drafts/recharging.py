"""Recharging bandits: an arm recovers while it rests (Kleinberg and Immorlica, 2018)."""

import math

from banditbench import Environment, Problem


class Recharging(Environment):
    name = "draft-recharging"
    compiled = True

    def __init__(self, horizon, peaks=(0.9, 0.7, 0.5, 0.3), recovery=(8.0, 4.0, 2.0, 1.0)):
        assert len(peaks) == len(recovery)
        self.problem = Problem(arms=len(peaks), horizon=horizon)
        self.peaks = list(peaks)
        self.recovery = list(recovery)
        self.last_pull = [None] * len(peaks)
        self.now = 0

    def mean(self, arm):
        if self.last_pull[arm] is None:
            return self.peaks[arm]
        rest = self.now - self.last_pull[arm]
        return self.peaks[arm] * (1 - math.exp(-rest / self.recovery[arm]))

    def advance(self, t, rng):
        self.now = t

    def reward(self, arm, rng):
        return 1.0 if rng.random() < self.mean(arm) else 0.0

    def best_arm(self):
        return max(range(self.problem.arms), key=self.mean)

    def regret(self, arm, reward):
        # against the myopically best arm
        return self.mean(self.best_arm()) - self.mean(arm)

    def update(self, arm, reward):
        self.last_pull[arm] = self.now
