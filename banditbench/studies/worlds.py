"""The scenarios that a challenge tries: each is a step from an earlier one, taken as its environment allows."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from banditbench.api.environment import Environment
from banditbench.api.errors import InputError
from banditbench.model.labels import to_json
from banditbench.model.pairs import Scenario, has_class_hook
from banditbench.provenance.blame import cause_of
from banditbench.registry.catalogue import Registry
from banditbench.registry.docstrings import description_of
from banditbench.suite.knobs import position_of, ranges_of, value_at
from banditbench.suite.tables import TableReader
from banditbench.suite.values import checked_parameters

_STEP = 0.2  # of a parameter's range


@dataclass(frozen=True)
class World:
    """A scenario, and the name of the suite's scenario that it descends from."""

    name: str
    origin: str = field(compare=False)
    scenario: Scenario = field(compare=False)

    @property
    def parameters(self) -> dict[str, Any]:
        """In a copy, and as a suite file would give them."""
        given: dict[str, Any] = json.loads(to_json(dict(self.scenario.parameters)))
        return {name: value for name, value in given.items() if value is not None}


def can_move(cls: type[Environment]) -> bool:
    return has_class_hook(cls, "neighbour") or bool(ranges_of(cls))


def step_from(world: World, name: str, registry: Registry, rng: np.random.Generator) -> World:
    cls, horizon, parameters = world.scenario.cls, world.scenario.horizon, world.parameters
    ranges = ranges_of(cls)
    for key in (each for each in ranges if len(ranges) == 1 or rng.random() < 0.5):
        position = position_of(ranges[key], parameters.get(key, description_of(cls).parameters[key].default))
        parameters[key] = value_at(ranges[key], float(np.clip(position + _STEP * rng.standard_normal(), 0, 1)))
    try:
        if has_class_hook(cls, "neighbour"):
            parameters = cls.neighbour(horizon, parameters, rng)
            if not isinstance(parameters, dict):
                raise InputError(f"`neighbour` should return a dict of parameters, not {parameters!r:.40}")
        parameters = checked_parameters(cls, parameters, registry, TableReader(Path()), horizon)
    except Exception as error:
        raise InputError(
            f"the environment '{cls.name}' cannot move on from '{world.origin}': {cause_of(error)}"
        ) from None
    return World(name, world.origin, replace(world.scenario, name=name, parameters=parameters, labels={}, readings={}))
