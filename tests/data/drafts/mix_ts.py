"""Thompson sampling on a Bayesian mixture of discount rates (MixTS)."""

import numpy as np

from banditbench import Policy


class MixTS(Policy):
    """Thompson sampling over a mixture of forgetting rates.

    Args:
        share: fixed-share rate between the experts.
        temp: posterior sharpening.
        levels: number of discount factors.
    """

    name = "mix-ts"
    compiled = True

    def __init__(self, problem, share=0.001, temp=1.0, levels=5, optimistic=True):
        self.share, self.temp, self.optimistic = share, temp, optimistic
        self.gammas = 1 - np.geomspace(1 / problem.horizon, 0.05, levels)
        self.S = np.zeros((levels, problem.arms))
        self.F = np.zeros((levels, problem.arms))
        self.w = np.ones(levels) / levels

    def select(self, t, rng):
        j = rng.choice(len(self.w), p=self.w)
        a, b = self.temp * self.S[j] + 1, self.temp * self.F[j] + 1
        theta = rng.beta(a, b)
        if self.optimistic:
            theta = np.maximum(theta, a / (a + b))
        return np.argmax(theta)

    def update(self, arm, reward):
        p = (self.S[:, arm] + 0.5) / (self.S[:, arm] + self.F[:, arm] + 1)
        self.w *= p**reward * (1 - p) ** (1 - reward)
        self.w = (1 - self.share) * self.w / self.w.sum() + self.share / len(self.w)
        self.S *= self.gammas[:, None]
        self.F *= self.gammas[:, None]
        self.S[:, arm] += reward
        self.F[:, arm] += 1 - reward
