"""Thompson sampling with Bayesian online change-point detection (Mellor and Shapiro, 2013)."""

import numpy as np

from banditbench import Policy


class RunLengthPosterior:
    """A pruned mixture of Beta posteriors, one per run-length hypothesis."""

    def __init__(self, hazard, max_size):
        self.hazard = hazard
        self.max_size = max_size
        self.w = np.array([1.0])
        self.a = np.array([1.0])
        self.b = np.array([1.0])

    def sample(self, rng):
        r = rng.choice(self.w.size, p=self.w)
        return rng.beta(self.a[r], self.b[r])

    def condition(self, x):
        mean = self.a / (self.a + self.b)
        self.w *= mean if x > 0.5 else 1 - mean
        self.w /= self.w.sum()
        self.a += x
        self.b += 1 - x

    def step(self):
        if self.w.size >= self.max_size:
            keep = np.argsort(self.w)[1:]
            self.w, self.a, self.b = self.w[keep], self.a[keep], self.b[keep]
        self.w = np.append((1 - self.hazard) * self.w / self.w.sum(), self.hazard)
        self.a = np.append(self.a, 1.0)
        self.b = np.append(self.b, 1.0)


class ChangePointTS(Policy):
    name = "draft-bocpd-ts"
    compiled = True

    def __init__(self, problem, hazard=1e-3, max_size=40):
        problem.require_unit_rewards()
        self.posteriors = [RunLengthPosterior(hazard, max_size) for _ in range(problem.arms)]

    def select(self, t, rng):
        return int(np.argmax([post.sample(rng) for post in self.posteriors]))

    def update(self, arm, reward):
        self.posteriors[arm].condition(reward)
        for post in self.posteriors:
            post.step()
