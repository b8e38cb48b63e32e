"""A contextual world and LinUCB. The world rewrites the features that it declared."""

import numpy as np

from banditbench import Environment, Policy, Problem


class Linear(Environment):
    """Contextual: new features in every round, through problem.features."""

    name = "my-linear"
    compiled = True

    def __init__(self, horizon, rng, arms=5, d=3):
        self.theta = rng.normal(size=d) / np.sqrt(d)
        self.problem = Problem(
            arms=arms, horizon=horizon, features=rng.normal(size=(arms, d)), noise=0.1, reward_range=(-4, 4)
        )

    def advance(self, t, rng):
        self.problem.features[:] = rng.normal(size=self.problem.features.shape)

    def reward(self, arm, rng):
        return self.problem.features[arm] @ self.theta + 0.1 * rng.normal()

    def regret(self, arm, reward):
        mu = self.problem.features @ self.theta
        return mu.max() - mu[arm]


class LinUCB(Policy):
    name = "my-linucb"
    compiled = True

    def __init__(self, problem, alpha=0.5):
        self.X, self.alpha = problem.declared("features", None), alpha
        d = self.X.shape[1]
        self.A, self.b = np.eye(d), np.zeros(d)

    def select(self, t, rng):
        Ai = np.linalg.inv(self.A)
        return np.argmax(self.X @ (Ai @ self.b) + self.alpha * np.sqrt(((self.X @ Ai) * self.X).sum(1)))

    def update(self, arm, reward):
        self.A += np.outer(self.X[arm], self.X[arm])
        self.b += reward * self.X[arm]
