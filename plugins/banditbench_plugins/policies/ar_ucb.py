"""AR-UCB."""

import math
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le
from numpy.random import Generator

from banditbench import Chooser, Fraction, LeastSquares, NonNegative, Policy, Problem, Ties, Tune
from banditbench_plugins.knobs import Ridge
from banditbench_plugins.lags import context_of, push
from banditbench_plugins.papers import cite

Order = Annotated[int, Ge(0), Le(256)]


class ArUcb(Policy):
    """Fit an autoregression to each arm, and play the most optimistic forecast.

    With z = (1, x[t-1], ..., x[t-k]), and for each arm V = λI + Σzzᵀ and b = Σz·x, play the largest
    ⟨V⁻¹b, z⟩ + β·√(zᵀV⁻¹z), where β = √(λ(m² + 1)) + σ·√(2·ln(arms/δ) + ln(det V / λ^(k+1))).

    Args:
        ridge: λ, the penalty of the ridge regression.
        delta: δ, the chance that a confidence bound may fail.
        intercept_bound: m, a bound on the size of the intercepts. Default: the problem's.
        order: k, the number of lags. Default: the problem's.
        noise: σ, the deviation of the noise. Default: the problem's.
        bonus: "current" is the paper's equation. "last-pull" is the authors' code: it plays each arm once,
            then keeps an arm's bonus as it stood just after that arm's last pull.
        ties: Which of several best arms to play.
        width: c, for a plain β = c·σ. That has no guarantee, and often less regret. Default: the paper's β.

    Source: Bacchiocchi et al., "Autoregressive Bandits", AISTATS 2024.
    Assumes: A stable autoregression of order k.
    Applies to: Autoregressive rewards; elsewhere give `order`, `noise`, and `intercept_bound` or `width`.
    Costs: K·k² a round.
    Checked against: Runs in 256-bit arithmetic, to 0.0001%, and Charniauski and Zheng's regrets.
    """

    name = "ar-ucb"
    bibtex = cite("bacchiocchi2024autoregressive")
    compiled = True

    def __init__(
        self,
        problem: Problem,
        ridge: Ridge = 1.0,
        delta: Fraction = 0.01,
        intercept_bound: NonNegative | None = None,
        order: Order | None = None,
        noise: NonNegative | None = None,
        bonus: Literal["current", "last-pull"] = "current",
        ties: Ties = "random",
        width: Annotated[NonNegative, Tune(0.3, 30, log=True)] | None = None,
    ) -> None:
        problem.require_prompt_rewards()
        self.order = problem.declared("order", order)
        self.noise = problem.declared("noise", noise)
        self.intercept_bound = (
            problem.declared("intercept_bound", intercept_bound) if width is None else intercept_bound
        )
        self.keeps_bonus, self.chooser = bonus == "last-pull", Chooser(problem, ties)
        self.bias = math.sqrt(ridge) * math.hypot(self.intercept_bound or 0, 1)
        self.confidence = 2 * math.log(problem.arms / delta)

        self.z = context_of(problem.history, self.order)
        self.fit = LeastSquares(problem.arms, self.order + 1, ridge)
        self.beta_grows = width is None
        first_beta = self.bias + self.noise * math.sqrt(self.confidence) if width is None else width * self.noise
        self.beta = np.full(problem.arms, first_beta)
        self.bonuses = np.zeros(problem.arms)
        self.indices = np.zeros(problem.arms)
        self.last_arm = 0

    def select(self, t: int, rng: Generator) -> int:
        self.fit.predict(self.z)
        if self.keeps_bonus:
            last = self.last_arm
            self.bonuses[last] = self.beta[last] * np.sqrt(self.fit.variances[last])
            if t <= len(self.indices) and self.chooser.allows(t - 1):
                return t - 1
        else:
            for arm in range(len(self.indices)):
                self.bonuses[arm] = self.beta[arm] * np.sqrt(self.fit.variances[arm])
        for arm in range(len(self.indices)):
            self.indices[arm] = self.fit.means[arm] + self.bonuses[arm]
        return self.chooser.best(self.indices, rng)

    def update(self, arm: int, reward: float) -> None:
        self.fit.update(arm, self.z, reward)
        if self.beta_grows:
            self.beta[arm] = self.bias + self.noise * np.sqrt(self.confidence + self.fit.log_det[arm])
        self.last_arm = arm
        push(self.z, reward)
