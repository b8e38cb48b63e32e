"""AR2, as its paper states it and as its experiments ran it."""

import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from banditbench import NonNegative, Policy, Probability, Problem, Tune, argmax
from banditbench_plugins.knobs import Rounds
from banditbench_plugins.papers import cite


class Forecaster(Policy):
    """Keeps each arm's forecast f, which is α times its last reward and decays by α, and the variance of f.

    Args:
        alpha: α, the factor by which a forecast decays in a round. Default: each arm's own, from the hint `decays`;
            else min(Γ, 1), from the hint `stability`.
        noise: σ, the deviation of the noise. Default: each arm's own, from the hint `deviations`; else the
            problem's.
    """

    compiled = True

    def __init__(self, problem: Problem, alpha: float | None, noise: float | None) -> None:
        problem.require_prompt_rewards()
        hints, arms = problem.hints, problem.arms
        if alpha is None and "decays" not in hints:
            self.alpha = alpha = min(1.0, float(problem.hint("stability", "alpha")))
        if noise is None and "deviations" not in hints:
            self.noise = noise = problem.declared("noise")
        self.per_unit = 1 / (hints["limit"] if "limit" in hints else max(map(abs, problem.reward_range)))
        self.alphas = np.full(arms, hints["decays"] if alpha is None else alpha, float)
        self.sigmas = np.full(arms, hints["deviations"] if noise is None else noise, float) * self.per_unit
        self.forecasts = np.zeros(arms)
        self.variances = np.zeros(arms)  # α² + α⁴ + ..., a term for each round since the arm's pull

    def update(self, arm: int, reward: float) -> None:
        latest = min(1.0, max(-1.0, self.alphas[arm] * reward * self.per_unit))
        for each in range(len(self.forecasts)):
            alpha = self.alphas[each]
            self.forecasts[each] = latest if each == arm else alpha * self.forecasts[each]
            self.variances[each] = alpha * alpha * (1 + (0.0 if each == arm else self.variances[each]))


class Ar2(Forecaster):
    """Alternate between the leading arm and arms whose forecasts have grown uncertain enough to rival it.

    Each epoch starts by playing every arm once. An arm's forecast f is α times its last reward, and decays
    by α in each round. The leader is the better of the last two arms played. Another arm joins a queue when
    f(leader) - f ≤ c·σ·√(α² + α⁴ + ... + α^(2·rounds since its pull)). Odd rounds play the head of the
    queue; the others play the leader. Rewards and σ are first divided by the bound on the means.

    Args:
        epoch: Rounds in an epoch. Default: ⌈K/(ασ)³⌉ for the largest ασ, at least 2K.
        width: c, the deviations within which an arm rivals the leader. Default: 24·√(4·ln(1/(ασ)) + 4·ln(epoch) +
            2·ln(4K)).

    Source: Chen, Golrezaei and Bouneffouf, "Non-Stationary Bandits with Auto-Regressive Temporal
        Dependency", NeurIPS 2023.
    Assumes: Each arm's mean is an AR(1).
    Applies to: Restless and autoregressive rewards; elsewhere give `alpha` and `noise`.
    Costs: K a round.
    Checked against: Its rule at each step.
    """

    name = "ar2"
    bibtex = cite("chen2023non")

    def __init__(
        self,
        problem: Problem,
        alpha: Probability | None = None,
        noise: NonNegative | None = None,
        epoch: Rounds | None = None,
        width: Annotated[NonNegative, Tune(0.001, 300, log=True)] | None = None,
    ) -> None:
        super().__init__(problem, alpha, noise)
        arms, drift = problem.arms, max(float((self.alphas * self.sigmas).max()), 1e-100)
        rounds = epoch or max(2 * arms, math.ceil(arms / drift**3))
        self.epoch = min(rounds, problem.horizon)
        radicand = max(0.0, -4 * math.log(drift) + 4 * math.log(rounds) + 2 * math.log(4 * arms))
        self.width = 24 * math.sqrt(radicand) if width is None else width
        self.reach = (self.width * self.sigmas) ** 2
        self.entered = np.full(arms, math.inf)  # when each arm joined the queue
        self.last = self.before_last = self.step = 0

    def select(self, t: int, rng: Generator) -> int:
        arms, forecasts = len(self.forecasts), self.forecasts
        if self.step < arms:
            self.entered[self.step] = math.inf
            return self.step
        leader = self.last if forecasts[self.last] >= forecasts[self.before_last] else self.before_last
        head = leader
        for arm in range(arms):
            if self.entered[arm] == math.inf and arm != leader:
                gap = max(0.0, forecasts[leader] - forecasts[arm])
                if gap * gap <= self.reach[arm] * self.variances[arm]:
                    self.entered[arm] = t + rng.random() / 2  # arms that join together queue in random order
        if t % 2 == 1:
            for arm in range(arms):
                head = arm if self.entered[arm] < self.entered[head] else head
            self.entered[head] = math.inf
        return head

    def update(self, arm: int, reward: float) -> None:
        super().update(arm, reward)
        self.last, self.before_last = arm, self.last
        self.step = self.step + 1 if self.step + 1 < self.epoch else 0


class Ar2Experiments(Forecaster):
    """AR2 as in its paper's experiments: no epochs, a small width, and an optimistic choice from the queue.

    After one pull of each arm, the leader has the largest forecast f. An arm's width w is c·σ·√(α² + ...), with
    a term fewer than in ar2, and it joins the queue when f(leader) - f ≤ w. Odd rounds take the queued arm with
    the largest f + w, and play it if that exceeds the leader's f + w. All other rounds play the leader.

    Args:
        width: c, the deviations within which an arm rivals the leader. The paper takes 0.8 where α is near 0.9, and
            0.008 where it is near 0.4.

    Source: The experiments of Chen, Golrezaei and Bouneffouf, NeurIPS 2023.
    Assumes: Each arm's mean is an AR(1).
    Applies to: Restless and autoregressive rewards; elsewhere give `alpha` and `noise`.
    Costs: K a round.
    Checked against: Its rule at each step, and six normalised regrets from an independent simulation.
    """

    name = "ar2-experiments"
    bibtex = cite("chen2023non")

    def __init__(
        self,
        problem: Problem,
        alpha: Probability | None = None,
        noise: NonNegative | None = None,
        width: Annotated[NonNegative, Tune(0.001, 300, log=True)] = 0.8,
    ) -> None:
        super().__init__(problem, alpha, noise)
        self.reach = width * self.sigmas
        self.widths = np.zeros(problem.arms)
        self.queued = np.zeros(problem.arms, bool)

    def select(self, t: int, rng: Generator) -> int:
        forecasts, widths = self.forecasts, self.widths
        if t <= len(forecasts):
            return t - 1
        best = leader = argmax(forecasts, rng)
        for arm in range(len(forecasts)):
            self.queued[arm] |= arm != leader and forecasts[leader] - forecasts[arm] <= widths[arm]
            if t % 2 == 1 and self.queued[arm] and forecasts[arm] + widths[arm] > forecasts[best] + widths[best]:
                best = arm
        if best != leader:
            self.queued[best] = False
        return best

    def update(self, arm: int, reward: float) -> None:
        for each in range(len(self.widths)):
            self.widths[each] = 0.0 if each == arm else self.reach[each] * np.sqrt(self.variances[each])
        super().update(arm, reward)
