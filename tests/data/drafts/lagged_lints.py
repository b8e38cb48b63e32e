"""Linear Thompson sampling on each arm's lagged rewards (after Agrawal and Goyal, 2013)."""

import numpy as np

from banditbench import Policy


class LaggedLinTS(Policy):
    name = "draft-lagged-lints"
    compiled = True

    def __init__(self, problem, lags=3, v=0.5, ridge=1.0):
        self.n_arms = problem.arms
        self.v = v
        d = lags + 1
        self.B = np.stack([ridge * np.eye(d) for _ in range(self.n_arms)])
        self.f = np.zeros((self.n_arms, d))
        self.past = np.full((self.n_arms, lags), 0.5)

    def context(self, arm):
        return np.concatenate(([1.0], self.past[arm]))

    def select(self, t, rng):
        scores = np.empty(self.n_arms)
        for a in range(self.n_arms):
            cov = np.linalg.inv(self.B[a])
            theta = rng.multivariate_normal(cov @ self.f[a], self.v**2 * cov)
            scores[a] = theta @ self.context(a)
        return int(scores.argmax())

    def update(self, arm, reward):
        x = self.context(arm)
        self.B[arm] += np.outer(x, x)
        self.f[arm] += reward * x
        self.past[arm] = np.roll(self.past[arm], 1)
        self.past[arm, 0] = reward
