"""PHE, perturbed-history exploration (Kveton et al., 2019)."""

import math

from banditbench import Policy


class PHE(Policy):
    name = "draft-phe"
    compiled = True

    def __init__(self, problem, scale=1.1):
        problem.require_unit_rewards()
        self.n_arms = problem.arms
        self.scale = scale
        self.counts = [0] * problem.arms
        self.rewards = [0.0] * problem.arms

    def select(self, t, rng):
        best_arm, best_value = None, -float("inf")
        for i in range(self.n_arms):
            if self.counts[i] == 0:
                return i
            fake = math.ceil(self.scale * self.counts[i])
            value = (self.rewards[i] + rng.binomial(fake, 0.5)) / (self.counts[i] + fake)
            if best_arm is None or value > best_value:
                best_arm, best_value = i, value
        return best_arm

    def update(self, arm, reward):
        self.counts[arm] += 1
        self.rewards[arm] += reward
