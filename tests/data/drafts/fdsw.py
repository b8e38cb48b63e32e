"""f-dsw Thompson sampling (Cavenaghi et al. 2021)."""

from collections import deque

import numpy as np

from banditbench import Policy


class FDSW(Policy):
    name = "fdsw"
    compiled = True

    def __init__(self, problem, gamma=0.99, n=50, f="mean"):
        K = problem.arms
        self.gamma = gamma
        self.f = {"min": np.minimum, "max": np.maximum, "mean": lambda a, b: (a + b) / 2}[f]
        self.a, self.b = np.zeros(K), np.zeros(K)
        self.recent = [deque(maxlen=n) for _ in range(K)]

    def select(self, t, rng):
        wins = np.array([sum(w) for w in self.recent])
        size = np.array([len(w) for w in self.recent])
        return np.argmax(self.f(rng.beta(self.a + 1, self.b + 1), rng.beta(wins + 1, size - wins + 1)))

    def update(self, arm, reward):
        self.a *= self.gamma
        self.b *= self.gamma
        self.a[arm] += reward
        self.b[arm] += 1 - reward
        self.recent[arm].append(reward)
