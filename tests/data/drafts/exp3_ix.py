"""Exp3-IX, exponential weights with implicit exploration (Neu, 2015)."""

import numpy as np
from scipy.special import softmax

from banditbench import Policy


class Exp3IX(Policy):
    name = "draft-exp3-ix"
    compiled = True

    def __init__(self, problem):
        problem.require_unit_rewards()
        self.n_actions = problem.arms
        self.cum_loss = np.zeros(self.n_actions)
        self._probs = None
        self._eta = None

    def select(self, t, rng):
        self._eta = np.sqrt(np.log(self.n_actions) / (self.n_actions * t))
        self._probs = softmax(-self._eta * self.cum_loss)
        return int(rng.choice(self.n_actions, p=self._probs))

    def update(self, arm, reward):
        assert self._probs is not None, "select() must be called before update()"
        gamma = self._eta / 2
        self.cum_loss[arm] += (1.0 - reward) / (self._probs[arm] + gamma)
