"""Playing the arm with the largest index."""

import math
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from banditbench.api.parameters import Floats
from banditbench.api.policy import Policy
from banditbench.api.problem import Problem

Ties: TypeAlias = Literal["random", "first"]


def argmax(values: Floats, rng: Generator, random_ties: bool = True) -> int:
    """The position of the largest value. Tied ones are equally likely, and NaN is an error."""
    largest = values[0]
    for i in range(1, len(values)):
        largest = values[i] if values[i] > largest else largest
    rivals = 0
    for i in range(len(values)):
        rivals += not values[i] < largest  # a tie or NaN
    if rivals > 1 or math.isnan(largest):
        return _break_tie(values, largest, int(rng.random() * rivals) if random_ties else 0)
    best = 0
    while values[best] < largest:  # a branch, so the processor starts on the likely arm before it is known
        best += 1
    return best


def _break_tie(values: Floats, largest: float, rank: int) -> int:
    best = 0
    for i in range(len(values)):
        if math.isnan(values[i]):
            raise ValueError("an arm's index is NaN")
        if values[i] == largest:
            if rank == 0:
                best = i
            rank -= 1
    return best


class IndexPolicy(Policy):
    """Play each arm once, then the arm whose `index` is largest.

    Attributes:
        pulls: How often each arm has been played.
        means: Each arm's average reward.
    """

    def __init__(self, problem: Problem, ties: Ties = "random") -> None:
        self.random_ties = ties == "random"
        self.pulls = np.zeros(problem.arms)
        self.sums = np.zeros(problem.arms)
        self.means = np.zeros(problem.arms)
        self.indices = np.zeros(problem.arms)

    def index(self, arm: int, t: int) -> float:
        """The score in round `t` of an arm that has been played."""
        raise NotImplementedError("an index policy must define index")

    def select(self, t: int, rng: Generator) -> int:
        for arm in range(len(self.indices)):
            self.indices[arm] = self.index(arm, t) if self.pulls[arm] > 0 else math.inf
        return argmax(self.indices, rng, self.random_ties)

    def update(self, arm: int, reward: float) -> None:
        self.pulls[arm] += 1
        self.sums[arm] += reward
        self.means[arm] = self.sums[arm] / self.pulls[arm]

    def forget(self, arm: int) -> None:
        self.pulls[arm] = self.sums[arm] = self.means[arm] = 0.0
