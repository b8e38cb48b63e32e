"""DynLin-UCB."""

import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from banditbench import Policy, Positive, Probability, Problem, SharedLeastSquares, Tune, Unsuitable, argmax
from banditbench_plugins.knobs import Risk
from banditbench_plugins.papers import cite


class DynLinUcb(Policy):
    """Linear UCB on steady-state rewards: hold each action until the system has settled, and use the last reward.

    Epoch j holds, for 1 + ⌊ln j/ln(1/r)⌋ rounds, the action u with the largest uᵀV⁻¹b + β·√(uᵀV⁻¹u), where
    β = k1·ln(e(t + 1))/√λ + k2·√λ + √(2s²·(ln(1/δ) + (d/2)·ln(1 + t·U²/(dλ)))). The constants k1, k2 and s come
    from true bounds on the system, which it is told.

    Args:
        radius: r, a bound below 1 on the spectral radius. Default: the true one.
        ridge: λ, the penalty of the ridge regression. Default: ln T, at least 1.
        delta: δ, the chance that a confidence bound may fail. Default: 1/T.

    Source: Mussi, Metelli and Restelli, "Dynamical Linear Bandits", ICML 2023.
    Assumes: A stable linear system with d inputs.
    Applies to: The dynamical environment; at a spectral radius of 1, give `radius`.
    Costs: K·d² an epoch.
    Checked against: Direct ridge regressions at each step. No table of regrets was found.
    """

    name = "dynlin-ucb"
    bibtex = cite("mussi2023dynamical")
    compiled = True

    def __init__(
        self,
        problem: Problem,
        radius: Probability | None = None,
        ridge: Annotated[Positive, Tune(0.01, 1e6, log=True)] | None = None,
        delta: Risk | None = None,
    ) -> None:
        problem.require_prompt_rewards()
        norms = problem.hints["norms"]
        self.actions = np.array(problem.declared("features"), float)
        self.radius = r = problem.hints["radius"] if radius is None else radius
        if r >= 1:
            raise Unsuitable("needs a `radius` below 1")
        self.ridge, self.delta = ridge or max(1.0, math.log(problem.horizon)), delta or 1 / problem.horizon
        reach, self.longest = norms["output"] * norms["powers"], float(np.linalg.norm(self.actions, axis=1).max())
        self.k1 = self.longest * reach * self.longest * (norms["input"] + 1) / (1 - r)
        self.k2 = norms["direct"] + reach * norms["input"] / (1 - r)
        self.variance = max(problem.declared("noise"), norms["state_noise"]) ** 2 * (1 + reach**2 / (1 - r**2))
        self.settling = -1 / math.log(r) if r > 0 else 0.0

        self.fit = SharedLeastSquares(problem.arms, self.actions.shape[1], self.ridge)
        self.indices = np.zeros(problem.arms)
        self.epoch = self.held = self.rounds_left = 0

    def beta(self, t: int) -> float:
        size, root = self.actions.shape[1], math.sqrt(self.ridge)
        spread = size / 2 * math.log(1 + t * self.longest * self.longest / (size * self.ridge)) - math.log(self.delta)
        return float(self.k1 * (1 + math.log(t + 1)) / root + self.k2 * root + math.sqrt(2 * self.variance * spread))

    def select(self, t: int, rng: Generator) -> int:
        if self.rounds_left <= 0:  # below 0 after plays that `restart` forced
            self.epoch += 1
            self.rounds_left = 1 + int(math.log(self.epoch) * self.settling)
            beta = self.beta(t - 1)
            self.fit.predict(self.actions)
            for arm in range(len(self.indices)):
                self.indices[arm] = self.fit.means[arm] + beta * np.sqrt(self.fit.variances[arm])
            self.held = argmax(self.indices, rng)
        return self.held

    def update(self, arm: int, reward: float) -> None:
        self.rounds_left -= 1
        if self.rounds_left == 0:
            self.fit.update(self.actions[arm], reward)
