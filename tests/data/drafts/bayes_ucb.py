"""Bayes-UCB with Beta posteriors (Kaufmann, Cappe and Garivier, 2012)."""

import numpy as np
from scipy import stats

from banditbench import Policy, argmax


class BayesUCB(Policy):
    """Plays the arm with the highest posterior quantile of order 1 - 1/(t log(T)^c)."""

    name = "draft-bayes-ucb"
    compiled = True

    def __init__(self, problem, prior_a=1.0, prior_b=1.0, c=0):
        problem.require_unit_rewards()
        self.horizon = problem.horizon
        self.c = c
        self.alpha = np.full(problem.arms, prior_a)
        self.beta = np.full(problem.arms, prior_b)

    def select(self, t, rng):
        order = 1 - 1 / (t * np.log(self.horizon) ** self.c)
        quantiles = stats.beta.ppf(order, self.alpha, self.beta)
        return argmax(quantiles, rng)

    def update(self, arm, reward):
        self.alpha[arm] += reward
        self.beta[arm] += 1 - reward
