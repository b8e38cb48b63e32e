"""UCB-V (Audibert, Munos and Szepesvari, 2009)."""

import numpy as np

from banditbench import Policy


class UCBV(Policy):
    name = "draft-ucb-v"
    compiled = True

    def __init__(self, problem, zeta=1.2, c=1.0):
        low, high = problem.reward_range
        self.b = high - low
        self.zeta = zeta
        self.c = c
        self.counts = np.zeros(problem.arms, dtype=int)
        self.sums = np.zeros(problem.arms)
        self.sq_sums = np.zeros(problem.arms)

    def select(self, t, rng):
        unplayed = np.where(self.counts == 0)[0]
        if unplayed.size > 0:
            return int(unplayed[0])

        mean = self.sums / self.counts
        var = np.maximum(self.sq_sums / self.counts - mean**2, 0)
        e = self.zeta * np.log(t)
        ucb = mean + np.sqrt(2 * var * e / self.counts) + 3 * self.c * self.b * e / self.counts
        return int(rng.choice(np.flatnonzero(ucb == ucb.max())))

    def update(self, arm, reward):
        self.counts[arm] += 1
        self.sums[arm] += reward
        self.sq_sums[arm] += reward**2
