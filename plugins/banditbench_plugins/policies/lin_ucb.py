"""UCB for rewards that are linear in the arms' features, with all of its past or a fading one."""

import math
from collections import deque
from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Le
from numpy.random import Generator

from banditbench import Chooser, Floats, Fraction, NonNegative, Policy, Problem, SharedLeastSquares, Tune, Unsuitable
from banditbench_plugins.knobs import Ridge, Rounds, Width
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.memory import noise_of

_MOST_FEATURES = 2000


class LinUcb(Policy):
    """Fit one ridge regression of the reward on the features, and play the most optimistic arm.

    With V = λI + Σzzᵀ and b = Σz·x over all plays, it plays the row z with the largest zᵀV⁻¹b + c·β·√(zᵀV⁻¹z). After n
    rewards in d dimensions, β = S·√λ + σ·√(2·ln(1/δ) + d·ln(1 + n/(λd))). The theory takes rows of length 1 at most.

    Args:
        ridge: λ, the penalty of the ridge regression.
        width: c, what the bonus is multiplied by.
        delta: δ, the chance that a confidence bound may fail.
        bound: S, a bound on the length of the true coefficients.
        noise: σ, the deviation of the noise. Default: the problem's, or half of the reward range.

    Source: Abbasi-Yadkori, Pál and Szepesvári, "Improved Algorithms for Linear Stochastic Bandits", NeurIPS 2011; as
        in the code of Russac, Vernade and Cappé (2019).
    Assumes: Means linear in d features, with fixed coefficients.
    Applies to: Environments with features.
    Costs: K·d² a round.
    Checked against: Direct ridge regressions at each step, and the regret of that code.
    """

    name = "lin-ucb"
    bibtex = cite("abbasiyadkori2011improved")
    compiled = True
    gives_way = True

    def __init__(
        self,
        problem: Problem,
        ridge: Ridge = 0.1,
        width: Width = 1.0,
        delta: Fraction = 0.01,
        bound: NonNegative = 1.0,
        noise: NonNegative | None = None,
    ) -> None:
        self.features: Floats = problem.declared("features")
        self.size: int = self.features.shape[1]
        if self.size > _MOST_FEATURES:
            raise Unsuitable(f"needs at most {_MOST_FEATURES:,} features, not {self.size:,}")
        noise = noise_of(problem) if noise is None else noise
        self.ridge, self.width, self.noise = ridge, width, noise
        self.bias, self.log_odds = bound * math.sqrt(ridge), -math.log(delta)
        self.fit, self.chooser = SharedLeastSquares(problem.arms, self.size, ridge), Chooser(problem)
        self.indices, self.rewards = np.zeros(problem.arms), 0.0

    def level(self) -> float:
        """What stands under the root in β."""
        return 2 * self.log_odds + self.size * math.log(1 + self.rewards / (self.ridge * self.size))

    def variances(self) -> Floats:
        return self.fit.variances

    def select(self, t: int, rng: Generator) -> int:
        self.fit.predict(self.features)
        beta, variances = self.width * (self.bias + self.noise * math.sqrt(self.level())), self.variances()
        for arm in range(len(self.indices)):
            self.indices[arm] = self.fit.means[arm] + beta * np.sqrt(variances[arm])
        return self.chooser.best(self.indices, rng)

    def update(self, arm: int, reward: float) -> None:
        self.fit.update(self.features[arm], reward)
        self.rewards += 1


def memory_span(problem: Problem, instead: str) -> float:
    """(d·T/B)^(2/3) rounds, for coefficients that move by B in all."""
    size, variation = problem.declared("features").shape[1], problem.hint("variation", instead)
    return float(min(problem.horizon, (size * problem.horizon / max(variation, 1e-9)) ** (2 / 3)))


