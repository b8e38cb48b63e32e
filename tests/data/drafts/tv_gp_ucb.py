"""Time-varying GP-UCB on the latest observations (Bogunovic, Scarlett and Cevher, 2016)."""

import numpy as np

from banditbench import Policy, argmax


class TVGPUCB(Policy):
    name = "draft-tv-gp-ucb"
    compiled = True

    def __init__(self, problem, lengthscale=0.7, eps=0.005, noise=0.25, memory=50):
        self.grid = np.arange(problem.arms)
        self.lengthscale = lengthscale
        self.eps = eps
        self.noise = noise
        self.memory = memory
        self.X = []
        self.y = []

    def kernel(self, x1, t1, x2, t2):
        space = np.exp(-0.5 * ((x1[:, None] - x2[None, :]) / self.lengthscale) ** 2)
        time = (1 - self.eps) ** (np.abs(t1[:, None] - t2[None, :]) / 2)
        return 0.25 * space * time

    def select(self, t, rng):
        if len(self.X) == 0:
            return rng.integers(len(self.grid))
        X, y = np.array(self.X), np.array(self.y)
        times = np.arange(t - len(X), t)
        K = self.kernel(X, times, X, times) + self.noise * np.eye(len(X))
        K_s = self.kernel(X, times, self.grid, np.full(self.grid.shape, t))
        L = np.linalg.cholesky(K)
        V = np.linalg.solve(L, K_s)
        mu = 0.5 + V.T @ np.linalg.solve(L, y - 0.5)
        var = 0.25 - np.sum(V**2, axis=0)
        beta = 0.4 * np.log(4 * t)
        return argmax(mu + np.sqrt(beta * var.clip(min=0)), rng)

    def update(self, arm, reward):
        self.X.append(arm)
        self.y.append(reward)
        self.X = self.X[-self.memory :]
        self.y = self.y[-self.memory :]
