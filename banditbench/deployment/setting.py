"""Reads what `online` is given: the problem's keywords, and the policy with any setting that tuning chose."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import numpy as np
from annotated_types import Le

from banditbench.api.errors import InputError, located
from banditbench.api.parameters import Count, NonNegative, Probability, Whole
from banditbench.api.problem import Hints, Problem
from banditbench.execution.inspecting import MOST_ARMS
from banditbench.model.labels import parse, select
from banditbench.model.pairs import Variant
from banditbench.model.section import Section
from banditbench.model.tuning import Tuned
from banditbench.registry.catalogue import Registry
from banditbench.simulation.stage import Stage, check_arrays
from banditbench.suite.expand import entrants_in
from banditbench.suite.knobs import with_values

if TYPE_CHECKING:
    import xarray as xr

Results: TypeAlias = "xr.Dataset | str | os.PathLike[str]"


class _Keywords(Section):
    """Those of `Problem`, but for its arrays."""

    arms: Annotated[Count, Le(MOST_ARMS)]
    horizon: Count | None = None
    reward_range: tuple[float, float] | None = None
    noise: NonNegative | None = None
    order: Whole | None = None
    intercept_bound: NonNegative | None = None
    history: tuple[float, ...] = ()
    delay: NonNegative | None = None
    batch: Count = 1
    max_queries: Whole = 0
    query_cost: NonNegative = 0.0
    query_prices: tuple[NonNegative, ...] = ()
    query_failure: Probability = 0.0
    hints: dict[str, Any] = {}  # noqa: RUF012


class Told(Problem):
    """A problem that notes which attributes are read, in `hints.read`. Reading a horizon that it lacks is refused."""

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        if name in Problem.__dataclass_fields__ and isinstance(hints := super().__getattribute__("hints"), Hints):
            hints.read.add(name)
        if name == "horizon" and value is None:
            raise InputError("with these parameters it plans for a number of rounds; pass `horizon`")
        return value

    def __repr__(self) -> str:
        return f"Told({vars(self)})"


def problem_fields(keywords: dict[str, Any]) -> dict[str, Any]:
    """Checked, and with their defaults. `reward_range` is None if it was left out."""
    arrays = {name: keywords.get(name) for name in Stage._fields}
    fields = dict(_Keywords.read({name: value for name, value in keywords.items() if name not in arrays}))
    if fields["reward_range"] and not fields["reward_range"][0] < fields["reward_range"][1]:
        raise InputError("reward_range: its first number should be below its second")
    for name, given in arrays.items():
        with located(name):
            fields[name] = None if given is None else as_array(name, given)
    check_arrays(Problem(**fields))
    return fields | {"hints": Hints(fields["hints"])}


def as_array(name: str, given: Any) -> Any:
    try:
        array = np.asarray(given, float if name == "features" else None)
    except (TypeError, ValueError):
        raise InputError("should be an array, with a row of numbers or a flag for each arm") from None
    if name == "available" and array.dtype != bool:  # positions of arms could be taken for flags
        raise InputError("should hold True or False for each arm")
    return array


def variant_for(policy: Any, registry: Registry, results: "Results | None", scenario: str | None) -> Variant:
    with located("results"):
        policy, tuned = (policy, None) if results is None else _as_tuned(policy, results, scenario)
    entrants = list(entrants_in(policy, registry, Path()))
    if len(entrants) != 1:
        raise InputError("policy: a sweep is several policies; give one")
    variant = entrants[0].variant
    if variant.is_oracle:
        raise InputError(f"the policy '{variant}' is an oracle: only a simulation can tell it the truth")
    if entrants[0].search and not tuned:
        raise InputError(f"the policy '{variant}' takes its setting from a run that tuned it; pass `results`")
    return with_values(variant, tuned.chosen) if tuned else variant


def _as_tuned(policy: Any, results: Results, scenario: str | None) -> tuple[dict[str, Any], Tuned | None]:
    """The policy as the suite had it, and how it was tuned."""
    from banditbench.results.files import read

    if isinstance(policy, dict):
        raise InputError("give the policy by its label there, not as a dict")
    dataset = read(Path(results)) if isinstance(results, str | os.PathLike) else results
    for dimension in {"scenario", "policy"} - set(dataset.dims):
        dataset = dataset.expand_dims(dimension)
    labels = select(dataset["policy"].values.tolist(), str(getattr(policy, "name", policy)), "policy")
    if len(labels) > 1:
        raise InputError(f"give one of {', '.join(labels)}")
    wanted = {"policy": labels[0], "scenario": select(dataset["scenario"].values.tolist(), scenario or "*", "scenario")}
    texts: list[str] = dataset["tuning"].sel(wanted).values.tolist() if "tuning" in dataset else []
    records = [Tuned.from_json(each) for each in texts if each]
    if any(each.chosen != records[0].chosen for each in records):
        raise InputError(f"'{labels[0]}' has a setting for each scenario; pass `scenario`")
    spells_ranges = isinstance(parse(labels[0])[1].get("tune"), dict)
    ranges = {"tune": records[0].ranges} if records and not spells_ranges else {}
    return {"name": labels[0], **ranges}, records[0] if records else None
