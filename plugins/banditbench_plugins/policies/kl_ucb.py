"""kl-UCB, and the UCB that the policies which restart are built on."""

import math
from typing import Annotated, Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from banditbench import NonNegative, Policy, Problem, RisingIndices, Ties, Tune
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.bounds import Bound, Index

Clock: TypeAlias = Literal["rounds", "pulls", "arm"]


class Ucb(Policy):
    """Either kind of bound, at the level ln(clock) + c·ln ln(clock).

    Args:
        clock: "rounds" is t. Once arms are restarted singly, "pulls" is the number of rewards kept, and
            "arm" the rounds since that arm's own restart.
        ties: Which of several best arms to play.
    """

    compiled = True

    def __init__(
        self, problem: Problem, index: Index, width: float, clock: Clock, c: float = 0, ties: Ties = "random"
    ) -> None:
        self.bound = Bound(problem, index, width)
        # A kl bound is so costly that it pays to skip some even among few arms.
        self.race = RisingIndices(problem, ties, scanned=0) if index == "kl" else RisingIndices(problem, ties)
        self.counts, self.sums, self.means = np.zeros(problem.arms), np.zeros(problem.arms), np.zeros(problem.arms)
        self.c, self.by_pulls, self.by_arm = float(c), clock == "pulls", clock == "arm"
        self.t = self.kept = 0
        self.restarted = np.zeros(problem.arms, np.int64)

    def level(self, arm: int, clock: float) -> float:
        level = math.log(max(1.0, clock - self.restarted[arm] if self.by_arm else clock))
        if self.c and level > 1:
            level += self.c * math.log(level)
        return level

    def index(self, arm: int, clock: float) -> float:
        return self.bound.of(self.means[arm], self.counts[arm], self.level(arm, clock))

    def floor(self, arm: int, clock: float) -> float:
        return self.bound.floor_of(self.means[arm], self.counts[arm], self.level(arm, clock))

    def select(self, t: int, rng: Generator) -> int:
        return self.race.best(self.index, float(self.kept if self.by_pulls else t), rng, self.floor)

    def update(self, arm: int, reward: float) -> None:
        self.t += 1
        self.kept += 1
        self.counts[arm] += 1
        self.sums[arm] += reward
        self.means[arm] = self.sums[arm] / self.counts[arm]
        self.race.change(arm, self.means[arm])

    def forget(self, arm: int) -> None:
        self.kept -= int(self.counts[arm])
        self.counts[arm] = self.sums[arm] = 0.0
        self.restarted[arm] = self.t
        self.race.change(arm, 0.0)


class KlUcb(Ucb):
    """Play the arm with the highest upper confidence bound from the Bernoulli divergence.

    The index is the largest u with pulls·kl(mean, u) ≤ ln t + c·ln ln t.

    Args:
        c: The weight of ln ln t in the level. The theory takes 3.

    Source: Garivier and Cappé, "The KL-UCB Algorithm for Bounded Stochastic Bandits and Beyond", COLT 2011.
    Assumes: Fixed means.
    Applies to: Rewards in [0, 1].
    Costs: A few roots a round, and about √K comparisons.
    Checked against: A root finder at each step, and the regrets of Besson et al. (2022) and Besson (2019).
    """

    name = "kl-ucb"
    bibtex = cite("garivier2011kl")

    def __init__(
        self,
        problem: Problem,
        c: Annotated[NonNegative, Tune(0, 10)] = 0.0,
        clock: Clock = "rounds",
        ties: Ties = "random",
    ) -> None:
        problem.require_unit_rewards()
        super().__init__(problem, "kl", 0.0, clock, c, ties)
