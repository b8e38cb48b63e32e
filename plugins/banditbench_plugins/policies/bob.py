"""Bandit-over-Bandit."""

import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from banditbench import Count, Policy, Problem, Tune
from banditbench_plugins.knobs import Rate, Width
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.bounds import Bounds
from banditbench_plugins.policies.exp3 import Exp3
from banditbench_plugins.policies.lin_ucb import SlidingWindowLinUcb
from banditbench_plugins.policies.memory import Window, noise_of
from banditbench_plugins.ranges import MARGIN


class WindowedUcb(Policy):
    """The index is mean + width·√(2·ln(2KT²)/count), over the last rounds."""

    compiled = True

    def __init__(self, problem: Problem, width: float) -> None:
        self.memory, self.bounds = Window(problem, 1), Bounds(problem, "ucb", width, "random")
        self.bounds.level = 2 * math.log(2 * problem.arms * problem.horizon**2)

    def begin(self, window: int) -> None:
        while self.memory.past:
            self.memory.drop_oldest()
        self.memory.length = window

    def select(self, t: int, rng: Generator) -> int:
        return self.bounds.best(self.memory.means, self.memory.counts, rng)

    def update(self, arm: int, reward: float) -> None:
        self.memory.add(arm, reward)


class BanditOverBandit(Policy):
    """Sliding-window UCB that starts afresh in each block of H rounds, with a window that EXP3 chooses.

    The windows are ⌊H^(j/D)⌋ for j = 0, ..., D = ⌈ln H⌉. A block that earns Y gives EXP3 the reward ½ + Y/Q, where
    Q = 2HM + 4σ·√(H·ln(T/√H)), and M is 1 or the largest size of a mean. With features the learner is sw-lin-ucb.
    Without, its index is mean + σ·√(2·ln(2KT²)/count).

    Args:
        block: H, the rounds in a block. Default: d·√T for d features, else √(KT), which is our choice.
        width: What the learner's bonus is multiplied by.
        rate: γ, EXP3's share of uniform exploration. Default: EXP3's, for the number of blocks.

    Source: Cheung, Simchi-Levi and Zhu, "Hedging the Drift: Learning to Optimize under Non-Stationarity", Management
        Science 2022. The paper could not be consulted; this rule follows two other people's implementations.
    Assumes: Drift of unknown size.
    Applies to: Any environment.
    Costs: Its learner's; keeps H rewards.
    Checked against: Its blocks, windows and weights at each step. No table of regrets was found.
    """

    name = "bob"
    bibtex = cite("cheung2022hedging")
    compiled = True
    gives_way = True

    def __init__(
        self,
        problem: Problem,
        block: Annotated[Count, Tune(10, 100_000, log=True)] | None = None,
        width: Width = 1.0,
        rate: Rate | None = None,
    ) -> None:
        problem.require_prompt_rewards()
        horizon, features = problem.horizon, problem.features
        noise = noise_of(problem)
        self.learner: WindowedUcb | SlidingWindowLinUcb
        if features is None:
            self.learner, usual = WindowedUcb(problem, width * noise), math.sqrt(problem.arms * horizon)
        else:
            self.learner, usual = SlidingWindowLinUcb(problem, 1, width=width), features.shape[1] * math.sqrt(horizon)
        self.block = min(block or int(usual), horizon)
        steps = max(1, math.ceil(math.log(self.block)))
        self.windows = np.array([int(self.block ** (j / steps) + 1e-9) for j in range(steps + 1)])

        largest_mean = max(1.0, max(map(abs, problem.reward_range)) - MARGIN * (problem.noise or 0))
        luck = 2 * noise * math.sqrt(self.block * math.log(horizon / math.sqrt(self.block)))
        reach, blocks = self.block * largest_mean + luck, math.ceil(horizon / self.block)
        self.exp3 = Exp3(Problem(arms=steps + 1, horizon=blocks), rate, (-reach, reach))
        self.rate, self.age, self.chosen, self.earned = self.exp3.rate, 0, 0, 0.0

    def select(self, t: int, rng: Generator) -> int:
        if self.age == 0:
            self.chosen, self.earned = self.exp3.select(t, rng), 0.0
            self.learner.begin(int(self.windows[self.chosen]))
        return self.learner.select(self.age + 1, rng)

    def update(self, arm: int, reward: float) -> None:
        self.learner.update(arm, reward)
        self.earned += reward
        self.age += 1
        if self.age == self.block:
            self.exp3.update(self.chosen, self.earned)
            self.age = 0
