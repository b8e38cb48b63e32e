"""Independent arms that each follow an AR(1) process, played or not."""

import numpy as np
from numpy.random import Generator

from banditbench import Count, NonNegative, Positive, Probability, Problem
from banditbench_plugins.environments.moving_means import MovingMeans
from banditbench_plugins.papers import cite
from banditbench_plugins.ranges import MARGIN


class Restless(MovingMeans):
    """Each arm's next mean is α times its present reward, clipped, so a pull reveals it exactly.

    Means start uniform in [-L, L]. In each round every arm has the reward X = μ + N(0, σ²), and then
    μ ← clip(α·X, -L, L). The metric `normalised_regret` is the regret over Σ max μ[t].

    Args:
        arms: The number of arms, unless a list below sets it.
        decay: The average α of drawn instances: α = decay - 1/K + Dirichlet(5, ..., 5), cut to [0, 1].
        decays: Each arm's α, the share of its reward that becomes its next mean. Default: drawn for each run.
        deviations: Each arm's σ, the deviation of its noise. Default: drawn for each run, uniform in [0, 0.5].
        limit: L, the bound on the size of a mean.

    Source: Chen, Golrezaei and Bouneffouf, NeurIPS 2023.
    Checked against: Its recursion, and the normalised regrets of ar2-experiments.
    """

    name = "restless"
    bibtex = cite("chen2023non")
    metric_names = {"normalised_regret": "lower"}  # noqa: RUF012
    examples = ({}, {"arms": 1})

    def __init__(
        self,
        horizon: int,
        rng: Generator,
        arms: Count = 2,
        decay: Probability = 0.9,
        decays: list[Probability] | None = None,
        deviations: list[NonNegative] | None = None,
        limit: Positive = 1.0,
    ) -> None:
        super().__init__(arms := len(decays or deviations or range(arms)))
        self.alphas = np.array(decays or np.clip(rng.dirichlet(np.full(arms, 5)) + decay - 1 / arms, 0, 1), float)
        self.sigmas = np.array(deviations or rng.uniform(0, 0.5, arms), float)
        if len(self.sigmas) != arms:
            raise ValueError(f"deviations: it has {len(self.sigmas)} values, and there are {arms} arms")
        self.limit, self.rewards = limit, np.zeros(arms)
        self.next_means = rng.uniform(-limit, limit, arms)
        self.best_total = self.lost = 0.0
        reach = limit + MARGIN * (noise := float(self.sigmas.max()))
        hints = {"decays": self.alphas.tolist(), "deviations": self.sigmas.tolist(), "limit": limit}
        self.problem = Problem(arms=arms, horizon=horizon, reward_range=(-reach, reach), noise=noise, hints=hints)

    def advance(self, t: int, rng: Generator) -> None:
        for arm in range(len(self.means)):
            self.means[arm] = self.next_means[arm]
            self.rewards[arm] = self.means[arm] + self.sigmas[arm] * rng.standard_normal()
            self.next_means[arm] = min(self.limit, max(-self.limit, self.alphas[arm] * self.rewards[arm]))

    def reward(self, arm: int, rng: Generator) -> float:
        return float(self.rewards[arm])

    def update(self, arm: int, reward: float) -> None:
        best = self.means.max()
        self.best_total += best
        self.lost += best - self.means[arm]

    def metrics(self) -> tuple[float, ...]:
        return (self.lost / self.best_total if self.best_total > 0 else np.nan,)


class GaussMarkov(MovingMeans):
    """Each arm's mean is a hidden, stationary Gaussian AR(1) process, seen through noise.

    μ ← (1 - g)·c + g·μ + N(0, v·(1 - g²)), from μ ~ N(c, v). The reward is μ + N(0, σ²).

    Args:
        decays: Each arm's g, the correlation of its mean from one round to the next.
        level: c, the value around which the means move.
        variance: v, the variance of a mean in the long run.
        noise: σ, the deviation of a reward around its mean.

    Source: Liu, Van Roy and Xu, "Nonstationary Bandit Learning via Predictive Sampling", AISTATS 2023.
    Checked against: The expected regret of a fixed arm, by hand.
    """

    name = "gauss-markov"
    bibtex = cite("liu2023nonstationary")
    examples = ({"decays": [0.5, 0.9, 1]}, {"decays": [0]})

    def __init__(
        self,
        horizon: int,
        decays: list[Probability],
        level: float = 0.0,
        variance: Positive = 1.0,
        noise: Positive = 1.0,
    ) -> None:
        super().__init__(arms := len(decays))
        self.decays, self.level, self.spread, self.noise = np.array(decays, float), level, variance**0.5, noise
        self.steps = np.sqrt(variance * (1 - self.decays**2))
        reach = MARGIN * (variance + noise**2) ** 0.5
        hints = {"decays": decays, "levels": [level] * arms, "variances": [variance] * arms}
        self.problem = Problem(
            arms=arms, horizon=horizon, reward_range=(level - reach, level + reach), noise=noise, hints=hints
        )

    def start(self, run: int, rng: Generator) -> None:
        for arm in range(len(self.means)):
            self.means[arm] = self.level + self.spread * rng.standard_normal()

    def advance(self, t: int, rng: Generator) -> None:
        for arm in range(len(self.means)):
            drift = self.decays[arm] * (self.means[arm] - self.level)
            self.means[arm] = self.level + drift + self.steps[arm] * rng.standard_normal()

    def reward(self, arm: int, rng: Generator) -> float:
        return float(self.means[arm] + self.noise * rng.standard_normal())