class DiscountedLinUcb(LinUcb):
    """LinUCB on discounted observations.

    Each round does V ← γV + zzᵀ + (1 - γ)·λI and b ← γb + z·x. A second matrix, W ← γ²W + zzᵀ + (1 - γ²)·λI, gives
    the variance of that weighted fit. The bonus is c·β·√(zᵀV⁻¹WV⁻¹z), with Σγ^(2·age) in place of n in β.

    Args:
        discount: γ, the share of its weight that a reward keeps in a round. Default: 1 - (B/(dT))^(2/3), from the
            hint `variation`, B.
        second: Which matrix W is computed from. "own" is the rule above. "first" is the authors' code, which has
            the new V in place of W on the right.

    Source: Russac, Vernade and Cappé, "Weighted Linear Bandits for Non-Stationary Environments", NeurIPS 2019.
    Assumes: Linear means whose coefficients drift.
    Applies to: Environments with features.
    Costs: K·d² + d³ a round.
    Checked against: Direct weighted regressions at each step, and the regrets of the authors' code.
    """

    name = "d-lin-ucb"
    bibtex = cite("russac2019weighted")
    gives_way = True

    def __init__(
        self,
        problem: Problem,
        discount: Annotated[float, Gt(0), Le(1), Tune(0.5, 0.99999, log=True)] | None = None,
        second: Literal["own", "first"] = "own",
        ridge: Ridge = 0.1,
        width: Width = 1.0,
        delta: Fraction = 0.01,
        bound: NonNegative = 1.0,
        noise: NonNegative | None = None,
    ) -> None:
        super().__init__(problem, ridge, width, delta, bound, noise)
        self.discount = discount or 1 - 1 / max(2.0, memory_span(problem, "discount"))
        # W = from_first·V + rest
        self.from_first, self.from_own = (self.discount**2, 0.0) if second == "first" else (0.0, self.discount**2)
        self.rest = (1 - self.from_first) * ridge * np.eye(self.size)

    def variances(self) -> Floats:
        variances, solutions = self.fit.variances, self.fit.solutions()
        for arm in range(len(variances)):
            variances[arm] *= self.from_first
        for i in range(self.size):
            for j in range(i + 1):
                entry = self.rest[i, j] if i == j else 2 * self.rest[i, j]
                for arm in range(len(variances)):
                    variances[arm] += entry * solutions[i, arm] * solutions[j, arm]
        for arm in range(len(variances)):
            variances[arm] = abs(variances[arm])  # rounding may take a tiny one below 0
        return variances

    def update(self, arm: int, reward: float) -> None:
        z, squared = self.features[arm], self.discount * self.discount
        self.fit.discount(self.discount)
        self.fit.update(z, reward)
        self.rewards = squared * self.rewards + 1
        for i in range(self.size):
            for j in range(i + 1):
                self.rest[i, j] = self.from_own * self.rest[i, j] + z[i] * z[j]
            self.rest[i, i] += (1 - squared) * self.ridge


class SlidingWindowLinUcb(LinUcb):
    """LinUCB on the last τ rounds.

    V and b count only those rounds, and β = S·√λ + σ·√(d·ln((1 + τ/λ)/δ)).

    Args:
        window: τ, the rounds that it remembers. Default: (dT/B)^(2/3), from the hint `variation`, B.

    Source: Cheung, Simchi-Levi and Zhu, "Learning to Optimize under Non-Stationarity", AISTATS 2019; as in the code
        of Russac, Vernade and Cappé (2019).
    Assumes: Linear means whose coefficients drift.
    Applies to: Environments with features.
    Costs: K·d² a round; keeps τ rows.
    Checked against: Direct ridge regressions at each step, and the regrets of that code.
    """

    name = "sw-lin-ucb"
    bibtex = cite("cheung2019learning")
    gives_way = True

    def __init__(
        self,
        problem: Problem,
        window: Rounds | None = None,
        ridge: Ridge = 0.1,
        width: Width = 1.0,
        delta: Fraction = 0.01,
        bound: NonNegative = 1.0,
        noise: NonNegative | None = None,
    ) -> None:
        super().__init__(problem, ridge, width, delta, bound, noise)
        self.past: deque[tuple[Floats, float]] = deque()
        self.begin(window or max(1, round(memory_span(problem, "window"))))

    def begin(self, window: int) -> None:
        """Forget everything, and take this window."""
        self.window, self.removals = window, 0
        self.fixed_level = self.size * (math.log(1 + window / self.ridge) + self.log_odds)
        self.past.clear()
        self.fit.clear()

    def level(self) -> float:
        return self.fixed_level

    def update(self, arm: int, reward: float) -> None:
        self.past.append((self.features[arm].copy(), reward))
        self.fit.update(self.features[arm], reward)
        if len(self.past) <= self.window:
            return
        z, oldest = self.past.popleft()
        self.removals += 1
        # Taking an observation out loses digits, the more the less that the others say of its direction.
        if self.removals >= self.window or not self.fit.remove(z, oldest):
            self.removals = 0
            self.fit.clear()
            for z, reward in self.past:
                self.fit.update(z, reward)
