"""f-dsw Thompson sampling."""

from collections import deque
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from banditbench import Chooser, Count, Policy, Problem, Tune
from banditbench_plugins.knobs import Discount
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.memory import Discounted
from banditbench_plugins.policies.posteriors import BetaSampler


class FDswThompson(Policy):
    """Thompson sampling that joins a draw from a discounted past with one from each arm's latest rewards.

    One Beta posterior counts successes and failures that are multiplied by γ in every round, and start at 1 each.
    The other counts the arm's own last n rewards. It plays the arm with the largest f of its two draws.

    Args:
        f: How the two draws are joined.
        discount: γ, the share of its weight that a reward keeps in a round.
        window: n, how many of an arm's latest rewards the second posterior counts.

    Source: Cavenaghi, Sottocornola, Stella and Zanker, "Non Stationary Multi-Armed Bandit: Empirical Evaluation of
        a New Concept Drift-Aware Algorithm", Entropy 2021; as in the authors' code.
    Assumes: Frequent changes.
    Applies to: Rewards in [0, 1].
    Costs: 2K draws a round; keeps K·n rewards.
    Checked against: The regrets of the authors' code, on their three problems with each f.
    """

    name = "f-dsw-thompson"
    bibtex = cite("cavenaghi2021non")
    compiled = True
    gives_way = True

    def __init__(
        self,
        problem: Problem,
        f: Literal["min", "mean", "max"] = "mean",
        discount: Discount = 0.99,
        window: Annotated[Count, Tune(4, 10_000, log=True)] = 50,
    ) -> None:
        problem.require_unit_rewards()
        arms = problem.arms
        self.share_of_larger, self.window = {"min": 0.0, "mean": 0.5, "max": 1.0}[f], window
        self.past = Discounted(arms, discount)
        self.past.counts[:], self.past.sums[:] = 2.0, 1.0
        self.latest: list[deque[float]] = [deque() for _ in range(arms)]
        self.counts, self.successes = np.zeros(arms), np.zeros(arms)
        self.slow, self.fast, self.chooser = BetaSampler(arms), BetaSampler(arms), Chooser(problem)

    def select(self, t: int, rng: Generator) -> int:
        draws = self.slow.draw(self.past.counts, self.past.sums, rng)
        others = self.fast.draw(self.counts, self.successes, rng)
        for arm in range(len(draws)):
            draws[arm] = min(draws[arm], others[arm]) + self.share_of_larger * abs(draws[arm] - others[arm])
        return self.chooser.best(draws, rng)

    def update(self, arm: int, reward: float) -> None:
        success, latest = self.slow.counted(reward), self.latest[arm]
        self.past.add(arm, success)
        latest.append(success)
        self.successes[arm] += success - (latest.popleft() if len(latest) > self.window else 0.0)
        self.counts[arm] = len(latest)
