"""The figures of a result: which there are, drawing one, and saving it."""

import io
import json
import re
from typing import Any

import xarray as xr
from matplotlib.figure import Figure

from banditbench.analysis import notes
from banditbench.analysis.display import displayed
from banditbench.analysis.figures import style
from banditbench.analysis.figures.canvas import Canvas
from banditbench.analysis.figures.curves import best_arm_curves, regret_curves
from banditbench.analysis.figures.facets import MOST_PANELS
from banditbench.analysis.figures.heatmap import heat_map
from banditbench.analysis.figures.looks import looks_of, palette
from banditbench.analysis.figures.play import arm_shares, one_run
from banditbench.analysis.figures.spread import distribution, performance_profile
from banditbench.analysis.figures.sweeps import against_parameter, cost_against_queries
from banditbench.analysis.metrics import deciding_metric, title_of
from banditbench.analysis.selection import narrowed, selected, tell_scenarios_apart, that_ran, varying
from banditbench.api.errors import InputError, located
from banditbench.model.labels import matches
from banditbench.model.specs import FigureSpec, Names
from banditbench.model.status import Status
from banditbench.model.variables import DEFAULT_METRIC
from banditbench.results.dimensions import with_all_dimensions

FORMATS = ("png", "svg", "pdf")
_DIMENSIONS = {"scenarios": "scenario", "policies": "policy"}
_MOST_NAMED, _FIRST_PANELS = 8, 20
_KINDS = {  # the drawer, and a caption
    "regret": (regret_curves, "Mean cumulative regret by round, with 95% intervals"),
    "best-arm": (best_arm_curves, "The share of rounds on the best arm, with 95% intervals"),
    "sweep": (against_parameter, "Mean {metric} against {x}, with 95% intervals"),
    "heatmap": (heat_map, "Mean {metric} over {x} and {y}; the best is framed"),
    "profile": (performance_profile, "The share of scenarios in which mean {metric} is within a factor of the best"),
    "distribution": (distribution, "The spread of {metric} over the runs"),
    "arms": (arm_shares, "The share of rounds in which each arm was played"),
    "cost": (cost_against_queries, "Mean cost per step against the queries in a round, with 95% intervals"),
    "run": (one_run, "The arms played in one run, with the best arm, the changes and the alarms"),
}


def wanted_figures(dataset: xr.Dataset) -> dict[str, FigureSpec]:
    """By file name: those of the suite's figures that these results have data for, or else sensible ones."""
    dataset = with_all_dimensions(dataset)
    figures = []
    for asked in map(FigureSpec.read, json.loads(dataset.attrs["suite"]).get("figures", [])):
        present = {key: _present(dataset, dimension, getattr(asked, key)) for key, dimension in _DIMENSIONS.items()}
        if all(present.values()):
            highlight = _present(dataset, "policy", asked.highlight)
            figures.append(asked.model_copy(update=present | {"highlight": highlight}))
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


def part_for(dataset: xr.Dataset, wanted: FigureSpec) -> xr.Dataset:
    """The scenarios and the policies that a figure shows."""
    return that_ran(narrowed(with_all_dimensions(dataset), wanted.scenarios, wanted.policies))


def draw(dataset: xr.Dataset, wanted: FigureSpec, ax: Any = None, tells_omissions: bool = False) -> Figure:
    """`tells_omissions` is for a figure whose policies the suite chose, and not its reader."""
    wanted.require_axes()
    if wanted.metric != DEFAULT_METRIC and "{metric}" not in _KINDS[wanted.kind][1]:
        raise InputError(f"metric: a {wanted.kind} figure shows no other; sweep, heatmap, profile and distribution do")
    dataset = with_all_dimensions(dataset)
    part, wanted = part_for(dataset, wanted), _with_metric(dataset, wanted)
    if not part["status"].size:
        raise InputError("there is nothing to draw: no pair ran")
    shown = displayed(part)
    marked = dict(zip(part["policy"].values, notes.marked_policies(shown), strict=True))
    with located("highlight"):
        highlighted = [marked[each] for each in selected(dataset, "policy", wanted.highlight) if each in marked]
    texts = [f"{name}{each.values.tolist()}" for name, each in shown.coords.items() if each.dtype.kind in "OU"]
    with style.styled("".join([wanted.title, *texts]), preferred=ax is None):
        # While there are colours for all, a policy looks the same in each figure of a result.
        everyone = displayed(dataset) if dataset.sizes["policy"] <= len(palette()) else shown
        looks = looks_of(notes.marked_policies(everyone), everyone["algorithm"].values.tolist())
        remarks = _omissions(dataset, part) if tells_omissions else "", notes.key_to_marks(marked.values())
        canvas = Canvas(wanted.width, ax, looks, highlighted, "; ".join(filter(None, remarks)))
        _KINDS[wanted.kind][0](shown, wanted, canvas)
        canvas.place_remark()
        if wanted.title:
            canvas.title(wanted.title)
    style.keep_style(canvas.figure, preferred=ax is None)
    return canvas.figure


