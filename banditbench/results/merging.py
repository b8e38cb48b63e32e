"""Joins results that hold other policies, scenarios or runs."""

import json
import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from banditbench.api.errors import InputError, located
from banditbench.model.labels import to_json
from banditbench.model.pairs import LabelValue
from banditbench.model.status import NOT_ASKED_FOR, Status
from banditbench.model.variables import DISPLAY_NAMES, PER_PAIR, PER_RUN, VARIABLES
from banditbench.results.arms import arm_names_of, with_arm_names
from banditbench.results.attributes import INCOMPARABLE, stamped
from banditbench.results.coordinates import as_text, column
from banditbench.results.dimensions import renumbered, runs_of
from banditbench.results.stored import tables_among
from banditbench.system.limits import refuse_if_too_large

# Two things of one name are the same thing if they agree in these.
_IDENTITY = {"scenario": ("environment", "horizon", "scenario_code"), "policy": ("policy_code",)}


@dataclass(frozen=True)
class Part:
    """A result with all its dimensions, and what errors call it."""

    name: str
    dataset: xr.Dataset


def merged(parts: list[Part]) -> xr.Dataset:
    _refuse_other_parameters(parts)
    places = _places_of_seeds(parts)
    parts = [Part(each.name, _placed(each.dataset, places)) for each in parts]
    result = _blank(parts, places)
    for dimension in PER_PAIR:
        result = _described(result, dimension, parts)
    for part in parts:
        with located(part.name):
            _pour(part.dataset, result)
    names = {name: arms for part in parts for name, arms in arm_names_of(part.dataset).items()}
    result = with_arm_names(result, names)
    if len(places) > 1:
        _refuse_strangers(result)
        _refuse_repeats(result)
    return stamped(result.assign_attrs(_attributes([each.dataset for each in parts], sorted(places))))


def _refuse_other_parameters(parts: list[Part]) -> None:
    """Parameters that both leave to the environment are its own affair: a drawn one chooses others for each seed."""
    first_seen: dict[str, tuple[Part, Any, dict[str, Any], set[str]]] = {}
    for part in parts:
        columns = ("scenario", "environment", "scenario_parameters", "scenario_defaults")
        for name, environment, text, left in zip(*(part.dataset[each].values for each in columns), strict=True):
            values, defaults = json.loads(text), set(left.split(", "))
            first, its_environment, its_values, its_defaults = first_seen.setdefault(
                name, (part, environment, values, defaults)
            )
            given = [key for key in values | its_values if key not in defaults & its_defaults]
            differing = [f"`{key}`" for key in given if values.get(key) != its_values.get(key)]
            if differing and environment == its_environment:
                raise InputError(
                    f"the scenario '{name}' differs between {first.name} and {part.name} in {', '.join(differing)}"
                )


def _places_of_seeds(parts: list[Part]) -> dict[int, range]:
    """Each seed's runs get a range of their own along `run`."""
    counts: dict[int, int] = {}
    for seeds, numbers in (runs_of(each.dataset) for each in parts):
        for seed in dict.fromkeys(seeds.tolist()):
            counts[seed] = max(counts.get(seed, 0), int(numbers[seeds == seed].max()) + 1)
    ends = np.cumsum(list(counts.values()))
    return {seed: range(end - count, end) for (seed, count), end in zip(counts.items(), ends, strict=True)}


def _placed(dataset: xr.Dataset, places: dict[int, range]) -> xr.Dataset:
    runs = [places[seed][number] for seed, number in zip(*runs_of(dataset), strict=True)]
    return renumbered(dataset.drop_vars(["seed", "seed_run"], errors="ignore"), runs)


def _blank(parts: list[Part], places: dict[int, range]) -> xr.Dataset:
    """Room for all that the parts hold for each pair."""
    datasets = [each.dataset for each in parts]
    coordinates: dict[Any, Any] = {}
    for dimension in dict.fromkeys(name for each in datasets for name in each.dims):
        values = np.concatenate([each[dimension].values for each in datasets if dimension in each.dims])
        in_order_given = dimension in PER_PAIR
        coordinates[dimension] = np.array(list(dict.fromkeys(values)), object) if in_order_given else np.unique(values)
    samples = {name: each.variable for dataset in datasets for name, each in dataset.items() if each.ndim > 1}
    shapes = {name: [len(coordinates[dimension]) for dimension in each.dims] for name, each in samples.items()}
    refuse_if_too_large(sum(math.prod(shapes[name]) * each.dtype.itemsize for name, each in samples.items()))
    variables = {}
    for name, sample in samples.items():
        dtype = object if sample.dtype.kind == "U" else sample.dtype
        variables[name] = sample.dims, np.full(shapes[name], _blank_of(name, sample), dtype), sample.attrs
    result = xr.Dataset(variables, coordinates)
    result["status"].values[:] = Status.SKIPPED.value
    result["reason"].values[:] = NOT_ASKED_FOR
    result["parameters"].values[:] = to_json({})
    if len(places) == 1:
        return result
    runs = np.array([(seed, number) for seed, place in places.items() for number in range(len(place))])
    seeds, numbers = runs[result["run"]].T
    return result.assign_coords(seed=("run", seeds), seed_run=("run", numbers))


