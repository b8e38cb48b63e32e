"""Bandit-over-Bandit (Cheung, Simchi-Levi, Zhu 2019)."""

from collections import deque

import numpy as np
from scipy.special import softmax

from banditbench import Policy


class SWUCB:
    def __init__(self, K, w, xi):
        self.w, self.xi = w, xi
        self.hist = deque()
        self.n, self.s = np.zeros(K), np.zeros(K)

    def choose(self):
        if (self.n == 0).any():
            return int(np.argmin(self.n))
        return int(np.argmax(self.s / self.n + np.sqrt(self.xi * np.log(len(self.hist)) / self.n)))

    def update(self, arm, r):
        self.hist.append((arm, r))
        self.n[arm] += 1
        self.s[arm] += r
        if len(self.hist) > self.w:
            a, x = self.hist.popleft()
            self.n[a] -= 1
            self.s[a] -= x


class BOB(Policy):
    name = "bob"
    compiled = True

    def __init__(self, problem, xi=0.5, block=2.0):
        self.K, T = problem.arms, problem.horizon
        self.H = int(block * np.sqrt(self.K * T))
        D = int(np.ceil(np.log(self.H)))
        self.windows = [int(self.H ** (j / D)) for j in range(D + 1)]
        self.gamma = min(1, np.sqrt((D + 1) * np.log(D + 1) / ((np.e - 1) * np.ceil(T / self.H))))
        self.logw = np.zeros(D + 1)
        self.xi = xi
        self.base = self.j = self.p = None
        self.total = 0

    def select(self, t, rng):
        if (t - 1) % self.H == 0:
            J = len(self.windows)
            if self.base is not None:
                self.logw[self.j] += self.gamma / (J * self.p[self.j]) * self.total / self.H
            self.p = (1 - self.gamma) * softmax(self.logw) + self.gamma / J
            self.j = rng.choice(J, p=self.p)
            self.base, self.total = SWUCB(self.K, self.windows[self.j], self.xi), 0
        return self.base.choose()

    def update(self, arm, reward):
        self.base.update(arm, reward)
        self.total += reward
