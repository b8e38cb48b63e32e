"""Finds draws that do not come from the `rng` that a plugin is given."""

import pickle
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from banditbench.provenance.digests import Digest
from banditbench.simulation.loop import BadValue

USED_GLOBAL_STATE = (
    "it used the global random state (np.random.* or random.*), so its runs cannot be repeated; "
    "draw from the `rng` that it is given"
)
OWN_GENERATOR = (
    "it draws from a generator that was not seeded from `rng`, so its runs share their draws or cannot be repeated, "
    "and its intervals may be too narrow; give __init__ a parameter `rng`, and seed the generator from it"
)


class UsedGlobalState(BadValue):
    def __init__(self) -> None:
        super().__init__(USED_GLOBAL_STATE)


@contextmanager
def global_random_state_refused() -> Iterator[None]:
    """Raise if the enclosed code draws from NumPy's or Python's global generator, and undo the draw."""
    numpy_state: Any = np.random.get_state()
    python_state = random.getstate()
    try:
        yield
    finally:
        numpy_after: Any = np.random.get_state()
        drew = not all(map(np.array_equal, numpy_after[1:], numpy_state[1:])) or random.getstate() != python_state
        if drew:
            np.random.set_state(numpy_state)
            random.setstate(python_state)
    if drew:
        raise UsedGlobalState


class OwnGenerators:
    """The generators of random numbers that some plugins hold, in their fields, classes or modules."""

    def __init__(self, *plugins: object) -> None:
        self._generators = Digest(*plugins).random_generators
        self._states = list(map(pickle.dumps, self._generators))

    @property
    def were_used(self) -> bool:
        return list(map(pickle.dumps, self._generators)) != self._states
