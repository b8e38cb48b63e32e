"""The detector of M-UCB."""

import math

import numpy as np

from banditbench import Detector, InputError, Problem
from banditbench_plugins.knobs import EvenWindow, Threshold
from banditbench_plugins.papers import cite


class Halves(Detector):
    """Compare the two halves of an arm's latest w rewards, and alarm when their sums differ by more than b.

    Args:
        window: w, the rewards that are compared: an even number.
        threshold: b, the difference of the halves' sums that raises an alarm. Default: √((w/2)·ln(2KT²)).

    Source: Cao, Wen, Kveton and Xie, "Nearly Optimal Adaptive Procedure with Change Detection for
        Piecewise-Stationary Bandit", AISTATS 2019.
    Checked against: Direct sums on a scripted stream.
    """

    name = "halves"
    bibtex = cite("cao2019nearly")
    compiled = True

    def __init__(self, problem: Problem, window: EvenWindow = 800, threshold: Threshold | None = None) -> None:
        if window % 2:
            raise InputError(f"window: should be even, not {window}")
        self.window = window
        self.threshold = threshold or math.sqrt(window / 2 * math.log(2 * problem.arms * problem.horizon**2))
        self.counts = np.zeros(problem.arms, np.int64)
        # A ring of each arm's running totals. A window past the horizon is never full.
        self.totals = np.zeros((problem.arms, min(window, problem.horizon) + 1))

    def observe(self, arm: int, reward: float) -> bool:
        count, size = self.counts[arm] + 1, self.totals.shape[1]
        total = self.totals[arm, (count - 1) % size] + reward
        self.counts[arm], self.totals[arm, count % size] = count, total
        if count < self.window:
            return False
        middle, start = self.totals[arm, (count - self.window // 2) % size], self.totals[arm, (count + 1) % size]
        return bool(abs((total - middle) - (middle - start)) > self.threshold)

    def forget(self, arm: int) -> None:
        self.counts[arm], self.totals[arm, 0] = 0, 0.0
