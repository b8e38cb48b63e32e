"""One self-contained HTML page about a result."""

import base64
import json
import shlex
from typing import Any

import jinja2
import xarray as xr

from banditbench.analysis import figures, notes
from banditbench.analysis.claims import judge
from banditbench.analysis.metrics import DEFAULT, deciding_metric, title_of
from banditbench.analysis.standings import Standings
from banditbench.analysis.tables import commentary, readable, records
from banditbench.api.errors import InputError
from banditbench.model.status import Status
from banditbench.results.dimensions import with_all_dimensions

_LONGEST_VALUE = 1500  # characters; the file has the rest


def report(dataset: xr.Dataset, file: str) -> str:
    dataset = with_all_dimensions(dataset)
    standings = [Standings(dataset, metric) for metric in dict.fromkeys([DEFAULT, deciding_metric(dataset)])]
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    return templates.get_template("report.html.jinja").render(
        attrs=dataset.attrs,
        file=shlex.quote(file),
        description=json.loads(dataset.attrs["suite"]).get("description", ""),
        versions=json.loads(dataset.attrs["versions"]),
        runs=sorted(set(standings[0].means.runs.ravel().tolist()) - {0}),
        claims=judge(dataset),
        tables={title_of(each.metric): _table(each) for each in standings},
        remarks=notes.summaries(dataset) + commentary(standings[0]) + notes.remarks(dataset),
        figures=[_embedded(dataset, name, wanted) for name, wanted in figures.wanted_figures(dataset).items()],
        scenarios=_scenarios(dataset),
        policies=_policies(dataset),
    )


def _table(standings: Standings) -> dict[str, list[dict[str, Any]]]:
    """The rows of each scenario, the best first."""
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in standings.dataset["scenario"].values}
    for record in sorted(
        records(standings), key=lambda each: (each["status"] != Status.OK, each["oracle"], each["mean"])
    ):
        rows[record["scenario"]].append({**readable(record), "best": record["best"]})
    return {name: each for name, each in rows.items() if each}


def _embedded(dataset: xr.Dataset, name: str, wanted: Any) -> dict[str, str]:
    try:
        svg = figures.render(figures.draw(dataset, wanted), "svg")
    except InputError as error:
        return {"name": name, "error": str(error)}
    return {"name": wanted.title or name, "svg": base64.b64encode(svg).decode()}


def _scenarios(dataset: xr.Dataset) -> list[list[str]]:
    columns = (dataset[name].values for name in ("scenario", "environment", "horizon", "scenario_parameters"))
    return [
        [name, environment, f"{horizon:,}", _listed(given)]
        for name, environment, horizon, given in zip(*columns, strict=True)
    ]


def _policies(dataset: xr.Dataset) -> list[list[str]]:
    """A row for each policy and each set of values that its parameters resolved to."""
    rows = []
    for j, label in enumerate(notes.marked_policies(dataset)):
        places: dict[str, list[str]] = {}
        for scenario, status, given in zip(
            dataset["scenario"].values, dataset["status"].values[:, j], dataset["parameters"].values[:, j], strict=True
        ):
            if status == Status.OK:
                places.setdefault(given, []).append(scenario)
        rows += [
            [label, "all" if len(names) == dataset.sizes["scenario"] else ", ".join(names), _listed(given)]
            for given, names in places.items()
        ]
    return rows


def _listed(parameters: str) -> str:
    given = json.loads(parameters).items()
    text = "; ".join(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in given if value is not None)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]} …"
