"""Tsallis-INF."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from banditbench import Floats, Notes, Policy, Positive, Problem, Tune
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.scaling import Range, Scale

_TOLERANCE = 1e-9  # of the sum of the weights


class TsallisInf(Policy):
    """Mirror descent with the ½-Tsallis entropy, which suits both fixed and adversarial rewards.

    With L an arm's estimated total loss and η = c/√t, it is drawn with the probability w = 4/(η·(L - x))², where x
    makes these sum to 1. A loss ℓ is 1 less the reward, once that is mapped to [0, 1]. The plain estimate of the
    played arm's loss is ℓ/w. The reduced-variance one is (ℓ - B)/w, plus B for every arm, with B = ½ where w ≥ η²
    and 0 elsewhere. A late reward goes by the w and the η of its own round.

    Args:
        estimator: How losses are estimated.
        rate: c, the scale of the learning rate. Default: 4 for the reduced-variance estimate, and 2 for the plain.
        reward_range: The rewards that count as 0 and as 1. Default: the problem's.

    Source: Zimmert and Seldin, "Tsallis-INF: An Optimal Algorithm for Stochastic and Adversarial Bandits", JMLR 2021.
    Assumes: Nothing; it competes with the best single arm.
    Applies to: Any environment.
    Costs: K a round, a few times.
    Checked against: A root finder at each step, and the unbiasedness of its estimates. No table of regrets was found.
    """

    name = "tsallis-inf"
    bibtex = cite("zimmert2021tsallis")
    compiled = True
    gives_way = True

    def __init__(
        self,
        problem: Problem,
        estimator: Literal["reduced-variance", "plain"] = "reduced-variance",
        rate: Annotated[Positive, Tune(0.1, 100, log=True)] | None = None,
        reward_range: Range | None = None,
    ) -> None:
        self.baseline = 0.5 if estimator == "reduced-variance" else 0.0
        self.rate = rate or (4.0 if self.baseline else 2.0)
        self.reward_range = problem.declared("reward_range", reward_range)
        self.scale = Scale(self.reward_range)
        self.losses, self.weights = np.zeros(problem.arms), np.full(problem.arms, 1 / problem.arms)
        self.eta, self.depth = self.rate, math.sqrt(problem.arms)
        self.plays: Notes[tuple[Floats, float]] | None = Notes() if problem.is_late else None

    def set_weights(self) -> float:
        """Newton's method on 1/√Σw, which is nearly linear in the depth η·(min L - x)/2. It returns Σw."""
        least, slope = self.losses.min(), self.eta / 2
        while True:
            total = cubes = 0.0
            for arm in range(len(self.weights)):
                root = 1 / (self.depth + slope * (self.losses[arm] - least))
                self.weights[arm] = root * root
                total += root * root
                cubes += root * root * root
            if not abs(total - 1) > _TOLERANCE:
                return total
            self.depth = max(1.0, self.depth + total * (math.sqrt(total) - 1) / cubes)

    def select(self, t: int, rng: Generator) -> int:
        self.eta = self.rate / math.sqrt(t)
        point, arm = rng.random() * self.set_weights(), 0
        while point >= self.weights[arm] and arm < len(self.weights) - 1:
            point -= self.weights[arm]
            arm += 1
        if self.plays is not None:
            self.plays.keep(t, (self.weights.copy(), self.eta))
        return arm

    def update(self, arm: int, reward: float) -> None:
        self.learn(arm, reward, self.weights, self.eta)

    def update_late(self, t: int, arm: int, reward: float) -> None:
        assert self.plays is not None
        weights, eta = self.plays.take(t)
        self.learn(arm, reward, weights, eta)

    def learn(self, arm: int, reward: float, weights: Floats, eta: float) -> None:
        for each in range(len(weights)):
            self.losses[each] += self.baseline if weights[each] >= eta * eta else 0.0
        baseline = self.baseline if weights[arm] >= eta * eta else 0.0
        self.losses[arm] += (1 - self.scale.of(reward) - baseline) / weights[arm]
