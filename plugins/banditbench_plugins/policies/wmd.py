"""Windowed mean-shift detection."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from banditbench import IndexPolicy, Positive, Problem, Ties, Tune, Unsuitable
from banditbench_plugins.knobs import Rounds
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.round_robin import RoundRobin


class Wmd(IndexPolicy):
    """Play UCB, query all arms in turn, and restart UCB when a window's averages have shifted.

    The index is mean + √(2·ln T / pulls). When a window ends, each arm's average of queried rewards is
    compared with that of a reference window; a shift above ε raises an alarm. The reference is the first
    window, and after an alarm the next one, since the last may straddle the change. Where rewards are late, a
    window counts the rounds whose rewards have arrived.

    Args:
        queries: ℓ, the queries in a round; fractions are allowed. "optimal" minimises the paper's bound
            on the cost per step: √(7·changes·K·ln T / (price·T)) / ε. "as-printed" is the slides' formula, which
            has no division by ε.
        epsilon: ε, the shift of an average that raises an alarm. Default: half of the hint `least_change`.
        window: Rounds in a window. Default: ⌊K/ℓ⌋·⌊ln T / (2ε²)⌋.
        plays_feed_detector: Also average the played arm's rewards in the windows. Off is our choice.
        queries_feed_ucb: Also give queried rewards to UCB. Off is our choice.
        ties: Which of several best arms to play.

    Source: Yu and Mannor, "Piecewise-stationary Bandit Problems with Side Observations", 2009.
    Assumes: A few large changes, and queries.
    Applies to: Environments that allow queries, with means in [0, 1].
    Costs: K a round, or about √K with many arms.
    Checked against: Regrets and alarm counts from an independent simulation of 400 runs.
    """

    name = "wmd"
    bibtex = cite("yu2009piecewise")
    compiled = True
    index_rises = True

    def __init__(
        self,
        problem: Problem,
        queries: Positive | Literal["optimal", "as-printed"] = 1.0,
        epsilon: Annotated[Positive, Tune(0.01, 0.9, log=True)] | None = None,
        window: Rounds | None = None,
        plays_feed_detector: bool = False,
        queries_feed_ucb: bool = False,
        ties: Ties = "random",
    ) -> None:
        super().__init__(problem, ties)
        if problem.max_queries == 0:
            raise Unsuitable("needs an environment that allows queries")
        if "mean_range" in problem.hints:
            raise Unsuitable("needs means in [0, 1]")
        if epsilon is None and "least_change" not in problem.hints:
            raise Unsuitable("needs `epsilon`, since the scenario has no change to derive it from")
        self.epsilon = epsilon or problem.hints["least_change"] / 2
        if isinstance(queries, str):
            queries = _optimal_rate(problem, self.epsilon if queries == "optimal" else 1.0)
        self.queries = queries
        self.round_robin = RoundRobin(problem, self.queries)
        log_horizon = math.log(problem.horizon)
        samples = max(1, int(min(log_horizon / (2 * self.epsilon) / self.epsilon, problem.horizon)))
        self.window = window or min(int(problem.arms / self.queries) * samples, problem.horizon)
        self.exploration = 2 * log_horizon
        self.plays_feed_detector, self.queries_feed_ucb = plays_feed_detector, queries_feed_ucb

        self.seen, self.seen_sums = np.zeros(problem.arms), np.zeros(problem.arms)
        self.reference = np.full(problem.arms, math.inf)  # inf: this arm has none yet
        self.age = self.played = 0
        self.origin = self.heard = 0  # the rounds that ended the last episode, and whose reward came last
        self.alarmed = False

    def index(self, arm: int, t: int) -> float:
        return float(self.means[arm] + np.sqrt(self.exploration / self.pulls[arm]))

    def query(self, t: int, rng: Generator) -> int | None:
        return self.round_robin.next(t)

    def update(self, arm: int, reward: float) -> None:
        self.update_late(self.heard + 1, arm, reward)

    def update_late(self, t: int, arm: int, reward: float) -> None:
        self.close_a_full_window()
        self.heard, self.played = t, arm
        if t <= self.origin:
            return
        self.age += 1
        super().update(arm, reward)
        if self.plays_feed_detector:
            self.note(arm, reward)

    def observe(self, arm: int, reward: float) -> None:
        if self.heard <= self.origin:
            return
        # A query of the played arm shows the same draw, which must not count twice.
        if not (self.plays_feed_detector and arm == self.played):
            self.note(arm, reward)
        if self.queries_feed_ucb and arm != self.played:
            super().update(arm, reward)

    def note(self, arm: int, reward: float) -> None:
        self.seen[arm] += 1
        self.seen_sums[arm] += reward

    def alarm(self) -> bool:
        self.close_a_full_window()
        alarmed, self.alarmed = self.alarmed, False
        return alarmed

    def close_a_full_window(self) -> None:
        if self.age < self.window:
            return
        shifted = False
        for arm in range(len(self.seen)):
            if self.seen[arm] > 0:
                average = self.seen_sums[arm] / self.seen[arm]
                if self.reference[arm] == math.inf:
                    self.reference[arm] = average
                shifted = shifted or abs(average - self.reference[arm]) > self.epsilon
            self.seen[arm] = self.seen_sums[arm] = 0.0
        if shifted:
            self.alarmed, self.origin = True, self.heard
            for arm in range(len(self.seen)):
                self.reference[arm] = math.inf
                self.forget(arm)
        self.age = self.round_robin.turn = 0


def _optimal_rate(problem: Problem, epsilon: float) -> float:
    if problem.query_prices:
        raise Unsuitable("needs a price that is proportional to the queries; or set `queries` to a number")
    if problem.query_cost == 0:
        return problem.max_queries
    horizon, changes = problem.horizon, problem.hint("changes", "queries")
    rate = math.sqrt(7 * changes * problem.arms * math.log(horizon) / (problem.query_cost * horizon)) / epsilon
    return float(min(problem.max_queries, max(rate, 1 / horizon)))
