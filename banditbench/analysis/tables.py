"""The summary as one table, and that table as CSV, Markdown or LaTeX."""

import csv
import io
import math
import re
from typing import Any

import xarray as xr

from banditbench.analysis import notes
from banditbench.analysis.contrasts import ranks
from banditbench.analysis.estimates import mean_interval, moments
from banditbench.analysis.formatting import estimate, interval, number
from banditbench.analysis.growth import regret_growth
from banditbench.analysis.metrics import DEFAULT, metric_of, title_of
from banditbench.model.status import Status
from banditbench.model.variables import Better, variable_named
from banditbench.results.dimensions import with_all_dimensions


def summary(dataset: xr.Dataset, metric: str = DEFAULT, level: float = 0.95) -> xr.Dataset:
    """Means with intervals, and ranks. `best` is the best mean that is not an oracle's."""
    values = metric_of(with_all_dimensions(dataset), metric)
    found = mean_interval(values, level)
    sign = -1 if variable_named(values.name).better is Better.HIGHER else 1
    learners = (sign * found["mean"]).where(~values["oracle"])
    return found.assign(rank=ranks(sign * values, level), best=learners == learners.fillna(math.inf).min("policy"))


def records(dataset: xr.Dataset, metric: str = DEFAULT) -> list[dict[str, Any]]:
    """A record for each pair that the suite asked for, with plain values."""
    dataset = with_all_dimensions(dataset)
    table = summary(dataset, metric).merge(dataset[["status", "reason", "told"]], compat="override")
    fits = regret_growth(dataset, resample=False)
    table = table.assign(
        exponent=fits["exponent"], exponent_low=fits["low"], exponent_high=fits["high"], law=fits["law"]
    )
    if "queries" in dataset:
        table["cost_per_step"] = moments(metric_of(dataset, "cost_per_step"))[0]
    for name in ("queries", "alarms", "false_alarms", "detection_delay"):
        if name in dataset and dataset[name].any():
            table[name] = moments(dataset[name])[0]
    frame = table.assign(marked=("policy", notes.marked_policies(dataset))).to_dataframe(["scenario", "policy"])
    asked_for = notes.asked_for(dataset).transpose("scenario", "policy").values.ravel()
    return list(frame[asked_for].reset_index().to_dict("records"))


def readable(record: dict[str, Any]) -> dict[str, str]:
    """A record's cells as people read them."""
    ok = record["status"] == Status.OK
    cells = {
        "scenario": record["scenario"],
        "policy": record["marked"],
        "rank": "" if math.isnan(record["rank"]) else f"{record['rank']:.0f}",
        "mean": estimate(record["mean"], record["high"] - record["mean"]) if ok else record["status"],
        "growth exponent": interval(record["exponent"], record["exponent_low"], record["exponent_high"], 3)
        if ok
        else "",
        "best law": record["law"],
    }
    for name in ("cost_per_step", "false_alarms", "detection_delay"):
        if name in record:
            cells[name.replace("_", " ")] = "" if math.isnan(record[name]) else number(record[name], 3)
    return cells


def to_csv(dataset: xr.Dataset, metric: str = DEFAULT, per_run: bool = False) -> str:
    """Full precision: a row for each pair or, with `per_run`, for each run."""
    if per_run:
        dataset = with_all_dimensions(dataset)
        names = [name for name, each in dataset.data_vars.items() if each.dims == dataset[DEFAULT].dims]
        frame = dataset[names].to_dataframe(["scenario", "policy", "run"]).dropna(subset=DEFAULT)
        rows: list[dict[Any, Any]] = frame.reset_index().to_dict("records")
    else:
        rows = [{name: value for name, value in each.items() if name != "marked"} for each in records(dataset, metric)]
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows(map(_spreadsheet_cell, row) for row in [*map(list, rows[:1]), *(each.values() for each in rows)])
    return text.getvalue()


def to_markdown(dataset: xr.Dataset, metric: str = DEFAULT) -> str:
    def escaped(text: str) -> str:
        entities = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return re.sub(r"([\\`*_\[\]|$~#!])", r"\\\1", " ".join(entities.split()))

    rows, best, caption = _printed(dataset, metric)
    lines = [
        [f"**{escaped(cell)}**" if (i, j) in best else escaped(cell) for j, cell in enumerate(row)]
        for i, row in enumerate(rows)
    ]
    lines.insert(1, ["---", "---", *["--:"] * (len(rows[0]) - 2)])
    return "\n".join([*(f"| {' | '.join(line)} |" for line in lines), *(f"\n{escaped(line)}" for line in caption), ""])


def to_latex(dataset: xr.Dataset, metric: str = DEFAULT) -> str:
    def escaped(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))

    rows, best, caption = _printed(dataset, metric)
    lines = [
        " & ".join(rf"\textbf{{{escaped(cell)}}}" if (i, j) in best else escaped(cell) for j, cell in enumerate(row))
        + r" \\"
        for i, row in enumerate(rows)
    ]
    head = [r"\begin{table}", r"\centering", rf"\caption{{{escaped(' '.join(caption))}}}"]
    head += [rf"\begin{{tabular}}{{ll{'r' * (len(rows[0]) - 2)}}}", r"\hline", lines[0], r"\hline"]
    return "\n".join([*head, *lines[1:], r"\hline", r"\end{tabular}", r"\end{table}", ""])


def _printed(dataset: xr.Dataset, metric: str) -> tuple[list[list[str]], set[tuple[int, int]], list[str]]:
    """The rows under their header, the places of the best means, and the caption's sentences."""
    found = records(dataset, metric)
    header = ["scenario", "policy", "rank", "mean", "growth exponent"]
    rows = [[cells[name] for name in header] for cells in map(readable, found)]
    best = {(i, 3) for i, record in enumerate(found, 1) if record["best"]}
    header[3] = title_of(metric)
    caption = ["Means with 95% intervals; the best is bold, and statistical ties share a rank."]
    return [header, *rows], best, caption + [f"{line}." for line in notes.privileges(with_all_dimensions(dataset))]


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        return ""
    # A spreadsheet would run such text as a formula.
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ they would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    notes.ORACLE: r"\dag{}",
    notes.TOLD: r"\ddag{}",
}
