"""Two policies and a suite."""

import math
from pathlib import Path

import numpy as np

from banditbench import IndexPolicy, Policy, Positive, Problem, argmax, hookimpl


class Softmax(IndexPolicy):
    """Play each arm with a probability proportional to exp(mean / temperature).

    Args:
        temperature: Higher explores more.
    """

    name = "softmax"
    compiled = True

    def __init__(self, problem: Problem, temperature: Positive = 0.1) -> None:
        super().__init__(problem)
        self.temperature = temperature
        self.gumbels = np.zeros(problem.arms)

    def select(self, t: int, rng: np.random.Generator) -> int:
        # The largest of the scores plus Gumbel noise is a draw from their softmax.
        for arm in range(len(self.gumbels)):
            self.gumbels[arm] = -math.log(rng.standard_exponential())
        return super().select(t, rng)

    def index(self, arm: int, t: int) -> float:
        return float(self.means[arm] / self.temperature + self.gumbels[arm])


class BayesUcb(Policy):
    """Play the arm whose beta posterior has the highest quantile of order 1 - 1/t."""

    name = "bayes-ucb"

    def __init__(self, problem: Problem) -> None:
        from scipy.special import betaincinv  # here, so that listing the plugins does not wait for SciPy

        problem.require_unit_rewards()
        self.quantile = betaincinv
        self.wins, self.losses = [1.0] * problem.arms, [1.0] * problem.arms

    def select(self, t: int, rng: np.random.Generator) -> int:
        return argmax(self.quantile(self.wins, self.losses, 1 - 1 / t), rng)

    def update(self, arm: int, reward: float) -> None:
        self.wins[arm] += reward
        self.losses[arm] += 1 - reward


@hookimpl
def banditbench_policies() -> list[type[Policy]]:
    return [Softmax, BayesUcb]


@hookimpl
def banditbench_suites() -> list[Path]:
    return [Path(__file__).with_name("softmax-demo.toml")]
