"""Choosing the arm with the largest index, without computing most of the indices."""

import bisect
import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from banditbench.blocks.choosing import Chooser

Index = Callable[[int, float], float]  # of an arm, at a clock
_LEAST_GROUP, _LEAST_STEP = 16, 1e-9
_SLACK = 1e-9  # of a ceiling, since an index that comes from a root finder may fall in its last digits


class Ceilings:
    """Chooses as `Chooser.best` would, provided that no index falls as the clock runs, until its arm changes.

    An arm's ceiling is its index at a deadline a little ahead. An arm whose ceiling is below another's index cannot
    win. In most rounds the last winner is above all other ceilings, so its index is the only one computed.
    """

    def __init__(self, chooser: Chooser) -> None:
        self.chooser, self.arms = chooser, chooser.arms
        self.ceilings, self.means = np.zeros(self.arms), np.zeros(self.arms)
        # Arms are in groups, so that a search can pass over many at once.
        self.group_size = max(_LEAST_GROUP, math.isqrt(self.arms))
        self.tops = np.zeros(math.ceil(self.arms / self.group_size))  # each group's highest ceiling
        self.stale: list[int] = []  # the arms whose ceilings are out of date
        self.leaders: list[int] = []  # the arms that tie for the lead, in order
        self.rival = math.inf  # while the first leader's index is above this, the leaders stand
        self.since, self.deadline, self.step = 0.0, -math.inf, 1.0
        self.wasted = 0  # the indices that were computed in vain, since the ceilings were set

    def change(self, arm: int, mean: float) -> None:
        self.means[arm] = mean
        if len(self.leaders) == 1 and self.leaders[0] == arm:
            return  # its ceiling is not needed while it leads
        place = bisect.bisect_left(self.leaders, arm)
        if place < len(self.leaders) and self.leaders[place] == arm:
            self.leaders.pop(place)
        self.stale.append(arm)

    def best(self, index: Index, clock: float, rng: Generator, floor: Index | None) -> int:
        if not self.since <= clock <= self.deadline or self.wasted > self.arms:
            self._renew(index, clock)
        if self.stale:
            self._refresh(index)
        top = self._index_of_leader(index, floor, clock) if self.leaders else -math.inf
        if not (self.leaders and self._stands(top)):
            if self.leaders:
                self.stale.append(self.leaders[0])
                self._refresh(index)
            top = self._search(index, clock)
        tied = len(self.leaders)
        arm = self.leaders[int(rng.random() * tied) if tied > 1 and self.chooser.random_ties else 0]
        self.chooser.note_play(arm, top)
        return arm

    def _index_of_leader(self, index: Index, floor: Index | None, clock: float) -> float:
        """Or its floor, if that is enough for it to stand."""
        if floor is not None and self._stands(least := floor(self.leaders[0], clock)):
            return least
        return index(self.leaders[0], clock)

    def _stands(self, index: float) -> bool:
        return self.chooser.score(self.leaders[0], index) > self.rival

    def _renew(self, index: Index, clock: float) -> None:
        """Far deadlines waste indices and near ones waste renewals, so the step seeks the balance."""
        if self.wasted > self.arms:
            self.step = max(_LEAST_STEP, self.step / 2)
        elif clock > self.deadline:
            self.step *= 2
        self.since, self.deadline, self.wasted = clock, clock + self.step, 0
        for arm in range(self.arms):
            self._set_ceiling(arm, index(arm, self.deadline))
        for group in range(len(self.tops)):
            self._set_top(group)
        self.stale.clear()
        self.leaders.clear()

    def _refresh(self, index: Index) -> None:
        while self.stale:
            arm = self.stale.pop()
            self._set_ceiling(arm, index(arm, self.deadline))
            self._set_top(arm // self.group_size)
            self.rival = max(self.rival, self.ceilings[arm])

    def _search(self, index: Index, clock: float) -> float:
        """Find the leaders and their rival anew. Returns the first leader's index."""
        likeliest = self._highest()
        known = index(likeliest, clock)
        bar, rival = self.chooser.score(likeliest, known), -math.inf
        top, tied_ceiling, are_alike = known, -math.inf, True  # of the leaders so far
        self.leaders.clear()
        for group in range(len(self.tops)):
            if self.tops[group] < bar:
                rival = max(rival, self.tops[group])
                continue
            for arm in self._arms_in(group):
                ceiling = self.ceilings[arm]
                if ceiling < bar or not self.chooser.allows(arm):
                    rival = max(rival, ceiling)
                    continue
                value = known if arm == likeliest else index(arm, clock)
                score = self.chooser.score(arm, value)
                if score < bar:
                    rival = max(rival, ceiling)
                    self.wasted += 1
                    continue
                if math.isnan(score):
                    raise ValueError("an arm's index is NaN")
                if score > bar or not self.leaders:
                    self.wasted += len(self.leaders)
                    self.leaders.clear()
                    bar, rival, tied_ceiling, top, are_alike = score, max(rival, tied_ceiling), ceiling, value, True
                self.leaders.append(arm)
                are_alike = are_alike and ceiling == tied_ceiling and self.means[arm] == self.means[self.leaders[0]]
                tied_ceiling = max(tied_ceiling, ceiling)
        if not self.leaders:
            raise ValueError("an index that should only rise has fallen, or its arm's change was not reported")
        self.rival = rival if len(self.leaders) == 1 or (are_alike and self.chooser.keeps_ties(top)) else math.inf
        return top

    def _highest(self) -> int:
        group = 0
        for each in range(1, len(self.tops)):
            group = each if self.tops[each] > self.tops[group] else group
        arm = group * self.group_size
        while self.ceilings[arm] < self.tops[group]:
            arm += 1
        return arm

    def _set_ceiling(self, arm: int, ceiling: float) -> None:
        if math.isnan(ceiling):
            raise ValueError("an arm's index is NaN")
        self.ceilings[arm] = self.chooser.highest_score(arm, ceiling * (1 + math.copysign(_SLACK, ceiling)))

    def _set_top(self, group: int) -> None:
        top = -math.inf
        for arm in self._arms_in(group):
            top = self.ceilings[arm] if self.ceilings[arm] > top else top
        self.tops[group] = top

    def _arms_in(self, group: int) -> range:
        return range(group * self.group_size, min(self.arms, (group + 1) * self.group_size))
