"""The EXP3 family."""

import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from banditbench import Count, Notes, Policy, Probability, Problem, Tune
from banditbench_plugins.knobs import Rate, Rounds
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.scaling import Range, Scale

_HEADROOM = 200.0  # the largest log-weight before all are shifted down


def exp3_rate(arms: int, rounds: float) -> float:
    return min(1.0, math.sqrt(arms * math.log(arms) / ((math.e - 1) * rounds)))


class Exp3(Policy):
    """Draw arms by exponential weights, mixed with uniform exploration.

    Draw from p = (1 - γ)·w/Σw + γ/K, then multiply the played arm's weight by exp(γ·x / (K·p)).
    Rewards are mapped to [0, 1] by the reward range, and clipped. A late one goes by the p of its own round.

    Args:
        rate: γ, the share of uniform exploration. Default: min(1, √(K·ln K / ((e - 1)·T))).
        reward_range: The rewards that count as 0 and as 1. Default: the problem's.

    Source: Auer, Cesa-Bianchi, Freund and Schapire, "The Nonstochastic Multiarmed Bandit Problem", 2002.
    Assumes: Nothing; it competes with the best single arm.
    Applies to: Any environment.
    Costs: K a round.
    Checked against: Charniauski and Zheng's 15 regrets, within sampling error.
    """

    name = "exp3"
    bibtex = cite("auer2002nonstochastic")
    compiled = True

    def __init__(self, problem: Problem, rate: Rate | None = None, reward_range: Range | None = None) -> None:
        self.rate = exp3_rate(problem.arms, problem.horizon) if rate is None else rate
        self.reward_range = problem.declared("reward_range", reward_range)
        self.scale = Scale(self.reward_range)
        self.odds: Notes[float] | None = Notes() if problem.is_late else None  # 1/p of each play
        # The logarithms are kept too, so that a weight which underflows can recover.
        self.log_weights = np.zeros(problem.arms)
        self.weights = np.ones(problem.arms)
        self.total = float(problem.arms)

    def mass(self, arm: int) -> float:
        """The arm's probability times the total weight."""
        return float((1 - self.rate) * self.weights[arm] + self.rate / len(self.weights) * self.total)

    def select(self, t: int, rng: Generator) -> int:
        point, arm = rng.random() * self.total, 0
        below = self.mass(0)
        while below <= point and arm < len(self.weights) - 1:
            arm += 1
            below += self.mass(arm)
        if self.odds is not None:
            self.odds.keep(t, self.total / self.mass(arm))
        return arm

    def update(self, arm: int, reward: float) -> None:
        self.reinforce(arm, self.scale.of(reward) * (self.total / self.mass(arm)))

    def update_late(self, t: int, arm: int, reward: float) -> None:
        assert self.odds is not None
        self.reinforce(arm, self.scale.of(reward) * self.odds.take(t))

    def reinforce(self, arm: int, gain: float) -> None:
        """`gain` is x/p."""
        self.log_weights[arm] += self.rate / len(self.weights) * gain
        weight = math.exp(self.log_weights[arm])
        self.total += weight - self.weights[arm]
        self.weights[arm] = weight
        if self.log_weights[arm] > _HEADROOM:
            self.total = 0.0
            for each in range(len(self.weights)):
                self.log_weights[each] -= _HEADROOM
                self.weights[each] = math.exp(self.log_weights[each])
                self.total += self.weights[each]


class BatchedExp3(Exp3):
    """EXP3 that holds each arm for a batch of rounds, and learns from the batch's average reward.

    Args:
        batch: Rounds in a batch. Default: ⌊(T / (7·K·ln K))^(1/3)⌋, at least 1.
        rate: γ, the share of uniform exploration. Default: EXP3's, for the number of batches.

    Source: Arora, Dekel and Tewari, "Online Bandit Learning against an Adaptive Adversary", ICML 2012.
    Assumes: Rewards that may depend on recent plays.
    Applies to: Any environment.
    Costs: K a batch.
    Checked against: Charniauski and Zheng's 15 regrets, at their rate of 0.14, within sampling error.
    """

    name = "b-exp3"
    bibtex = cite("arora2012online")

    def __init__(
        self,
        problem: Problem,
        batch: Annotated[Count, Tune(1, 1000, log=True)] | None = None,
        rate: Rate | None = None,
        reward_range: Range | None = None,
    ) -> None:
        problem.require_prompt_rewards()
        arms = max(2, problem.arms)
        self.batch = batch or max(1, int(math.cbrt(problem.horizon / (7 * arms * math.log(arms)))))
        rate = exp3_rate(problem.arms, math.ceil(problem.horizon / self.batch)) if rate is None else rate
        super().__init__(problem, rate, reward_range)
        self.held = self.rounds_held = 0
        self.gains = 0.0

    def select(self, t: int, rng: Generator) -> int:
        if self.rounds_held == 0:
            self.held = super().select(t, rng)
        return self.held

    def update(self, arm: int, reward: float) -> None:
        self.gains += self.scale.of(reward)
        self.rounds_held += 1
        if self.rounds_held == self.batch:
            self.reinforce(arm, self.gains / self.batch * (self.total / self.mass(arm)))
            self.gains, self.rounds_held = 0.0, 0


