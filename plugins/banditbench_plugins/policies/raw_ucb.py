"""RAW-UCB."""

import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from banditbench import Chooser, NonNegative, Policy, Positive, Problem, Ties, Tune
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.memory import noise_of


class LatestMeans:
    """The means of an arm's last h rewards, for each h that can give the lowest bound.

    With S(j) the sum of its first j rewards, a bound v lies at or under every window's if all points (j, S(j)) lie
    under one concave curve. So only the corners of their upper convex hull matter, and there are few of those.
    """

    def __init__(self) -> None:
        self.count, self.total = 0, 0.0
        self.corners: list[tuple[int, float]] = []
        self.windows: list[tuple[float, float]] = []  # a mean and 1/√h for each corner

    def add(self, reward: float) -> None:
        while len(self.corners) > 1:
            (first, first_sum), (second, second_sum) = self.corners[-2], self.corners[-1]
            if (second_sum - first_sum) * (self.count - first) > (self.total - first_sum) * (second - first):
                break
            self.corners.pop()
        self.corners.append((self.count, self.total))
        self.count, self.total = self.count + 1, self.total + reward
        self.windows.clear()
        for count, total in self.corners:
            share = 1 / (self.count - count)
            self.windows.append(((self.total - total) * share, math.sqrt(share)))

    def lowest_bound(self, width: float) -> float:
        lowest = math.inf
        for mean, spread in self.windows:
            lowest = min(lowest, mean + width * spread)
        return lowest


class RawUcb(Policy):
    """Play the arm whose lowest upper bound, over all windows of its latest rewards, is highest.

    An arm's index is the least, over h, of the mean of its last h rewards plus σ·√(2α·ln t/h), t being the number of
    rounds played so far. Every h counts: this is the exact rule, and not its approximation EFF-RAW-UCB.

    Args:
        alpha: α, the weight of exploration. A bound may fail with the probability t^-α.
        noise: σ, the deviation of the noise. Default: the problem's, or half of the reward range.
        ties: Which of several best arms to play.

    Source: Seznec, Ménard, Lazaric and Valko, "A Single Algorithm for Both Restless and Rested Rotting Bandits",
        AISTATS 2020; as in Seznec's code in SMPyBandits.
    Assumes: Means that only fall.
    Applies to: Any environment; it is meant for means that only fall, as in rotting.
    Costs: About K·ln t a round.
    Checked against: All windows at each step, and the choices of that code.
    """

    name = "raw-ucb"
    bibtex = cite("seznec2020single")
    compiled = True
    gives_way = True

    def __init__(
        self,
        problem: Problem,
        alpha: Annotated[Positive, Tune(0.01, 10, log=True)] = 1.4,
        noise: NonNegative | None = None,
        ties: Ties = "random",
    ) -> None:
        noise = noise_of(problem) if noise is None else noise
        self.alpha, self.noise, self.chooser = alpha, noise, Chooser(problem, ties)
        self.latest = [LatestMeans() for _ in range(problem.arms)]
        self.indices = np.zeros(problem.arms)

    def select(self, t: int, rng: Generator) -> int:
        width = self.noise * math.sqrt(2 * self.alpha * math.log(max(1, t - 1)))
        for arm in range(len(self.indices)):
            self.indices[arm] = self.latest[arm].lowest_bound(width)
        return self.chooser.best(self.indices, rng)

    def update(self, arm: int, reward: float) -> None:
        self.latest[arm].add(reward)