def caption_of(dataset: xr.Dataset, wanted: FigureSpec) -> str:
    """What it shows, for a reader who cannot see it."""
    part = part_for(dataset, wanted)
    omitted, part = _omissions(dataset, part), displayed(part)
    wanted = _with_metric(dataset, wanted)
    what = _KINDS[wanted.kind][1].format(
        metric=title_of(wanted.metric), x=style.plain(wanted.x), y=style.plain(wanted.y)
    )
    policies, scenarios = (
        ", ".join(names) if len(names := part[each].values.tolist()) <= _MOST_NAMED else f"{len(names):,} {plural}"
        for plural, each in reversed(_DIMENSIONS.items())
    )
    sentences = [wanted.title, what, f"It shows {policies} in {scenarios}", omitted and f"That is {omitted}"]
    sentences += notes.privileges(part)
    return " ".join(f"{each}." for each in sentences if each)


def render(figure: Figure, form: str) -> bytes:
    """The content of a PNG, SVG or PDF file."""
    if engine := figure.get_layout_engine():  # left in place, it would draw everything twice for each format
        with style.styled_for(figure):
            engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(content := io.BytesIO(), format=form)
    return content.getvalue()


def _with_metric(dataset: xr.Dataset, wanted: FigureSpec) -> FigureSpec:
    """A profile is an overall verdict, so by default the price of queries counts in it."""
    is_open = wanted.kind == "profile" and "metric" not in wanted.model_fields_set
    return wanted.model_copy(update={"metric": deciding_metric(dataset)}) if is_open else wanted


def _omissions(dataset: xr.Dataset, part: xr.Dataset) -> str:
    played = int((dataset["status"].sel(scenario=part["scenario"].values) == Status.OK).any("scenario").sum())
    return f"{part.sizes['policy']} of the {played} policies" if part.sizes["policy"] < played else ""


def _present(dataset: xr.Dataset, dimension: str, patterns: Names) -> list[str]:
    names = dataset[dimension].values
    return [
        each
        for each in ([patterns] if isinstance(patterns, str) else patterns)
        if any(matches(name, each) for name in names)
    ]


def _sensible(dataset: xr.Dataset) -> list[FigureSpec]:
    scenarios = dataset["scenario"].values.tolist()
    first: dict[str, Any] = {"scenarios": scenarios[:_FIRST_PANELS]}
    if len(scenarios) > _FIRST_PANELS:
        first["title"] = f"The first {_FIRST_PANELS} of {len(scenarios):,} scenarios"
    figures = [FigureSpec(kind="regret", **first)]
    for name in varying(dataset, "scenario"):
        if name == "horizon" and not all("horizon=" in each for each in scenarios):  # it differs, but was not swept
            continue
        others = [map(str, dataset[each].values) for each in varying(dataset, "scenario") if each != name]
        panels = len(set(zip(*others, strict=True)))
        if dataset[name].dtype.kind not in "fi" or panels > min(MOST_PANELS, len(scenarios) // 2):
            continue
        if tell_scenarios_apart(dataset.isel(scenario=dataset[name].notnull().values), varying(dataset, "scenario")):
            figures.append(FigureSpec(kind="sweep", x=name))
    for name in varying(dataset, "policy"):
        if dataset[name].dtype.kind in "fi" and len(set(dataset[name].dropna("policy").values)) > 2:
            figures.append(FigureSpec(kind="sweep", x=name, **first))
    if "queries" in dataset and (dataset["queries"] > 0).any():
        figures.append(FigureSpec(kind="cost", **first))
    return [*figures, FigureSpec(kind="arms", **first)]
