"""Thompson sampling, with all of its past or a fading one."""

import math
from typing import Literal

import numpy as np
from numpy.random import Generator

from banditbench import Count, Floats, Policy, Probability, Problem, argmax
from banditbench_plugins.policies.memory import Discounted, Window


class BetaSampler:
    """Draws from each arm's posterior Beta(1 + successes, 1 + failures)."""

    def __init__(self, problem: Problem) -> None:
        self.draws = np.zeros(problem.arms)
        self.coin = 0.0

    def best(self, counts: Floats, successes: Floats, rng: Generator) -> int:
        self.coin = rng.random()
        for arm in range(len(self.draws)):
            self.draws[arm] = rng.beta(1 + successes[arm], 1 + counts[arm] - successes[arm])
        return argmax(self.draws, rng)

    def success(self, reward: float) -> float:
        """A fractional reward counts as a success with that probability."""
        return 1.0 if self.coin < reward else 0.0


class Thompson(Policy):
    """Draw a mean for each arm from its posterior, and play the largest.

    For rewards in [0, 1] the posterior is Beta(1 + successes, 1 + failures), and a fractional reward is a
    success with that probability. For Gaussian rewards it is N(mean, σ²/pulls), after one pull of each arm.

    Args:
        model: The law that rewards are taken to have. If the problem declares no noise, the Gaussian σ is half the
            reward range. Default: "gaussian" if it declares noise, else "bernoulli".

    Source: Thompson, 1933; Agrawal and Goyal, "Analysis of Thompson Sampling for the Multi-armed Bandit
        Problem", COLT 2012.
    Applies to: Any environment; the Bernoulli model needs rewards in [0, 1].
    Checked against: Its posteriors at each step, and the regrets of Besson (2019).
    """

    name = "thompson"
    compiled = True

    def __init__(self, problem: Problem, model: Literal["bernoulli", "gaussian"] | None = None) -> None:
        self.model = model or ("bernoulli" if problem.noise is None else "gaussian")
        self.gaussian = self.model == "gaussian"
        if not self.gaussian:
            problem.require_unit_rewards()
        low, high = problem.reward_range
        self.noise = (high - low) / 2 if problem.noise is None else problem.noise
        self.sampler = BetaSampler(problem)
        self.counts, self.sums = np.zeros(problem.arms), np.zeros(problem.arms)

    def select(self, t: int, rng: Generator) -> int:
        if not self.gaussian:
            return self.sampler.best(self.counts, self.sums, rng)
        draws = self.sampler.draws
        for arm in range(len(draws)):
            count, spread = self.counts[arm], self.noise * rng.standard_normal()
            draws[arm] = (self.sums[arm] + spread * np.sqrt(count)) / count if count else math.inf
        return argmax(draws, rng)

    def update(self, arm: int, reward: float) -> None:
        self.counts[arm] += 1
        self.sums[arm] += reward if self.gaussian else self.sampler.success(reward)

    def forget(self, arm: int) -> None:
        self.counts[arm] = self.sums[arm] = 0.0


class ForgetfulThompson(Policy):
    """Beta Thompson sampling on whatever `memory` has kept."""

    compiled = True

    def __init__(self, problem: Problem, memory: Discounted | Window) -> None:
        problem.require_unit_rewards()
        self.memory, self.sampler = memory, BetaSampler(problem)

    def select(self, t: int, rng: Generator) -> int:
        return self.sampler.best(self.memory.counts, self.memory.sums, rng)

    def update(self, arm: int, reward: float) -> None:
        self.memory.add(arm, self.sampler.success(reward))


class DiscountedThompson(ForgetfulThompson):
    """Thompson sampling on discounted successes and failures.

    Each round multiplies every arm's successes and failures by γ; the Beta(1, 1) prior is not discounted.

    Args:
        discount: γ, the share of its weight that a reward keeps in a round. The authors suggest 0.75; the default
            is Besson's (2019).

    Source: Raj and Kalyani, "Taming Non-stationary Bandits: A Bayesian Approach", 2017.
    Applies to: Rewards in [0, 1].
    Checked against: Its posteriors at each step, and an independent simulation of three problems.
    """

    name = "d-thompson"

    def __init__(self, problem: Problem, discount: Probability = 0.95) -> None:
        super().__init__(problem, Discounted(problem.arms, discount))


class SlidingWindowThompson(ForgetfulThompson):
    """Thompson sampling on the last τ rounds.

    Args:
        window: τ, the rounds that it remembers. The default is our choice. Default: 2·√(T·ln T/changes), from the
            hint `changes`.

    Source: Trovò, Paladino, Restelli and Gatti, "Sliding-Window Thompson Sampling for Non-Stationary
        Settings", JAIR 2020.
    Applies to: Rewards in [0, 1].
    Checked against: Its posteriors at each step.
    """

    name = "sw-thompson"

    def __init__(self, problem: Problem, window: Count | None = None) -> None:
        problem.require_unit_rewards()
        super().__init__(problem, memory := Window(problem, window))
        self.window = memory.length
