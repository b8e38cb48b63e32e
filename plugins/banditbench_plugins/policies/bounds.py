"""Upper confidence bounds on means: Hoeffding's, or the tighter one from the Bernoulli divergence."""

import math
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from banditbench import Chooser, Floats, Problem, Ties

Index: TypeAlias = Literal["ucb", "kl"]
_SLACK = 1e-9


def negative_entropy(p: float) -> float:
    return p * math.log(p) + (1 - p) * math.log(1 - p) if 0 < p < 1 else 0.0


def kl_bound(mean: float, divergence: float) -> float:
    """The largest u with kl(mean, u) ≤ divergence."""
    if mean >= 1 or divergence <= 0:
        return mean
    if mean <= 0:
        return -math.expm1(-divergence)
    target = divergence - negative_entropy(mean)
    # kl is convex in u, so Newton's steps fall straight to the root from any point above it.
    # With v the largest q(1 - q) between mean and u, kl ≥ (u - mean)²/2v gives such a point.
    u = mean + math.sqrt(2 * divergence * (mean * (1 - mean) if mean > 0.5 else 0.25))
    if divergence > 0.1 * (1 - mean):
        u = min(u, -math.expm1(-target / (1 - mean)))
    step = 1.0
    while u < 1 - 1e-15 and step > 1e-5 * min(u - mean, 1 - u) and u > mean:
        excess = -mean * math.log(u) - (1 - mean) * math.log(1 - u) - target
        step = excess * u * (1 - u) / (u - mean)
        u -= step
        step = step if step > 1e-15 else 0.0
    return u


def kl_floor(mean: float, divergence: float) -> float:
    """A little below `kl_bound`, and without a logarithm.

    With v the least q(1 - q) between mean and u, kl ≤ (u - mean)²/2v. A first guess serves as u in v.
    """
    variance = mean * (1 - mean)
    guess = min(1.0, mean + math.sqrt(2 * divergence * variance))
    return mean + math.sqrt(2 * divergence * min(variance, guess * (1 - guess))) - _SLACK


class Bound:
    """Either mean + width·√(level/count), or the kl bound of level/count. The level is such as ln t."""

    def __init__(self, problem: Problem, index: Index, width: float) -> None:
        if index == "kl":
            problem.require_unit_rewards("index=ucb")
        self.width = None if index == "kl" else width

    def of(self, mean: float, count: float, level: float) -> float:
        if self.width is None:
            return kl_bound(min(1.0, max(0.0, mean)), level / count) if count > 0 else math.inf
        bound = mean + self.width * np.sqrt(level / max(count, 1e-300))  # no branch, so a scan is vectorised
        return float(bound) if count > 0 else math.inf

    def floor_of(self, mean: float, count: float, level: float) -> float:
        if self.width is None and count > 0:
            return kl_floor(min(1.0, max(0.0, mean)), level / count)
        return self.of(mean, count, level)


class Bounds:
    """Chooses the arm with the highest bound, for a policy whose counts may all change in any round.

    Attributes:
        level: The exploration level. The policy sets it.
    """

    def __init__(self, problem: Problem, index: Index, width: float, ties: Ties) -> None:
        self.bound, self.chooser = Bound(problem, index, width), Chooser(problem, ties)
        self.indices = np.zeros(problem.arms)
        self.level, self.leader = 0.0, 0

    def best(self, means: Floats, counts: Floats, rng: Generator) -> int:
        if self.bound.width is None:
            self.set_kl_indices(means, counts)
        else:
            for arm in range(len(self.indices)):
                self.indices[arm] = self.bound.of(means[arm], counts[arm], self.level)
        self.leader = self.chooser.best(self.indices, rng)
        return self.leader

    def set_kl_indices(self, means: Floats, counts: Floats) -> None:
        """Solve for the last winner, and then only for the arms whose bound can reach its."""
        arms, bar, log_bar, log_rest = len(self.indices), 0.0, 0.0, 0.0
        for turn in range(arms):
            arm = self.leader + turn if self.leader + turn < arms else self.leader + turn - arms
            if counts[arm] == 0:
                self.indices[arm] = math.inf
                continue
            if not self.chooser.allows(arm):  # it must not raise the bar
                self.indices[arm] = -math.inf
                continue
            mean, divergence = min(1.0, max(0.0, means[arm])), self.level / counts[arm]
            short = bar - mean
            if short > 0 and (
                2 * short * short > divergence  # Pinsker's inequality often spares the logarithms
                or negative_entropy(mean) - mean * log_bar - (1 - mean) * log_rest > divergence
            ):
                self.indices[arm] = -math.inf
                continue
            self.indices[arm] = kl_bound(mean, divergence)
            if self.indices[arm] - _SLACK > bar:
                bar = self.indices[arm] - _SLACK  # a tie must not be lost to rounding
                log_bar, log_rest = math.log(bar), math.log(1 - bar)