def _blank_of(name: Any, sample: xr.Variable) -> Any:
    if name in VARIABLES:
        return VARIABLES[name].content.blank
    return {"f": np.nan, "O": "", "U": ""}.get(sample.dtype.kind, 0)  # a metric, or a variable of the user's


def _described(result: xr.Dataset, dimension: str, parts: list[Part]) -> xr.Dataset:
    """Add all that runs along `dimension` alone: labels, parameters, digests. The parts must agree on the identity."""
    facts: dict[Any, dict[str, tuple[Any, str]]] = {}  # by variable and entry: the value, and the part that gave it
    for part in parts:
        for name, variable in part.dataset.variables.items():
            if variable.dims != (dimension,) or name == dimension:
                continue
            known = facts.setdefault(name, {})
            for entry, value in zip(part.dataset[dimension].values, variable.values.tolist(), strict=True):
                if value != value or value == "":  # another part may know it
                    continue
                earlier, first = known.setdefault(entry, (value, part.name))
                must_agree = name in _IDENTITY[dimension] or _is_a_label(name, part.dataset)
                if must_agree and as_text(earlier) != as_text(value):
                    what = _difference(str(name), earlier, value)
                    raise InputError(f"the {dimension} '{entry}' differs between {first} and {part.name} in {what}")
    for name, known in facts.items():
        holder = next(each.dataset for each in parts if name in each.dataset.variables)
        found = _defaults_of(name, parts) if dimension == "policy" and name in holder.coords else {}
        found |= {entry: value for entry, (value, _) in known.items()}
        blank = "" if holder[name].dtype.kind in "OU" and not known else None
        values = column([found.get(entry, blank) for entry in result[dimension].values])
        key = f"{dimension}_{name}" if name in result.variables else name
        if name in holder.coords:
            result = result.assign_coords({key: (dimension, values)})
        else:
            result = result.assign({key: (dimension, values, holder[name].attrs)})
    return result


def _is_a_label(name: Any, dataset: xr.Dataset) -> bool:
    """A scenario's labels place it on the axes of figures and claims."""
    return name in dataset.coords and dataset[name].dims == ("scenario",) and name != DISPLAY_NAMES["scenario"]


def _defaults_of(name: str, parts: list[Part]) -> dict[str, Any]:
    """A part in which no label spells a parameter lacks its coordinate, though its policies may have a value."""
    found = {}
    for dataset in (each.dataset for each in parts if name not in each.dataset.coords):
        tuned = dataset["tuning"].values != "" if "tuning" in dataset else False
        played = (dataset["status"].values == Status.OK) & np.logical_not(tuned)
        for j, label in enumerate(dataset["policy"].values):
            texts = set(dataset["parameters"].values[played[:, j], j])
            values = [json.loads(each).get(name.removeprefix("policy_")) for each in texts]
            if values and isinstance(values[0], LabelValue) and all(each == values[0] for each in values):
                found[label] = values[0]
    return found


def _difference(name: str, first: Any, second: Any) -> str:
    if not name.endswith("_code"):
        return f"its {name}: {first} and {second}"
    if first.startswith(INCOMPARABLE) != second.startswith(INCOMPARABLE):
        return "its digest: that of release 1.0.0 cannot show that the code is the same, so run that part again"
    return "its code"


