"""LB-SDA, last-block subsampling duels (Baudry, Russac and Cappe, 2021)."""

from math import log, sqrt

from banditbench import Policy


def mean(xs):
    return sum(xs) / len(xs)


class LastBlockSDA(Policy):
    name = "draft-lb-sda"
    compiled = True

    def __init__(self, problem):
        self.arms = list(range(problem.arms))
        self.rewards = {k: [] for k in self.arms}
        self.pending = list(self.arms)
        self.round = 1

    def challengers(self):
        leader = max(self.arms, key=lambda k: (len(self.rewards[k]), sum(self.rewards[k])))

        def wins(k):
            n = len(self.rewards[k])
            return n <= sqrt(log(self.round)) or mean(self.rewards[k]) >= mean(self.rewards[leader][-n:])

        return [k for k in self.arms if k != leader and wins(k)] or [leader]

    def select(self, t, rng):
        if not self.pending:
            self.round += 1
            self.pending = self.challengers()
            rng.shuffle(self.pending)
        return self.pending.pop()

    def update(self, arm, reward):
        self.rewards[arm].append(reward)
