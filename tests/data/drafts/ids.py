"""Variance-based information-directed sampling (Russo and Van Roy, 2018)."""

from itertools import combinations

import numpy as np

from banditbench import Policy


class VarianceIDS(Policy):
    name = "draft-ids"
    compiled = True

    def __init__(self, problem, n_samples=200):
        problem.require_unit_rewards()
        self.n_arms = problem.arms
        self.n_samples = n_samples
        self.params = np.ones((problem.arms, 2))
        self.q = np.linspace(0, 1, 21)

    def regret_and_gain(self, rng):
        theta = rng.beta(self.params[:, 0], self.params[:, 1], size=(self.n_samples, self.n_arms))
        mu = theta.mean(axis=0)
        winners = theta.argmax(axis=1)
        gain = np.zeros(self.n_arms)
        for a in np.unique(winners):
            mask = winners == a
            gain += mask.mean() * (theta[mask].mean(axis=0) - mu) ** 2
        return theta.max(axis=1).mean() - mu, gain

    def select(self, t, rng):
        delta, gain = self.regret_and_gain(rng)
        if gain.max() < 1e-12:
            return int(delta.argmin())
        candidates = []
        for i, j in combinations(range(self.n_arms), 2):
            d = self.q * delta[i] + (1 - self.q) * delta[j]
            g = self.q * gain[i] + (1 - self.q) * gain[j]
            ratio = d**2 / (g + 1e-12)
            candidates.append((ratio.min(), self.q[ratio.argmin()], i, j))
        _, q, i, j = min(candidates)
        return i if rng.random() < q else j

    def update(self, arm, reward):
        self.params[arm] += [reward, 1 - reward]
