"""The suite that a result played, from the result alone."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from banditbench.model.labels import parse
from banditbench.model.tuning import Tuned
from banditbench.results.stored import restored

if TYPE_CHECKING:
    import xarray as xr


def runs_played(dataset: "xr.Dataset") -> np.ndarray:
    """For each pair, up to its last run that has a result."""
    return np.asarray((dataset["final_regret"].notnull() * (dataset["run"] + 1)).max("run").values)


def tuned_in(dataset: "xr.Dataset") -> dict[tuple[str, str], Tuned]:
    """For each pair that was tuned and played, by its names."""
    if "tuning" not in dataset:
        return {}
    scenarios, policies, texts = (dataset[name].values for name in ("scenario", "policy", "tuning"))
    places = np.argwhere((runs_played(dataset) > 0) & (texts != ""))
    return {(scenarios[i], policies[j]): Tuned.from_json(texts[i, j]) for i, j in places}


def suite_of(dataset: "xr.Dataset", seed: int) -> dict[str, Any]:
    """Of one seed's runs. It has only the scenarios and the policies that were played."""
    played, scenarios = runs_played(dataset), []
    columns = ("scenario", "environment", "horizon", "scenario_parameters", "scenario_defaults")
    for runs, name, environment, horizon, text, defaults in zip(
        played.max(axis=1).tolist(), *(dataset[each].values.tolist() for each in columns), strict=True
    ):
        if runs:
            given = {
                key: each for key, each in restored(text, dataset.attrs).items() if key not in defaults.split(", ")
            }
            scenarios.append({"name": name, "environment": environment, "horizon": horizon, "runs": runs, **given})
    ranges = {  # of the labels that do not spell theirs
        label: each.ranges
        for (_, label), each in tuned_in(dataset).items()
        if parse(label)[1].get("tune") in (True, "each")
    }
    policies = [
        {"name": label, "scenarios": dataset["scenario"].values[where].tolist()}
        | ({"tune": ranges[label]} if label in ranges else {})
        for label, where in zip(dataset["policy"].values, played.T > 0, strict=True)
        if where.any()
    ]
    stated = json.loads(dataset.attrs["suite"])
    traced = dataset["traced_run"].values.tolist() if "traced_run" in dataset.dims else []
    trace = [run for run in traced if all(run < each["runs"] for each in scenarios)]
    kept = {key: stated[key] for key in ("checkpoints", "tune") if key in stated}
    return {"seed": seed, "trace": trace, **kept, "policies": policies, "scenarios": scenarios}
