"""UCB2, UCB played in epochs (Auer, Cesa-Bianchi and Fischer, 2002)."""

import math

from banditbench import Policy


class UCB2(Policy):
    name = "draft-ucb2"
    compiled = True

    def __init__(self, problem, alpha=0.3):
        self.alpha = alpha
        self.counts = [0 for _ in range(problem.arms)]
        self.values = [0.0 for _ in range(problem.arms)]
        self.epochs = [0 for _ in range(problem.arms)]
        self.current = None
        self.remaining = 0

    def __tau(self, r):
        return int(math.ceil((1 + self.alpha) ** r))

    def __bonus(self, n, r):
        tau = self.__tau(r)
        return math.sqrt((1 + self.alpha) * max(0.0, math.log(math.e * n / tau)) / (2 * tau))

    def select(self, t, rng):
        for arm in range(len(self.counts)):
            if self.counts[arm] == 0:
                return arm
        while self.remaining == 0:
            scores = [v + self.__bonus(t, r) for v, r in zip(self.values, self.epochs)]
            self.current, _ = max(enumerate(scores), key=lambda pair: pair[1])
            r = self.epochs[self.current]
            self.remaining = self.__tau(r + 1) - self.__tau(r)
            self.epochs[self.current] += 1
        self.remaining -= 1
        return self.current

    def update(self, arm, reward):
        self.counts[arm] += 1
        n = float(self.counts[arm])
        self.values[arm] += (reward - self.values[arm]) / n
