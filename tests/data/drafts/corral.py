"""Corral over discounted UCB learners (Agarwal, Luo, Neyshabur and Schapire, 2017)."""

import numpy as np

from banditbench import Policy


class DiscountedUCB:
    def __init__(self, arms, discount):
        self.discount = discount
        self.n = np.zeros(arms)
        self.s = np.zeros(arms)

    def propose(self):
        n = self.n + 1e-9
        return int(np.argmax(self.s / n + np.sqrt(0.5 * np.log(n.sum() + 1) / n)))

    def learn(self, arm, reward):
        self.n *= self.discount
        self.s *= self.discount
        self.n[arm] += 1
        self.s[arm] += reward


def log_barrier_omd(p, loss, eta):
    lo, hi = loss.min(), loss.max()
    for _ in range(30):
        lam = 0.5 * (lo + hi)
        denom = 1 / p + eta * (loss - lam)
        if (denom <= 0).any() or np.sum(1 / denom) > 1:
            hi = lam
        else:
            lo = lam
    q = 1 / (1 / p + eta * (loss - lo))
    return q / q.sum()


class Corral(Policy):
    name = "draft-corral"
    compiled = True

    def __init__(self, problem, discounts=(0.95, 0.99, 1.0)):
        self.bases = [DiscountedUCB(problem.arms, d) for d in discounts]
        M, T = len(self.bases), max(problem.horizon, 2)
        self.gamma, self.beta = 1 / T, np.exp(1 / np.log(T))
        self.eta = np.full(M, np.sqrt(M / T))
        self.rho = np.full(M, 2.0 * M)
        self.p = np.ones(M) / M
        self.p_bar = self.p.copy()
        self.chosen = None

    def select(self, t, rng):
        self.chosen = rng.choice(len(self.bases), p=self.p_bar)
        return self.bases[self.chosen].propose()

    def update(self, arm, reward):
        for base in self.bases:
            base.learn(arm, reward)
        loss = np.zeros(len(self.bases))
        loss[self.chosen] = (1 - reward) / self.p_bar[self.chosen]
        self.p = log_barrier_omd(self.p, loss, self.eta)
        self.p_bar = (1 - self.gamma) * self.p + self.gamma / len(self.bases)
        starved = 1 / self.p_bar > self.rho
        self.rho[starved] = 2 / self.p_bar[starved]
        self.eta[starved] *= self.beta
