"""Rotting bandits: means decay polynomially with pulls (Levine, Crammer and Mannor, 2017)."""

from banditbench import Environment, Problem


class RottingArm:
    def __init__(self, initial, exponent, plateau):
        self.initial = initial
        self.exponent = exponent
        self.plateau = plateau
        self.pulls = 0

    @property
    def mean(self):
        return self.initial * (self.pulls // self.plateau + 1) ** -self.exponent


class Rotting(Environment):
    name = "draft-rotting"
    compiled = True

    def __init__(self, horizon, initial=(0.9, 0.7, 0.5), exponents=(0.4, 0.2, 0.05), plateau=100):
        if len(initial) != len(exponents):
            raise ValueError("initial and exponents must have the same length")
        self.arms = [RottingArm(m, e, plateau) for m, e in zip(initial, exponents)]
        self.problem = Problem(arms=len(self.arms), horizon=horizon)

    def start(self, run, rng):
        for arm in self.arms:
            arm.pulls = 0

    def reward(self, arm, rng):
        return 1.0 if rng.random() < self.arms[arm].mean else 0.0

    def regret(self, arm, reward):
        return max(a.mean for a in self.arms) - self.arms[arm].mean

    def update(self, arm, reward):
        self.arms[arm].pulls += 1
