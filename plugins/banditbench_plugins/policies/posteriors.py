"""Draws of each arm's mean from its posterior, given a count and a sum of its rewards."""

import math
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from banditbench import Floats, InputError, Problem
from banditbench_plugins.policies.beta_tails import BetaTails
from banditbench_plugins.policies.memory import noise_of

Model: TypeAlias = Literal["bernoulli", "gaussian"]
_FEW_ARMS = 11  # among so few, skipping draws saves less than half of the time
_SETTLING = 8  # idle rounds before an arm's tail is fitted, which costs about as much as that many draws
_GOLDEN = (math.sqrt(5) - 1) / 2


class BetaSampler:
    """The posterior is Beta(w·p + successes, w·(1 - p) + failures), given a prior's p and w."""

    def __init__(self, arms: int, prior_mean: float = 0.5, prior_weight: float = 2.0) -> None:
        if not 0 < prior_mean < 1:
            raise InputError(f"prior_mean: should lie between 0 and 1 for rewards in [0, 1], not {prior_mean:g}")
        self.prior_weight = prior_weight
        self.alpha, self.beta = prior_weight * prior_mean, prior_weight * (1 - prior_mean)
        self.draws = np.zeros(arms)
        self.coin = 0.5

    def draw(self, counts: Floats, successes: Floats, rng: Generator) -> Floats:
        self.coin = rng.random()
        for arm in range(len(self.draws)):
            self.draws[arm] = rng.beta(self.alpha + successes[arm], self.beta + counts[arm] - successes[arm])
        return self.draws

    def counted(self, reward: float) -> float:
        """A fractional reward counts as a success with that probability."""
        success = 1.0 if self.coin < reward else 0.0
        # More rewards may come before the next draw. Steps of the golden ratio spread their coins evenly.
        self.coin += _GOLDEN - (self.coin + _GOLDEN >= 1)
        return success


class ThriftyBetaSampler(BetaSampler):
    """The highest draw has the same law, but an arm that cannot have it may get 0. Most arms must lie idle."""

    def __init__(self, problem: Problem, prior_mean: float, prior_weight: float) -> None:
        super().__init__(problem.arms, prior_mean, prior_weight)
        self.tails, self.available, self.leader = BetaTails(problem.arms), problem.available, 0
        self.counts, self.successes = np.zeros(problem.arms), np.zeros(problem.arms)  # as of the last round
        self.idle = np.zeros(problem.arms, np.int64)  # the rounds since each arm changed

    def draw(self, counts: Floats, successes: Floats, rng: Generator) -> Floats:
        self.coin = rng.random()
        arms, first, highest = len(self.draws), self.leader, 0.0
        for turn in range(arms):
            arm = first + turn if first + turn < arms else first + turn - arms  # the last winner sets a high bar
            a, b = self.alpha + successes[arm], self.beta + counts[arm] - successes[arm]
            if counts[arm] != self.counts[arm] or successes[arm] != self.successes[arm]:
                self.counts[arm], self.successes[arm] = counts[arm], successes[arm]
                self.tails.ceilings[arm], self.idle[arm] = 1.0, 0
            elif self.idle[arm] < _SETTLING:
                self.idle[arm] += 1
                if self.idle[arm] == _SETTLING:
                    self.tails.fit(arm, a, b)
            self.draws[arm] = self.tails.draw(arm, a, b, rng) if self.tails.ceilings[arm] < highest else rng.beta(a, b)
            if self.draws[arm] > highest and (self.available is None or self.available[arm]):
                self.leader, highest = arm, self.draws[arm]
        return self.draws


class GaussianSampler:
    """The posterior is N((w·p + sum)/(w + count), σ²/(w + count)), and infinite if nothing is known."""

    def __init__(self, arms: int, noise: float, prior_mean: float, prior_weight: float) -> None:
        self.noise, self.prior_weight, self.prior_sum = noise, prior_weight, prior_weight * prior_mean
        self.draws = np.zeros(arms)

    def draw(self, counts: Floats, sums: Floats, rng: Generator) -> Floats:
        for arm in range(len(self.draws)):
            count, spread = self.prior_weight + counts[arm], self.noise * rng.standard_normal()
            self.draws[arm] = (self.prior_sum + sums[arm] + spread * np.sqrt(count)) / count if count else math.inf
        return self.draws

    def counted(self, reward: float) -> float:
        return reward


def sampler_for(
    problem: Problem, model: Model, prior_mean: float, prior_weight: float | None, is_thrifty: bool
) -> BetaSampler | GaussianSampler:
    if model == "bernoulli":
        problem.require_unit_rewards("model=gaussian")
        if is_thrifty and problem.arms > _FEW_ARMS:
            return ThriftyBetaSampler(problem, prior_mean, prior_weight or 2.0)
        return BetaSampler(problem.arms, prior_mean, prior_weight or 2.0)
    return GaussianSampler(problem.arms, noise_of(problem), prior_mean, prior_weight or 0.0)
