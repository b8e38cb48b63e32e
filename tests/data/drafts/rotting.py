"""Rested rotting bandits (Levine et al. 2017; Seznec et al. 2019) and RAW-UCB (Seznec et al. 2020)."""

import numpy as np

from banditbench import Environment, Policy, Problem


class Rotting(Environment):
    name = "rotting"
    compiled = True

    def __init__(self, horizon, rng, arms=5, decay=0.002):
        self.problem = Problem(arms=arms, horizon=horizon)
        self.mu0 = rng.uniform(0.3, 0.95, arms)
        self.rate = decay * rng.uniform(0, 1, arms)
        self.n = np.zeros(arms, dtype=int)
        # policy regret: the greedy oracle collects the T largest of all the values
        table = self.mu0[:, None] * np.exp(-self.rate[:, None] * np.arange(horizon))
        self.oracle = np.sort(table.ravel())[::-1][:horizon]
        self.t = 0

    def mean(self, arm):
        return self.mu0[arm] * np.exp(-self.rate[arm] * self.n[arm])

    def reward(self, arm, rng):
        return float(rng.random() < self.mean(arm))

    def regret(self, arm, reward):
        return self.oracle[self.t] - self.mean(arm)

    def update(self, arm, reward):
        self.n[arm] += 1
        self.t += 1

    def best_arm(self):
        return np.argmax(self.mu0 * np.exp(-self.rate * self.n))


class RawUCB(Policy):
    name = "raw-ucb"
    compiled = True

    def __init__(self, problem, alpha=1.4, sigma=0.5):
        self.alpha, self.sigma = alpha, sigma
        self.history = [[] for _ in range(problem.arms)]

    def select(self, t, rng):
        index = []
        for arm, h in enumerate(self.history):
            if not h:
                return arm
            n = np.arange(1, len(h) + 1)
            index.append(np.min(np.cumsum(h[::-1]) / n + np.sqrt(2 * self.sigma**2 * self.alpha * np.log(t) / n)))
        return int(np.argmax(index))

    def update(self, arm, reward):
        self.history[arm].append(reward)
