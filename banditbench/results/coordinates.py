"""Labels and swept parameters, as coordinates along `scenario` and `policy`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditbench.engine.pair import Label
from banditbench.registry.manual import manual_of
from banditbench.results.schema import RESERVED
from banditbench.suite.expand import as_label
from banditbench.suite.plan import Plan
from banditbench.suite.spelling import spell_value


def coordinates_of(plan: Plan, metrics: Sequence[str]) -> dict[str, tuple[str, NDArray[Any]]]:
    scenarios, policies = plan.scenarios, plan.policies
    columns: dict[str, tuple[str, Sequence[Label | None]]] = {
        "scenario": ("scenario", [each.name for each in scenarios]),
        "environment": ("scenario", [each.cls.name for each in scenarios]),
        "horizon": ("scenario", [each.horizon for each in scenarios]),
        "policy": ("policy", [each.label for each in policies]),
        "algorithm": ("policy", [each.cls.name for each in policies]),
        "oracle": ("policy", [each.is_oracle for each in policies]),
    }

    def add(dimension: str, name: str, values: Sequence[Label | None]) -> None:
        while name in columns or name in RESERVED or name in metrics:
            name = f"{dimension}_{name}"
        columns[name] = dimension, values

    for name in dict.fromkeys(name for each in scenarios for name in each.labels):
        add("scenario", name, [each.labels.get(name) for each in scenarios])
    for name in dict.fromkeys(name for each in policies for name in each.parameters):
        declared = [manual_of(each.cls).parameters.get(name) for each in policies]
        values = [
            each.parameters.get(name, known and known.default) for each, known in zip(policies, declared, strict=True)
        ]
        add("policy", name, [None if value is None else as_label(value) for value in values])
    return {name: (dimension, column(values)) for name, (dimension, values) in columns.items()}


def column(values: Sequence[Label | None]) -> NDArray[Any]:
    """Numbers, with NaN for what is missing; or, if any value is not a number, text with "" for it."""
    present = [value for value in values if value is not None]
    if len(present) == len(values) and all(isinstance(value, bool) for value in values):
        return np.array(values)
    if any(isinstance(value, str | bool) for value in present):
        texts = [value if isinstance(value, str) else "" if value is None else spell_value(value) for value in values]
        return np.array(texts, dtype=object)
    return np.array([np.nan if value is None else value for value in values])
