"""Markov-switching world: a hidden regime sets every arm's Bernoulli mean."""

import numpy as np

from banditbench import Environment, Problem


class MarkovSwitching(Environment):
    name = "draft-markov-switching"
    compiled = True

    def __init__(self, horizon, arms=4, regimes=3, stay=0.995):
        if regimes < 2:
            raise ValueError(f"need at least two regimes, got {regimes}")
        self.problem = Problem(arms=arms, horizon=horizon)
        self.P = np.full((regimes, regimes), (1 - stay) / (regimes - 1))
        np.fill_diagonal(self.P, stay)
        self.means = None
        self.state = None
        self.switched = False

    def start(self, run, rng):
        self.means = rng.uniform(0.1, 0.9, size=(len(self.P), self.problem.arms))
        self.state = rng.integers(len(self.P))

    def advance(self, t, rng):
        previous = self.state
        self.state = rng.choice(len(self.P), p=self.P[previous])
        self.switched = self.state != previous

    def reward(self, arm, rng):
        return float(rng.random() < self.means[self.state, arm])

    def regret(self, arm, reward):
        current = self.means[self.state]
        return current.max() - current[arm]

    def best_arm(self):
        return int(np.argmax(self.means[self.state]))

    def changed(self):
        return self.switched
