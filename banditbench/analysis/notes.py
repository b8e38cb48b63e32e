"""What a reader must know beside the numbers: privileges, skipped pairs, failures."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import xarray as xr

from banditbench.model.status import NOT_ASKED_FOR, Engine, Status

ORACLE, TOLD = "†", "‡"


def marked_policies(dataset: xr.Dataset) -> list[str]:
    """Each policy's label, with a mark if it knows what a learner would not."""
    told = (dataset["told"] != "").any("scenario").values
    rows = zip(dataset["policy"].values, dataset["oracle"].values, told, strict=True)
    return [label + _mark(oracle, hinted) for label, oracle, hinted in rows]


def asked_for(dataset: xr.Dataset) -> xr.DataArray:
    """Which pairs the suite asked for. Tables leave out the others."""
    return dataset["reason"] != NOT_ASKED_FOR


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
        f"failed: {policy} in {where}, {why}"
        for policy, where, why in _grouped(dataset, dataset["status"] == Status.FAILED)
    ]


def fallbacks(dataset: xr.Dataset) -> list[str]:
    chosen = (dataset["status"] == Status.OK) & (dataset["reason"] != "")
    return [f"not compiled: {policy} in {where}: {why}" for policy, where, why in _grouped(dataset, chosen)]


def cautions(dataset: xr.Dataset) -> list[str]:
    if "caution" not in dataset:
        return []
    chosen = (dataset["status"] == Status.OK) & (dataset["caution"] != "")
    return [f"caution: {policy} in {where}: {why}" for policy, where, why in _grouped(dataset, chosen, "caution")]


def warnings(dataset: xr.Dataset) -> list[str]:
    """What a caller in Python must hear, since no table is printed there."""
    return failures(dataset) + fallbacks(dataset) + cautions(dataset)


def not_cached(reasons: Mapping[tuple[str, str], str]) -> list[str]:
    """From a reason for each scenario and policy."""
    pairs = ((policy, scenario, why) for (scenario, policy), why in reasons.items())
    return [f"not cached: {policy} in {where}: {why}" for policy, where, why in _by_policy_and_reason(pairs)]


def remarks(dataset: xr.Dataset) -> list[str]:
    """Everything that goes under a table."""
    skipped = (dataset["status"] == Status.SKIPPED) & asked_for(dataset)
    lines = privileges(dataset)
    interpreted = dataset["policy"].values[(dataset["engine"] == Engine.INTERPRETED).any("scenario").values]
    if len(interpreted):
        lines.append(f"ran interpreted: {', '.join(interpreted)}")
    lines += fallbacks(dataset) + cautions(dataset)
    lines += [f"skipped: {policy} in {where}: it {why}" for policy, where, why in _grouped(dataset, skipped)]
    return lines + failures(dataset)


def _mark(oracle: bool, hinted: bool) -> str:
    if oracle:
        return ORACLE
    return TOLD if hinted else ""


def _grouped(dataset: xr.Dataset, chosen: xr.DataArray, variable: str = "reason") -> list[tuple[str, str, str]]:
    policies, scenarios = dataset["policy"].values, dataset["scenario"].values
    reasons = dataset[variable].transpose("policy", "scenario").values
    places = np.argwhere(chosen.transpose("policy", "scenario").values)
    return _by_policy_and_reason((policies[j], scenarios[i], reasons[j, i]) for j, i in places)


def _by_policy_and_reason(pairs: Iterable[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """From a policy, a scenario and a reason for each pair, the same with the scenarios put together."""
    groups = defaultdict(list)
    for policy, scenario, reason in pairs:
        groups[policy, reason].append(scenario)
    return [
        (policy, ", ".join(names) if len(names) < 4 else f"{names[0]} and {len(names) - 1} more scenarios", reason)
        for (policy, reason), names in groups.items()
    ]
