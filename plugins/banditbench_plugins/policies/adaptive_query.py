"""Choosing what to query, and how much."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from banditbench import Chooser, NonNegative, Policy, Positive, Probability, Problem, Tune
from banditbench_plugins.policies.change_filter import ChangeFilter
from banditbench_plugins.policies.horizons import rounds_left

_USEFUL_SHARE = 0.3  # of the remaining rounds: the most that a look can pay off for
_FIRST_PRICE = 0.03  # what a query of a fixed budget counts as costing while none is saved


class AdaptiveQuery(Policy):
    """Look at an arm, by a query or by playing it, when the look is worth more than it costs.

    A filter keeps a posterior over each mean, in which changes tend to strike several arms at once. A look at an
    arm is worth E[(its mean - the leader's)⁺]·boldness·√(rounds since the last look). Playing it costs its gap to
    the leader, and querying it costs the price. A fixed budget is saved while nothing is worth a look, and sets a
    price that falls as savings grow. It is told neither the number nor the size of the changes.

    Args:
        queries: The most queries in a round, on average; or "auto", to weigh the scenario's price.
        boldness: How many rounds of gain a look is worth, per √round of neglect.
        changes: The number of changes expected at first. It is revised as changes are seen.
        moving: The chance that an arm moves in a joint change.
        linked: Off, arms change independently.
        saving: The savings, in queries, at which their price has fallen by a factor e. 0 spends them at once.

    Source: Our own; see the page on adaptive-query.
    Assumes: A few changes, often of several arms.
    Applies to: Rewards in [0, 1], with or without queries.
    Costs: 32·K a round.
    Checked against: Exact Bayesian updates at each step.
    """

    name = "adaptive-query"
    bibtex = ""  # banditbench itself is always cited
    compiled = True

    def __init__(
        self,
        problem: Problem,
        queries: NonNegative | Literal["auto"] = "auto",
        boldness: Annotated[NonNegative, Tune(0.3, 30, log=True)] = 3.0,
        changes: Annotated[Positive, Tune(0.1, 300, log=True)] = 3.0,
        moving: Annotated[Probability, Tune(0.1, 1)] = 0.6,
        linked: bool = True,
        saving: Annotated[NonNegative, Tune(1, 1000, log=True)] = 30.0,
    ) -> None:
        problem.require_unit_rewards()
        self.filter = ChangeFilter(problem, changes, moving, linked)
        self.horizon, self.boldness, self.saving = problem.horizon, boldness, max(saving, 1e-9)
        self.allowed = problem.max_queries if problem.query_failure < 1 else 0
        self.budgeted, self.rate = queries != "auto", 0.0 if isinstance(queries, str) else queries
        listed = problem.query_prices[: self.allowed]
        further = np.diff(listed, prepend=0.0) if listed else np.full(self.allowed, problem.query_cost)
        self.true_prices = further / (1 - problem.query_failure)  # of a round's first query, its second, ...
        self.chooser, self.is_late, self.has_news = Chooser(problem), problem.is_late, True
        self.idle, self.worth, self.scores = np.zeros(problem.arms), np.zeros(problem.arms), np.zeros(problem.arms)
        self.played = self.spent = self.asked = 0
        self.bar, self.stirred = 0.5, False

    def price(self, t: int) -> float:
        """Of the next successful look by query."""
        if self.asked == self.allowed:
            return math.inf
        if not self.budgeted:
            return float(self.true_prices[self.asked])
        savings = self.rate * t - self.spent
        return _FIRST_PRICE * math.exp(-savings / self.saving) if savings >= 1 else math.inf

    def select(self, t: int, rng: Generator) -> int:
        self.take_in_news()
        means, self.asked = self.filter.means, 0
        for arm in range(len(self.scores)):
            self.scores[arm] = means[arm]
        leader = self.chooser.best(self.scores, rng)
        self.bar, price, useful = means[leader], self.price(t), _USEFUL_SHARE * rounds_left(t, self.horizon)
        for arm in range(len(self.scores)):
            self.idle[arm] += 1
            rounds = min(self.boldness * np.sqrt(self.idle[arm]), useful) if self.chooser.allows(arm) else 0.0
            self.worth[arm], gap = self.filter.gains[arm] * rounds, self.bar - means[arm]
            score = self.worth[arm] - gap if gap < price else -1.0  # else a query is the cheaper look
            self.scores[arm] = 0.0 if arm == leader else score
        self.played = self.chooser.best(self.scores, rng)
        if self.played != leader:  # it is the leader that must then be watched by a query
            self.worth[leader] = self.worth[self.played]
        self.note_look(self.played)
        return self.played

    def query(self, t: int, rng: Generator) -> int | None:
        best = int(np.argmax(self.worth))
        if self.worth[best] <= 0 or self.worth[best] <= self.price(t):
            return None
        self.note_look(best)
        self.asked += 1
        self.spent += 1
        return best

    def note_look(self, arm: int) -> None:
        self.worth[arm] = -1.0
        if self.is_late:  # or it would look again and again until the answer came
            self.idle[arm] = 0

    def take_in_news(self) -> None:
        """The filter moves on by a round for each play's reward, however many arrive together."""
        if self.has_news:
            self.filter.advance(self.bar)
        self.has_news = False

    def update(self, arm: int, reward: float) -> None:
        self.take_in_news()
        self.observe(arm, reward)

    def observe(self, arm: int, reward: float) -> None:
        if self.filter.has_note_on(arm):
            self.take_in_news()
        self.filter.note(arm, reward)
        self.has_news = True
        if not self.is_late:
            self.idle[arm] = 0

    def alarm(self) -> bool:
        """Only a report, of the filter's becoming sure of a recent change: nothing is restarted."""
        was_stirred = self.stirred
        self.stirred = self.filter.recent > (0.1 if was_stirred else 0.9)
        return self.stirred and not was_stirred
