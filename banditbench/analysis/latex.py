"""Sets a table with booktabs, so that it fits its page."""

import itertools
import re

from banditbench.analysis.exports import Layout, PaperTable, table_of
from banditbench.analysis.formatting import in_lines
from banditbench.analysis.metrics import title_of
from banditbench.analysis.overview import Cell, Mark
from banditbench.analysis.standings import Standings
from banditbench.model.tex import escaped

_HEADING = r"% A table from banditbench. It needs \usepackage{booktabs}."
_SETTINGS = r"\medskip\small\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1.2}"
_LETTER, _GAP, _INCH = 4.7, 8, 72.27  # in points, in \small
_TITLE, _NAME = 16, 32  # letters in a line of a column's title, and of a row's name
_ONE_COLUMN = 3.2  # inches
_LINES_A_PAGE, _LINES_AROUND = 34, 3  # under a caption; and those that a block's header and rules take


def to_latex(standings: Standings, layout: Layout = "wide", width: float = 6.5, label: str = "") -> str:
    """Columns that do not fit in `width` inches go into further blocks below, and blocks on to further pages."""
    table = table_of(standings, layout, "underlined")
    letters = [max(_letters(row[j]) for row in table.body) for j in range(len(table.header))]
    titles = [in_lines(title, max(_TITLE, int(each))) for title, each in zip(table.header, letters, strict=True)]
    widths = [max(each, 1 + max(map(len, lines))) * _LETTER + _GAP for lines, each in zip(titles, letters, strict=True)]
    bands = _bands(widths, table.names, width * _INCH)

    pages: list[list[str]] = [[]]
    used = 0
    for band in bands:
        for rows in _in_pages(table.body):
            if used and used + _height(rows) > _LINES_A_PAGE:
                pages.append([])
                used = 0
            pages[-1] += [r"\par\medskip"] if used else []
            pages[-1] += _tabular(table, titles, rows, band)
            used += _height(rows)

    environment = "table*" if max(sum(widths[j] for j in each) for each in bands) > _ONE_COLUMN * _INCH else "table"
    label = label or f"{standings.dataset.attrs.get('name', 'results')}-{title_of(standings.metric)}-{layout}"
    caption = [
        rf"\caption{{{escaped(' '.join(table.caption))}}}",
        rf"\label{{tab:{re.sub('[^A-Za-z0-9]+', '-', label)}}}",
    ]
    lines = [_HEADING]
    for page in pages:
        lines += [rf"\begin{{{environment}}}[tp]", r"\centering", *caption, _SETTINGS, *page, rf"\end{{{environment}}}"]
        caption = [r"\addtocounter{table}{-1}\caption[]{Continued.}"]
    return "\n".join([*lines, ""])


def _letters(cell: Cell) -> float:
    """About how wide it is set."""
    if not (printed := cell.printed):
        return 1 + max(len(line) + 2 * (i > 0) for i, line in enumerate(in_lines(cell.word, _NAME)))
    reach = 2 + max(len(printed.below), len(printed.above))
    return 1.05 * len(printed.mean) + 0.8 * reach + 6 * bool(printed.exponent)


def _height(rows: list[list[Cell]]) -> int:
    return _LINES_AROUND + sum(max(len(in_lines(cell.word, _NAME)) for cell in row) for row in rows)


def _in_pages(rows: list[list[Cell]]) -> list[list[list[Cell]]]:
    pages: list[list[list[Cell]]] = [[]]
    used = _LINES_AROUND
    for row in rows:
        if (used := used + _height([row]) - _LINES_AROUND) > _LINES_A_PAGE:
            pages.append([])
            used = _height([row])
        pages[-1].append(row)
    return pages


def _bands(widths: list[float], names: int, room: float) -> list[list[int]]:
    """The columns in as few groups as fit, of about the same size. Each begins with the columns of names."""
    columns = list(range(names, len(widths)))
    for count in range(1, len(columns) + 1):
        ends = [i * len(columns) // count for i in range(count + 1)]
        bands = [[*range(names), *columns[start:end]] for start, end in itertools.pairwise(ends)]
        if all(sum(widths[j] for j in band) <= room for band in bands):
            break
    return bands


def _tabular(table: PaperTable, titles: list[list[str]], rows: list[list[Cell]], band: list[int]) -> list[str]:
    sides = ["l" if j < table.names else "r" for j in band]
    header = " & ".join(_stacked(titles[j], side) for j, side in zip(band, sides, strict=True))
    lines = [rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\toprule", header + r" \\", r"\midrule"]
    for row in rows:
        lines += [r"\midrule"] if row is table.last else []
        lines.append(" & ".join(_set(row[j]) for j in band) + r" \\")
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def _stacked(lines: list[str], side: str) -> str:
    text = r"\\".join(map(escaped, lines))
    return rf"\shortstack[{side}]{{{text}}}" if len(lines) > 1 else text


def _set(cell: Cell) -> str:
    marked = {Mark.NONE: "{}", Mark.BEST: r"\textbf{{{}}}"}.get(cell.mark, r"\underline{{{}}}").format
    if not (printed := cell.printed):
        lines = [marked(escaped(each)) for each in in_lines(cell.word, _NAME)]
        hanging = r"\\\quad ".join(lines)  # its first line is level with the row's numbers
        return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{hanging}\end{{tabular}}" if len(lines) > 1 else hanging
    text = marked(printed.mean.replace("-", "$-$"))
    if printed.below:
        above, below = (each.replace(",", "{,}") for each in (printed.above, printed.below))
        text += rf"\,$^{{+\mathrm{{{above}}}}}_{{-\mathrm{{{below}}}}}$"
    elif printed.above:
        text += rf"\,{{\scriptsize$\pm${printed.above}}}"
    return rf"({text})$\times10^{{{printed.exponent}}}$" if printed.exponent else text
