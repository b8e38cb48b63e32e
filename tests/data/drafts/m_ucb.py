"""M-UCB, monitored UCB (Cao, Wen, Kveton and Xie, 2019)."""

import math
from collections import deque

import numpy as np

from banditbench import Policy


class MonitoredUCB(Policy):
    name = "draft-m-ucb"
    compiled = True

    def __init__(self, problem, window=100, threshold=None, gamma=0.05):
        self.K = problem.arms
        self.w = window
        if threshold is None:
            threshold = math.sqrt(window / 2 * math.log(2 * self.K * problem.horizon**2))
        self.b = threshold
        self.period = int(self.K / gamma)
        self.t = 0
        self.detected = False
        self.reset()

    def reset(self):
        self.tau = self.t
        self.n = np.zeros(self.K)
        self.s = np.zeros(self.K)
        self.recent = [deque(maxlen=self.w) for _ in range(self.K)]

    def select(self, t, rng):
        self.t = t
        slot = (t - self.tau - 1) % self.period
        if slot < self.K:
            return slot
        return np.argmax(self.s / self.n + np.sqrt(2 * np.log(t - self.tau) / self.n))

    def update(self, arm, reward):
        self.n[arm] += 1
        self.s[arm] += reward
        self.recent[arm].append(reward)
        self.detected = False
        if len(self.recent[arm]) == self.w:
            ys = list(self.recent[arm])
            half = self.w // 2
            if abs(sum(ys[half:]) - sum(ys[:half])) > self.b:
                self.detected = True
                self.reset()

    def alarm(self):
        return self.detected
