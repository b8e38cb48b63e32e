"""Gradient bandit with a reward baseline (Sutton and Barto, section 2.8)."""

import numpy as np

from banditbench import Policy


def softmax(x):
    z = np.exp(x - np.max(x))
    return z / z.sum()


class GradientBandit(Policy):
    name = "draft-gradient-bandit"
    compiled = True

    def __init__(self, problem, step_size=0.1, use_baseline=True):
        self.k = problem.arms
        self.step_size = step_size
        self.use_baseline = use_baseline
        self.H = np.zeros(self.k)
        self.pi = None
        self.avg_reward = 0
        self.steps = 0

    def select(self, t, rng):
        self.pi = softmax(self.H)
        return rng.choice(self.k, p=self.pi)

    def update(self, arm, reward):
        self.steps += 1
        self.avg_reward += (reward - self.avg_reward) / self.steps
        baseline = self.avg_reward if self.use_baseline else 0
        one_hot = np.zeros_like(self.H)
        one_hot[arm] = 1
        self.H += self.step_size * (reward - baseline) * (one_hot - self.pi)
