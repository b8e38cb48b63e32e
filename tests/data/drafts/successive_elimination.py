"""Successive elimination (Even-Dar, Mannor and Mansour, 2006)."""

import math

from banditbench import Policy


class SuccessiveElimination(Policy):
    name = "draft-successive-elimination"
    compiled = True

    def __init__(self, problem, delta=0.05):
        self.num_arms = problem.arms
        self.delta = delta
        self.active = set(range(problem.arms))
        self.totals = {arm: 0.0 for arm in self.active}
        self.queue = []
        self.epoch = 0

    def radius(self):
        n = self.epoch
        return math.sqrt(math.log(4 * self.num_arms * n * n / self.delta) / (2 * n))

    def eliminate(self):
        means = {arm: self.totals[arm] / self.epoch for arm in self.active}
        cutoff = max(means.values()) - 2 * self.radius()
        self.active -= {arm for arm, mean in means.items() if mean < cutoff}

    def select(self, t, rng):
        if not self.queue:
            if self.epoch > 0:
                self.eliminate()
            self.epoch += 1
            self.queue = sorted(self.active)
        return self.queue.pop(0)

    def update(self, arm, reward):
        self.totals[arm] += reward
