"""The summary as a table for a paper, with its caption; and that table in Markdown."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from banditbench.analysis import notes
from banditbench.analysis.metrics import title_of
from banditbench.analysis.overview import Cell, Mark, basis_of_ranking, cells_of, places_of, sizes_of
from banditbench.analysis.standings import Standings
from banditbench.analysis.tables import deciding, overall_verdict, readable, records
from banditbench.model.variables import DEFAULT_METRIC

Layout: TypeAlias = Literal["wide", "transposed", "long"]


@dataclass(frozen=True)
class PaperTable:
    """The first `names` columns say what a row is. `last` is the overall ranking, if that is a row."""

    header: list[str]
    rows: list[list[Cell]]
    last: list[Cell] | None
    names: int
    caption: list[str]

    @property
    def body(self) -> list[list[Cell]]:
        return [*self.rows, self.last] if self.last else self.rows


def to_markdown(standings: Standings, layout: Layout) -> str:
    def safe(text: str) -> str:
        entities = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return re.sub(r"([\\`*_\[\]|$~#!])", r"\\\1", " ".join(entities.split()))

    def marked(cell: Cell) -> str:
        stars = {Mark.NONE: "", Mark.BEST: "**"}.get(cell.mark, "*")
        return stars + safe(cell.text()) + stars

    table = table_of(standings, layout, "in italics")
    lines = [[*map(safe, table.header)], ["---"] * table.names + ["--:"] * (len(table.header) - table.names)]
    lines += [[*map(marked, row)] for row in table.body]
    return "\n".join(
        [*(f"| {' | '.join(line)} |" for line in lines), *(f"\n{safe(each)}" for each in table.caption), ""]
    )


def table_of(standings: Standings, layout: Layout, tied: str) -> PaperTable:
    """`tied` says how ties are marked."""
    cells, caption = cells_of(standings), _caption(standings, tied)
    scenarios, policies = standings.dataset["scenario"].values, notes.marked_policies(standings.dataset)
    if any(each.printed and each.printed.mean.endswith(("k", "M")) for row in cells for each in row):
        caption[0] += "; k is a thousand, and M a million"
    if layout == "long":
        titles = ["scenario", "policy", "rank", "mean", "verdict", "median", "worst 5%", "growth exponent"]
        means = (each for row in cells for each in row if each.text())
        rows = [
            [mean if title == "mean" else Cell(word=words[title]) for title in titles]
            for mean, words in zip(means, map(readable, records(standings)), strict=True)
        ]
        renamed = {"mean": title_of(standings.metric)}
        if standings.metric != DEFAULT_METRIC:
            renamed["growth exponent"] = "growth exponent of regret"
        header = [renamed.get(each, each) for each in titles]
        return PaperTable(header, rows, None, 2, _sentences([*caption, overall_verdict(standings)]))

    overall = deciding(standings)
    places = {each.column: each.overall for each in places_of(overall)} if standings.sign else {}
    last = [places.get(j, Cell()) for j in range(len(policies))] if any(each.word for each in places.values()) else None
    if last:
        by = "" if overall is standings else f", by {title_of(overall.metric)}"
        caption.append(f"Overall{by}: {basis_of_ranking(overall)}")
    if layout == "wide":
        rows = [[Cell(word=name), *row] for name, row in zip(scenarios, cells, strict=True)]
        return PaperTable(["scenario", *policies], rows, last and [Cell(word="overall"), *last], 1, _sentences(caption))
    columns = [*cells, *([last] if last else [])]
    rows = [[Cell(word=name), *row] for name, *row in zip(policies, *columns, strict=True)]
    return PaperTable(["policy", *scenarios, *(["overall"] if last else [])], rows, None, 1, _sentences(caption))


def _caption(standings: Standings, tied: str) -> list[str]:
    dataset, (runs, rounds) = standings.dataset, sizes_of(standings)
    if standings.means.runs.max() > 1:
        lines = [f"Mean {title_of(standings.metric)} over {runs} runs of {rounds} rounds, with 95% intervals"]
    else:
        lines = [f"The {title_of(standings.metric)} of one run of {rounds} rounds"]
    if standings.ranked.sum(axis=1).max() > 1:
        count = standings.test.comparisons
        correction = f", with Bonferroni's correction for {count:,} comparisons" if count > 1 else ""
        test = (
            f"paired t-test at 5% that allows for skew{correction}" if standings.means.has_enough_runs.any() else "all"
        )
        lines.append(f"The best is bold, and those that cannot be told from it are {tied} ({test})")
    cautions = notes.on_statistics(dataset, standings.summary(), standings.metric, with_tails=False)
    return lines + cautions + notes.privileges(dataset) + notes.unsettled(dataset)


def _sentences(lines: list[str]) -> list[str]:
    return [f"{line[0].upper()}{line[1:].removesuffix('.')}." for line in lines if line]
