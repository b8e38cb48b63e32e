"""Cuts the work into units, and keeps the workers busy with them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Protocol

from banditbench.engine.pair import Pair
from banditbench.engine.simulate import Block, Failure, Mode, Unit

# A unit should outlast its overhead of about a millisecond, and be little to lose.
_ROUNDS_IN_UNIT = {"compiled": (500_000, 10_000_000), "bridged": (1, 200_000), "interpreted": (1, 50_000)}
_MOST_RUNS_IN_UNIT = 5_000
_UNITS_PER_WORKER = 8


class Workers(Protocol):
    @property
    def size(self) -> int: ...
    def submit(self, unit: Unit) -> "Future[Block | Failure]": ...
    def rounds_under_way(self) -> int: ...
    def check(self) -> None: ...


def units_of(work: Sequence[tuple[Pair, Sequence[range], Mode]], workers: int) -> Iterator[Unit]:
    rounds = dict.fromkeys(_ROUNDS_IN_UNIT, 0)
    for pair, gaps, mode in work:
        rounds[mode.kind] += sum(map(len, gaps)) * pair.scenario.horizon
    for pair, gaps, mode in work:
        least, most = _ROUNDS_IN_UNIT[mode.kind]
        aim = min(most, max(least, rounds[mode.kind] // (workers * _UNITS_PER_WORKER)))
        for gap in gaps:
            pieces = math.ceil(len(gap) / min(_MOST_RUNS_IN_UNIT, max(1, aim // pair.scenario.horizon)))
            for i in range(pieces):
                yield Unit(pair, gap[len(gap) * i // pieces : len(gap) * (i + 1) // pieces], mode)


def outcomes(
    units: Iterable[Unit], workers: Workers, tick: Callable[[], None]
) -> Iterator[tuple[Unit, Block | Failure]]:
    """Each unit with its outcome, as they finish. `tick` is called about ten times a second."""
    waiting = iter(units)
    under_way: dict[Future[Block | Failure], Unit] = {}
    while True:
        while len(under_way) < 2 * workers.size + 2 and (unit := next(waiting, None)):
            under_way[workers.submit(unit)] = unit
        if not under_way:
            return
        for future in wait(under_way, timeout=0.1, return_when=FIRST_COMPLETED).done:
            yield under_way.pop(future), future.result()
        workers.check()
        tick()
