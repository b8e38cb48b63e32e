"""The Shiryaev-Roberts procedure."""

import math

import numpy as np

from banditbench import Detector, Fraction, Problem, Unsuitable
from banditbench_plugins.knobs import BurnIn, Odds
from banditbench_plugins.papers import cite
from banditbench_plugins.ranges import has_unit_means

_EDGE = 0.02  # an estimated mean is kept this far from 0 and 1


class ShiryaevRoberts(Detector):
    """Sum the likelihood ratios of all the rounds in which a change to each candidate mean may have begun.

    Each reward x does R ← (1 + R)·Λ(x) for every candidate θ, and it alarms when the average R reaches A.
    Λ = x·θ/θ0 + (1 - x)·(1 - θ)/(1 - θ0) for rewards in [0, 1], and the Gaussian ratio for Gaussian ones.
    With θ0 given, the mean time to a false alarm is at least A. Estimating θ0, and the mixture of candidates,
    are our choices.

    Args:
        threshold: A, the average R that raises an alarm. Default: T.
        before: θ0, the mean before a change. Default: the running average of the arm's rewards.
        after: The only candidate for the mean after a change. Default: 0.05, 0.10, ..., 0.95, without θ0.
        burn_in: Rewards that only serve to estimate θ0.

    Source: Shiryaev, 1963; Roberts, 1966; as used by Yu and Mannor, 2009.
    Applies to: Means in [0, 1].
    Checked against: The direct sum of likelihood ratios, and Pollak's run lengths.
    """

    name = "shiryaev-roberts"
    bibtex = cite("shiryaev1963optimum", "roberts1966comparison")
    compiled = True

    def __init__(
        self,
        problem: Problem,
        threshold: Odds | None = None,
        before: Fraction | None = None,
        after: Fraction | None = None,
        burn_in: BurnIn = 30,
    ) -> None:
        if problem.noise is None:
            problem.require_unit_rewards()
        elif problem.noise == 0 or problem.order or not has_unit_means(problem):
            raise Unsuitable("needs independent noisy rewards with means in [0, 1]")
        self.precision = problem.noise**-2 if problem.noise else 0.0
        self.threshold = threshold or float(problem.horizon)
        self.known, self.burn_in = before or 0.0, 0 if before else burn_in
        self.candidates = np.array([after] if after else [i / 20 for i in range(1, 20) if i / 20 != before])
        self.ratios = np.zeros((problem.arms, len(self.candidates)))
        self.counts, self.sums = np.zeros(problem.arms), np.zeros(problem.arms)

    def observe(self, arm: int, reward: float) -> bool:
        total = 0.0
        if self.counts[arm] >= self.burn_in:
            before = self.known or min(1 - _EDGE, max(_EDGE, self.sums[arm] / self.counts[arm]))
            up, down = reward / before, (1 - reward) / (1 - before)
            for i in range(len(self.candidates)):
                after = self.candidates[i]
                ratio = up * after + down * (1 - after)
                if self.precision:
                    ratio = math.exp(min(100.0, (after - before) * (reward - (after + before) / 2) * self.precision))
                self.ratios[arm, i] = (1 + self.ratios[arm, i]) * ratio
                total += self.ratios[arm, i]
        self.counts[arm] += 1
        self.sums[arm] += reward
        return total >= self.threshold * len(self.candidates)

    def forget(self, arm: int) -> None:
        self.counts[arm] = self.sums[arm] = 0.0
        self.ratios[arm] = 0.0
