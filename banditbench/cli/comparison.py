"""The table that compares policies."""

from typing import Any

import numpy as np
import xarray as xr

from banditbench.analysis import notes
from banditbench.analysis.formatting import estimate, interval, number
from banditbench.analysis.metrics import DEFAULT, title_of
from banditbench.analysis.selection import one_policy
from banditbench.analysis.tables import summary
from banditbench.cli.terminal import fits, print_table, say, say_wrapped
from banditbench.model.status import Status


def print_comparison(dataset: xr.Dataset, metric: str = DEFAULT) -> None:
    found = summary(dataset, metric)
    means, halves = found["mean"].values, (found["high"] - found["mean"]).values
    marks = np.where(found["best"], "*", np.where(found["rank"] == 1, "~", ""))
    status, asked_for = (
        each.transpose("scenario", "policy").values for each in (dataset["status"], notes.asked_for(dataset))
    )

    def cell(i: int, j: int) -> str:
        if status[i, j] != Status.OK:
            return str(status[i, j]) if asked_for[i, j] else ""
        return str(marks[i, j]) + estimate(means[i, j], halves[i, j], space="")

    scenarios, policies = list(dataset["scenario"].values), notes.marked_policies(dataset)
    cells = [[cell(i, j) for j in range(len(policies))] for i in range(len(scenarios))]
    by_scenario = [["scenario", *policies], *([name, *row] for name, row in zip(scenarios, cells, strict=True))]
    by_policy = [["policy", *scenarios], *map(list, zip(policies, *cells, strict=True))]

    say_wrapped(str(dataset.attrs.get("title", "")), "bold")
    runs = _span(found["runs"].values[status == Status.OK])
    rounds = _span(dataset["horizon"].values)
    say_wrapped(
        f"Mean {title_of(metric)} ± 95% interval; runs: {runs}; rounds: {rounds}; * best, ~ tied with it", "dim"
    )
    say()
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


def print_contrast(dataset: xr.Dataset, first: str, second: str, metric: str) -> None:
    first, second = one_policy(dataset, first), one_policy(dataset, second)
    found = dataset.bandit.compare(first, second, metric)
    rows = [["scenario", "lower", "difference", "ratio", "p"]]
    for scenario in found["scenario"].values:
        row = {name: float(value) for name, value in found.sel(scenario=scenario).items()}
        ranges = (interval(row[name], row[f"{name}_low"], row[f"{name}_high"]) for name in ("difference", "ratio"))
        rows.append([scenario, _lower(row), *ranges, "<1e-15" if row["p_value"] < 1e-15 else number(row["p_value"], 2)])
    marked = dict(zip(dataset["policy"].values, notes.marked_policies(dataset), strict=True))
    say_wrapped(f"A = {marked[first]}, B = {marked[second]}", "bold")
    say_wrapped(
        f"Mean {title_of(metric)}, paired by run: A - B and A ÷ B, with 95% intervals that hold together", "dim"
    )
    say()
    print_table(rows, text_columns=2)
    for line in notes.remarks(dataset.sel(policy=list({first, second}))):
        say_wrapped(line)


def _lower(contrast: dict[Any, float]) -> str:
    if contrast["difference_high"] < 0:
        return "A"
    if contrast["difference_low"] > 0:
        return "B"
    return "tie" if contrast["runs"] > 1 else ""


def print_claims(dataset: xr.Dataset, details: bool) -> None:
    from banditbench.analysis.claims import Verdict, judge

    colours = {Verdict.SUPPORTED: "green", Verdict.CONTRADICTED: "red", Verdict.INCONCLUSIVE: "yellow"}
    judgements = judge(dataset)
    if not judgements:
        say("This suite states no claims.")
    for each in judgements:
        say_wrapped(f"{each.verdict:13}{each.text}", colours[each.verdict], indent=" " * 13)
        telling = [check for check in each.checks if details or check.verdict == each.verdict]
        for check in telling if details else telling[:2]:
            verdict = f" ({check.verdict})" if details else ""
            say_wrapped(f"{'':15}{check.subject}: {check.found}{verdict}", indent=" " * 17)
