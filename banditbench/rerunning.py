"""Plays a result's runs again from what the result holds, and compares."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from banditbench.analysis.metrics import whole
from banditbench.errors import InputError
from banditbench.registry.catalogue import Registry
from banditbench.results.files import load
from banditbench.results.merging import runs_of
from banditbench.results.schema import PER_RUN
from banditbench.running import Means, Progress, execute
from banditbench.suite.plan import Options, make_plan


@dataclass
class Rerun:
    """How many `runs` were played again, the `differences` in their numbers, and `changes` in code or versions."""

    runs: int = 0
    differences: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)


def rerun(
    result: xr.Dataset | str | os.PathLike[str],
    *,
    plugins: Sequence[str | Path | type] = (),
    stored_plugins: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
) -> Rerun:
    """Play a result's runs again, without the cache.

    Loose plugins come from `plugins`, or else from where they were. `stored_plugins` runs the copies in the
    result instead: that is code from whoever made it.
    """
    dataset = result if isinstance(result, xr.Dataset) else load(result)
    return replay(dataset, plugins, stored_plugins, Means(jobs, cache=False, scheduler=scheduler))


def replay(
    dataset: xr.Dataset, plugins: Sequence[Any], stored: bool, means: Means, progress: Progress = lambda *_: None
) -> Rerun:
    dataset, outcome, registry = whole(dataset), Rerun(), Registry()
    seeds, numbers = runs_of(dataset)
    with tempfile.TemporaryDirectory() as folder:
        for plugin in plugins or _plugin_files(dataset, Path(folder) if stored else None):
            registry.add(plugin)
        for seed in np.unique(seeds).tolist():
            then = dataset.isel(run=seeds == seed).assign_coords(run=numbers[seeds == seed])
            if then["final_regret"].count():
                now = whole(execute(make_plan(_suite_of(then, seed), Options(), registry), means, progress))
                outcome.runs += int(then["final_regret"].count())
                outcome.differences += _differences(then, now)
                outcome.changes += [line for line in _changes(then, now) if line not in outcome.changes]
    if not outcome.runs:
        raise InputError("it holds no finished run")
    return outcome


def _plugin_files(dataset: xr.Dataset, folder: Path | None) -> Iterator[Path]:
    for number, (path, sources) in enumerate(json.loads(dataset.attrs["plugin_files"]).items()):
        if folder is None:
            if not Path(path).is_file():
                raise InputError(f"its plugin {path} is not here; give it with --plugin, or use --stored-plugins")
            yield Path(path)
            continue
        home = (folder / str(number)).resolve()
        for name, text in sources.items():
            if not (file := (home / name).resolve()).is_relative_to(home):
                raise InputError(f"its stored plugin file '{name}' lies outside the plugin's folder")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
        yield home / path.replace("\\", "/").rpartition("/")[2]


def _suite_of(dataset: xr.Dataset, seed: int) -> dict[str, Any]:
    played = dataset["final_regret"].notnull()
    scenarios = []
    for name in dataset["scenario"].values[played.any(["policy", "run"]).values]:
        one = dataset.sel(scenario=name)
        defaults = one["scenario_defaults"].item().split(", ")
        given = {
            key: value for key, value in json.loads(one["scenario_parameters"].item()).items() if key not in defaults
        }
        runs = int(one["run"][played.sel(scenario=name).any("policy")].max()) + 1
        scenarios.append(
            {
                **given,
                "name": name,
                "environment": one["environment"].item(),
                "horizon": int(one["horizon"]),
                "runs": runs,
            }
        )
    policies = [
        {"name": label, "scenarios": dataset["scenario"].values[where].tolist()}
        for label, where in zip(dataset["policy"].values, played.any("run").values.T, strict=True)
        if where.any()
    ]
    checkpoints = json.loads(dataset.attrs["suite"]).get("checkpoints")
    return {"seed": seed, "checkpoints": checkpoints, "scenarios": scenarios, "policies": policies}


def _differences(then: xr.Dataset, now: xr.Dataset) -> Iterator[str]:
    names = [name for name, each in then.data_vars.items() if each.dims[:3] == PER_RUN and name in now]
    before, after = xr.align(then[[*names, "status"]], now[[*names, "status", "reason"]], join="inner")
    played = before["final_regret"].notnull()
    differing = xr.zeros_like(played)
    for name in names:
        unequal = (before[name] != after[name]) & before[name].notnull()
        if name == "regret":  # a merged result may have other checkpoints
            unequal &= after[name].notnull()
        differing |= unequal.any([each for each in unequal.dims if each not in PER_RUN])
    for i, j in np.argwhere(differing.any("run").values):
        old, new = (each.isel(scenario=i, policy=j) for each in (before, after))
        pair = f"{old['policy'].item()} in {old['scenario'].item()}"
        if new["status"] != "ok":
            yield f"{pair} is now {new['status'].item()}: {new['reason'].item()}"
            continue
        means = (float(each["final_regret"].where(played.values[i, j]).mean()) for each in (old, new))
        count = f"{int(differing[i, j].sum()):,} of {int(played[i, j].sum()):,} runs"
        yield f"{pair}, in {count}; mean regret was {next(means):.10g} and is {next(means):.10g}"


def _changes(then: xr.Dataset, now: xr.Dataset) -> Iterator[str]:
    before, after = (json.loads(each.attrs["versions"]) for each in (then, now))
    yield from (
        f"{name} was {before[name]} and is {after[name]}"
        for name in before
        if after.get(name, before[name]) != before[name]
    )
    for dimension, kind in {"scenario": "environment", "policy": "algorithm"}.items():
        old, new = xr.align(then[f"{dimension}_code"], now[f"{dimension}_code"], join="inner")
        yield from (f"the code of {name}" for name in dict.fromkeys(old[kind].values[old.values != new.values]))
