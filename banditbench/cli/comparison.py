"""The table that compares policies."""

import numpy as np
import xarray as xr

from banditbench.analysis import notes
from banditbench.analysis.estimates import mean_interval
from banditbench.analysis.wording import estimate
from banditbench.cli.terminal import fits, print_table, say, say_wrapped
from banditbench.results.schema import NOT_ASKED_FOR


def print_comparison(dataset: xr.Dataset) -> None:
    summary = mean_interval(dataset["final_regret"]).transpose("scenario", "policy")
    means, halves = summary["mean"].values, (summary["high"] - summary["mean"]).values
    learners = np.where(dataset["oracle"].values | np.isnan(means), np.inf, means)
    best = np.isfinite(learners) & (learners == learners.min(axis=1, keepdims=True))
    status, reason = (dataset[name].transpose("scenario", "policy").values for name in ("status", "reason"))

    def cell(i: int, j: int) -> str:
        if status[i, j] != "ok":
            return "" if reason[i, j] == NOT_ASKED_FOR else str(status[i, j])
        return ("*" if best[i, j] else "") + estimate(means[i, j], halves[i, j], space="")

    scenarios, policies = list(dataset["scenario"].values), notes.marked_policies(dataset)
    cells = [[cell(i, j) for j in range(len(policies))] for i in range(len(scenarios))]
    by_scenario = [["scenario", *policies], *([name, *row] for name, row in zip(scenarios, cells, strict=True))]
    by_policy = [["policy", *scenarios], *map(list, zip(policies, *cells, strict=True))]

    say_wrapped(str(dataset.attrs.get("title", "")), "bold")
    runs = _span(summary["runs"].values[status == "ok"])
    say(f"Mean regret ± 95% interval; runs: {runs}; rounds: {_span(dataset['horizon'].values)}; * best\n", "dim")
    if fits(by_scenario, gap=1):
        print_table(by_scenario, starred=True)
    else:
        _print_in_bands(by_policy)
    say()
    for line in notes.remarks(dataset):
        say_wrapped(line, "red" if line.startswith("failed") else "")


def _print_in_bands(rows: list[list[str]]) -> None:
    """Print as many columns as fit beside the first, then the next ones below."""
    start = 1
    while start < len(rows[0]):
        end = start + 1
        while end < len(rows[0]) and fits([[row[0], *row[start : end + 1]] for row in rows]):
            end += 1
        band = [[row[0], *row[start:end]] for row in rows if any(row[start:end])]
        if start > 1:
            say()
        print_table(band, starred=True)
        start = end


def _span(values: np.ndarray) -> str:
    if not len(values):
        return "none"
    return " to ".join(f"{each:,}" for each in sorted({values.min(), values.max()}))
