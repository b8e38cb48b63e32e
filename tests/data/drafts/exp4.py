"""EXP4 with constant, uniform and win-stay-lose-shift experts (Auer et al., 2002)."""

import numpy as np

from banditbench import Policy


class Exp4(Policy):
    name = "draft-exp4"
    compiled = True

    def __init__(self, problem, gamma=0.05):
        problem.require_unit_rewards()
        self.K = problem.arms
        self.gamma = gamma
        self.weights = np.ones(self.K + 2)
        self.last = None  # (arm, reward)

    def get_advice(self):
        uniform = np.ones(self.K) / self.K
        if self.last is None:
            wsls = uniform
        else:
            arm, reward = self.last
            wsls = np.eye(self.K)[arm if reward > 0.5 else (arm + 1) % self.K]
        return np.vstack([np.eye(self.K), uniform, wsls])

    def select(self, t, rng):
        self.advice = self.get_advice()
        mixture = self.weights.dot(self.advice) / self.weights.sum()
        self.p = (1 - self.gamma) * mixture + self.gamma / self.K
        return rng.choice(self.K, p=self.p)

    def update(self, arm, reward):
        y_hat = self.advice[:, arm] * reward / self.p[arm]
        self.weights *= np.exp(self.gamma * y_hat / self.K)
        self.weights /= self.weights.max()
        self.last = (arm, reward)
