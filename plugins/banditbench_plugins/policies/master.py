"""MASTER."""

import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from banditbench import Chooser, Policy, Positive, Problem, Ties, Tune
from banditbench_plugins.knobs import Risk, Width
from banditbench_plugins.papers import cite

_NONE = -1
_ORDERS = 48  # a block of 2^47 rounds is beyond any horizon


class Master(Policy):
    """Run copies of UCB1 on many time scales, and restart all when the rewards belie their optimism.

    Time runs in blocks of 2^n rounds, n = 0, 1, .... With c = ln(T/δ) and ρ(t) = √(Kc/t) + Kc/t, a fresh copy lives
    through each stretch of 2^m rounds with the probability ρ(2^n)/ρ(2^m), and the shortest-lived one plays. Its index
    is mean + width·√(c/max(1, pulls)), and g is its highest, at most 1. With R = 6·(log₂T + 1)·c·ρ, it starts again
    from n = 0 if a copy ends and its stretch's mean reward is 9R above the least g of the block, or if the block's
    mean of g less the reward reaches 3R. With the paper's constants neither can happen in under 10⁹ rounds, so give
    a smaller `threshold` or tune it.

    Args:
        threshold: What both tests' thresholds are multiplied by.
        width: The scale of a copy's bonus.
        delta: δ, the chance that a confidence bound may fail. Default: 1/T.
        ties: Which of several best arms to play.

    Source: Wei and Luo, "Non-stationary Reinforcement Learning without Prior Knowledge: An Optimal Black-box
        Approach", COLT 2021; as in the code of Gerogiannis, Huang and Veeravalli, AISTATS 2025.
    Assumes: Changes or drift of unknown size.
    Applies to: Rewards in [0, 1].
    Costs: K a round.
    Checked against: Its schedule and its tests at each step, and the regret of that code.
    """

    name = "master"
    bibtex = cite("wei2021non")
    compiled = True
    gives_way = True

    def __init__(
        self,
        problem: Problem,
        threshold: Annotated[Positive, Tune(1e-7, 1, log=True)] = 1.0,
        width: Width = 2.0,
        delta: Risk | None = None,
        ties: Ties = "random",
    ) -> None:
        problem.require_unit_rewards()
        problem.require_prompt_rewards()
        arms, horizon = problem.arms, problem.horizon
        self.delta = delta or 1 / horizon
        level = max(1.0, math.log(horizon / self.delta))
        self.spread, self.bonus = arms * level, width * math.sqrt(level)
        self.margin = threshold * 6 * (math.log2(horizon) + 1) * level
        self.rhos = np.array([self.rho(2**order) for order in range(_ORDERS)])
        # A row for each order m, since at most one copy of each is alive.
        self.alive, self.earned_before = np.zeros(_ORDERS, bool), np.zeros(_ORDERS)
        self.pulls, self.sums, self.indices = (np.zeros((_ORDERS, arms)) for _ in range(3))
        self.chooser, self.alarmed, self.playing = Chooser(problem, ties), False, _NONE
        self.begin_block(0)

    def rho(self, rounds: int) -> float:
        return math.sqrt(self.spread / rounds) + self.spread / rounds

    def begin_block(self, order: int) -> None:
        self.order, self.age = order, 0
        self.earned, self.promised, self.least_promise = 0.0, 0.0, 1.0

    def select(self, t: int, rng: Generator) -> int:
        order = 0
        while order <= self.order and self.age % (1 << order) == 0:  # a stretch of this order begins
            self.alive[order] = rng.random() * self.rhos[order] < self.rhos[self.order] or order == self.order
            if self.alive[order]:
                self.pulls[order], self.sums[order], self.indices[order] = 0.0, 0.0, self.bonus
                self.earned_before[order] = self.earned
            order += 1
        self.playing = 0
        while not self.alive[self.playing]:
            self.playing += 1
        arm = self.chooser.best(self.indices[self.playing], rng)
        promise = min(1.0, self.indices[self.playing, arm])
        self.promised, self.least_promise = self.promised + promise, min(self.least_promise, promise)
        return arm

    def update(self, arm: int, reward: float) -> None:
        if self.playing == _NONE:  # `restart` forced this play, so no copy made it
            return
        self.pulls[self.playing, arm] += 1
        self.sums[self.playing, arm] += reward
        pulls = self.pulls[self.playing, arm]
        self.indices[self.playing, arm] = self.sums[self.playing, arm] / pulls + self.bonus / math.sqrt(pulls)
        self.playing = _NONE
        self.earned += reward
        self.age += 1
        self.alarmed = self.a_copy_earned_too_much() or self.the_block_earned_too_little()
        if self.alarmed:
            self.begin_block(0)
        elif self.age == 1 << self.order:
            self.begin_block(self.order + 1)

    def a_copy_earned_too_much(self) -> bool:
        order = 0
        while order <= self.order and self.age % (1 << order) == 0:  # a stretch of this order ends
            if self.alive[order]:
                mean = (self.earned - self.earned_before[order]) / (1 << order)
                if mean >= self.least_promise + 9 * self.margin * self.rhos[order]:
                    return True
            order += 1
        return False

    def the_block_earned_too_little(self) -> bool:
        return (self.promised - self.earned) / self.age >= 3 * self.margin * self.rho(self.age)

    def alarm(self) -> bool:
        return self.alarmed
