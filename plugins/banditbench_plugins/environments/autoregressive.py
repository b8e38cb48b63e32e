"""Rewards that depend on the rewards before them."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from banditbench import About, Environment, Fit, Flags, Floats, History, NonNegative, Problem, Table, Whole
from banditbench_plugins.environments.mersenne import MersenneTwister
from banditbench_plugins.environments.neighbours import nearby_coefficients, nearby_noise, without
from banditbench_plugins.environments.reward_law import checked_names
from banditbench_plugins.environments.trajectory import reward_range
from banditbench_plugins.environments.uncertain import UncertainCoefficients
from banditbench_plugins.lags import context_of, push
from banditbench_plugins.papers import cite

_LARGEST_REWARD = 1e140  # squares of rewards, and sums of those, must stay finite
_HIGHEST_ORDER = 256


class Autoregressive(Environment):
    """Each arm continues the learner's own rewards by an autoregression of its own.

    x[t] = γ0(a) + γ1(a)·x[t-1] + ... + γk(a)·x[t-k] + N(0, σ²). The stability index Γ is the largest sum of
    an arm's lag coefficients; it may reach or pass 1. Regret is policy regret, Σ(x*[t] - x[t]), where x* is
    the separate trajectory of the policy that knows γ and meets the same noise.

    Args:
        coefficients: A row per arm: the intercept, then the lag coefficients, none of them negative.
        noise: σ, the deviation of the noise.
        intercept: Replaces every arm's intercept. Default: each keeps its own.
        intercept_bound: The bound on intercepts that policies are told. Default: the true one.
        history: The rewards before round 1, oldest first, one for each lag. Default: zeros.
        mt19937_seed: Take run i's noise from numpy.random.RandomState(mt19937_seed + i), as the source does.
            Default: the run's own stream.
        coefficient_errors: For each arm, the lower triangle of L, row after row, where L·Lᵀ is the covariance of its
            coefficients. Each run draws its own from that. Default: they are exact.
        arm_names: What results call the arms. Default: they have only numbers.

    Source: Bacchiocchi et al., "Autoregressive Bandits", AISTATS 2024; Charniauski and Zheng,
        "Autoregressive Bandits in Near-Unstable or Unstable Environment", AJUR 2024.
    Checked against: Policy regret by hand, and the optimal rewards on the authors' noise.
    """

    name = "autoregressive"
    bibtex = cite("bacchiocchi2024autoregressive", "charniauski2024autoregressive")
    compiled = True
    metric_names = ("optimal_reward",)
    examples: ClassVar[tuple[dict[str, Any], ...]] = (
        {"coefficients": [[1, 0.3, 0.7], [1.5, 0.5, 0.4], [0.5, 0.1, 0.2]]},
        {"coefficients": [[1]]},
    )

    def __init__(
        self,
        horizon: int,
        coefficients: Table,
        noise: NonNegative = 1.0,
        intercept: float | None = None,
        intercept_bound: NonNegative | None = None,
        history: list[float] | None = None,
        mt19937_seed: Whole | None = None,
        coefficient_errors: Table | None = None,
        arm_names: list[str] | None = None,
    ) -> None:
        table = np.array(coefficients, dtype=float)
        if intercept is not None:
            table[:, 0] = intercept
        arms, order = len(table), table.shape[1] - 1
        history = [0.0] * order if history is None else history
        _check(table, history, mt19937_seed)

        self.by_term = table.T.copy()  # arms last, so that one instruction serves several
        self.uncertain = None if coefficient_errors is None else UncertainCoefficients(table, coefficient_errors)
        self.noise = noise
        self.chosen_defaults = {"history": history}  # as a field, each order would compile a program of its own
        self.context = context_of(history, order)
        self.best_context = self.context.copy()
        self.best_means = np.zeros(arms)
        self.shock = self.best_reward = self.optimal_reward = 0.0
        self.twister, self.twister_seed = None if mt19937_seed is None else MersenneTwister(), mt19937_seed or 0

        stability = max(math.fsum(row[1:]) for row in table)
        low, high = reward_range(table, self.context, noise, horizon)
        if not max(-low, high) < _LARGEST_REWARD or math.isnan(low + high):
            raise ValueError(
                f"coefficients: the process is explosive (Γ = {stability:g}) and would overflow within "
                f"{horizon:,} rounds; lower the coefficients or the horizon"
            )
        reach = low, high if high > low else low + 1
        self.intercept_bound = float(np.abs(table[:, 0]).max()) if intercept_bound is None else intercept_bound
        self.about = About(summary=f"{arms:,} arms, order {order}", arm_names=checked_names(arm_names, arms))
        self.problem = Problem(
            arms=arms,
            horizon=horizon,
            reward_range=reach,
            noise=noise,
            order=order,
            intercept_bound=self.intercept_bound,
            history=tuple(history),
            hints={"stability": stability, "reward_range": reach},  # the range gives Γ away
        )

    def start(self, run: int, rng: Generator) -> None:
        if self.twister is not None:
            self.twister.seed(self.twister_seed + run)
        if self.uncertain is not None:
            self.uncertain.draw_into(self.by_term, rng)

    def advance(self, t: int, rng: Generator) -> None:
        self.shock = self.noise * (rng.standard_normal() if self.twister is None else self.twister.normal())
        # Summed in the same order as in `reward`, so rounding cannot put the learner ahead.
        means = self.best_means
        for arm in range(len(means)):
            means[arm] = self.by_term[0, arm]
        for lag in range(len(self.context) - 1, 0, -1):
            for arm in range(len(means)):
                means[arm] += self.by_term[lag, arm] * self.best_context[lag]
        self.best_reward = max(means) + self.shock

    def reward(self, arm: int, rng: Generator) -> float:
        mean: float = self.by_term[0, arm]
        for lag in range(len(self.context) - 1, 0, -1):
            mean += self.by_term[lag, arm] * self.context[lag]
        return mean + self.shock

    def regret(self, arm: int, reward: float) -> float:
        return self.best_reward - reward

    def update(self, arm: int, reward: float) -> None:
        push(self.context, reward)
        push(self.best_context, self.best_reward)
        self.optimal_reward += self.best_reward

    def best_arm(self) -> int:
        return int(self.best_means.argmax())

    def metrics(self) -> tuple[float, ...]:
        return (self.optimal_reward,)

    @classmethod
    def neighbour(cls, horizon: int, parameters: dict[str, Any], rng: Generator) -> dict[str, Any]:
        parameters = without(parameters, "coefficient_errors", "arm_names")
        world = Autoregressive(horizon, **parameters)
        table = nearby_coefficients(world.by_term.T, rng)
        largest = float(np.abs(table[:, 0]).max())
        moved = {"noise": nearby_noise(world.noise, largest, rng), "coefficients": table}
        if "intercept_bound" in parameters:
            moved["intercept_bound"] = max(world.intercept_bound, largest)
        if "history" in parameters:
            moved["history"] = context_of(world.problem.history, table.shape[1] - 1)[:0:-1].tolist()
        return without(parameters, "intercept", "mt19937_seed") | moved

    @classmethod
    def fit_to(cls, history: History, seen: Flags) -> list[Fit]:
        from banditbench_plugins.fits.autoregressive import fit_autoregression

        return [] if history.played is None else fit_autoregression(history, seen)


def _check(table: Floats, history: list[float], mt19937_seed: int | None) -> None:
    order = table.shape[1] - 1
    if order > _HIGHEST_ORDER:
        raise ValueError(f"coefficients: the order is {order}, and the limit is {_HIGHEST_ORDER}")
    for arm, lag in np.argwhere(table[:, 1:] < 0)[:1]:
        raise ValueError(
            f"coefficients: arm {arm} has the negative coefficient {table[arm, lag + 1]:g} at lag {lag + 1}; "
            "the greedy policy that regret is measured against would no longer be optimal"
        )
    if len(history) != order:
        raise ValueError(f"history: it has {len(history)} values, and the order is {order}")
    if (mt19937_seed or 0) >= 2**32:
        raise ValueError("mt19937_seed: it must be below 2^32")
