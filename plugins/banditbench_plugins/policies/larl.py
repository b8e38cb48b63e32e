"""LinUCB for a latent autoregressive state."""

import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from banditbench import Count, Floats, LeastSquares, Policy, Problem, Tune, Unsuitable, argmax, restore
from banditbench_plugins.knobs import Ridge, Width
from banditbench_plugins.papers import cite

_LONGEST_HISTORY = 15
_MOST_FEATURES = 256
_LONGEST_EXPLORATION = 10_000


class Larl(Policy):
    """LinUCB on the last s arms and rewards, from which a hidden autoregressive state can be inferred.

    The context holds 1 and, for each of the last s rounds, the played arm's indicator and that times its reward.
    It plays the largest φᵀV⁻¹b + η·√(φᵀV⁻¹φ). To choose s it first plays the arms in turn, then keeps the s up
    to 15, and its fit, with the least n·ln(mean squared residual) + (2sK + 1)·ln n.

    Args:
        history: s, the past rounds in the context. If it is given, the first s rounds are random. Default: chosen
            from the first rounds.
        explore: Rounds before s is chosen. Default: T/5, at most 10,000, a cap of our choice.
        ridge: λ, the penalty of the ridge regression.
        width: η, the scale of the bonus.

    Source: Trella, Dempsey, Doshi-Velez and Murphy, "Non-Stationary Latent Auto-Regressive Bandits", 2024.
    Assumes: One hidden autoregressive state.
    Applies to: Any environment with 2sK + 1 ≤ 256; it is meant for latent.
    Costs: K³·s² a round.
    Checked against: Direct ridge regressions at each step, and the authors' stored regrets.
    """

    name = "larl"
    bibtex = cite("trella2024non")
    compiled = True

    def __init__(
        self,
        problem: Problem,
        history: Count | None = None,
        explore: Annotated[Count, Tune(10, 3000, log=True)] | None = None,
        ridge: Ridge = 1.0,
        width: Width = 1.0,
    ) -> None:
        problem.require_prompt_rewards()
        self.arms, self.width, self.chooses = problem.arms, width, history is None
        self.longest = history or max(1, min(_LONGEST_HISTORY, (_MOST_FEATURES - 1) // (2 * self.arms)))
        self.size = 2 * self.longest * self.arms + 1
        if self.size > _MOST_FEATURES:
            raise Unsuitable(f"needs fewer arms or a shorter history: its context would have {self.size} features")
        self.explore = history or min(
            problem.horizon, explore or max(1, min(problem.horizon // 5, _LONGEST_EXPLORATION))
        )
        self.first_rewards = np.zeros(self.explore)
        self.context = np.zeros(self.size)  # newest first, so that a shorter history is its beginning
        self.fit, self.blank = LeastSquares(self.arms, self.size, ridge), LeastSquares(self.arms, self.size, ridge)
        self.indices = np.zeros(self.arms)
        self.t = 0

    def select(self, t: int, rng: Generator) -> int:
        if self.t < self.explore:
            return self.t % self.arms if self.chooses else int(rng.random() * self.arms)
        self.fit.predict(self.context[: self.size])
        for arm in range(self.arms):
            self.indices[arm] = self.fit.means[arm] + self.width * np.sqrt(self.fit.variances[arm])
        return argmax(self.indices, rng)

    def update(self, arm: int, reward: float) -> None:
        if self.t < self.explore:
            self.first_rewards[self.t] = reward
        else:
            self.fit.update(arm, self.context[: self.size], reward)
        self.push(self.context[: self.size], arm, reward)
        self.t += 1
        if self.t == self.explore and self.chooses:
            self.choose_history()

    def push(self, context: Floats, arm: int, reward: float) -> None:
        block = 2 * self.arms
        for i in range(len(context) - 1, 0, -1):
            context[i] = context[i - block] if i > block else 0.0
        context[0], context[1 + arm], context[1 + self.arms + arm] = 1.0, reward, 1.0

    def choose_history(self) -> None:
        best, least = 1, math.inf
        for history in range(1, min(self.longest, self.explore - 1) + 1):
            rounds = self.explore - history
            self.replay(history, True)
            error = self.replay(history, False) / rounds
            score = rounds * math.log(max(error, 1e-300)) + self.size * math.log(rounds)
            if score < least:
                best, least = history, score
        self.replay(best, True)

    def replay(self, history: int, learning: bool) -> float:
        """Go through the first rounds with this history: to fit them afresh, or to sum the squared residuals."""
        self.size, error = 2 * history * self.arms + 1, 0.0
        context = self.context[: self.size]
        if learning:
            restore(self.fit, self.blank)
        for t in range(self.explore):
            arm, reward = t % self.arms, self.first_rewards[t]
            if t >= history and learning:
                self.fit.update(arm, context, reward)
            elif t >= history:
                self.fit.predict(context)
                residual = reward - self.fit.means[arm]
                error += residual * residual
            self.push(context, arm, reward)
        return error
