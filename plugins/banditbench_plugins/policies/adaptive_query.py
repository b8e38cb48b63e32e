"""Choosing what to look at, by playing or by a query, and how often."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from banditbench import NonNegative, Policy, Positive, Probability, Problem, Tune
from banditbench_plugins.policies.change_filter import ChangeFilter, excess
from banditbench_plugins.policies.shortlist import Shortlist

# In spreads of the means:
_SURPRISE = 0.012  # what a change may gain, however far ahead the leader is
_FIRST_PRICE, _LEAST_PRICE = 0.04, 1e-4  # of a query from a budget while none is saved, and of any query

_COIN_REACH = 0.2  # the least spread that a surprise assumes of coins, since rare clicks may yet become common
_CURIOSITY = 0.55  # the deviations by which a less known arm is preferred
_SAVING = 3  # queries for each arm


class AdaptiveQuery(Policy):
    """Look at an arm, by a query or by playing it, when the look is worth more than it costs.

    A filter keeps a posterior over each mean, and learns the noise, the spread of the means and the rate of changes.
    A look at an arm is worth boldness·E[(its mean - the leader's)⁺]·(rounds since the last look/K)^¾. Playing it costs
    its gap to the leader, and querying it costs the price. A fixed budget sets a price that falls as savings grow. It
    is told neither the horizon nor the scale of the rewards, and plays alike when they are shifted and scaled.

    Args:
        queries: The most queries in a round, on average; or "auto", to weigh the scenario's price.
        boldness: How many rounds of gain a look is worth, after K rounds of neglect.
        changes: The changes expected at first, in 5,000 rounds. Each of K arms has one in √K of them. It is revised
            as changes are seen.
        moving: The odds that an arm has moved, once another is found to have.
        linked: Off, arms change independently.
        saving: The savings, in queries, at which their price has fallen by a factor e. 0 spends them at once.
            Default: 3 for each arm.

    Source: Our own; see the page on adaptive-query.
    Assumes: Means that stay, drift or jump.
    Applies to: Any environment, with or without queries.
    Costs: K a round; from 49 arms on, as for 16, unless arms come and go.
    Checked against: Exact Bayesian updates, and the same play under shifts and scales.
    """

    name = "adaptive-query"
    bibtex = ""  # banditbench itself is always cited
    compiled = True
    learns_scale = True

    def __init__(
        self,
        problem: Problem,
        queries: NonNegative | Literal["auto"] = "auto",
        boldness: Annotated[NonNegative, Tune(0.3, 100, log=True)] = 7.0,
        changes: Annotated[Positive, Tune(0.1, 300, log=True)] = 3.0,
        moving: Annotated[Probability, Tune(0.01, 1)] = 0.4,
        linked: bool = True,
        saving: Annotated[NonNegative, Tune(1, 1000, log=True)] | None = None,
    ) -> None:
        self.filter = ChangeFilter(problem.arms, changes, moving if linked else 0.0)
        self.shortlist, self.is_late = Shortlist(problem), problem.is_late
        self.saving = float(_SAVING * problem.arms if saving is None else saving)
        self.allowed = problem.max_queries if problem.query_failure < 1 else 0
        self.budgeted, self.rate = queries != "auto", 0.0 if isinstance(queries, str) else queries
        listed = problem.query_prices[: self.allowed]
        further = np.diff(listed, prepend=0.0) if listed else np.full(self.allowed, problem.query_cost)
        self.true_prices = further / (1 - problem.query_failure)  # of a round's first query, its second, ...
        self.looked_at, self.zeal = np.zeros(problem.arms), np.zeros(problem.arms)
        self.boldness_per_arm = boldness / problem.arms**0.75
        self.worth = np.zeros(len(self.shortlist.arms))  # of a look at each arm of the shortlist
        self.t = self.spent = self.asked = self.alarms = 0
        self.leader = -1

    def price(self) -> float:
        """Of the next successful look by query, in the filter's units."""
        gauge, savings = self.filter.gauge, self.rate * self.t - self.spent
        if self.asked == self.allowed or (self.budgeted and savings < 1):
            return math.inf
        if not gauge.is_ready:
            return 0.0 if self.budgeted or self.true_prices[self.asked] == 0 else math.inf
        if not self.budgeted:
            return max(float(self.true_prices[self.asked]) / gauge.unit, _LEAST_PRICE * gauge.spread)
        can_save = self.saving > 0 and self.rate < self.allowed
        return gauge.spread * (_LEAST_PRICE + (_FIRST_PRICE * math.exp(-savings / self.saving) if can_save else 0.0))

    def select(self, t: int, rng: Generator) -> int:
        if self.leader < 0:
            self.shortlist.shuffle(rng)
            self.zeal[:] = rng.uniform(0.5, 1.5, len(self.zeal))
        else:
            self.shortlist.renew(self.leader)
        self.t, self.asked = t, 0
        lead = self.shortlist.best_of(self.filter.means)
        self.leader = int(self.shortlist.arms[lead])
        place = self.most_promising(lead) if self.filter.gauge.is_ready else self.most_neglected()
        arm = int(self.shortlist.arms[place])
        if place != lead and self.filter.gauge.is_ready:
            self.worth[lead] = self.worth[place]  # it is the leader that must then be watched by a query
            self.zeal[arm] = rng.uniform(0.5, 1.5)  # or a change could hide between regular looks
        self.note_look(place)
        return arm

    def most_neglected(self) -> int:
        for place, arm in enumerate(self.shortlist.arms):
            self.worth[place] = self.t - self.looked_at[arm] if self.shortlist.allows(arm) else -1.0
        return int(np.argmax(self.worth))

    def most_promising(self, lead: int) -> int:
        """The place on the shortlist of the arm to play. This also values a look at each."""
        belief, gauge, arms = self.filter, self.filter.gauge, self.shortlist.arms
        belief.bar, price = belief.means[self.leader], self.price()
        belief.update_gain(arms[self.t % len(arms)])  # one at a time, since the bar moves little
        reach = max(gauge.spread, _COIN_REACH) if gauge.is_coin else gauge.spread
        after_change = excess(gauge.centre, gauge.spread, belief.bar) + _SURPRISE * reach
        best, most = lead, 0.0
        for place in range(len(arms)):
            arm = arms[place]
            gain = belief.gains[arm] + belief.chance_of_change(arm) * (after_change - belief.gains[arm])
            idle, gap = self.t - self.looked_at[arm], belief.bar - belief.means[arm]
            worth = self.boldness_per_arm * self.zeal[arm] * gain * np.sqrt(idle * np.sqrt(idle))
            self.worth[place] = worth if self.shortlist.allows(arm) else -math.inf
            profit = self.worth[place] - gap + _CURIOSITY * (belief.deviations[arm] - belief.deviations[self.leader])
            if profit > most and gap < price and place != lead:  # at a greater gap, a query is the cheaper look
                best, most = place, profit
        return best

    def query(self, t: int, rng: Generator) -> int | None:
        price = self.price()
        if price == math.inf:
            return None
        place = int(np.argmax(self.worth))
        if self.worth[place] <= price:
            return None
        self.note_look(place)
        self.asked += 1
        self.spent += 1
        return int(self.shortlist.arms[place])

    def note_look(self, place: int) -> None:
        self.worth[place] = -1.0
        if self.is_late:  # or it would look again and again until the answer came
            self.looked_at[self.shortlist.arms[place]] = self.t

    def update(self, arm: int, reward: float) -> None:
        """The filter moves on by a round for each play's reward, however many arrive together."""
        self.filter.advance()
        self.observe(arm, reward)

    def observe(self, arm: int, reward: float) -> None:
        self.filter.add(arm, reward)
        if not self.is_late:
            self.looked_at[arm] = self.t

    def alarm(self) -> bool:
        """Only a report, of the filter's finding a change: nothing is restarted."""
        is_new, self.alarms = self.filter.alarms > self.alarms, self.filter.alarms
        return is_new
