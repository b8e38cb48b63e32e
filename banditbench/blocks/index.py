"""Playing the arm with the largest index."""

import math

import numpy as np
from numpy.random import Generator

from banditbench.api.policy import Policy
from banditbench.api.problem import Problem
from banditbench.blocks.ceilings import Ceilings, Index
from banditbench.blocks.choosing import Chooser, Ties

_FEWEST_IN_VECTORS = 8  # arms; with fewer, waiting for the last update costs more than is saved


class RisingIndices:
    """Chooses as `Chooser.best` would, among indices that never fall as a clock runs unless their arm changes.

    Args:
        scanned: With up to this many arms it computes every index, which is faster unless one is costly.
    """

    def __init__(self, problem: Problem, ties: Ties = "random", scanned: int = 64) -> None:
        self.chooser, self.indices = Chooser(problem, ties), np.zeros(problem.arms)
        # They get a chooser of their own, since machine code cannot `restore` an object whose parts are shared.
        self.ceilings = Ceilings(Chooser(problem, ties)) if problem.arms > scanned else None

    def change(self, arm: int, mean: float) -> None:
        """Call it whenever an arm's index changes other than with the clock.

        Arms with the same `mean`, and the same index at two clocks, are taken to tie in between.
        """
        if self.ceilings is not None:
            self.ceilings.change(arm, mean)

    def best(self, index: Index, clock: float, rng: Generator, floor: Index | None = None) -> int:
        """`index(arm, clock)` may also be asked about a later clock.

        `floor` is a cheaper function that is never above a costly index, and is infinite only where that is.
        """
        if self.ceilings is not None:
            return self.ceilings.best(index, clock, rng, floor)
        for arm in range(len(self.indices)):
            self.indices[arm] = index(arm, clock)
        return self.chooser.best(self.indices, rng)


class IndexPolicy(Policy):
    """Play each arm once, then the available arm whose `index` is largest.

    Attributes:
        pulls: How many rewards of each arm have arrived.
        means: Each arm's average reward.
        index_rises: Set it in a class whose `index` never falls with `t`, and otherwise changes only when that arm's
            `update` or `forget` is called. With many arms it then chooses alike and much faster. It is not inherited.
    """

    index_rises = False

    def __init__(self, problem: Problem, ties: Ties = "random") -> None:
        rises = vars(type(self)).get("index_rises")
        self._race = RisingIndices(problem, ties) if rises else RisingIndices(problem, ties, scanned=problem.arms)
        self.pulls = np.zeros(problem.arms)
        self.sums = np.zeros(problem.arms)
        self.means = np.zeros(problem.arms)

    def index(self, arm: int, t: int) -> float:
        """The score in round `t` of an arm that has had a reward."""
        raise NotImplementedError("an index policy must define index")

    def select(self, t: int, rng: Generator) -> int:
        # Without the test for an unknown arm, a scan takes vector instructions.
        if self._race.ceilings is None and len(self.pulls) >= _FEWEST_IN_VECTORS and self._knows_every_arm():
            return self._race.best(self._index_of_known, t, rng)
        return self._race.best(self._index_of_any, t, rng)

    def update(self, arm: int, reward: float) -> None:
        self.pulls[arm] += 1
        self.sums[arm] += reward
        self.means[arm] = self.sums[arm] / self.pulls[arm]
        self._race.change(arm, self.means[arm])

    def forget(self, arm: int) -> None:
        self.pulls[arm] = self.sums[arm] = self.means[arm] = 0.0
        self._race.change(arm, 0.0)

    def _knows_every_arm(self) -> bool:
        known = 0
        for arm in range(len(self.pulls)):
            known += self.pulls[arm] > 0
        return known == len(self.pulls)

    def _index_of_known(self, arm: int, t: float) -> float:
        return self.index(arm, int(t))

    def _index_of_any(self, arm: int, t: float) -> float:
        return self.index(arm, int(t)) if self.pulls[arm] > 0 else math.inf
