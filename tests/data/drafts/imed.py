"""IMED, indexed minimum empirical divergence (Honda and Takemura, 2015)."""

import numpy as np
from scipy.special import rel_entr

from banditbench import Policy, argmax


def kl(p, q):
    q = np.clip(q, 1e-9, 1 - 1e-9)
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


class IMED(Policy):
    name = "draft-imed"
    compiled = True

    def __init__(self, problem):
        problem.require_unit_rewards()
        self.N = np.zeros(problem.arms)
        self.S = np.zeros(problem.arms)

    def select(self, t, rng):
        if not self.N.all():
            return int(np.argmin(self.N))
        mu = self.S / self.N
        index = self.N * kl(mu, mu.max()) + np.log(self.N)
        return argmax(-index, rng)

    def update(self, arm, reward):
        self.N[arm] += 1
        self.S[arm] += reward
