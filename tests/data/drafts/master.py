"""MASTER (Wei & Luo 2021) over UCB1."""

import numpy as np

from banditbench import Policy


class UCB1Instance:
    def __init__(self, K, start, end, order, c):
        self.start, self.end, self.order, self.c = start, end, order, c
        self.n, self.s = np.zeros(K), np.zeros(K)

    def ucb(self):
        n = np.maximum(self.n, 1)
        return self.s / n + np.sqrt(self.c / n)

    def update(self, arm, r):
        self.n[arm] += 1
        self.s[arm] += r


class Master(Policy):
    """MASTER with UCB1 as the base algorithm.

    Source: Wei and Luo, COLT 2021.
    """

    name = "master"
    compiled = True

    def __init__(self, problem, scale=0.1, c=1.0):
        self.K, self.T = problem.arms, problem.horizon
        self.scale, self.c = scale, c * np.log(problem.horizon)
        self.n = 0
        self.block_start = None
        self.instances = []
        self.active = None
        self.rewards = []
        self.U, self.gap, self.g = np.inf, 0.0, 0.0
        self.restarted = False
        self.t = 0

    def rho(self, t):
        return np.sqrt(self.K * np.log(self.T) / t) + self.K * np.log(self.T) / t

    def select(self, t, rng):
        self.t = t
        if self.block_start is None:
            self.block_start = t
            self.instances, self.rewards, self.U, self.gap = [], [], np.inf, 0.0
        tau = t - self.block_start
        for m in reversed(range(self.n + 1)):
            if tau % 2**m == 0 and rng.random() < self.rho(2**self.n) / self.rho(2**m):
                self.instances.append(UCB1Instance(self.K, t, t + 2**m - 1, m, self.c))
        self.active = min(self.instances, key=lambda a: a.order)
        ucb = self.active.ucb()
        self.g = min(1.0, ucb.max())
        return int(np.argmax(ucb))

    def update(self, arm, reward):
        t = self.t
        self.active.update(arm, reward)
        self.rewards.append(reward)
        self.U = min(self.U, self.g)
        self.gap += self.g - reward
        test1 = any(
            np.mean(self.rewards[a.start - self.block_start :]) >= self.U + 9 * self.scale * self.rho(2**a.order)
            for a in self.instances
            if a.end == t
        )
        test2 = self.gap / len(self.rewards) >= 3 * 6 * self.scale * self.rho(len(self.rewards))
        self.instances = [a for a in self.instances if a.end > t]
        self.restarted = test1 or test2
        if self.restarted:
            self.n, self.block_start = 0, None
        elif len(self.rewards) == 2**self.n:
            self.n, self.block_start = self.n + 1, None

    def alarm(self):
        return self.restarted
