"""Learning at and near a unit root."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from banditbench import Chooser, Floats, LeastSquares, NonNegative, Policy, Problem, Tune, restore
from banditbench_plugins.lags import context_of, push
from banditbench_plugins.policies.ar_ucb import Order
from banditbench_plugins.policies.horizons import horizon_at

_SUM_MEAN, _SUM_SPREAD = 0.9, 0.3  # the prior of an arm's lag sum
_SHARE_SPREAD = 0.7  # of a lag's distance from an equal share of that sum, times the order
_FLAT = 1e-12  # a ridge that leaves the prior to its own rows
_GUESSED_ORDER = 4
_FIRST_REVIEW = 64  # rounds


class RobustAr(Policy):
    """Bayesian regression per arm, with a prior on the problem's own scale and optimism that knows Γ ≤ 1.

    Each arm's reward is regressed on 1, the older lags less the newest, and the newest, whose coefficient is then
    the arm's lag sum s. The arms' estimates of s are drawn towards each other as far as they seem to agree. It plays
    the highest forecast within width·(share of rounds left) posterior deviations, among those with s ≤ 1. If the
    residuals belie σ by a factor of 2, it starts again with their size.

    Args:
        intercept_bound: m, for a prior N(m/2, m²/4 + σ²) on intercepts. It is raised to the first reward.
            Default: the problem's.
        order: k, the number of lags; "unknown" is 4. Default: the problem's.
        noise: σ, the deviation of the noise; "unknown" starts from a tenth of m. Default: the problem's.
        width: The deviations of optimism in round 1.
        pool: Draw the lag sums together.
        cap: Use s ≤ 1, or the pooled sum if that is clearly higher.

    Source: Our own; see the page on robust-ar.
    Assumes: An autoregression of order k, up to a unit root.
    Applies to: Autoregressive rewards.
    Costs: K·k² a round.
    Checked against: Direct Bayesian regression and constrained maximisation at each step.
    """

    name = "robust-ar"
    bibtex = ""  # banditbench itself is always cited
    compiled = True

    def __init__(
        self,
        problem: Problem,
        intercept_bound: NonNegative | Literal["unknown"] | None = None,
        order: Order | Literal["unknown"] | None = None,
        noise: NonNegative | Literal["unknown"] | None = None,
        width: Annotated[NonNegative, Tune(0.5, 30, log=True)] = 2.2,
        pool: bool = True,
        cap: bool = True,
    ) -> None:
        problem.require_prompt_rewards()
        self.chooser = Chooser(problem)
        self.order = _GUESSED_ORDER if order == "unknown" else problem.declared("order", order)
        self.noise = 0.0 if noise == "unknown" else float(problem.declared("noise", noise))
        self.guesses_noise = noise == "unknown"
        self.intercept_bound = (
            0.0 if intercept_bound == "unknown" else float(problem.declared("intercept_bound", intercept_bound))
        )
        self.horizon, self.width, self.pool, self.cap = problem.horizon, width, pool, cap

        self.lags, self.z = context_of(problem.history, self.order), np.zeros(self.order + 1)
        self.fit, self.blank = (LeastSquares(problem.arms, self.order + 1, _FLAT) for _ in range(2))
        self.prior_row, self.indices = np.zeros(self.order + 1), np.zeros(problem.arms)
        self.age, self.review, self.squares, self.counted = 0, 0, 0.0, 0

    def select(self, t: int, rng: Generator) -> int:
        z, k, arms = self.z, self.order, len(self.indices)
        z[0] = 1.0
        for lag in range(2, len(z)):
            z[lag - 1] = self.lags[lag] - self.lags[1]
        if k:
            z[k] = self.lags[1]
        if t == 1:
            return self.chooser.random(rng)
        self.fit.predict(z)
        self.horizon = horizon_at(t, self.horizon)
        optimism = self.width * (self.horizon - t + 1) / self.horizon
        if k:
            self.set_capped_indices(optimism)
        else:
            for arm in range(arms):
                self.indices[arm] = self.fit.means[arm] + optimism * self.noise * np.sqrt(self.fit.variances[arm])
        return self.chooser.best(self.indices, rng)

    def set_capped_indices(self, optimism: float) -> None:
        """A forecast is its part in s, weight·s, plus an independent rest, since s is the last coefficient."""
        k, fit, unit = self.order, self.fit, self.noise * self.noise
        sums, variances, weights = fit.upper[k, k + 1], fit.inverse_diagonal[k], fit.solved[k]
        pooled, between, doubt = _pooled(sums, variances, len(self.indices), unit)
        ceiling = (pooled if pooled - 3 * doubt > 1 else 1.0) if self.cap else 1e100
        for arm in range(len(self.indices)):
            pull = variances[arm] / (variances[arm] + between) * (pooled - sums[arm]) if self.pool else 0.0
            mean, spread = fit.means[arm] + weights[arm] * pull, self.noise * np.sqrt(fit.variances[arm])
            sum_spread = self.noise * np.sqrt(variances[arm])
            part, room = weights[arm] * sum_spread, (ceiling - sums[arm] - pull) / sum_spread
            used = max(0.0, min(room, optimism))
            rest = np.sqrt(max(0.0, spread * spread - part * part) * (optimism * optimism - used * used))
            is_capped = (part > 0) & (optimism * part > room * spread)
            self.indices[arm] = mean + (part * room + rest if is_capped else optimism * spread)

    def update(self, arm: int, reward: float) -> None:
        if self.review == 0:
            self.intercept_bound = max(self.intercept_bound, abs(reward))
            self.begin(self.intercept_bound / 10 if self.guesses_noise else self.noise)
        surprise = self.fit.update(arm, self.z, reward)
        push(self.lags, reward)
        self.age += 1
        if 2 * self.age > self.review:
            self.squares += surprise
            self.counted += 1
        if self.age == self.review:
            noise = self.floored(math.sqrt(self.squares / self.counted))
            self.review, self.squares, self.counted = 2 * self.review, 0.0, 0
            if not self.noise / 2 < noise < 2 * self.noise:
                self.begin(noise)

    def floored(self, noise: float) -> float:
        return max(noise, 1e-4 * self.intercept_bound, 1e-100)

    def begin(self, noise: float) -> None:
        """Forget everything, and give each arm its prior as rows of imaginary data."""
        self.noise, self.age, self.review = self.floored(noise), 0, _FIRST_REVIEW
        restore(self.fit, self.blank)
        k, row, half = self.order, self.prior_row, self.intercept_bound / 2
        for term in range(k + 2 if k > 1 else k + 1):
            row[:] = 0.0
            if term == 0:
                row[0], mean, spread = 1.0, half, math.sqrt(half * half + self.noise * self.noise)
            elif term == 1:
                row[k], mean, spread = 1.0, _SUM_MEAN, _SUM_SPREAD
            else:  # lag (term - 1), less s/k. The newest lag is s less the older ones.
                for i in range(1, k):
                    if term == 2:
                        row[i] = -1.0
                    elif i == term - 2:
                        row[i] = 1.0
                row[k], mean, spread = (1.0 if term == 2 else 0.0) - 1 / k, 0.0, _SHARE_SPREAD / k
            row *= self.noise / spread
            for arm in range(len(self.indices)):
                self.fit.update(arm, row, mean * self.noise / spread)


def _pooled(estimates: Floats, variances: Floats, count: int, unit: float) -> tuple[float, float, float]:
    """The common mean, the variance between arms (DerSimonian and Laird, 1986), and the mean's deviation.

    Variances are in units of `unit`.
    """
    total = squares = moment = disagreement = 0.0
    for i in range(count):
        weight = 1 / variances[i]
        total, squares, moment = total + weight, squares + weight * weight, moment + weight * estimates[i]
    mean = moment / total
    for i in range(count):
        disagreement += (estimates[i] - mean) * (estimates[i] - mean) * (1 / variances[i])
    between = max(0.0, disagreement / unit - (count - 1)) / max(total - squares / total, 1e-300) if count > 1 else 0.0
    if between > 0:
        total = moment = 0.0
        for i in range(count):
            weight = 1 / (variances[i] + between)
            total, moment = total + weight, moment + weight * estimates[i]
    return moment / total, between, math.sqrt(unit / total)
