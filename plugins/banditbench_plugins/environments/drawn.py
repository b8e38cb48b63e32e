"""Piecewise and autoregressive instances that are drawn anew for each run."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Le
from numpy.random import Generator

from banditbench import Count, Floats, NonNegative, Positive, Probability, Tune, Whole
from banditbench_plugins.environments.autoregressive import Autoregressive
from banditbench_plugins.environments.availability import Chances
from banditbench_plugins.environments.piecewise import Piecewise
from banditbench_plugins.environments.queries import Price
from banditbench_plugins.environments.reward_law import Rewards
from banditbench_plugins.papers import cite

Arms = Annotated[Count, Le(100_000), Tune(2, 40, log=True)]
Jump = Annotated[NonNegative, Le(0.5)]
Lags = Literal["dense", "sparse", "seasonal"]
_SIGNS = np.array([-1.0, 1.0])


class RandomPiecewise(Piecewise):
    """The piecewise environment, with means and change points drawn for each run.

    First means are uniform in [0, 1], and change points uniform given the shortest segment. At a change each
    arm moves with some probability, by a uniform step of either sign, reversed if it would leave [0, 1].

    Args:
        arms: The number of arms.
        changes: The number of change points.
        shortest: The least length of a segment, as a share of the average length.
        moving: The chance that an arm moves at a change.
        least_jump: The shortest step.
        most_jump: The longest step.
        redraw: An arm that moves gets a new uniform mean instead.
        gradual: Means move in straight lines, and reach each segment's values at its first round.
        span: What 0 and 1 become: means and steps are scaled to lie between these.
        noise: The deviation of Gaussian rewards. Default: 0.5.
        instance: The number of one draw, which all runs then share. Default: each run has its own.

    Source: The defaults are those of Table 1 of Besson, Kaufmann, Maillard and Seznec, JMLR 2022.
    Checked against: The regrets in that table.
    """

    name = "random-piecewise"
    bibtex = cite("besson2022efficient")
    fixed_by = "instance"
    examples = ({}, {"arms": 1})

    def __init__(
        self,
        horizon: int,
        rng: Generator,
        arms: Arms = 5,
        changes: Annotated[Whole, Tune(1, 200, log=True)] = 6,
        shortest: Probability = 0.35,
        moving: Annotated[Probability, Tune(0.1, 1)] = 0.5,
        least_jump: Jump = 0.05,
        most_jump: Annotated[Jump, Tune(0.05, 0.5)] = 0.3,
        redraw: bool = False,
        rewards: Rewards = "bernoulli",
        query_cost: Price = 0.0,
        query_failure: Probability = 0.0,
        max_queries: Whole | None = None,
        least_change: Positive | None = None,
        availability: Chances | None = None,
        gradual: bool = False,
        span: tuple[float, float] = (0.0, 1.0),
        noise: NonNegative | None = None,
        instance: Whole | None = None,
    ) -> None:
        rng = rng if instance is None else np.random.default_rng(instance)
        if not span[0] < span[1]:
            raise ValueError("span: its first number should be below its second")
        if rewards != "gaussian" and not (span[0] >= 0 and span[1] <= 1):
            raise ValueError('span: it reaches outside [0, 1]; rewards = "gaussian" allows it')
        if least_jump > most_jump:
            raise ValueError("least_jump: it is above most_jump")
        changes = min(changes, horizon - 1)
        least = max(1, round(shortest * (horizon // (changes + 1))))
        slack = np.sort(rng.integers(0, horizon - least * (changes + 1) + 1, changes))
        starts = 1 + slack + least * np.arange(1, changes + 1)
        means = [rng.random(arms)]
        for _ in range(changes):
            step = rng.uniform(least_jump, most_jump, arms) * _SIGNS[rng.integers(2, size=arms)]
            moved = means[-1] + np.where(np.abs(means[-1] + step - 0.5) > 0.5, -step, step)
            means.append(np.where(rng.random(arms) < moving, rng.random(arms) if redraw else moved, means[-1]))
        table = span[0] + (span[1] - span[0]) * np.array(means)
        if gradual:
            table = np.column_stack([np.interp(np.arange(1, horizon + 1), [1, *starts], each) for each in table.T])
        super().__init__(
            horizon,
            table,
            None if gradual else starts.tolist(),
            rewards=rewards,
            noise=noise,
            query_cost=query_cost,
            query_failure=query_failure,
            max_queries=max_queries,
            least_change=least_change,
            availability=availability,
        )
        self.last_event = 0


class RandomAutoregressive(Autoregressive):
    """The autoregressive environment, with coefficients drawn for each run.

    Each arm's sum is split at random among its lags. One arm's sum is Γ.

    Args:
        arms: The number of arms.
        order: k, the number of lags.
        stability: Γ, the largest sum of an arm's lag coefficients.
        lag_spread: The other arms' sums are uniform from (1 - this)·Γ to Γ.
        intercept: The largest possible intercept.
        intercept_spread: Intercepts are uniform from (1 - this) times that, to that.
        intercept_bound: The bound on intercepts that policies are told. Default: `intercept`.
        lags: Which lags share an arm's sum, uniformly: all; one or two that are drawn for each arm; or the first and
            the last.
        instance: The number of one draw, which all runs then share. Default: each run has its own.

    Source: Our own.
    Checked against: The stability and the intercepts of its draws.
    """

    name = "random-autoregressive"
    bibtex = cite("bacchiocchi2024autoregressive")
    fixed_by = "instance"
    examples = ({}, {"arms": 1, "order": 0})

    def __init__(
        self,
        horizon: int,
        rng: Generator,
        arms: Arms = 5,
        order: Annotated[Whole, Tune(1, 12)] = 2,
        stability: Annotated[NonNegative, Tune(0.4, 1)] = 0.95,
        lag_spread: Annotated[Probability, Tune(0, 1)] = 0.0,
        intercept: NonNegative = 10.0,
        intercept_spread: Annotated[Probability, Tune(0, 1)] = 0.2,
        noise: Annotated[NonNegative, Tune(0.01, 100, log=True)] = 1.0,
        intercept_bound: NonNegative | None = None,
        lags: Lags = "dense",
        instance: Whole | None = None,
    ) -> None:
        rng = rng if instance is None else np.random.default_rng(instance)
        sums = stability * (1 - lag_spread * rng.random(arms))
        sums[rng.integers(arms)] = stability
        shares = _shares(arms, order, lags, rng) if order else np.zeros((arms, 0))
        table = np.column_stack([intercept * (1 - intercept_spread * rng.random(arms)), sums[:, None] * shares])
        super().__init__(
            horizon, table, noise, intercept_bound=intercept if intercept_bound is None else intercept_bound
        )


def _shares(arms: int, order: int, lags: Lags, rng: Generator) -> Floats:
    """A row for each arm, which sums to 1."""
    if lags == "dense":
        return rng.dirichlet(np.ones(order), arms)
    first, second = rng.integers(order, size=(2, arms)) if lags == "sparse" else (0, order - 1)
    share = rng.random((arms, 1))
    if lags == "sparse":
        share[rng.random(arms) < 0.5] = 1.0
    shares: Floats = share * np.eye(order)[first] + (1 - share) * np.eye(order)[second]
    return shares
