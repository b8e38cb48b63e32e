"""Adapt-EvE."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from banditbench import IndexPolicy, Policy, Probability, Problem, Tune, restore
from banditbench_plugins.detectors.cumulative import PageHinkley
from banditbench_plugins.knobs import Rounds, Slack, Threshold
from banditbench_plugins.papers import cite


class UcbTuned(IndexPolicy):
    """The index is mean + √((ln n/pulls)·min(1/4, variance + √(2·ln n/pulls))), n being all pulls."""

    compiled = True

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.squares = np.zeros(problem.arms)
        self.total = 0.0

    def index(self, arm: int, t: int) -> float:
        share = math.log(max(1.0, self.total)) / self.pulls[arm]
        variance = max(0.0, self.squares[arm] / self.pulls[arm] - self.means[arm] * self.means[arm])
        return float(self.means[arm] + np.sqrt(share * min(0.25, variance + np.sqrt(2 * share))))

    def update(self, arm: int, reward: float) -> None:
        super().update(arm, reward)
        self.squares[arm] += reward * reward
        self.total += 1

    def discount(self, factor: float) -> None:
        self.total *= factor
        self.pulls *= factor
        self.sums *= factor
        self.squares *= factor


class AdaptEve(Policy):
    """UCB-Tuned, with a Page-Hinkley test for a drop in the rewards of the arm with the best mean.

    On an alarm, the "meta" reaction starts a blank learner beside the old one. A two-armed UCB-Tuned picks which
    of them acts in each round, and after `trial` rounds the one that earned more on average is kept. The
    "discount" reaction multiplies every count instead. The paper could not be consulted, so the defaults and
    these details are our choice.

    Args:
        reaction: What an alarm sets off.
        delta: δ, the drop in a mean that the Page-Hinkley test ignores.
        threshold: λ, the summed drop at which that test alarms.
        trial: Rounds for which the two learners compete.
        discount: What counts are multiplied by; 0 is a full restart.

    Source: Hartland, Gelly, Baskiotis, Teytaud and Sebag, "Multi-armed Bandit, Dynamic Environments and
        Meta-Bandits", 2006.
    Assumes: The best arm's mean drops.
    Applies to: Rewards in [0, 1]. It cannot see a rise in a neglected arm.
    Costs: K a round.
    Checked against: Its rule at each step. No published number was found.
    """

    name = "adapt-eve"
    bibtex = cite("hartland2006multi")
    compiled = True

    def __init__(
        self,
        problem: Problem,
        reaction: Literal["meta", "discount"] = "meta",
        delta: Slack = 0.005,
        threshold: Threshold = 80.0,
        trial: Rounds = 1000,
        discount: Annotated[Probability, Tune(0, 1)] = 0.95,
    ) -> None:
        problem.require_unit_rewards()
        problem.require_prompt_rewards()
        self.holds_trials, self.trial, self.discount = reaction == "meta", trial, discount
        self.detector = PageHinkley(problem, delta, threshold)
        self.old, self.new, self.blank = UcbTuned(problem), UcbTuned(problem), UcbTuned(problem)
        self.chooser = UcbTuned(Problem(arms=2, horizon=trial))
        self.rounds_left = self.acting = 0
        self.alarmed = False

    def select(self, t: int, rng: Generator) -> int:
        self.acting = self.chooser.select(t, rng) if self.rounds_left else 0
        return self.new.select(t, rng) if self.acting else self.old.select(t, rng)

    def update(self, arm: int, reward: float) -> None:
        is_watched = not self.rounds_left and all(self.old.means[arm] >= other for other in self.old.means)
        if self.acting:
            self.new.update(arm, reward)
        else:
            self.old.update(arm, reward)
        self.alarmed = is_watched and self.detector.observe(arm, reward)
        if self.alarmed:
            self.react()
        elif self.rounds_left:
            self.chooser.update(self.acting, reward)
            self.rounds_left -= 1
            if not self.rounds_left and self.chooser.means[1] > self.chooser.means[0]:
                restore(self.old, self.new)

    def react(self) -> None:
        for arm in range(len(self.old.means)):
            self.detector.forget(arm)
        if self.holds_trials:
            restore(self.new, self.blank)
            self.chooser.discount(0.0)
            self.rounds_left = self.trial
        else:
            self.old.discount(self.discount)

    def alarm(self) -> bool:
        return self.alarmed
