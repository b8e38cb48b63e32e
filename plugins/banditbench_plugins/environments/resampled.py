"""A table of every arm's rewards, in blocks of rows that are moved a little in time."""

import numpy as np
from numpy.random import Generator

from banditbench import History, Ints

_MOST_ARMS_IN_PAIRS = 1000


class ResampledRows:
    """Rows beyond either end are mirrored back, so that every row is as likely as any other."""

    def __init__(self, table: History, block: int | None, varies: bool) -> None:
        self.table = table.rewards
        self.block = min(block or round(len(table) ** (1 / 3)), len(table))
        self.reach = self.block if varies else 0
        self.row = self.shift = self.next_block = 0

    def advance(self, t: int, rng: Generator) -> None:
        if t == 1 or t == self.next_block:
            self.shift = int(rng.integers(-self.reach, self.reach + 1))
            self.next_block = t + (self.block if t > 1 else 1 + int(rng.integers(self.block)))
        row, rows = t - 1 + self.shift, len(self.table)
        self.row = -1 - row if row < 0 else min(row, 2 * rows - 1 - row)

    def mean(self, arm: int) -> float:
        return float(self.table[self.row, arm])

    def draw(self, arm: int, rng: Generator) -> float:
        return self.mean(arm)

    def arms_from_best(self) -> Ints:
        """With gaps, totals would favour the arm that is most often there. So two arms meet on the rows of both."""
        seen = ~np.isnan(self.table)
        if seen.all():
            return np.argsort(-self.table.sum(axis=0), kind="stable")
        rewards = np.where(seen, self.table, 0)
        surplus = rewards.T @ seen.sum(axis=1) - rewards.sum(axis=1) @ seen  # over all others
        if len(surplus) > _MOST_ARMS_IN_PAIRS:
            return np.argsort(-surplus, kind="stable")
        totals = rewards.T @ seen
        leads, left, ranking = totals - totals.T, list(np.argsort(-surplus, kind="stable")), []
        while left:  # next comes the arm that loses least to those that are left
            ranking.append(left.pop(int(np.minimum(leads[np.ix_(left, left)], 0).sum(axis=1).argmax())))
        return np.array(ranking)

    def bias(self) -> str:
        return ""
