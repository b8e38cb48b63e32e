"""How a watcher sees where a unit of work has got to, and how it stops the unit."""

import numpy as np
from numpy.typing import NDArray

ProgressFlags = NDArray[np.int64]

STOP = 0  # set by the watcher
RUN = 1
ROUND = 2
BUILDS = 3  # how often the plugins have been built. Until the first time, no plugin is running

FLAG_COUNT = 16  # a cache line of its own, since a core writes to it in every round


def new_flags() -> ProgressFlags:
    return np.zeros(FLAG_COUNT, np.int64)


def announce_build(flags: ProgressFlags, run: int) -> None:
    flags[RUN], flags[ROUND] = run, 0
    flags[BUILDS] += 1
