"""The summary with a row for each pair, the sentences that go with it, and CSV."""

import csv
import io
import math
from typing import Any

import xarray as xr

from banditbench.analysis import notes
from banditbench.analysis.answers import mean_of
from banditbench.analysis.display import SPELLED
from banditbench.analysis.formatting import interval, number, printed_row
from banditbench.analysis.growth import regret_growth
from banditbench.analysis.metrics import deciding_metric, metric_of
from banditbench.analysis.paths import without_paths
from banditbench.analysis.ranking import Ranking
from banditbench.analysis.standings import TOO_FEW, Standings
from banditbench.model.status import Status
from banditbench.model.variables import COST, DEFAULT_METRIC
from banditbench.results.dimensions import with_all_dimensions

_ALARMS = ("alarms", "false_alarms", "missed_changes", "detection_delay")


def records(standings: Standings) -> list[dict[str, Any]]:
    """A record for each pair that the suite asked for, with plain values."""
    dataset, summary = standings.dataset, standings.summary()
    fits = regret_growth(dataset, resample=False)
    columns = {name: dataset[name] for name in ("status", "reason", "told", "tuning") if name in dataset}
    columns |= {"exponent": fits["exponent"], "exponent_low": fits["low"], "exponent_high": fits["high"]}
    columns |= {"law": fits["law"], "doubted": xr.DataArray(standings.doubted, dims="scenario")}
    if "queries" in dataset:
        columns[COST] = mean_of(metric_of(dataset, COST))
        if (dataset["queries"] > 0).any():
            columns["queries"] = mean_of(dataset["queries"])
    if "alarms" in dataset and (dataset["alarms"] > 0).any():
        columns |= {name: mean_of(dataset[name]) for name in _ALARMS if name in dataset}
    rows = map(printed_row, standings.means.value, standings.low, standings.high)
    columns["printed"] = dataset["status"].copy(data=[[each.text() for each in row] for row in rows])
    table = summary.assign({name: each.variable for name, each in columns.items()})
    frame = table.assign(marked=("policy", notes.marked_policies(dataset))).to_dataframe(["scenario", "policy"])
    asked_for = notes.asked_for(dataset).transpose("scenario", "policy").values.ravel()
    return list(frame[asked_for].reset_index().to_dict("records"))


def readable(record: dict[str, Any]) -> dict[str, str]:
    """A record's cells as people read them."""
    ok = record["status"] == Status.OK
    exponent = interval(record["exponent"], record["exponent_low"], record["exponent_high"], 3)
    cells = {
        "scenario": record["scenario"],
        "policy": record["marked"],
        "rank": "" if math.isnan(record["rank"]) else f"{record['rank']:.0f}",
        "mean": record["printed"] if ok else record["status"],
        "verdict": _verdict(record),
        "median": number(record["median"], 3) if ok else "",
        "worst 5%": number(record["tail"], 3) if ok else "",
        "growth exponent": exponent if ok else "",
        "law": record["law"],
    }
    for name in (COST, *_ALARMS[1:]):
        if name in record:
            cells[name.replace("_", " ")] = "" if math.isnan(record[name]) else number(record[name], 3)
    return cells


def commentary(standings: Standings) -> list[str]:
    """The sentences that go with a table of these standings: who wins overall, and what could mislead."""
    lines = notes.on_statistics(standings.dataset, standings.summary(), standings.metric)
    return [overall, *lines] if (overall := overall_verdict(standings)) else lines


def overall_verdict(standings: Standings) -> str:
    """It is "" if there is none."""
    return Ranking(deciding(standings)).verdict() if standings.sign else ""


def deciding(standings: Standings) -> Standings:
    """What the overall verdict beside a table of regret goes by: it counts the price of any queries too."""
    if standings.metric == DEFAULT_METRIC and (metric := deciding_metric(standings.dataset)) != DEFAULT_METRIC:
        return Standings(standings.dataset, metric)
    return standings


def _verdict(record: dict[str, Any]) -> str:
    if math.isnan(record["rank"]):
        return ""
    if not record["enough_runs"]:
        return TOO_FEW
    if record["best"] and not record["doubted"]:
        return "best"
    return "tied" if record["tied"] else "worse"


def to_csv(dataset: xr.Dataset, metric: str = DEFAULT_METRIC, per_run: bool = False) -> str:
    """Full precision: a row for each pair or, with `per_run`, for each run."""
    dataset = with_all_dimensions(dataset)
    if not per_run:  # an error's text may name the folders of whoever ran it
        reasons = dataset["reason"].copy(data=without_paths(dataset)["reason"].values)
        return summary_as_csv(records(Standings(dataset.assign(reason=reasons), metric)))
    names = [name for name, each in dataset.data_vars.items() if each.dims == dataset[DEFAULT_METRIC].dims]
    frame = dataset[names].to_dataframe(["scenario", "policy", "run"]).dropna(subset=DEFAULT_METRIC)
    return _as_csv(frame.reset_index().to_dict("records"))


def summary_as_csv(pairs: list[dict[str, Any]]) -> str:
    hidden = ("marked", "printed", "doubted", *SPELLED)
    rows = [{name: value for name, value in each.items() if name not in hidden} for each in pairs]
    return _as_csv([{**row, "verdict": _verdict(each)} for row, each in zip(rows, pairs, strict=True)])


def _as_csv(rows: list[dict[Any, Any]]) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows(map(_spreadsheet_cell, row) for row in [*map(list, rows[:1]), *(each.values() for each in rows)])
    return text.getvalue()


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        return ""
    # A spreadsheet would run such text as a formula.
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
