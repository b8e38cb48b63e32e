"""What a reader must know beside the numbers: privileges, skipped pairs, failures."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from banditbench.analysis.answers import mean_interval
from banditbench.analysis.display import spelled
from banditbench.analysis.estimates import FEWEST_RUNS, is_within
from banditbench.analysis.formatting import number
from banditbench.analysis.metrics import deciding_metric, title_of
from banditbench.model.labels import spell_value
from banditbench.model.status import NOT_ASKED_FOR, Engine, Status
from banditbench.model.tuning import Tuned
from banditbench.model.variables import DEFAULT_METRIC

ORACLE, TOLD, TUNED, HINDSIGHT = "†", "‡", "°", "§"
_MOST_LISTED = 3


def marked_policies(dataset: xr.Dataset) -> list[str]:
    """Each policy's label, with marks if it knows what a learner would not, or was tuned."""
    told = (dataset["told"] != "").any("scenario").values
    tuned = {label: HINDSIGHT if record.each else TUNED for label, record in _tuning_records(dataset).items()}
    rows = zip(dataset["policy"].values, dataset["oracle"].values, told, strict=True)
    return [label + _mark(oracle, hinted) + tuned.get(label, "") for label, oracle, hinted in rows]


def marked_by_label(dataset: xr.Dataset) -> dict[str, str]:
    return dict(zip(dataset["policy"].values, marked_policies(dataset), strict=True))


def asked_for(dataset: xr.Dataset) -> xr.DataArray:
    """Which pairs the suite asked for. Tables leave out the others."""
    return dataset["reason"] != NOT_ASKED_FOR


def privileges(dataset: xr.Dataset) -> list[str]:
    """What the marks mean."""
    lines = [f"{ORACLE} an oracle: it sees the truth, and is not ranked"] if dataset["oracle"].any() else []
    told: dict[str, dict[str, None]] = defaultdict(dict)
    names = np.where(dataset["policy"].values == spelled(dataset, "policy"), dataset["algorithm"], dataset["policy"])
    for algorithm, hints in zip(names, dataset["told"].transpose("policy", ...).values, strict=True):
        for hint in sorted({each for entry in hints for each in entry.split(", ")} - {""}):
            told[hint][algorithm] = None
    facts = "; ".join(f"{hint} ({', '.join(names)})" for hint, names in told.items())
    if told:
        lines.append(f"{TOLD} told what a learner would not know: {facts}")
    return lines + tunings(dataset) + _free_queries(dataset)


def key_to_marks(labels: Iterable[str]) -> str:
    """In a few words, for a figure."""
    meanings = {ORACLE: "oracle", TOLD: "given hints", TUNED: "tuned", HINDSIGHT: "tuned with hindsight"}
    used = {mark for label in labels for mark in label[len(label.rstrip("".join(meanings))) :]}
    return ", ".join(f"{mark} {meaning}" for mark, meaning in meanings.items() if mark in used)


def _free_queries(dataset: xr.Dataset) -> list[str]:
    """No metric counts them, so a reader must hear of them where a rival made none."""
    if "queries" not in dataset:
        return []
    asks, pays = ((dataset[name] > 0).any("run") for name in ("queries", "query_cost"))
    abstains = (dataset["status"] == Status.OK) & ~asks & ~dataset["oracle"].astype(bool)
    ahead = (asks & ~pays & abstains.any("policy")).any("scenario").values
    if not ahead.any():
        return []
    names = dataset["policy"].values[ahead]
    who = ", ".join(names) if len(names) <= _MOST_LISTED else f"{names[0]} and {len(names) - 1} more"
    return [f"free queries were made by {who}, and not by all rivals; `max_queries = 0` forbids them"]


def tunings(dataset: xr.Dataset) -> list[str]:
    """Who was tuned, and to what."""
    lines, records = [], _tuning_records(dataset)
    for label, record in records.items():
        if not record.each:
            chosen = ", ".join(f"{name}={spell_value(value)}" for name, value in record.chosen.items())
            where = "other scenarios" if record.held_out else "other runs"
            lines.append(f"{TUNED} tuned on {where}: {label} took {chosen or 'its defaults'}")
    if each := [label for label, record in records.items() if record.each]:
        lines.append(f"{HINDSIGHT} tuned for each scenario with hindsight, on other runs: {', '.join(each)}")
    return lines


def unranked(metric: str) -> str:
    return f"nothing is ranked by {metric}, since it does not say whether lower or higher is better"


