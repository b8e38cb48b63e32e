"""Boltzmann-Gumbel exploration (Cesa-Bianchi, Gentile, Lugosi and Neu, 2017)."""

import numpy as np

import banditbench as bb


class BoltzmannGumbel(bb.Policy):
    name = "draft-boltzmann-gumbel"
    compiled = True

    def __init__(self, problem, C=None):
        if C is None:
            C = problem.noise or 0.5
        self.C = C
        self.counts = np.zeros(problem.arms)
        self.q = np.zeros(problem.arms)

    def select(self, t, rng):
        if np.any(self.counts == 0):
            return rng.choice(np.nonzero(self.counts == 0)[0])
        beta = np.sqrt(self.C**2 / self.counts)
        z = rng.gumbel(size=self.q.shape)
        return (self.q + beta * z).argmax()

    def update(self, arm, reward):
        self.counts[arm] += 1
        self.q[arm] += (reward - self.q[arm]) / self.counts[arm]
