"""AR2."""

import math

import numpy as np
from numpy.random import Generator

from banditbench import Count, NonNegative, Policy, Probability, Problem


class Ar2(Policy):
    """Alternate between the leading arm and arms whose forecasts have grown uncertain enough to rival it.

    Each epoch starts by playing every arm once. An arm's forecast f is α times its last reward, and decays
    by α in each round. The leader is the better of the last two arms played. Another arm joins a queue when
    f(leader) - f ≤ c·σ·√(α² + α⁴ + ... + α^(2·rounds since its pull)). Odd rounds play the head of the
    queue; the others play the leader. Rewards and σ are first divided by the problem's reward bound.

    Args:
        alpha: α. Default: min(Γ, 1), from the hint `stability`.
        noise: σ, before that division. Default: the problem's.
        epoch: Rounds in an epoch. Default: ⌈K/(ασ)³⌉, at least 2K.
        width: c. Default: 24·√(4·ln(1/(ασ)) + 4·ln(epoch) + 2·ln(4K)).

    Source: Chen, Golrezaei and Bouneffouf, "Non-Stationary Bandits with Auto-Regressive Temporal
        Dependency", NeurIPS 2023.
    Applies to: Autoregressive rewards; elsewhere give `alpha` and `noise`.
    Checked against: Its rule, step by step.
    """

    name = "ar2"
    compiled = True

    def __init__(
        self,
        problem: Problem,
        alpha: Probability | None = None,
        noise: NonNegative | None = None,
        epoch: Count | None = None,
        width: NonNegative | None = None,
    ) -> None:
        arms = problem.arms
        self.alpha = min(1.0, float(problem.hints["stability"])) if alpha is None else alpha
        self.noise = problem.declared("noise", noise)
        self.per_unit = 1 / max(map(abs, problem.reward_range))
        sigma = self.noise * self.per_unit
        drift = max(self.alpha * sigma, 1e-100)
        rounds = epoch or max(2 * arms, math.ceil(arms / drift**3))
        self.epoch = min(rounds, problem.horizon)
        radicand = max(0.0, -4 * math.log(drift) + 4 * math.log(rounds) + 2 * math.log(4 * arms))
        self.width = 24 * math.sqrt(radicand) if width is None else width
        self.reach = (self.width * sigma) ** 2

        self.forecasts = np.zeros(arms)
        self.variances = np.zeros(arms)  # in units of σ²
        self.entered = np.full(arms, math.inf)  # when each arm joined the queue
        self.last = self.before_last = self.step = 0

    def select(self, t: int, rng: Generator) -> int:
        arms = len(self.forecasts)
        if self.step < arms:
            self.entered[self.step] = math.inf
            return self.step
        forecasts = self.forecasts
        leader = self.last if forecasts[self.last] >= forecasts[self.before_last] else self.before_last
        head = leader
        for arm in range(arms):
            gap = max(0.0, forecasts[leader] - forecasts[arm])
            if self.entered[arm] == math.inf and arm != leader and gap * gap <= self.reach * self.variances[arm]:
                self.entered[arm] = t + rng.random() / 2  # arms that join together queue in random order
        if t % 2 == 1:
            for arm in range(arms):
                head = arm if self.entered[arm] < self.entered[head] else head
            self.entered[head] = math.inf
        return head

    def update(self, arm: int, reward: float) -> None:
        decay = self.alpha * self.alpha
        for each in range(len(self.forecasts)):
            self.forecasts[each] *= self.alpha
            self.variances[each] = decay * (self.variances[each] + 1)
        self.forecasts[arm] = min(1.0, max(-1.0, self.alpha * reward * self.per_unit))
        self.variances[arm] = decay
        self.last, self.before_last = arm, self.last
        self.step = self.step + 1 if self.step + 1 < self.epoch else 0
