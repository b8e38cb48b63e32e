"""KL-UCB for Bernoulli rewards, solved by bisection (Garivier and Cappe, 2011)."""

import math

from banditbench import Policy

EPS = 1e-12


def kl_bernoulli(p, q):
    p = min(max(p, EPS), 1 - EPS)
    q = min(max(q, EPS), 1 - EPS)
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


def upper_bound(p, level, tol=1e-4):
    lo, hi = p, 1.0
    while hi - lo > tol:
        mid = (lo + hi) / 2
        if kl_bernoulli(p, mid) > level:
            hi = mid
        else:
            lo = mid
    return lo


class KLUCB(Policy):
    name = "draft-kl-ucb"
    compiled = True

    def __init__(self, problem, c=0.0):
        problem.require_unit_rewards()
        self.n_arms = problem.arms
        self.c = c
        self.counts = [0] * self.n_arms
        self.totals = [0] * self.n_arms

    def select(self, t, rng):
        if 0 in self.counts:
            return self.counts.index(0)
        budget = math.log(t) + self.c * math.log(max(1, math.log(t)))
        indices = []
        for total, n in zip(self.totals, self.counts):
            indices.append(upper_bound(total / n, budget / n))
        return indices.index(max(indices))

    def update(self, arm, reward):
        self.counts[arm] += 1
        self.totals[arm] += reward
