"""The figures of a result: which there are, drawing one, and saving it."""

import io
import json
import re
import warnings
from typing import Any

import xarray as xr
from matplotlib.figure import Figure
from matplotlib.text import Text

from banditbench.analysis.figures import style
from banditbench.analysis.figures.curves import regret_curves
from banditbench.analysis.figures.facets import MOST_PANELS
from banditbench.analysis.figures.play import arm_shares, one_run
from banditbench.analysis.figures.sweeps import against_parameter, cost_against_queries
from banditbench.analysis.selection import narrowed, varying
from banditbench.api.errors import InputError
from banditbench.model.labels import matches
from banditbench.model.specs import FigureSpec, Names
from banditbench.model.status import Status
from banditbench.results.dimensions import with_all_dimensions

FORMATS = ("png", "svg", "pdf")
_DIMENSIONS = {"scenarios": "scenario", "policies": "policy"}
_DRAWERS = {
    "regret": regret_curves,
    "sweep": against_parameter,
    "arms": arm_shares,
    "cost": cost_against_queries,
    "run": one_run,
}


def wanted_figures(dataset: xr.Dataset) -> dict[str, FigureSpec]:
    """By file name: those of the suite's figures that these results have data for, or else sensible ones."""
    dataset = with_all_dimensions(dataset)
    figures = []
    for asked in map(FigureSpec.read, json.loads(dataset.attrs["suite"]).get("figures", [])):
        present = {key: _present(dataset, dimension, getattr(asked, key)) for key, dimension in _DIMENSIONS.items()}
        if all(present.values()):
            figures.append(asked.model_copy(update=present))
    figures = figures or _sensible(dataset)
    if "trace_arm" in dataset and all(each.kind != "run" for each in figures):
        figures.append(FigureSpec(kind="run"))
    named: dict[str, FigureSpec] = {}
    for each in figures:
        name = (
            re.sub(r"[^\w.-]+", "-", each.name or "-".join(filter(None, (each.kind, each.x)))).strip(".-")[:80]
            or each.kind
        )
        named[f"{name}-{len(named) + 1}" if name in named else name] = each
    return named


def draw(dataset: xr.Dataset, wanted: FigureSpec) -> Figure:
    dataset = narrowed(with_all_dimensions(dataset), wanted.scenarios, wanted.policies)
    ran = dataset["status"] == Status.OK
    if not ran.any():
        raise InputError("there is nothing to draw: no pair ran")
    dataset = dataset.isel(scenario=ran.any("policy").values, policy=ran.any("scenario").values)
    words = [
        f"{name}{each.values.tolist()}"
        for name, each in dataset.coords.items()
        if each.dims in (("scenario",), ("policy",))
    ]
    with style.styled("".join([wanted.title, *words])):
        figure = _DRAWERS[wanted.kind](dataset, wanted)
        if wanted.title:
            figure.suptitle(wanted.title)
    return figure


def render(figure: Figure, form: str) -> bytes:
    """The content of a PNG, SVG or PDF file."""
    with style.styled("".join(text.get_text() for text in figure.findobj(Text))), warnings.catch_warnings():
        if form == "svg":  # its text is text, which the viewer's fonts draw
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content := io.BytesIO(), format=form)
    return content.getvalue()


def _present(dataset: xr.Dataset, dimension: str, patterns: Names) -> list[str]:
    names = dataset[dimension].values
    return [
        each
        for each in ([patterns] if isinstance(patterns, str) else patterns)
        if any(matches(name, each) for name in names)
    ]


def _sensible(dataset: xr.Dataset) -> list[FigureSpec]:
    scenarios = dataset["scenario"].values.tolist()
    first: dict[str, Any] = {"scenarios": scenarios[:MOST_PANELS]}
    if len(scenarios) > MOST_PANELS:
        first["title"] = f"The first {MOST_PANELS} of {len(scenarios)} scenarios"
    figures = [FigureSpec(kind="regret", **first)]
    for name in varying(dataset, "scenario"):
        others = [map(str, dataset[each].values) for each in varying(dataset, "scenario") if each != name]
        panels = len(set(zip(*others, strict=True)))
        if dataset[name].dtype.kind in "fi" and panels <= min(MOST_PANELS, len(scenarios) // 2):
            figures.append(FigureSpec(kind="sweep", x=name))
    for name in varying(dataset, "policy"):
        if dataset[name].dtype.kind in "fi" and len(set(dataset[name].dropna("policy").values)) > 2:
            figures.append(FigureSpec(kind="sweep", x=name, **first))
    if "queries" in dataset and dataset["queries"].any():
        figures.append(FigureSpec(kind="cost", **first))
    return [*figures, FigureSpec(kind="arms", **first)]