def _pour(part: xr.Dataset, result: xr.Dataset) -> None:
    places = {dimension: result.get_index(dimension).get_indexer(part[dimension].values) for dimension in part.dims}

    def where(name: Any) -> Any:
        return np.ix_(*(places[dimension] for dimension in part[name].dims))

    held = part["final_regret"].notnull().values
    had = ~np.isnan(result["final_regret"].values[where("final_regret")])
    if had.any() and not (held & ~had).any():
        raise InputError("it adds no run: the results before it hold them all, and none may count twice")
    rank = np.vectorize(list(Status).index)
    status, status_before = part["status"].values, result["status"].values[where("status")]
    unasked_before = result["reason"].values[where("status")] == NOT_ASKED_FOR
    says_more = (rank(status) > rank(status_before)) | unasked_before
    both_played = (status_before == Status.OK) & (status == Status.OK)
    if "tuning" in result:
        tuning = part["tuning"].values if "tuning" in part else ""
        _refuse(part, both_played & (result["tuning"].values[where("status")] != tuning), "is tuned otherwise")
    for name, variable in part.data_vars.items():
        if variable.ndim == 1:
            continue
        new, old = variable.values, result[name].values[where(name)]
        if name == "seconds":
            new = np.nan_to_num(old) + new * (held & ~had).sum(axis=2) / np.maximum(1, held.sum(axis=2))
        elif name == "parameters":
            if "seed" not in result.coords:  # with a drawn environment, what a policy chooses depends on the seed
                _refuse(part, both_played & (old != new), "has other parameters")
        elif variable.dims[:3] == PER_RUN:
            unequal = ~np.isclose(old, new, rtol=1e-9, atol=0) & ~np.isnan(old + new)
            _refuse(part, unequal, "has other numbers for the same run")
        is_text = new.dtype.kind in "OU"
        present = says_more if is_text else variable.notnull().values & (new != _blank_of(name, variable.variable))
        result[name].values[where(name)] = np.where(present, new, old)


def _refuse(part: xr.Dataset, clashes: NDArray[np.bool_], fault: str) -> None:
    if clashes.any():
        i, j = np.unravel_index(clashes.argmax(), clashes.shape)[:2]
        policy, scenario = part["policy"].values[j], part["scenario"].values[i]
        raise InputError(f"'{policy}' in '{scenario}' {fault} than in the results before it")


def _refuse_strangers(result: xr.Dataset) -> None:
    """Policies are compared on the runs that both have."""
    policies = result["policy"].values
    for scenario, held in zip(result["scenario"].values, result["total_reward"].notnull().values, strict=True):
        both_played = np.outer(held.any(axis=1), held.any(axis=1))
        if len(strangers := np.argwhere(both_played & ~(held @ held.T))):
            first, second = policies[strangers[0]]
            raise InputError(f"'{first}' and '{second}' in '{scenario}' share no run to be compared on; use one seed")


def _refuse_repeats(result: xr.Dataset) -> None:
    seeds = result["seed"].values
    for scenario, table in zip(result["scenario"].values, result["total_reward"].values, strict=True):
        for policy, row in zip(result["policy"].values, table, strict=True):
            for first, second in combinations(np.unique(seeds), 2):
                one, other = (row[(seeds == seed) & ~np.isnan(row)] for seed in (first, second))
                shared = min(len(one), len(other))
                no_coincidence = (one[:shared] % 1).any() and len(set(one)) > 1
                if no_coincidence and np.array_equal(one[:shared], other[:shared]):
                    raise InputError(
                        f"'{policy}' in '{scenario}' has the same runs under the seeds {first} and {second}, "
                        "so they would count twice: that scenario fixes its own noise"
                    )


def _attributes(datasets: list[xr.Dataset], seeds: list[int]) -> dict[str, Any]:
    def all_of(key: str) -> list[Any]:
        return [json.loads(each.attrs[key]) for each in datasets]

    def joined(key: str, word: str) -> dict[str, str]:
        values = dict.fromkeys(each.attrs[key] for each in datasets if key in each.attrs)
        return {key: word.join(values)} if values else {}

    suites = all_of("suite")
    specs: dict[str, Any] = {
        key: list({to_json(table): table for suite in suites for table in suite.get(key, [])}.values())
        for key in ("claims", "figures")
    }
    if len({suite.get("precision") for suite in suites}) > 1:
        specs["precision"] = None
    versions: dict[str, dict[str, None]] = {}
    for name, version in (item for each in all_of("versions") for item in each.items()):
        versions.setdefault(name, {})[version] = None
    return datasets[0].attrs | {
        **{name: table for each in datasets for name, table in tables_among(each.attrs).items()},
        **joined("title", "; "),
        **joined("build", " and "),
        **joined("processor", " and "),
        "seed": seeds[0] if len(seeds) == 1 else np.array(seeds),
        "suite": to_json(suites[0] | specs),
        "versions": to_json({name: " and ".join(known) for name, known in versions.items()}),
        "plugin_files": to_json({path: files for each in all_of("plugin_files") for path, files in each.items()}),
        "horizon_changed": max(each.attrs["horizon_changed"] for each in datasets),
        "tuning_changed": max(each.attrs.get("tuning_changed", 0) for each in datasets),
        "command": "",
    }