class Exp3S(Exp3):
    """EXP3 with fixed share: every round passes some weight to every arm.

    With W the total weight before the update, each weight becomes w·exp(γ·gain/K) + e·s·W/K, where the gain is
    x/p for the played arm and 0 for the rest.

    Args:
        rate: γ, the share of uniform exploration. Default: min(1, √(K·(changes·ln(KT) + e) / ((e - 1)·T))), from
            the hint `changes`; without that hint, min(1, √(K·ln(KT)/T)).
        share: s, the share of the weight that each round passes on. Default: 1/T.

    Source: Auer, Cesa-Bianchi, Freund and Schapire, "The Nonstochastic Multiarmed Bandit Problem", 2002.
    Assumes: Nothing; it competes with a best arm that switches.
    Applies to: Any environment.
    Costs: K a round.
    Checked against: Its weights at each step, and the regrets of Besson et al. (2022).
    """

    name = "exp3s"
    bibtex = cite("auer2002nonstochastic")

    def __init__(
        self,
        problem: Problem,
        rate: Rate | None = None,
        share: Annotated[Probability, Tune(1e-8, 0.1, log=True)] | None = None,
        reward_range: Range | None = None,
    ) -> None:
        if rate is None:
            arms, horizon = problem.arms, problem.horizon
            cost = math.log(arms * horizon)
            if "changes" in problem.hints:
                cost = (problem.hints["changes"] * cost + math.e) / (math.e - 1)
            rate = min(1.0, math.sqrt(arms * cost / horizon))
        super().__init__(problem, rate, reward_range)
        self.share = 1 / problem.horizon if share is None else share

    def reinforce(self, arm: int, gain: float) -> None:
        arms, before = len(self.weights), self.total
        self.weights[arm] *= math.exp(self.rate / arms * gain)
        self.total = 0.0
        for each in range(arms):
            self.weights[each] = self.weights[each] * (1 / before) + math.e * self.share / arms
            self.total += self.weights[each]


class Rexp3(Exp3):
    """EXP3 that starts afresh every D rounds, for means that drift within a budget V.

    Args:
        epoch: D, the rounds between restarts. Default: ⌈(K·ln K)^(1/3)·(T/V)^(2/3)⌉, from the hint `variation`.
        rate: γ, the share of uniform exploration. Default: EXP3's for D rounds.

    Source: Besbes, Gur and Zeevi, "Stochastic Multi-Armed-Bandit Problem with Non-stationary Rewards",
        NeurIPS 2014.
    Assumes: Drift within a budget.
    Applies to: Any environment; give `epoch` where there is no such hint.
    Costs: K a round.
    Checked against: Its weights at each step, and the growth rate T^(2/3).
    """

    name = "rexp3"
    bibtex = cite("besbes2014stochastic")

    def __init__(
        self,
        problem: Problem,
        epoch: Rounds | None = None,
        rate: Rate | None = None,
        reward_range: Range | None = None,
    ) -> None:
        arms = problem.arms
        if epoch is None:
            variation = max(problem.hint("variation", "epoch"), 1 / arms)
            epoch = max(1, math.ceil(math.cbrt(arms * math.log(arms) * (problem.horizon / variation) ** 2)))
        super().__init__(problem, exp3_rate(arms, epoch) if rate is None else rate, reward_range)
        self.epoch, self.age = epoch, 0

    def reinforce(self, arm: int, gain: float) -> None:
        super().reinforce(arm, gain)
        self.age += 1
        if self.age == self.epoch:
            self.age, self.total = 0, float(len(self.weights))
            self.log_weights[:], self.weights[:] = 0.0, 1.0
