"""Predictive sampling."""

from typing import Literal

import numpy as np
from numpy.random import Generator

from banditbench import Policy, Problem, argmax
from banditbench_plugins.papers import cite


class PredictiveSampling(Policy):
    """Thompson sampling that explores only as much as the knowledge will last.

    A Kalman filter keeps a belief N(m, v) about each arm's mean, which follows μ ← (1 - g)·c + g·μ + N(0, d²).
    It plays the largest draw from N(m, g²v²/(g²v + z)), where z = (y + √(y² + 4g²d²σ²))/2 and
    y = d² + σ²(1 - g²). It is told g, c and d.

    Args:
        draws: "posterior" draws from N(m, v) instead: the paper's Thompson sampling baseline.

    Source: Liu, Van Roy and Xu, "Nonstationary Bandit Learning via Predictive Sampling", AISTATS 2023.
    Assumes: Each arm's mean is a known Gaussian AR(1).
    Applies to: The gauss-markov environment.
    Costs: K draws a round.
    Checked against: Gaussian conditioning at each step, and a variance worked by hand. The paper gives plots only.
    """

    name = "predictive-sampling"
    bibtex = cite("liu2023nonstationary")
    compiled = True

    def __init__(self, problem: Problem, draws: Literal["predictive", "posterior"] = "predictive") -> None:
        problem.require_prompt_rewards()
        self.variances = np.array(problem.hints["variances"], float)
        self.decays, self.levels = (np.array(problem.hints[name], float) for name in ("decays", "levels"))
        self.innovations = self.variances * (1 - self.decays**2)
        self.noise_variance = problem.declared("noise") ** 2
        y = self.innovations + self.noise_variance * (1 - self.decays**2)
        self.z = (y + np.sqrt(y**2 + 4 * self.decays**2 * self.innovations * self.noise_variance)) / 2
        self.predictive = draws == "predictive"
        self.means, self.samples = self.levels.copy(), np.zeros(problem.arms)

    def sampling_variance(self, arm: int) -> float:
        variance = float(self.variances[arm])
        lasting = self.decays[arm] * self.decays[arm] * variance
        if not self.predictive:
            return variance
        return float(variance * lasting / (lasting + self.z[arm])) if lasting > 0 else 0.0

    def select(self, t: int, rng: Generator) -> int:
        for arm in range(len(self.means)):
            self.samples[arm] = self.means[arm] + np.sqrt(self.sampling_variance(arm)) * rng.standard_normal()
        return argmax(self.samples, rng)

    def update(self, arm: int, reward: float) -> None:
        gain = self.variances[arm] / (self.variances[arm] + self.noise_variance)
        self.means[arm] += gain * (reward - self.means[arm])
        self.variances[arm] *= 1 - gain
        for each in range(len(self.means)):
            decay = self.decays[each]
            self.means[each] = (1 - decay) * self.levels[each] + decay * self.means[each]
            self.variances[each] = decay * decay * self.variances[each] + self.innovations[each]
