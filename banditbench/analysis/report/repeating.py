"""What a reader of the report needs to repeat its experiment."""

import json
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import xarray as xr

from banditbench.analysis.display import display_names
from banditbench.api.history import History
from banditbench.model.status import Status
from banditbench.model.tuning import on_own_scenarios
from banditbench.model.variables import DISPLAY_NAMES
from banditbench.results.dimensions import runs_of
from banditbench.results.suites import runs_played, suite_of, tuned_in
from banditbench.suite.writing import as_toml

_SUITE = "repeat.toml"


@dataclass(frozen=True)
class Recipe:
    """`commands` repeat the experiment from the `files`, but for what is `lacking`. `rerun` needs the result file."""

    rerun: str
    commands: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    lacking: list[str] = field(default_factory=list)


def recipe_for(dataset: xr.Dataset, file: str) -> Recipe:
    rerun = shlex.join(["banditbench", "results", "rerun", file])
    plugins = json.loads(dataset.attrs["plugin_files"])
    command = dataset.attrs["command"]
    if command and not plugins and not re.search(r"[/\\]", command) and not Path(shlex.split(command)[3]).suffix:
        return Recipe(rerun, [command])  # a named suite, which the reader can install
    if not (dataset["status"] == Status.OK).any():
        return Recipe(rerun)

    seeds, numbers = runs_of(dataset)
    first = dataset.isel(run=seeds == seeds[0]).assign_coords(run=numbers[seeds == seeds[0]])
    suite, lacking = {"title": dataset.attrs["title"], **suite_of(first, int(seeds[0]))}, []
    stated = json.loads(dataset.attrs["suite"])
    suite["doubt"] = stated.get("doubt")
    if stated.get("precision"):  # each pair then finds its own number of runs, from the least that any had
        suite |= {key: stated.get(key) for key in ("precision", "most_runs")}
        for entry, runs in zip(suite["scenarios"], filter(any, runs_played(first).tolist()), strict=True):
            entry["runs"] = min(filter(None, runs))
    if not (first["final_regret"].notnull().any("run") >= dataset["final_regret"].notnull().any("run")).all():
        lacking.append(f"the pairs that were not played under the seed {seeds[0]}")
    if tuned := tuned_in(first):
        suite["tuning"] = on_own_scenarios(stated.get("tuning", {}))
        if any(each.held_out for each in tuned.values()):
            lacking.append("the scenarios that its policies were tuned on, so it tunes on those that it reports")
    labels = {dimension: display_names(dataset, dimension) for dimension in DISPLAY_NAMES}
    for dimension, entries in {"scenario": suite["scenarios"], "policy": suite["policies"]}.items():
        for entry in entries:
            entry |= {"label": shown} if (shown := labels[dimension][entry["name"]]) != entry["name"] else {}
            if len(entry.get("scenarios", ())) == len(suite["scenarios"]):
                del entry["scenarios"]
            for key in [key for key, value in entry.items() if isinstance(value, History | np.ndarray)]:
                entry[key] = "DATA.csv"
                lacking.append(f"the data of {entry['name']}, which only the result file holds")
    suite = {key: value for key, value in ({"plugins": list(plugins)} | suite).items() if value or key == "seed"}
    files = {_SUITE: as_toml(suite, "# Repeats the experiment of a report.", [], Path())}
    files |= {name: text for sources in plugins.values() for name, text in sources.items()}
    commands = [
        f"banditbench suite run {_SUITE}" + (f" --seed {seed} -o seed-{seed}.nc" if len(set(seeds)) > 1 else "")
        for seed in dict.fromkeys(seeds)
    ]
    return Recipe(rerun, commands, files, lacking)