def on_statistics(dataset: xr.Dataset, summary: xr.Dataset, metric: str, with_tails: bool = True) -> list[str]:
    """What could mislead in a summary of this metric."""
    lines = on_scenarios(dataset)
    if metric in (DEFAULT_METRIC, "total_reward") and deciding_metric(dataset) != DEFAULT_METRIC:
        lines.append(f"{title_of(metric)} leaves out the price of queries, which cost per step counts")
    ran = summary["runs"] > 0
    judged = summary["rank"].notnull() if summary["rank"].notnull().any() else ran
    if (few := judged & (summary["runs"] < FEWEST_RUNS)).any():
        lines.append(
            f"too few runs to tell: a verdict takes {FEWEST_RUNS}, and {int(summary['runs'].where(few).min())} may "
            "miss rare bad runs, which makes an interval too narrow"
        )
    unplaced = ran & ~dataset["oracle"].astype(bool) & summary["rank"].isnull()
    if unplaced.any() and summary["rank"].isnull().all():
        lines.append(unranked(metric))
    elif unplaced.any():
        lines += [
            f"not ranked: {policy} in {where}: it misses more changes than another, which this metric leaves out"
            for policy, where, _ in _grouped(dataset, unplaced)
        ]
    if metric == "detection_delay":
        false_alarms = mean_interval(dataset["false_alarms"].where(summary["rank"].notnull()))
        hasty = summary["best"] & (false_alarms["low"] > false_alarms["high"].fillna(np.inf).min("policy"))
        lines += [
            f"caution: {policy} in {where}: it has the least delay, but more false alarms than another"
            for policy, where, _ in _grouped(dataset, hasty)
        ]
    erratic = np.flatnonzero(summary["carried"].any("scenario").values & with_tails)
    for j in erratic[:_MOST_LISTED]:
        pairs = summary.isel(policy=j, scenario=summary["carried"].values[:, j])
        first, more = pairs.isel(scenario=0), pairs.sizes["scenario"] - 1
        lines.append(
            f"a few runs carry the mean {title_of(metric)} of {first['policy'].item()} in {first['scenario'].item()} "
            f"(median {number(first['median'].item(), 3)}, worst 5% {number(first['tail'].item(), 3)})"
            + (f" and in {more} more" if more else "")
        )
    if len(rest := erratic[_MOST_LISTED:]):
        lines.append(f"they also carry means of {', '.join(summary['policy'].values[rest])}")
    return lines


def unsettled(dataset: xr.Dataset) -> list[str]:
    """The pairs whose runs ended before their means were as precise as was asked."""
    if not (precision := json.loads(dataset.attrs.get("suite", "{}")).get("precision")):
        return []
    found = mean_interval(dataset[DEFAULT_METRIC])
    too_wide = (found["runs"] > 0) & ~is_within(found["mean"], found["low"], found["high"], precision)
    return [
        f"not settled: {policy} in {where}: its mean is not known to ±{100 * precision:g}%; raise --most-runs"
        for policy, where, _ in _grouped(dataset, too_wide, "status")
    ]


def summaries(dataset: xr.Dataset) -> list[str]:
    """What was made of the tables that came from outside the suite."""
    return [f"{where}: {text}" for _, where, text in _of_scenarios(dataset, "scenario_summary")]


def doubted(dataset: xr.Dataset) -> np.ndarray:
    """The scenarios in which no policy can be called the best."""
    if "scenario_doubt" not in dataset:
        return np.zeros(dataset.sizes["scenario"], bool)
    return np.asarray(dataset["scenario_doubt"].values != "")


def on_scenarios(dataset: xr.Dataset) -> list[str]:
    doubts = [f"cannot tell in {where}: {why}" for _, where, why in _of_scenarios(dataset, "scenario_doubt")]
    return doubts + [f"caution: {where}: {why}" for _, where, why in _of_scenarios(dataset, "scenario_notice")]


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
    return failures(dataset) + fallbacks(dataset) + cautions(dataset) + unsettled(dataset) + on_scenarios(dataset)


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
    lines += fallbacks(dataset) + cautions(dataset) + unsettled(dataset)
    lines += [f"skipped: {policy} in {where}: it {why}" for policy, where, why in _grouped(dataset, skipped)]
    return lines + failures(dataset)


def _tuning_records(dataset: xr.Dataset) -> dict[str, Tuned]:
    """For each policy that was tuned, its first record. A merge of scenarios that were tuned apart is hindsight too."""
    records = {}
    for j, label in enumerate(dataset["policy"].values) if "tuning" in dataset else ():
        if texts := list(dict.fromkeys(filter(None, dataset["tuning"].isel(policy=j).values))):
            record = Tuned.from_json(texts[0])
            records[label] = replace(record, each=record.each or len(texts) > 1)
    return records


def _of_scenarios(dataset: xr.Dataset, variable: str) -> list[tuple[str, str, str]]:
    texts = dataset[variable].values if variable in dataset else ()
    return _by_policy_and_reason(
        ("", name, text) for name, text in zip(dataset["scenario"].values, texts, strict=False) if text
    )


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
