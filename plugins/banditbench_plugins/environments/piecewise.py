"""Means that jump at unknown rounds, and arms that can be queried at a price."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from banditbench import (
    About,
    Count,
    Environment,
    Fit,
    Flags,
    History,
    NonNegative,
    Positive,
    Probability,
    Problem,
    Table,
    Whole,
)
from banditbench_plugins.environments.availability import Availability, Chances
from banditbench_plugins.environments.neighbours import nearby_noise, nearby_segments, without
from banditbench_plugins.environments.queries import Price, query_terms
from banditbench_plugins.environments.reward_law import Noise, RewardLaw, Rewards, checked_names
from banditbench_plugins.environments.segments import segment_starts
from banditbench_plugins.environments.uncertain import UncertainMeans, UncertainStarts
from banditbench_plugins.papers import cite


class Piecewise(Environment):
    """Arm means that are constant between change points, with paid side queries.

    A query shows this round's reward of an arm and earns nothing. Regret is Σ(max μ[t] - μ[t](played arm));
    the cost of queries is kept apart. A table with a row for each round whose means move in over √T of them is a
    drift: there only a new best arm counts as a change.

    Args:
        means: A row per segment (or per round) and a column per arm; or the path of such a CSV file. They lie in
            [0, 1], unless rewards are Gaussian.
        changes: The first round of each segment after the first. Default: equal segments.
        segments: Go round the rows of `means` until there are this many segments. Default: one for each row.
        rewards: The law of a reward around its mean.
        noise: The deviation of Gaussian rewards, for all arms or for each. Default: 0.5.
        concentration: The sum of the two shapes of beta rewards. Default: 4.
        query_cost: The price of one query; or a list of the total prices of 1, 2, ... queries in one round.
        query_failure: The chance that a query is paid for and shows nothing.
        max_queries: The budget of queries in one round; 0 forbids them. Default: the number of arms, or of prices.
        least_change: What policies are told that some arm moves by, at least, in every change.
            Default: the true value.
        availability: The chance that an arm is available in a round, for all arms or for each. If none is, one is
            drawn in proportion to those chances. Default: always.
        mean_errors: The standard errors of `means`, from which each run draws its own. Default: they are exact.
        change_errors: Likewise for `changes`, in rounds. Default: they are exact.
        arm_names: What results call the arms. Default: they have only numbers.

    Source: Yu and Mannor, "Piecewise-stationary Bandit Problems with Side Observations", 2009.
    Checked against: Regrets by hand, and the moments of each law.
    """

    name = "piecewise"
    bibtex = cite("yu2009piecewise")
    compiled = True
    examples: ClassVar[tuple[dict[str, Any], ...]] = (
        {"means": [[0.9, 0.5, 0.4, 0.3, 0.1], [0.1, 0.5, 0.4, 0.3, 0.9]], "query_cost": 0.01},
        {"means": [[0.2, 0.8], [0.9, 0.1]], "rewards": "beta", "query_failure": 0.3},
        {"means": [[0.2], [0.9]]},
        {"means": [[0.9, 0.5, 0.1], [0.1, 0.5, 0.9]], "availability": 0.6, "query_cost": [0.01, 0.05]},
    )

    def __init__(
        self,
        horizon: int,
        means: Table,
        changes: list[Count] | None = None,
        segments: Count | None = None,
        rewards: Rewards = "bernoulli",
        noise: Noise | None = None,
        concentration: Positive | None = None,
        query_cost: Price = 0.0,
        query_failure: Probability = 0.0,
        max_queries: Whole | None = None,
        least_change: Positive | None = None,
        availability: Chances | None = None,
        mean_errors: Table | None = None,
        change_errors: list[NonNegative] | None = None,
        arm_names: list[str] | None = None,
    ) -> None:
        table = np.asarray(means, dtype=float)
        self.law = RewardLaw(table, rewards, noise, concentration)
        if mean_errors is not None and mean_errors.shape != table.shape:
            raise ValueError(f"mean_errors: should have {len(table)} rows of {table.shape[1]} values, as `means` has")
        if change_errors is not None and (changes is None or len(change_errors) != len(changes)):
            raise ValueError("change_errors: should have one value for each of `changes`")
        rows = np.resize(np.arange(len(table)), min(segments, horizon) if segments else len(table))
        table = table[rows]
        starts = segment_starts(len(table), changes, horizon)
        self.last_event = changes[-1] if changes else len(table)

        # A row that repeats the one before it is no change. Nor is one that lasts for no round.
        jumps = np.abs(np.diff(table, axis=0)).max(axis=1)
        lasting = np.append(np.diff(starts) > 0, True)
        table, starts = table[lasting], starts[lasting]
        kept = np.append(True, np.diff(table, axis=0).any(axis=1))
        self.means = table[kept]
        self.best_means, self.best_arms = self.means.max(axis=1), self.means.argmax(axis=1)
        self.starts = np.append(starts[kept], 2**63 - 1)
        is_drift = not (changes or segments) and len(lasting) >= horizon and kept.sum() > 1 + math.sqrt(horizon)
        self.is_change = np.append(False, np.diff(self.best_arms) != 0 if is_drift else np.ones(kept.sum() - 1, bool))
        self.uncertain_means = self.uncertain_starts = None
        if mean_errors is not None:
            self.uncertain_means = UncertainMeans(self.means, mean_errors[rows][lasting][kept], not self.law.gaussian)
        if change_errors is not None:
            self.uncertain_starts = UncertainStarts(starts[kept], np.array([0.0, *change_errors])[kept], horizon)
        # Runs share a read-only array, however large, instead of each getting a copy.
        for array in (self.means, self.best_means, self.best_arms, self.starts):
            array.flags.writeable = mean_errors is not None or change_errors is not None
        self.is_change.flags.writeable = False
        self.segment, self.next_start, self.just_changed = 0, int(self.starts[1]), False
        self.chosen_defaults = {**self.law.parameters(), "segments": len(lasting)}

        arms = table.shape[1]
        terms = query_terms(arms, query_cost, query_failure, max_queries)
        self.max_queries = terms["max_queries"]
        self.presence = None if availability is None else Availability(availability, arms)
        hints: dict[str, float] = {"changes": int(self.is_change[self.starts[:-1] <= horizon].sum())}
        hints["variation"] = float(jumps.sum())
        if least_change or jumps.any():
            hints["least_change"] = self.least_change = least_change or float(jumps[jumps > 0].min())
        available = None if self.presence is None else self.presence.available
        self.problem = Problem(arms=arms, horizon=horizon, available=available, **terms, **self.law.declared(hints))
        drift = f" that drift, with {hints['changes']:,} changes of the best arm" if is_drift else ""
        summary = f"{arms:,} arms, {len(lasting):,} segment{'s' if len(lasting) > 1 else ''}{drift}"
        self.about = About(summary=summary, arm_names=checked_names(arm_names, arms))

    def start(self, run: int, rng: Generator) -> None:
        if self.uncertain_means is not None:
            self.uncertain_means.draw_into(self.means, rng)
            for segment in range(len(self.means)):
                self.best_means[segment], self.best_arms[segment] = (
                    self.means[segment].max(),
                    self.means[segment].argmax(),
                )
        if self.uncertain_starts is not None:
            self.uncertain_starts.draw_into(self.starts, rng)
            self.next_start = self.starts[1]

    def advance(self, t: int, rng: Generator) -> None:
        self.just_changed = False
        if t == self.next_start:
            self.segment += 1
            self.just_changed = bool(self.is_change[self.segment])
            self.next_start = self.starts[self.segment + 1]
        if self.presence is not None:
            self.presence.draw(rng)

    def reward(self, arm: int, rng: Generator) -> float:
        return self.law.draw(arm, self.means[self.segment, arm], rng)

    def regret(self, arm: int, reward: float) -> float:
        means = self.means[self.segment]
        return float((self.best_means[self.segment] if self.presence is None else means[self.best_arm()]) - means[arm])

    def best_arm(self) -> int:
        if self.presence is None:
            return int(self.best_arms[self.segment])
        return self.presence.best_arm(self.means[self.segment])

    def changed(self) -> bool:
        return self.just_changed

    @classmethod
    def neighbour(cls, horizon: int, parameters: dict[str, Any], rng: Generator) -> dict[str, Any]:
        parameters = without(parameters, "mean_errors", "change_errors", "arm_names")
        world = Piecewise(horizon, **parameters)
        starts = world.starts[world.starts <= horizon].tolist()
        law, low, width = world.law, 0.0, 1.0
        if law.lowest < 0 or law.highest > 1:  # the steps are made in [0, 1]
            spread = law.highest - law.lowest or 1.0
            low, width = law.lowest - spread / 2, 2 * spread
        means, starts = nearby_segments((world.means[: len(starts)] - low) / width, starts, horizon, rng)
        means = np.round(low + width * means, 4 - math.floor(math.log10(width)))
        is_shared = law.gaussian and not isinstance(law.noise, list)
        moved: dict[str, Any] = {"changes": starts[1:], "means": means}
        if is_shared:
            moved["noise"] = nearby_noise(float(law.deviations[0]), width, rng)
        for name in ("noise", "availability"):  # a value for each arm, of which there may be more or fewer now
            if isinstance(values := parameters.get(name), list) and len(values) != means.shape[1]:
                moved[name] = np.resize(sorted(values, reverse=True), means.shape[1]).tolist()
        return without(parameters, "segments", "least_change") | moved

    @classmethod
    def fit_to(cls, history: History, seen: Flags) -> list[Fit]:
        from banditbench_plugins.fits.piecewise import fit_means

        return [] if history.played is None else fit_means(history, seen)
