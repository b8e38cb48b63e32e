"""Sliding-window Thompson sampling (Trovo, Paladino, Restelli and Gatti, 2020)."""

from collections import deque, namedtuple

import numpy as np

from banditbench import Policy

Play = namedtuple("Play", ["arm", "reward"])


class SlidingWindowTS(Policy):
    name = "draft-sliding-ts"
    compiled = True

    def __init__(self, problem, window=None):
        problem.require_unit_rewards()
        window = window or int(4 * np.sqrt(problem.horizon * np.log(problem.horizon + 1)))
        self.buffer = deque(maxlen=window)
        self.successes = np.zeros(problem.arms)
        self.failures = np.zeros(problem.arms)

    def select(self, t, rng):
        return int(np.argmax(rng.beta(1 + self.successes, 1 + self.failures)))

    def update(self, arm, reward):
        if len(self.buffer) == self.buffer.maxlen:
            oldest = self.buffer[0]
            self.successes[oldest.arm] -= oldest.reward
            self.failures[oldest.arm] -= 1 - oldest.reward
        self.buffer.append(Play(arm, reward))
        self.successes[arm] += reward
        self.failures[arm] += 1 - reward
