"""The call of `online` that deploys a result's winner as it was played."""

import json
from dataclasses import fields
from typing import Any

import xarray as xr

from banditbench.analysis.metrics import deciding_metric
from banditbench.analysis.ranking import Ranking
from banditbench.analysis.standings import Standings
from banditbench.api.problem import Problem
from banditbench.model.labels import parse, spell
from banditbench.model.status import Status
from banditbench.model.tuning import Tuned
from banditbench.results.arms import arm_names_of

_MOST_NAMED = 20
_MOST_SCENARIOS = 3  # more are a benchmark, not one application


def call_for_winner(dataset: xr.Dataset) -> str:
    """It is "" unless policies were tuned for one problem, and there were enough runs and data for a verdict."""
    if "tuning" not in dataset or dataset.sizes["scenario"] > _MOST_SCENARIOS:
        return ""
    problems = [json.loads(each) for each in dataset["scenario_problem"].values]
    if len({each.get("arms") for each in problems}) > 1:
        return ""
    ranking = Ranking(Standings(dataset, deciding_metric(dataset))).dataset()
    if not len(leaders := ranking["policy"].values[(ranking["rank"] == 1) & ranking["enough_runs"]]):
        return ""
    pairs = dataset.sel(policy=leaders[0])
    choices = [Tuned.from_json(each).chosen for each in pairs["tuning"].values if each]
    chosen = choices[0] if choices else {}
    if (pairs["status"] != Status.OK).any() or any(each != chosen for each in choices):
        return ""
    pair = pairs.isel(scenario=0)
    name, given = parse(leaders[0])
    resolved = {key: value for key, value in json.loads(pair["parameters"].item()).items() if value is not None}
    # What a policy made of a hint must be spelled out, since nobody gives it hints outside a simulation.
    wanted = resolved if pair["told"].item() else {each.partition(".")[0] for each in (*given, *chosen)}
    label = spell(name, {key: value for key, value in resolved.items() if key in wanted})
    keywords = ", ".join(f"{key}={value!r}" for key, value in _unusual(problems[0]).items())
    if problems[0].get("has_available"):
        keywords += f", available=[True] * {problems[0]['arms']}"
    if problems[0].get("has_features"):
        keywords += ", features=..."
    names = arm_names_of(dataset).get(pair["scenario"].item(), [])
    legend = f"  # the arms are {names}" if 0 < len(names) <= _MOST_NAMED else ""
    return f"banditbench.online({label!r}, {keywords}){legend}"


def _unusual(declared: dict[str, Any]) -> dict[str, Any]:
    """The facts of a problem that are not `Problem`'s defaults. The rewards before round 1 are the log's alone."""
    values = {name: tuple(each) if isinstance(each, list) else each for name, each in declared.items()}
    defaults = {each.name: each.default for each in fields(Problem)}
    return {
        name: each for name, each in values.items() if name in defaults.keys() - {"history"} and each != defaults[name]
    }
