"""The report's tables and figures, as its template takes them."""

import base64
import json
import math
import shlex
from typing import Any

import xarray as xr

from banditbench.analysis import figures, notes
from banditbench.analysis.formatting import tidy
from banditbench.analysis.metrics import title_of
from banditbench.analysis.overview import cells_of
from banditbench.analysis.standings import Standings
from banditbench.analysis.tables import readable
from banditbench.api.errors import InputError
from banditbench.model.specs import FigureSpec
from banditbench.model.status import Status

_LONGEST_VALUE = 1500  # characters; the file has the rest
_MOST_COLUMNS = 5  # of means, which a printed page has room for
_FIGURE_WIDTH = 6.75  # inches: the whole of a paper's page
_MOST_CURVES = 300  # in one figure; more are for the explorer


def means_of(standings: Standings) -> dict[str, Any]:
    """Its `bands` are tables, each with a header and some of the columns."""
    cells, names = cells_of(standings), list(standings.dataset["scenario"].values)
    corner, titles = "scenario", notes.marked_policies(standings.dataset)
    if len(titles) > max(len(names), _MOST_COLUMNS):
        corner, titles, names, cells = "policy", names, titles, [*map(list, zip(*cells, strict=True))]
    size, bands = math.ceil(len(titles) / math.ceil(len(titles) / _MOST_COLUMNS)), []
    for columns in (slice(start, start + size) for start in range(0, len(titles), size)):
        rows = [(name, row[columns]) for name, row in zip(names, cells, strict=True)]
        bands.append(
            ([corner, *titles[columns]], [(name, row) for name, row in rows if any(each.text() for each in row)])
        )
    return {"metric": standings.metric, "title": title_of(standings.metric), "bands": bands}


def details_of(pairs: list[dict[str, Any]]) -> list[list[str]]:
    """A header, and a row for each pair: by scenario, and the best first."""
    order = {name: i for i, name in enumerate(dict.fromkeys(each["scenario"] for each in pairs))}
    ranked = sorted(
        pairs, key=lambda each: (order[each["scenario"]], each["status"] != Status.OK, each["oracle"], each["mean"])
    )
    rows = list(map(readable, ranked))
    return [*map(list, rows[:1]), *(list(each.values()) for each in rows)]


def figure_of(dataset: xr.Dataset, name: str, wanted: FigureSpec, file: str) -> dict[str, str]:
    """With its `svg` and `pdf` in base64, or else an `error`."""
    command = ["banditbench", "results", "plot", file, "--figure", name, "--width", "3.25", "-o", f"{name}.pdf"]
    entry = {"name": name, "caption": figures.caption_of(dataset, wanted), "command": shlex.join(command)}
    if (curves := int((figures.part_for(dataset, wanted)["status"] == Status.OK).sum())) > _MOST_CURVES:
        return entry | {"error": f"it has {curves:,} pairs, too many for this page; `results plot` draws it"}
    try:
        figure = figures.draw(
            dataset, wanted.model_copy(update={"width": wanted.width or _FIGURE_WIDTH}), tells_omissions=True
        )
    except InputError as error:
        return entry | {"error": str(error)}
    return entry | {form: base64.b64encode(figures.render(figure, form)).decode() for form in ("svg", "pdf")}


def scenarios_of(dataset: xr.Dataset) -> list[list[str]]:
    columns = (dataset[name].values for name in ("scenario", "environment", "horizon", "scenario_parameters"))
    rows = [
        [name, environment, f"{horizon:,}", _listed(given)]
        for name, environment, horizon, given in zip(*columns, strict=True)
    ]
    return [["scenario", "environment", "horizon", "parameters"], *rows]


def policies_of(dataset: xr.Dataset) -> list[list[str]]:
    """A row for each policy and each set of values that its parameters resolved to."""
    rows = [["policy", "algorithm", "scenarios", "parameters"]]
    scenarios, statuses, parameters = (dataset[name].values for name in ("scenario", "status", "parameters"))
    for j, (label, algorithm) in enumerate(
        zip(notes.marked_policies(dataset), dataset["algorithm"].values, strict=True)
    ):
        places: dict[str, list[str]] = {}
        for scenario, status, given in zip(scenarios, statuses[:, j], parameters[:, j], strict=True):
            if status == Status.OK:
                places.setdefault(given, []).append(scenario)
        for given, names in places.items():
            rows.append([label, algorithm, "all" if len(names) == len(scenarios) else ", ".join(names), _listed(given)])
    return rows


def _listed(parameters: str) -> str:
    given = json.loads(parameters).items()
    text = "; ".join(
        f"{name} = {json.dumps(tidy(each), ensure_ascii=False)}" for name, each in given if each is not None
    )
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]} …"
