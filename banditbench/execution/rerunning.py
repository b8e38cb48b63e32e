"""Plays a result's runs again from what the result holds, and compares."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from banditbench.api.errors import InputError
from banditbench.execution.executing import execute
from banditbench.execution.options import ExecutionOptions
from banditbench.execution.runner import Progress, Runner
from banditbench.registry.catalogue import Registry
from banditbench.results.comparing import changes_between, compare_runs
from banditbench.results.dimensions import renumbered, runs_of, whole
from banditbench.results.files import read
from banditbench.results.suites import runs_played, suite_of, tuned_in
from banditbench.suite.plan import Plan, SuiteOptions, make_plan
from banditbench.system.limits import explaining_lack_of_memory


@dataclass
class Rerun:
    """What playing a result again showed.

    Attributes:
        runs: How many were played.
        differences: A line for each pair whose numbers differ.
        changes: A line for each change in code, in a version or in the processor.
        rounded: How many runs differ by no more than the rounding of another processor.
    """

    runs: int = 0
    differences: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    rounded: int = 0


@explaining_lack_of_memory()
def rerun(
    result: xr.Dataset | str | os.PathLike[str],
    *,
    plugins: Sequence[str | Path | type] = (),
    stored_plugins: bool = False,
    jobs: int | None = None,
    timeout: float | None = None,
    scheduler: Any = None,
    wait: float = ExecutionOptions.wait,
) -> Rerun:
    """Play a result's runs again, without the cache.

    Loose plugins come from `plugins`, or else from where they were. `stored_plugins` runs the copies in the
    result instead: that is code from whoever made it.
    """
    dataset = result if isinstance(result, xr.Dataset) else read(Path(result))
    options = ExecutionOptions(jobs=jobs, timeout=timeout, scheduler=scheduler, wait=wait)
    return replay(dataset, plugins, stored_plugins, options)


def replay(
    dataset: xr.Dataset,
    plugins: Sequence[Any],
    stored_plugins: bool,
    options: ExecutionOptions,
    progress: Progress = lambda *_: None,
) -> Rerun:
    dataset, outcome, registry = whole(dataset), Rerun(), Registry()
    with tempfile.TemporaryDirectory() as folder:
        registry.add_all(plugins or _plugin_files(dataset, Path(folder) if stored_plugins else None))
        for then, now in played_again(dataset, registry, replace(options, cache=False), progress):
            comparison = compare_runs(then, now)
            outcome.runs += int(then["final_regret"].count())
            outcome.differences += comparison.differences
            outcome.rounded += comparison.rounded
            outcome.changes += [line for line in changes_between(then, now) if line not in outcome.changes]
    if not outcome.runs:
        raise InputError("it holds no finished run")
    return outcome


def played_again(
    dataset: xr.Dataset, registry: Registry, options: ExecutionOptions, progress: Progress = lambda *_: None
) -> Iterator[tuple[xr.Dataset, xr.Dataset]]:
    """For each seed of a result: its runs as they were, and as they are now."""
    seeds, numbers = runs_of(dataset)
    for seed in np.unique(seeds).tolist():
        then = renumbered(dataset.isel(run=seeds == seed), numbers[seeds == seed].tolist())
        if then["final_regret"].count():
            with Runner(options, progress) as runner:
                now = execute(_plan_of(then, seed, registry), runner)
            yield then, now


def _plan_of(dataset: xr.Dataset, seed: int, registry: Registry) -> Plan:
    """With the settings that tuning chose then, and the runs that each pair had."""
    played, runs = runs_played(dataset), {}
    if json.loads(dataset.attrs["suite"]).get("precision"):
        for i, j in np.argwhere((played > 0) & (played < played.max())):
            runs[dataset["scenario"].values[i], dataset["policy"].values[j]] = int(played[i, j])
    return replace(make_plan(suite_of(dataset, seed), SuiteOptions(), registry), tuned=tuned_in(dataset), runs=runs)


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
