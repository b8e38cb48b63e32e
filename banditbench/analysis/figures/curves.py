"""Regret, and plays of the best arm, against the round."""

import math

import numpy as np
import xarray as xr
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.ticker import PercentFormatter

from banditbench.analysis import notes
from banditbench.analysis.answers import mean_interval
from banditbench.analysis.figures import style
from banditbench.analysis.figures.canvas import Canvas
from banditbench.analysis.figures.facets import facet, families, panels_of
from banditbench.analysis.figures.looks import Scale, colour_of
from banditbench.analysis.selection import shown, varying
from banditbench.api.errors import InputError
from banditbench.api.parameters import Floats
from banditbench.model.specs import FigureSpec

_MOST_IN_LEGEND = 3  # variants of one algorithm; more go along a colour scale
_POINTS_AN_INCH = 45  # more would not show


def regret_curves(dataset: xr.Dataset, wanted: FigureSpec, canvas: Canvas) -> None:
    _draw(dataset, mean_interval(dataset["regret"]), wanted, canvas)
    canvas.label_edges("round", "cumulative regret")


def best_arm_curves(dataset: xr.Dataset, wanted: FigureSpec, canvas: Canvas) -> None:
    """The share of the rounds since the checkpoint before."""
    if "best_arm_plays" not in dataset or not dataset["best_arm_plays"].count():
        raise InputError(
            "these results do not count plays of the best arm: their environments name none, or they are from 1.0.0"
        )
    plays = dataset["best_arm_plays"].values.astype(float)
    rounds = np.where(np.isnan(plays), np.nan, dataset["t"].values)
    shares = dataset["regret"].copy(data=(_since_the_last(plays) / _since_the_last(rounds)).clip(0, 1))
    curves = mean_interval(shares)
    _draw(dataset, curves.assign(high=curves["high"].clip(max=1)), wanted, canvas)
    for axes in canvas.panels if not wanted.log else ():
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    canvas.label_edges("round", "rounds on the best arm")


def _since_the_last(totals: Floats) -> Floats:
    """Along the last axis, where NaN stands for another scenario's checkpoint."""
    steps: Floats = np.diff(np.maximum.accumulate(np.nan_to_num(totals), axis=-1), prepend=0)
    return np.where(np.isnan(totals), np.nan, steps)


def _draw(dataset: xr.Dataset, curves: xr.Dataset, wanted: FigureSpec, canvas: Canvas) -> None:
    labels, algorithms = notes.marked_policies(dataset), dataset["algorithm"].values
    by = wanted.panels or "scenario"
    groups = [curves.isel(scenario=each) for each in panels_of(dataset, [by], wanted.rows)[0].values() if len(each) > 1]
    scale, scaled = _colour_scale(dataset, groups)
    is_scaled = dataset["policy"].isin(scaled).values
    looks = canvas.looks(
        [each for each, skip in zip(labels, is_scaled, strict=True) if not skip], algorithms[~is_scaled].tolist()
    )
    handles = {}
    for axes, part in facet(curves, canvas, [by], wanted.rows, beside=0.7 if scale else 0):
        arrays = [part[name].values for name in ("mean", "low", "high")]
        for i, j in np.argwhere(~np.isnan(arrays[0]).all(axis=-1)):
            known = np.flatnonzero(~np.isnan(arrays[0][i, j]))
            stride = 1 if wanted.logx else max(1, len(known) // round(_POINTS_AN_INCH * canvas.panel_width))
            known = known[::-stride][::-1]
            t, (mean, low, high) = part["t"].values[known], (each[i, j, known] for each in arrays)
            if scale and is_scaled[j]:
                value = part[scale.name].values.tolist()[i if part[scale.name].dims == ("scenario",) else j]
                look = {"color": scale.colour(value), "marker": "" if len(t) > 1 else "o", **canvas.emphasis(labels[j])}
            else:
                look = looks[labels[j]] | {
                    "markevery": _marked_points(
                        t, min(3, math.ceil(canvas.panel_width / 1.3)), j / len(labels), wanted.logx
                    )
                }
            [line] = axes.plot(t, mean, **look)
            axes.fill_between(t, low, high, color=look["color"], alpha=0.2 * look.get("alpha", 1), linewidth=0)
            if not is_scaled[j] or labels[j] in canvas.highlighted:
                handles[labels[j]] = line
        if wanted.logx:
            style.scale(axes, "x", log=True)
        if wanted.log and (arrays[0] > 0).any():
            style.scale(axes, "y", log=True)
    canvas.legend({label: handles[label] for label in labels if label in handles})
    if scale:
        family = next(name for name, members in families(dataset, scale.name).items() if is_scaled[members[0]])
        _draw_scale(scale, canvas, f"{style.plain(scale.name)}, for {family}")


def _marked_points(t: Floats, count: int, offset: float, log: bool) -> list[int]:
    """A few, at other places on each line, so that lines which coincide both show."""
    x = np.log(t) if log else t
    return sorted(
        set(np.searchsorted(x, x[0] + (x[-1] - x[0]) * (np.arange(count) + offset * 0.9 + 0.1) / count).tolist())
    )


def _draw_scale(scale: Scale, canvas: Canvas, title: str) -> None:
    colours = ListedColormap([scale.colour(value) for value in scale.values])
    bar = canvas.colour_bar(ScalarMappable(BoundaryNorm(np.arange(colours.N + 1) - 0.5, colours.N), colours), title)
    ticks = range(0, colours.N, math.ceil(colours.N / 8))
    bar.set_ticks(ticks, labels=[shown(scale.values[i]) for i in ticks])
    bar.minorticks_off()


def _colour_scale(dataset: xr.Dataset, panels: list[xr.Dataset]) -> tuple[Scale | None, list[str]]:
    """The swept parameter that colours the curves, if one does, and the policies that it colours."""
    crowded = [part for part in panels if part.sizes["scenario"] > 1]
    if crowded:
        if dataset.sizes["policy"] > 1:
            raise InputError("panels that hold several scenarios can show only one policy; choose it")
        name = next(
            each
            for each in [*varying(crowded[0], "scenario"), "scenario"]
            if all(_tells_apart(part, each) for part in crowded)
        )
        return Scale(name, sorted(set(dataset[name].values.tolist()))), dataset["policy"].values.tolist()
    for algorithm in dict.fromkeys(dataset["algorithm"].values):
        family = dataset.isel(policy=dataset["algorithm"].values == algorithm)
        if family.sizes["policy"] <= _MOST_IN_LEGEND:
            continue
        for name in varying(family, "policy"):
            if family[name].dtype.kind in "fi" and _tells_apart(family, name):
                hue = colour_of(algorithm) if family.sizes["policy"] < dataset.sizes["policy"] else None
                return Scale(name, sorted(family[name].values.tolist()), hue), family["policy"].values.tolist()
    return None, []


def _tells_apart(part: xr.Dataset, name: str) -> bool:
    return bool(part[name].notnull().all()) and len(set(part[name].values.tolist())) == part[name].size
