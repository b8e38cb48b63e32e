"""ε-greedy on moving averages: the rival that a sceptic would write."""

import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from banditbench import Chooser, NonNegative, Policy, Probability, Problem, Tune
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.round_robin import RoundRobin


class EpsilonGreedy(Policy):
    """Play the arm with the best moving average, or a random arm with probability ε.

    Each arm is first seen once. Its n-th reward, played or queried, moves its average by max(α, 1/n) of the
    way to that reward. Where queries are allowed, the arms that are not being played are queried in turn.

    Args:
        epsilon: ε, the chance of a random arm in a round.
        step: α, the constant step. 0 keeps the plain average of all rewards.
        queries: ℓ, the queries in a round; fractions are allowed. Default: 1 where queries are allowed, else 0.
        initial: Where the averages start, as in the book; a step above 0 is then α from the first reward on. Default:
            each arm is first seen once.

    Source: Sutton and Barto, "Reinforcement Learning: An Introduction", chapter 2. The default start and the
        queries are our choice.
    Assumes: Means that move slowly, or not at all.
    Applies to: Any environment.
    Costs: K a round.
    Checked against: Its averages and queries at each step, its expected regret by hand, and the book's testbed.
    """

    name = "epsilon-greedy"
    bibtex = cite("sutton2018reinforcement")
    compiled = True
    gives_way = True

    def __init__(
        self,
        problem: Problem,
        epsilon: Annotated[Probability, Tune(1e-5, 0.5, log=True)] = 0.1,
        step: Annotated[Probability, Tune(1e-4, 0.9, log=True)] = 0.1,
        queries: NonNegative | None = None,
        initial: float | None = None,
    ) -> None:
        self.epsilon, self.step = epsilon, step
        self.queries = min(1, problem.max_queries) if queries is None else queries
        self.round_robin = RoundRobin(problem, min(self.queries, problem.arms - 1))
        self.seen = np.zeros(problem.arms)
        first = math.inf if initial is None else initial
        self.averages, self.chooser = np.full(problem.arms, first), Chooser(problem)
        self.is_constant = initial is not None and step > 0
        self.played = 0

    def select(self, t: int, rng: Generator) -> int:
        explores = rng.random() < self.epsilon
        self.played = self.chooser.random(rng) if explores else self.chooser.best(self.averages, rng)
        return self.played

    def query(self, t: int, rng: Generator) -> int | None:
        return self.round_robin.next(t, skip=self.played)

    def update(self, arm: int, reward: float) -> None:
        self.observe(arm, reward)

    def observe(self, arm: int, reward: float) -> None:
        self.seen[arm] += 1
        if self.is_constant:
            self.averages[arm] += self.step * (reward - self.averages[arm])
        elif self.seen[arm] == 1:
            self.averages[arm] = reward
        else:
            self.averages[arm] += max(self.step, 1 / self.seen[arm]) * (reward - self.averages[arm])
