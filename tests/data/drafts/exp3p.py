"""Exp3.P, with the tuning of Bubeck and Cesa-Bianchi (2012)."""

from math import exp, log, sqrt

from banditbench import Policy


def draw(probs, rng):
    u = rng.random()
    acc = 0.0
    for i, p in enumerate(probs):
        acc += p
        if u < acc:
            return i
    return len(probs) - 1


class Exp3P(Policy):
    name = "draft-exp3p"
    compiled = True

    def __init__(self, problem, delta=0.05):
        problem.require_unit_rewards()
        K, T = problem.arms, problem.horizon
        self.beta = sqrt(log(K / delta) / (T * K))
        self.eta = 0.95 * sqrt(log(K) / (T * K))
        self.gamma = min(1.0, 1.05 * sqrt(K * log(K) / T))
        self.gains = [0.0 for _ in range(K)]

    def distribution(self):
        top = max(self.gains)
        weights = [exp(self.eta * (g - top)) for g in self.gains]
        total = sum(weights)
        return [(1 - self.gamma) * w / total + self.gamma / len(weights) for w in weights]

    def select(self, t, rng):
        return draw(self.distribution(), rng)

    def update(self, arm, reward):
        self.gains = [
            g + (reward * (i == arm) + self.beta) / p for i, (g, p) in enumerate(zip(self.gains, self.distribution()))
        ]
