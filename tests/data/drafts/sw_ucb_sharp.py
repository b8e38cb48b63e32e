"""SW-UCB#, UCB on a growing sliding window (Wei and Srivastava, 2018)."""

import collections
import math

import numpy as np

from banditbench import Policy, argmax


class SWUCBSharp(Policy):
    name = "draft-sw-ucb-sharp"
    compiled = True

    def __init__(self, problem, nu=0.2, lam=12.3):
        self.alpha = (1 - nu) / 2
        self.lam = lam
        self.window = collections.deque()
        self.counts = np.zeros(problem.arms, dtype=np.int64)
        self.sums = np.zeros(problem.arms)

    def select(self, t, rng):
        width = min(math.ceil(self.lam * t**self.alpha), t)
        while len(self.window) > width:
            old_arm, old_reward = self.window.popleft()
            self.counts[old_arm] -= 1
            self.sums[old_arm] -= old_reward

        index = np.full(len(self.counts), np.inf)
        seen = self.counts > 0
        n = self.counts[seen]
        index[seen] = self.sums[seen] / n + np.sqrt((1 + self.alpha) * math.log(t) / n)
        return argmax(index, rng)

    def update(self, arm, reward):
        self.window.append((arm, reward))
        self.counts[arm] += 1
        self.sums[arm] += reward
