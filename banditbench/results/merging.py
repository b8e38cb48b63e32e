"""Joins results that hold other policies, scenarios or runs."""

import json
import os
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from banditbench.analysis.metrics import whole
from banditbench.errors import InputError, located
from banditbench.results.coordinates import column
from banditbench.results.files import finished, load
from banditbench.results.memory import refuse_if_too_large
from banditbench.results.schema import NOT_ASKED_FOR, PER_PAIR, PER_RUN, blank_of, stamped, to_json

Part = xr.Dataset | str | os.PathLike[str]
_IDENTITY = {"scenario": ("environment", "horizon", "scenario_parameters", "scenario_code"), "policy": ("policy_code",)}
_STATUSES = ("skipped", "failed", "ok")  # the later wins


def merge(*parts: Part | Iterable[Part]) -> xr.Dataset:
    """Join result files or datasets. A run that several hold counts once.

    Raises:
        InputError: If things share a name but differ, if a part adds no run, or if the policies of a
            scenario would share no run to be compared on.
    """
    given: list[Any] = [
        each for part in parts for each in ([part] if isinstance(part, xr.Dataset | str | os.PathLike) else part)
    ]
    if len(given) < 2:
        raise InputError("give at least two results to merge")
    names = [f"dataset {i}" if isinstance(each, xr.Dataset) else str(each) for i, each in enumerate(given, 1)]
    datasets, runs = _on_common_runs([whole(each if isinstance(each, xr.Dataset) else load(each)) for each in given])
    merged = _empty(datasets, runs)
    for dimension in PER_PAIR:
        merged = _described(merged, dimension, datasets, names)
    for name, dataset in zip(names, datasets, strict=True):
        with located(name):
            _pour(dataset, merged)
    _refuse_repeats_and_strangers(merged)
    return finished(stamped(merged.assign_attrs(_provenance(datasets, sorted(runs)))))


def runs_of(dataset: xr.Dataset) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each entry along `run`: its seed, and its number under that seed."""
    if "seed" in dataset.coords:
        return dataset["seed"].values, dataset["seed_run"].values
    return np.full(dataset.sizes["run"], dataset.attrs["seed"]), dataset["run"].values


def _on_common_runs(datasets: list[xr.Dataset]) -> tuple[list[xr.Dataset], dict[int, range]]:
    """Each seed's runs get a range of their own along `run`."""
    counts: dict[int, int] = {}
    for seeds, numbers in map(runs_of, datasets):
        for seed in dict.fromkeys(seeds.tolist()):
            counts[seed] = max(counts.get(seed, 0), int(numbers[seeds == seed].max()) + 1)
    ends = np.cumsum(list(counts.values()))
    places = {seed: range(end - count, end) for (seed, count), end in zip(counts.items(), ends, strict=True)}
    relabelled = []
    for dataset in datasets:
        labels = [places[seed][number] for seed, number in zip(*runs_of(dataset), strict=True)]
        if "traced_run" in dataset.dims:
            new = dict(zip(dataset["run"].values, labels, strict=True))
            dataset = dataset.isel(traced_run=np.isin(dataset["traced_run"], list(new)))
            dataset = dataset.assign_coords(traced_run=[new[run] for run in dataset["traced_run"].values])
        relabelled.append(dataset.drop_vars(["seed", "seed_run"], errors="ignore").assign_coords(run=labels))
    return relabelled, places


def _empty(datasets: list[xr.Dataset], runs: dict[int, range]) -> xr.Dataset:
    coordinates: dict[Any, Any] = {}
    for dimension in dict.fromkeys(name for each in datasets for name in each.dims):
        values = np.concatenate([each[dimension].values for each in datasets if dimension in each.dims])
        coordinates[dimension] = (
            np.array(list(dict.fromkeys(values)), object) if dimension in PER_PAIR else np.unique(values)
        )
    variables = {
        name: each.variable for dataset in datasets for name, each in dataset.data_vars.items() if each.ndim > 1
    }
    shapes = {name: [len(coordinates[dimension]) for dimension in each.dims] for name, each in variables.items()}
    refuse_if_too_large(
        sum(float(np.prod(shapes[name], dtype=float)) * each.dtype.itemsize for name, each in variables.items())
    )
    merged = xr.Dataset(
        {
            name: (each.dims, np.full(shapes[name], blank_of(name, each.dtype), each.dtype), each.attrs)
            for name, each in variables.items()
        },
        coordinates,
    )
    merged["status"].values[:], merged["reason"].values[:], merged["parameters"].values[:] = (
        "skipped",
        NOT_ASKED_FOR,
        "{}",
    )
    if len(runs) == 1:
        return merged
    seeds, numbers = np.array([(seed, number) for seed, place in runs.items() for number in range(len(place))])[
        merged["run"]
    ].T
    return merged.assign_coords(seed=("run", seeds), seed_run=("run", numbers))


