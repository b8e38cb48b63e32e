"""Labels and swept parameters, as coordinates along `scenario` and `policy`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditbench.model.labels import as_label_value, spell_value
from banditbench.model.pairs import LabelValue, Scenario
from banditbench.model.variables import DISPLAY_NAMES, RESERVED
from banditbench.registry.docstrings import description_of
from banditbench.suite.expand import Entrant


def coordinates_of(
    scenarios: Sequence[Scenario], entrants: Sequence[Entrant], metrics: Sequence[str]
) -> dict[str, tuple[str, NDArray[Any]]]:
    policies = [each.variant for each in entrants]
    columns: dict[str, tuple[str, Sequence[LabelValue | None]]] = {
        "scenario": ("scenario", [each.name for each in scenarios]),
        "environment": ("scenario", [each.cls.name for each in scenarios]),
        "horizon": ("scenario", [each.horizon for each in scenarios]),
        "policy": ("policy", [each.label for each in policies]),
        "algorithm": ("policy", [each.cls.name for each in policies]),
        "oracle": ("policy", [each.is_oracle for each in policies]),
    }

    shown = {"scenario": [each.display_name for each in scenarios], "policy": [each.display_name for each in entrants]}
    for dimension, names in shown.items():
        if any(names):
            columns[DISPLAY_NAMES[dimension]] = dimension, names

    def add(dimension: str, name: str, values: Sequence[LabelValue | None]) -> None:
        while name in columns or name in RESERVED or name in metrics:
            name = f"{dimension}_{name}"
        columns[name] = dimension, values

    for name in dict.fromkeys(name for each in scenarios for name in each.labels):
        add("scenario", name, [each.labels.get(name) for each in scenarios])
    for name in dict.fromkeys(name for each in policies for name in each.parameters):
        add("policy", name, [_value_of(name, each) for each in entrants])
    return {name: (dimension, column(values)) for name, (dimension, values) in columns.items()}


def column(values: Sequence[LabelValue | None]) -> NDArray[Any]:
    """Numbers, with NaN for what is missing; or, if they cannot all be kept as numbers, text with "" for it."""
    present = [value for value in values if value is not None]
    complete = len(present) == len(values)
    if complete and all(isinstance(value, bool) for value in values):
        return np.array(values)
    if complete and all(type(value) is int and abs(value) < 2**63 for value in values):
        return np.array(values, np.int64)
    if all(map(_is_exact_as_a_float, present)):
        return np.array([np.nan if value is None else value for value in values], float)
    return np.array([as_text(value) for value in values], object)


def _value_of(parameter: str, entrant: Entrant) -> LabelValue | None:
    """A tuned parameter has none here: `parameters` has what was chosen."""
    if entrant.search and parameter in entrant.search.ranges:
        return None
    policy = entrant.variant
    declared = description_of(policy.cls).parameters.get(parameter)
    value = policy.parameters.get(parameter, declared.default if declared else None)
    return None if value is None else as_label_value(value)


def _is_exact_as_a_float(value: LabelValue) -> bool:
    return isinstance(value, float) or (type(value) is int and abs(value) < 2**1023 and float(value) == value)


def as_text(value: LabelValue | None) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else spell_value(value)
