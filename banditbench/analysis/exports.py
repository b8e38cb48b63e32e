"""The summary as a table for a paper, in LaTeX or Markdown."""

import re
import textwrap
from dataclasses import dataclass
from typing import Literal, TypeAlias

from banditbench.analysis import notes
from banditbench.analysis.metrics import DEFAULT, deciding_metric, title_of
from banditbench.analysis.overview import Cell, Mark, cells_of, places_of, sizes_of
from banditbench.analysis.standings import Standings
from banditbench.analysis.tables import commentary, readable, records
from banditbench.model.tex import escaped

Layout: TypeAlias = Literal["wide", "transposed", "long"]
HEADING = r"% A table from banditbench. It needs \usepackage{booktabs}."
_LETTER, _GAP, _POINTS = 4.5, 8, 72.27  # in \small: a letter's and a column gap's width; and an inch
_SHORTEST_TITLE = 16  # letters in a line of a column's title
_ONE_COLUMN, _ROWS_A_PAGE = 3.2, 30  # inches; and lines under a caption


@dataclass(frozen=True)
class _Table:
    """The first `names` columns say what a row is. `last` is the overall ranking, if that is a row."""

    header: list[str]
    rows: list[list[Cell]]
    last: list[Cell] | None
    names: int
    caption: list[str]


def to_latex(standings: Standings, layout: Layout = "wide", width: float = 6.5) -> str:
    """Columns that do not fit in `width` inches go into further blocks below, and rows into further tables."""
    table = _table(standings, layout, "underlined")
    body = [*table.rows, *([table.last] if table.last else [])]
    letters = [max(_letters(row[j]) for row in body) for j in range(len(table.header))]
    titles = [
        textwrap.wrap(title, max(_SHORTEST_TITLE, int(each)), break_on_hyphens=False) or [""]
        for title, each in zip(table.header, letters, strict=True)
    ]
    widths = [max(each, 1 + max(map(len, lines))) * _LETTER + _GAP for lines, each in zip(titles, letters, strict=True)]
    names, room = list(range(table.names)), width * _POINTS - sum(widths[: table.names])
    bands = [names + each for each in _bands(widths, table.names, room)]
    environment = "table*" if max(sum(widths[j] for j in each) for each in bands) > _ONE_COLUMN * _POINTS else "table"
    label = re.sub(
        r"[^A-Za-z0-9]+", "-", f"{standings.dataset.attrs.get('name', 'results')}-{title_of(standings.metric)}"
    )

    floats: list[list[str]] = [[]]
    for band in bands:
        for start in range(0, len(table.rows), _ROWS_A_PAGE):
            rows = table.rows[start : start + _ROWS_A_PAGE]
            block = _tabular(table, titles, rows, band, is_last=start + _ROWS_A_PAGE >= len(table.rows))
            if floats[-1] and len(floats[-1]) + len(block) > _ROWS_A_PAGE + 9:
                floats.append([])
            floats[-1] += [r"\par\medskip", *block] if floats[-1] else block
    lines = [HEADING]
    for i, content in enumerate(floats):
        caption = rf"Table~\ref{{tab:{label}}}, continued." if i else escaped(" ".join(table.caption))
        lines += [rf"\begin{{{environment}}}[tp]", r"\centering", rf"\caption{{{caption}}}"]
        lines += [] if i else [rf"\label{{tab:{label}}}"]
        lines += [
            r"\medskip\small\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1.2}",
            *content,
            rf"\end{{{environment}}}",
        ]
    return "\n".join([*lines, ""])


def to_markdown(standings: Standings, layout: Layout = "long") -> str:
    def safe(text: str) -> str:
        entities = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return re.sub(r"([\\`*_\[\]|$~#!])", r"\\\1", " ".join(entities.split()))

    def marked(cell: Cell) -> str:
        stars = {Mark.NONE: "", Mark.BEST: "**"}.get(cell.mark, "*")
        return stars + safe(cell.text()) + stars

    table = _table(standings, layout, "in italics")
    lines = [[*map(safe, table.header)], ["---"] * table.names + ["--:"] * (len(table.header) - table.names)]
    lines += [[*map(marked, row)] for row in (*table.rows, *([table.last] if table.last else []))]
    return "\n".join(
        [*(f"| {' | '.join(line)} |" for line in lines), *(f"\n{safe(each)}" for each in table.caption), ""]
    )


