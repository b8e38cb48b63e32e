"""What a reader must know beside the numbers: privileges, skipped pairs, failures."""

from collections import defaultdict

import numpy as np
import xarray as xr

from banditbench.results.schema import NOT_ASKED_FOR

ORACLE, TOLD = "†", "‡"


def marked_policies(dataset: xr.Dataset) -> list[str]:
    """Each policy's label, with a mark if it knows what a learner would not."""
    told = (dataset["told"] != "").any("scenario").values
    rows = zip(dataset["policy"].values, dataset["oracle"].values, told, strict=True)
    return [f"{label}{ORACLE if oracle else TOLD if hinted else ''}" for label, oracle, hinted in rows]


def privileges(dataset: xr.Dataset) -> list[str]:
    """What the marks mean."""
    lines = [f"{ORACLE} an oracle: it sees the truth, and is not ranked"] if dataset["oracle"].any() else []
    told: dict[str, dict[str, None]] = defaultdict(dict)
    for algorithm, hints in zip(
        dataset["algorithm"].values, dataset["told"].transpose("policy", ...).values, strict=True
    ):
        for hint in sorted({each for entry in hints for each in entry.split(", ")} - {""}):
            told[hint][algorithm] = None
    facts = "; ".join(f"{hint} ({', '.join(names)})" for hint, names in told.items())
    return [*lines, f"{TOLD} told what a learner would not know: {facts}"] if told else lines


def failures(dataset: xr.Dataset) -> list[str]:
    return [
        f"failed: {policy} in {where}, {why}" for policy, where, why in _grouped(dataset, dataset["status"] == "failed")
    ]


def fallbacks(dataset: xr.Dataset) -> list[str]:
    chosen = (dataset["status"] == "ok") & (dataset["reason"] != "")
    return [f"not compiled: {policy} in {where}: {why}" for policy, where, why in _grouped(dataset, chosen)]


def remarks(dataset: xr.Dataset) -> list[str]:
    """Everything that goes under a table."""
    skipped = (dataset["status"] == "skipped") & (dataset["reason"] != NOT_ASKED_FOR)
    lines = privileges(dataset)
    interpreted = dataset["policy"].values[(dataset["engine"] == "interpreted").any("scenario").values]
    if len(interpreted):
        lines.append(f"ran interpreted: {', '.join(interpreted)}")
    lines += fallbacks(dataset)
    lines += [f"skipped: {policy} in {where}: it {why}" for policy, where, why in _grouped(dataset, skipped)]
    return lines + failures(dataset)


def _grouped(dataset: xr.Dataset, chosen: xr.DataArray) -> list[tuple[str, str, str]]:
    """A policy, its scenarios and their reason, for each policy and reason among the chosen pairs."""
    groups = defaultdict(list)
    policies, scenarios = dataset["policy"].values, dataset["scenario"].values
    reasons = dataset["reason"].transpose("policy", "scenario").values
    for policy, scenario in np.argwhere(chosen.transpose("policy", "scenario").values):
        groups[policies[policy], reasons[policy, scenario]].append(scenarios[scenario])
    return [
        (policy, ", ".join(names) if len(names) < 4 else f"{names[0]} and {len(names) - 1} more scenarios", why)
        for (policy, why), names in groups.items()
    ]
