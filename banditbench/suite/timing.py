"""Reads a scenario's `delay` and `batch`."""

from collections.abc import Mapping
from typing import Annotated, Any

from annotated_types import Ge, Le

from banditbench.api.errors import located
from banditbench.model.section import Section
from banditbench.model.timing import Timing

KEYS = ("delay", "batch")
_LONGEST = Le(10**12)


class _Fixed(Section):
    delay: Annotated[int, Ge(0), _LONGEST] = 0
    batch: Annotated[int, Ge(1), _LONGEST] = 1


class _Geometric(Section):
    mean: Annotated[float, Ge(0), _LONGEST]


def read_timing(given: Mapping[str, Any]) -> Timing:
    keys, mean = dict(given), 0.0
    if isinstance(keys.get("delay"), Mapping):
        with located("delay"):
            mean = _Geometric.read(keys.pop("delay")).mean
    fixed = _Fixed.read(keys)
    return Timing(fixed.delay, mean, fixed.batch)
