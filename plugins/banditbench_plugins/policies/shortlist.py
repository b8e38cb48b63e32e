"""Considering a few arms in each round, so that a round costs the same however many there are."""

import math

import numpy as np
from numpy.random import Generator

from banditbench import Floats, Problem

_FEW, _SHORT = 48, 16  # up to that many arms are all on it; of more, only this many


class Shortlist:
    """All the arms if they are few, or come and go. Else the favourite, and the next of the others in turn.

    Attributes:
        arms: Those that are on it. They are in a random order, so the first of tied arms is a fair choice.
    """

    def __init__(self, problem: Problem) -> None:
        self.available, self.order, self.turn = problem.available, np.arange(problem.arms), 0
        self.arms = np.arange(_SHORT if problem.arms > _FEW and problem.available is None else problem.arms)

    def shuffle(self, rng: Generator) -> None:
        rng.shuffle(self.order)
        self.arms[:] = self.order[: len(self.arms)]

    def allows(self, arm: int | np.integer) -> bool:
        return self.available is None or bool(self.available[arm])

    def renew(self, favourite: int) -> None:
        if len(self.arms) < len(self.order):
            self.arms[0] = favourite
            for place in range(1, len(self.arms)):
                self.advance()
                if self.order[self.turn] == favourite:
                    self.advance()
                self.arms[place] = self.order[self.turn]

    def advance(self) -> None:
        self.turn = self.turn + 1 if self.turn + 1 < len(self.order) else 0

    def best_of(self, values: Floats) -> int:
        """The place of the available arm with the largest value."""
        best, largest = 0, -math.inf
        for place in range(len(self.arms)):
            if values[self.arms[place]] > largest and self.allows(self.arms[place]):
                best, largest = place, values[self.arms[place]]
        return best
