"""Cuts the work into units, and keeps an executor busy with them."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from itertools import filterfalse
from typing import Protocol

from banditbench.execution.playing import Mode, Unit
from banditbench.model.pairs import Pair
from banditbench.model.status import Engine
from banditbench.simulation.outcomes import Block, Failure

# The least and the most. A unit should outlast its overhead of about a millisecond, and be little to lose.
_ROUNDS_IN_UNIT = {
    Engine.COMPILED: (500_000, 10_000_000),
    Engine.BRIDGED: (1, 200_000),
    Engine.INTERPRETED: (1, 50_000),
}
_MOST_RUNS_IN_UNIT = 5_000
_UNITS_PER_WORKER = 8


@dataclass(frozen=True)
class Missing:
    """The runs of a pair that have yet to be played."""

    pair: Pair
    gaps: Sequence[range]

    @property
    def rounds(self) -> int:
        return sum(map(len, self.gaps)) * self.pair.horizon


class Executor(Protocol):
    @property
    def size(self) -> int:
        """How many units it plays at once."""

    @property
    def capacity(self) -> int:
        """How many units it should hold, waiting ones included."""

    def submit(self, unit: Unit) -> "Future[Block | Failure]": ...
    def rounds_under_way(self) -> int: ...
    def check(self) -> None: ...


def units_of(work: Sequence[Missing], modes: Sequence[Mode], workers: int) -> Iterator[Unit]:
    rounds: Counter[Engine] = Counter()
    for missing, mode in zip(work, modes, strict=True):
        rounds[mode.engine] += missing.rounds
    for missing, mode in zip(work, modes, strict=True):
        least, most = _ROUNDS_IN_UNIT[mode.engine]
        aim = min(most, max(least, rounds[mode.engine] // (workers * _UNITS_PER_WORKER)))
        for gap in missing.gaps:
            pieces = math.ceil(len(gap) / min(_MOST_RUNS_IN_UNIT, max(1, aim // missing.pair.horizon)))
            for i in range(pieces):
                yield Unit(missing.pair, gap[len(gap) * i // pieces : len(gap) * (i + 1) // pieces], mode)


def outcomes(
    units: Iterable[Unit], executor: Executor, pointless: Callable[[Unit], bool], tick: Callable[[], None]
) -> Iterator[tuple[Unit, Block | Failure]]:
    """Each unit with its outcome, as they finish. `tick` is called about ten times a second.

    A unit that has become `pointless` is no longer waited for.
    """
    waiting = filterfalse(pointless, units)
    under_way: dict[Future[Block | Failure], Unit] = {}
    while True:
        while len(under_way) < executor.capacity and (unit := next(waiting, None)):
            under_way[executor.submit(unit)] = unit
        if not under_way:
            return
        for future in wait(under_way, timeout=0.1, return_when=FIRST_COMPLETED).done:
            yield under_way.pop(future), future.result()
        for future in [future for future, unit in under_way.items() if pointless(unit)]:
            future.cancel()
            del under_way[future]
        executor.check()
        tick()
