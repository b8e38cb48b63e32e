"""Detectors that add up deviations."""

import math
from typing import Literal

import numpy as np

from banditbench import Detector, Problem
from banditbench_plugins.knobs import BurnIn, Slack, Threshold
from banditbench_plugins.papers import cite


class Cusum(Detector):
    """Two-sided CUSUM against the average of an arm's first rewards.

    With u the average of the first M rewards, each later reward x does g⁺ ← max(0, g⁺ + x - u - ε) and
    g⁻ ← max(0, g⁻ + u - x - ε). It alarms when either reaches h.

    Args:
        burn_in: M, the rewards that set an arm's baseline.
        epsilon: ε, the deviation from that baseline which is ignored.
        threshold: h, the summed deviation that raises an alarm. Default: ln(T/changes), from the hint `changes`.

    Source: Page, 1954; Liu, Lee and Shroff, "A Change-Detection Based Framework for Piecewise-Stationary
        Multi-Armed Bandit Problem", AAAI 2018.
    Checked against: Its recursion on a scripted stream.
    """

    name = "cusum"
    bibtex = cite("page1954continuous", "liu2018change")
    compiled = True

    def __init__(
        self, problem: Problem, burn_in: BurnIn = 200, epsilon: Slack = 0.1, threshold: Threshold | None = None
    ) -> None:
        self.burn_in, self.epsilon = burn_in, epsilon
        if threshold is None:
            changes = problem.hint("changes", "threshold")
            threshold = max(1.0, math.log(problem.horizon / max(1, changes)))
        self.threshold = threshold
        self.counts, self.baselines = np.zeros(problem.arms), np.zeros(problem.arms)
        self.rises, self.drops = np.zeros(problem.arms), np.zeros(problem.arms)

    def observe(self, arm: int, reward: float) -> bool:
        if self.counts[arm] < self.burn_in:
            self.counts[arm] += 1
            self.baselines[arm] += (reward - self.baselines[arm]) / self.counts[arm]
            return False
        self.rises[arm] = max(0.0, self.rises[arm] + reward - self.baselines[arm] - self.epsilon)
        self.drops[arm] = max(0.0, self.drops[arm] + self.baselines[arm] - reward - self.epsilon)
        return bool(max(self.rises[arm], self.drops[arm]) >= self.threshold)

    def forget(self, arm: int) -> None:
        self.counts[arm] = self.baselines[arm] = self.rises[arm] = self.drops[arm] = 0.0


class PageHinkley(Detector):
    """The Page-Hinkley test against an arm's running average.

    With ȳ the average so far, each reward y does g ← max(0, g + ȳ - y - δ). It alarms when g exceeds λ.

    Args:
        delta: δ, the change in a mean that is ignored.
        threshold: λ, the summed change that raises an alarm. Both defaults are our choice, and suit long runs.
        sides: Whether to watch for rises too.

    Source: Hinkley, 1971; Hartland et al., "Multi-armed Bandit, Dynamic Environments and Meta-Bandits", 2006.
    Checked against: Its recursion on a scripted stream.
    """

    name = "page-hinkley"
    bibtex = cite("hinkley1971inference", "hartland2006multi")
    compiled = True

    def __init__(
        self,
        problem: Problem,
        delta: Slack = 0.005,
        threshold: Threshold = 80.0,
        sides: Literal["drop", "both"] = "drop",
    ) -> None:
        self.delta, self.threshold, self.both = delta, threshold, sides == "both"
        self.counts, self.means = np.zeros(problem.arms), np.zeros(problem.arms)
        self.rises, self.drops = np.zeros(problem.arms), np.zeros(problem.arms)

    def observe(self, arm: int, reward: float) -> bool:
        self.counts[arm] += 1
        self.means[arm] += (reward - self.means[arm]) / self.counts[arm]
        self.drops[arm] = max(0.0, self.drops[arm] + self.means[arm] - reward - self.delta)
        if self.both:
            self.rises[arm] = max(0.0, self.rises[arm] + reward - self.means[arm] - self.delta)
        return bool(max(self.rises[arm], self.drops[arm]) > self.threshold)

    def forget(self, arm: int) -> None:
        self.counts[arm] = self.means[arm] = self.rises[arm] = self.drops[arm] = 0.0