def _described(merged: xr.Dataset, dimension: str, datasets: list[xr.Dataset], names: list[str]) -> xr.Dataset:
    """Add all that runs along `dimension` alone: labels, parameters, digests. The parts must agree on it."""
    facts: dict[Any, dict[str, tuple[Any, str]]] = {}
    for source, dataset in zip(names, datasets, strict=True):
        for name, variable in dataset.variables.items():
            if variable.dims != (dimension,) or name == dimension:
                continue
            known = facts.setdefault(name, {})
            for entry, value in zip(dataset[dimension].values, variable.values.tolist(), strict=True):
                if value != value or (value == "" and name in dataset.coords):
                    continue
                earlier, first = known.setdefault(entry, (value, source))
                if earlier != value and name in _IDENTITY[dimension]:
                    what = _difference(str(name), earlier, value)
                    raise InputError(f"the {dimension} '{entry}' differs between {first} and {source} in {what}")
    for name, known in facts.items():
        values = (dimension, column([known.get(entry, (None,))[0] for entry in merged[dimension].values]))
        holder = next(each for each in datasets if name in each.variables)
        key = f"{dimension}_{name}" if name in merged.variables else name
        merged = (
            merged.assign_coords({key: values})
            if name in holder.coords
            else merged.assign({key: (*values, holder[name].attrs)})
        )
    return merged


def _difference(name: str, first: Any, second: Any) -> str:
    if name != "scenario_parameters":
        return "its code" if name.endswith("_code") else f"its {name}: {first} and {second}"
    ours, theirs = json.loads(first), json.loads(second)
    return ", ".join(f"`{key}`" for key in ours | theirs if ours.get(key) != theirs.get(key))


def _pour(part: xr.Dataset, merged: xr.Dataset) -> None:
    places = {dimension: merged.get_index(dimension).get_indexer(part[dimension].values) for dimension in part.dims}

    def where(name: Any) -> Any:
        return np.ix_(*(places[dimension] for dimension in part[name].dims))

    held, had = part["final_regret"].notnull().values, ~np.isnan(merged["final_regret"].values[where("final_regret")])
    if had.any() and not (held & ~had).any():
        raise InputError("it adds no run: the results before it hold them all, and none may count twice")
    rank = np.vectorize(_STATUSES.index)
    before = merged["status"].values[where("status")]
    wins = (rank(part["status"].values) > rank(before)) | (merged["reason"].values[where("status")] == NOT_ASKED_FOR)
    for name, variable in part.data_vars.items():
        if variable.ndim == 1:
            continue
        new, old = variable.values, merged[name].values[where(name)]
        if name == "seconds":
            new = np.nan_to_num(old) + new * (held & ~had).sum(axis=2) / np.maximum(1, held.sum(axis=2))
        elif name == "parameters":
            _refuse(part, (before == "ok") & (part["status"].values == "ok") & (old != new), "has other parameters")
        elif variable.dims[:3] == PER_RUN:
            _refuse(
                part,
                ~np.isclose(old, new, rtol=1e-9, atol=0) & ~np.isnan(old + new),
                "has other numbers for the same run",
            )
        present = (
            wins
            if new.dtype == object
            else ~np.isnan(new)
            if new.dtype.kind == "f"
            else new != blank_of(name, new.dtype)
        )
        merged[name].values[where(name)] = np.where(present, new, old)


def _refuse(part: xr.Dataset, clashes: NDArray[np.bool_], fault: str) -> None:
    if clashes.any():
        i, j = np.unravel_index(clashes.argmax(), clashes.shape)[:2]
        raise InputError(
            f"'{part['policy'].values[j]}' in '{part['scenario'].values[i]}' {fault} than in the results before it"
        )


def _refuse_repeats_and_strangers(merged: xr.Dataset) -> None:
    """Both can happen only where seeds are mixed."""
    seeds = merged["seed"].values if "seed" in merged.coords else np.zeros(0)
    rewards, policies = merged["total_reward"].values, merged["policy"].values
    for scenario, table in zip(merged["scenario"].values, rewards, strict=True) if len(seeds) else ():
        held = ~np.isnan(table)
        for i, j in np.argwhere(np.outer(held.any(axis=1), held.any(axis=1)) & ~(held @ held.T))[:1]:
            raise InputError(
                f"'{policies[i]}' and '{policies[j]}' in '{scenario}' share no run to be compared on; use one seed"
            )
        for policy, row in zip(policies, table, strict=True):
            for first, second in combinations(np.unique(seeds), 2):
                one, other = (row[(seeds == seed) & ~np.isnan(row)] for seed in (first, second))
                shared = min(len(one), len(other))
                if np.array_equal(one[:shared], other[:shared]) and (one[:shared] % 1).any() and len(set(one)) > 1:
                    raise InputError(
                        f"'{policy}' in '{scenario}' has the same runs under the seeds {first} and {second}, "
                        "so they would count twice: that scenario fixes its own noise"
                    )


def _provenance(datasets: list[xr.Dataset], seeds: list[int]) -> dict[str, Any]:
    def all_of(key: str) -> list[Any]:
        return [json.loads(each.attrs[key]) for each in datasets]

    suites = all_of("suite")
    requests = {
        key: list({to_json(table): table for suite in suites for table in suite.get(key, [])}.values())
        for key in ("claims", "figures")
    }
    versions: dict[str, dict[str, None]] = {}
    for name, version in (item for each in all_of("versions") for item in each.items()):
        versions.setdefault(name, {})[version] = None
    return datasets[0].attrs | {
        "title": "; ".join(dict.fromkeys(each.attrs["title"] for each in datasets)),
        "seed": seeds[0] if len(seeds) == 1 else np.array(seeds),
        "suite": to_json(suites[0] | requests),
        "versions": to_json({name: " and ".join(known) for name, known in versions.items()}),
        "plugin_files": to_json({path: files for each in all_of("plugin_files") for path, files in each.items()}),
        "horizon_changed": max(each.attrs["horizon_changed"] for each in datasets),
        "command": "",
    }
