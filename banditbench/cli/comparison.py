"""The tables that compare policies."""

import math

import xarray as xr

from banditbench.analysis import notes
from banditbench.analysis.display import display_names, displayed
from banditbench.analysis.formatting import interval, number
from banditbench.analysis.metrics import deciding_metric, title_of, usual_metrics
from banditbench.analysis.overview import Mark, basis_of_ranking, cells_of, places_of, sizes_of
from banditbench.analysis.selection import one_policy
from banditbench.analysis.standings import Standings
from banditbench.analysis.tables import commentary, readable, records
from banditbench.cli.terminal import fits, print_table, say, say_wrapped

_SIGNS = {Mark.NONE: "", Mark.BEST: "*", Mark.TIED: "~", Mark.UNSURE: "?"}
_MEANINGS = {Mark.BEST: "best mean", Mark.TIED: "tied with it", Mark.UNSURE: "too few runs to tell"}


def print_comparison(dataset: xr.Dataset, metric: str | None = None, details: bool = False) -> None:
    dataset = displayed(dataset)
    tables = [Standings(dataset, each) for each in _metrics_for(dataset, metric)]
    say_wrapped(str(dataset.attrs.get("title", "")), "bold")
    for line in notes.summaries(dataset):
        say_wrapped(line)
    for standings in tables:
        (_print_details if details else _print_means)(standings)
        say()
    for line in commentary(tables[0]) + notes.remarks(dataset):
        say_wrapped(line, "red" if line.startswith("failed") else "")


def _metrics_for(dataset: xr.Dataset, chosen: str | None) -> list[str]:
    return [chosen] if chosen else usual_metrics(dataset)


def _print_means(standings: Standings) -> None:
    dataset, found = standings.dataset, cells_of(standings)
    scenarios, policies = list(dataset["scenario"].values), notes.marked_policies(dataset)
    cells = [[_SIGNS[each.mark] + each.text("") for each in row] for row in found]
    marks = {each.mark for row in found for each in row}
    by_scenario = [["scenario", *policies], *([name, *row] for name, row in zip(scenarios, cells, strict=True))]
    by_policy = [["policy", *scenarios], *map(list, zip(policies, *cells, strict=True))]
    key = ", ".join(f"{_SIGNS[mark]} {meaning}" for mark, meaning in _MEANINGS.items() if mark in marks)
    _print_heading(standings, key)
    if fits(by_scenario, gap=1):
        print_table(by_scenario, starred=True)
    else:
        _print_in_bands(by_policy)


def _print_details(standings: Standings) -> None:
    header = ["scenario", "policy", "verdict", "rank", "mean", "median", "worst 5%"]
    rows = [[*map(readable(each).__getitem__, header), f"{each['runs']:,}"] for each in records(standings)]
    _print_heading(standings)
    print_table([[*header, "runs"], *rows], text_columns=3)


def _print_heading(standings: Standings, key: str = "") -> None:
    sizes = "runs: {}; rounds: {}".format(*sizes_of(standings))
    say_wrapped("; ".join(filter(None, [f"Mean {title_of(standings.metric)} ± 95% interval", sizes, key])), "dim")
    say()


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


def print_contrast(dataset: xr.Dataset, first: str, second: str, metric: str | None) -> None:
    first, second = (display_names(dataset, "policy")[one_policy(dataset, each)] for each in (first, second))
    dataset = displayed(dataset)
    marked = notes.marked_by_label(dataset)
    say_wrapped(f"A = {marked[first]}, B = {marked[second]}", "bold")
    both = {"policy": list(dict.fromkeys([first, second]))}
    tables = [Standings(dataset, each) for each in _metrics_for(dataset.sel(both), metric)]
    for standings in tables:
        _print_differences(standings, first, second)
    lines = notes.on_statistics(dataset.sel(both), tables[0].summary().sel(both), tables[0].metric)
    for line in lines + notes.remarks(dataset.sel(both)):
        say_wrapped(line)


def _print_differences(standings: Standings, first: str, second: str) -> None:
    found = standings.compare(first, second)
    rows = [["scenario", "better", "difference", "ratio", "p", "A wins"]]
    for i, scenario in enumerate(found["scenario"].values):
        row = {name: each.values[i] for name, each in found.items()}
        ranges = (interval(row[name], row[f"{name}_low"], row[f"{name}_high"], 3) for name in ("difference", "ratio"))
        p = "<1e-15" if row["p_value"] < 1e-15 else number(row["p_value"], 2)
        better = {first: "A", second: "B"}.get(row["better"], row["better"])
        rows.append([scenario, better, *ranges, p, "" if math.isnan(row["wins"]) else f"{row['wins']:.0%}"])
    say_wrapped(
        f"Mean {title_of(standings.metric)}, paired by run: A - B and A ÷ B, with 95% intervals that hold together "
        "over the whole table; and the share of runs that A wins",
        "dim",
    )
    say()
    print_table(rows, text_columns=2)
    say()


def print_ranking(dataset: xr.Dataset, metric: str | None) -> None:
    dataset = displayed(dataset)
    standings = Standings(dataset, metric or deciding_metric(dataset))
    rows = [["rank", "policy", "worst scenario", "ratio there", "ratio", "mean rank", "wins"]]
    for each in places_of(standings):
        rank = each.rank + ("" if each.mark is Mark.BEST else _SIGNS[each.mark])
        rows.append([rank, each.policy, each.worst_scenario, each.worst_ratio, each.ratio, each.mean_rank, each.wins])
    say_wrapped(str(dataset.attrs.get("title", "")), "bold")
    say_wrapped(
        f"By mean {title_of(standings.metric)}: {basis_of_ranking(standings)}; 95% intervals; "
        "~ tied with the first, ? too few runs to tell",
        "dim",
    )
    say()
    print_table(rows, text_columns=3)
    say()
    for line in commentary(standings) + notes.privileges(dataset):
        say_wrapped(line)


def print_claims(dataset: xr.Dataset, details: bool) -> list[str]:
    """Returns their verdicts."""
    from banditbench.analysis.claims import Verdict, judge

    colours = {Verdict.SUPPORTED: "green", Verdict.CONTRADICTED: "red", Verdict.INCONCLUSIVE: "yellow"}
    judgements = judge(dataset)
    if not judgements:
        say("This suite states no claims.")
    for each in judgements:
        source = f" [{each.source}]" if each.source else ""
        say_wrapped(f"{each.verdict:13}{each.text}{source}", colours[each.verdict], indent=" " * 13)
        telling = [check for check in each.worst_first if details or check.verdict == each.verdict]
        for check in telling if details else telling[:2]:
            verdict = f" ({check.verdict})" if details else ""
            required = check.required and f"; required: {check.required}"
            say_wrapped(f"{'':15}{check.subject}: {check.found}{required}{verdict}", indent=" " * 17)
    return [each.verdict for each in judgements]
