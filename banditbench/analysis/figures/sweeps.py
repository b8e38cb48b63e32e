"""A final value against a swept parameter, and the cost of a step against the queries in it."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from banditbench.analysis import notes
from banditbench.analysis.answers import mean_interval, mean_of
from banditbench.analysis.display import spelled
from banditbench.analysis.figures import style
from banditbench.analysis.figures.canvas import Canvas
from banditbench.analysis.figures.facets import facet, families
from banditbench.analysis.figures.looks import colour_of
from banditbench.analysis.metrics import metric_of, title_of
from banditbench.analysis.selection import coordinate, tell_scenarios_apart, varying
from banditbench.api.errors import InputError
from banditbench.model.labels import parse
from banditbench.model.specs import FigureSpec
from banditbench.model.variables import COST


def against_parameter(dataset: xr.Dataset, wanted: FigureSpec, canvas: Canvas) -> None:
    x = coordinate(dataset, wanted.x or "", numeric=True)
    points = mean_interval(metric_of(dataset, wanted.metric)).assign(abscissa=x.variable)
    by, lines = ["scenario"], families(dataset, str(x.name))
    if x.dims == ("scenario",):
        points = points.isel(scenario=x.notnull().values)
        by = [name for name in varying(points, "scenario") if name != x.name]
        if not wanted.panels and not tell_scenarios_apart(points, [str(x.name), *by, *filter(None, [wanted.rows])]):
            raise InputError(f"several scenarios have the same {x.name}; give them `labels`, or choose some")
        lines = {label: [j] for j, label in enumerate(notes.marked_policies(dataset))}
    panels = facet(points, canvas, [wanted.panels] if wanted.panels else by, wanted.rows)
    canvas.legend(_draw(dataset, panels, lines, wanted, canvas))
    canvas.label_edges(style.plain(x.name), title_of(wanted.metric))


def cost_against_queries(dataset: xr.Dataset, wanted: FigureSpec, canvas: Canvas) -> None:
    """Variants that set their own rate of queries are stars, labelled with the rate that they chose."""
    if "queries" not in dataset or not (dataset["queries"] > 0).any():
        raise InputError("a cost figure needs policies that query")
    rate = mean_of(dataset["queries"]) / dataset["horizon"]
    points = mean_interval(metric_of(dataset, COST)).assign(abscissa=rate.where(rate > 0))
    labels = notes.marked_policies(dataset)
    stars = [j for j, label in enumerate(spelled(dataset, "policy")) if isinstance(parse(label)[1].get("queries"), str)]
    panels, handles = facet(points, canvas, [wanted.panels or "scenario"], wanted.rows), {}
    for axes, part in panels:
        for i, j in ((i, j) for i in range(part.sizes["scenario"]) for j in stars):
            star = part.isel(scenario=i, policy=j)
            x, y, colour = float(star["abscissa"]), float(star["mean"]), colour_of(star["algorithm"].item())
            is_first = j == stars[0]  # a second star is hollow, with its label below
            face, edge = (colour, "white") if is_first else ("white", colour)
            [handles[labels[j]]] = axes.plot(x, y, "*", mfc=face, mec=edge, markersize=12, zorder=5)
            axes.margins(y=0.25)
            place: dict[str, Any] = {
                "textcoords": "offset points",
                "ha": "right",
                "va": "bottom" if is_first else "top",
            }
            axes.annotate(f"ℓ* = {x:.2g}", (x, y), (-4, 3 if is_first else -3), color=colour, **place).set_in_layout(
                False
            )
    lines = {
        name: kept
        for name, members in families(dataset, "queries").items()
        if (kept := [j for j in members if j not in stars])
    }
    canvas.legend(handles | _draw(dataset, panels, lines, wanted, canvas))
    canvas.label_edges("queries per round, ℓ", "cost per step")


def _draw(
    dataset: xr.Dataset,
    panels: list[tuple[Axes, xr.Dataset]],
    lines: dict[str, list[int]],
    wanted: FigureSpec,
    canvas: Canvas,
) -> dict[str, Any]:
    """A line for each family, by its name. One without a place on the x axis is drawn level, for comparison."""
    labels, algorithms = notes.marked_policies(dataset), dataset["algorithm"].values
    canvas.highlighted |= {name for name, members in lines.items() if canvas.highlighted & {labels[j] for j in members}}
    styles, handles = canvas.looks(list(lines), [algorithms[members[0]] for members in lines.values()]), {}
    for axes, part in panels:
        for label, members in lines.items():
            family = xr.broadcast(
                *(
                    part[name].isel(policy=members, missing_dims="ignore")
                    for name in ("mean", "low", "high", "abscissa")
                )
            )
            mean, low, high, x = (each.values.ravel() for each in family)
            order = [i for i in np.argsort(x) if not np.isnan(mean[i] + x[i])]
            if order:
                [handles[label]] = axes.plot(x[order], mean[order], **styles[label])
                axes.vlines(x[order], low[order], high[order], color=styles[label]["color"], linewidth=1)
            else:
                for level in mean[np.isnan(x) & ~np.isnan(mean)]:
                    handles[label] = axes.axhline(level, **{"linewidth": 1, **styles[label], "marker": ""})
        places = part["abscissa"]
        least = float(places.where(places > 0).min())
        is_wide = bool(places.min() >= 0 and places.max() > (least if wanted.logx else 15 * least))
        if is_wide and places.min() == 0:  # 0 gets a place of its own, beside a logarithmic axis
            axes.set_xscale("symlog", linthresh=least)
        style.scale(axes, "x", log=is_wide and bool(places.min() > 0))
        style.scale(axes, "y", log=wanted.log and bool((part["mean"] > 0).any()))
    return handles