def _table(standings: Standings, layout: Layout, tied: str) -> _Table:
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
        header = [title_of(standings.metric) if each == "mean" else each for each in titles]
        return _Table(header, rows, None, 2, _sentences(caption + commentary(standings)[:1]))

    places = {each.column: each.overall for each in places_of(standings)} if standings.sign else {}
    last = [places.get(j, Cell()) for j in range(len(policies))] if any(each.word for each in places.values()) else None
    if last:
        caption.insert(2, "Overall: the rank, and in geometric mean over the scenarios the ratio to each one's best")
    if layout == "wide":
        rows = [[Cell(word=name), *row] for name, row in zip(scenarios, cells, strict=True)]
        return _Table(["scenario", *policies], rows, last and [Cell(word="overall"), *last], 1, _sentences(caption))
    columns = [*cells, *([last] if last else [])]
    rows = [[Cell(word=name), *row] for name, *row in zip(policies, *columns, strict=True)]
    return _Table(["policy", *scenarios, *(["overall"] if last else [])], rows, None, 1, _sentences(caption))


def _caption(standings: Standings, tied: str) -> list[str]:
    dataset, (runs, rounds) = standings.dataset, sizes_of(standings)
    lines = [
        f"Mean {title_of(standings.metric)} over {runs} runs of {rounds} rounds, with 95% intervals",
        f"The best is bold, and those that cannot be told from it are {tied} (paired t-test that allows for skew, "
        f"at 5% with Bonferroni's correction for {standings.test.comparisons:,} comparisons)",
    ]
    if standings.metric == DEFAULT and deciding_metric(dataset) != DEFAULT:
        lines.append("Regret leaves out the price of queries")
    cautions = notes.on_statistics(dataset, standings.summary(), standings.metric, with_tails=False)
    return lines + cautions + notes.privileges(dataset) + notes.unsettled(dataset)


def _sentences(lines: list[str]) -> list[str]:
    return [f"{line[0].upper()}{line[1:].removesuffix('.')}." for line in lines]


def _letters(cell: Cell) -> float:
    """About how wide it is set."""
    if not (printed := cell.printed):
        return len(cell.word) + 1
    return (
        1.1 * len(printed.mean) + 0.85 * (2 + max(len(printed.below), len(printed.above))) + 6 * bool(printed.exponent)
    )


def _bands(widths: list[float], first: int, room: float) -> list[list[int]]:
    """The columns from `first` on, in as few groups as fit, of about the same size."""
    columns = list(range(first, len(widths)))
    for size in range(len(columns), 0, -1):
        count = -(-len(columns) // size)
        bands = [columns[i * len(columns) // count : (i + 1) * len(columns) // count] for i in range(count)]
        if all(sum(widths[j] for j in band) <= room for band in bands):
            break
    return bands


def _tabular(
    table: _Table, titles: list[list[str]], rows: list[list[Cell]], band: list[int], is_last: bool
) -> list[str]:
    def line(cells: list[Cell]) -> str:
        return " & ".join(_in_latex(cells[j]) for j in band) + r" \\"

    def stacked(j: int) -> str:
        side, lines = "l" if j < table.names else "r", r"\\".join(map(escaped, titles[j]))
        return rf"\shortstack[{side}]{{{lines}}}" if len(titles[j]) > 1 else lines

    header = " & ".join(map(stacked, band)) + r" \\"
    alignment = "l" * table.names + "r" * (len(band) - table.names)
    lines = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        header,
        r"\midrule",
    ]
    lines += map(line, rows)
    lines += [r"\midrule", line(table.last)] if table.last and is_last else []
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def _in_latex(cell: Cell) -> str:
    marked = {Mark.NONE: "{}", Mark.BEST: r"\textbf{{{}}}"}.get(cell.mark, r"\underline{{{}}}").format
    if not (printed := cell.printed):
        return marked(escaped(cell.word))
    text = marked(printed.mean.replace("-", "$-$"))
    if printed.below:
        above, below = (each.replace(",", "{,}") for each in (printed.above, printed.below))
        text += rf"\,$^{{+\mathrm{{{above}}}}}_{{-\mathrm{{{below}}}}}$"
    elif printed.above:
        text += rf"\,{{\scriptsize$\pm${printed.above}}}"
    return rf"({text})$\times10^{{{printed.exponent}}}$" if printed.exponent else text
