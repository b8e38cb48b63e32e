"""A final value over two parameters."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Rectangle

from banditbench.analysis import notes
from banditbench.analysis.figures import style
from banditbench.analysis.figures.canvas import Canvas, in_rows
from banditbench.analysis.figures.facets import MOST_PANELS, families
from banditbench.analysis.formatting import number
from banditbench.analysis.metrics import title_of
from banditbench.analysis.selection import coordinate, shown, varying
from banditbench.analysis.standings import Standings
from banditbench.api.errors import InputError
from banditbench.model.specs import FigureSpec

_Cells = dict[tuple[object, object], float]
_FRAME: dict[str, Any] = {"fill": False, "edgecolor": "#D55E00", "linewidth": 1.5, "clip_on": False}


def heat_map(dataset: xr.Dataset, wanted: FigureSpec, canvas: Canvas) -> None:
    """Whatever else differs gets panels, so that no cell is an average. The best policy's cell is framed."""
    x, y = (coordinate(dataset, name or "") for name in (wanted.x, wanted.y))
    if x.name == y.name:
        raise InputError("x and y: a heat map needs two different coordinates")
    standings = Standings(dataset, wanted.metric)
    tables = _tables(dataset, standings.means.value, x, y)
    if not 0 < len(tables) <= MOST_PANELS:
        raise InputError(
            f"{x.name} and {y.name} would give {len(tables)} panels, and the limits are 1 and {MOST_PANELS}"
        )
    contenders = _tables(dataset, np.where(standings.ranked, standings.means.value, np.nan), x, y)
    means = np.array([each for cells in tables.values() for each in cells.values()])
    norm = (LogNorm if wanted.log and means.min() > 0 else Normalize)(means.min(), means.max())
    xs, ys = ([*dict.fromkeys(key[k] for cells in tables.values() for key in cells)] for k in (0, 1))
    xs, ys = (each if isinstance(each[0], str) else sorted(each) for each in (xs, ys))  # type: ignore[type-var]
    # Enough digits to show how they differ.
    digits = 2 + int(np.clip(np.log10(3 * abs(means).max() / np.ptp(means)), 0, 3)) if np.ptp(means) else 3
    texts = {each: number(each, digits) for each in means}
    across, (labels, beside) = _names(dataset, x, xs), canvas.side_labels(_names(dataset, y, ys))
    panels = canvas.grid(in_rows(list(tables)), beside=beside + 0.3, least_height=0.9)
    for title, axes in panels.items():
        table, ranked = (
            np.array([[cells.get((column, row), math.nan) for column in xs] for row in ys])
            for cells in (tables[title], contenders[title])
        )
        image = axes.pcolormesh(
            np.arange(len(xs) + 1) - 0.5,
            np.arange(len(ys) + 1) - 0.5,
            table,
            norm=norm,
            cmap="viridis_r" if standings.sign >= 0 else "viridis",
        )
        for row, column in np.argwhere(_best_cells(standings.sign * ranked, y, x)):
            axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, **_FRAME))
        if (max(map(len, texts.values())) + 1) * len(xs) < 13 * canvas.panel_width and len(ys) < 5 * canvas.panel_width:
            _write_values(axes, table, image.to_rgba(table), texts)
        is_crowded = sum(len(each) + 1 for each in across) > 13 * canvas.panel_width
        step = math.ceil(len(xs) / (6 * canvas.panel_width))
        axes.set_xticks(range(0, len(xs), step), across[::step], rotation=90 if is_crowded else 0)
        step = math.ceil(len(ys) / (5 * canvas.panel_width))
        axes.set_yticks(
            range(0, len(ys), step), labels[::step] if canvas.is_leftmost(axes) else [""] * len(labels[::step])
        )
        axes.grid(False)
    canvas.label_edges(style.plain(x.name), style.plain(y.name))
    bar = canvas.colour_bar(image, f"mean {title_of(wanted.metric)}")
    style.scale(bar.ax, "y", log=isinstance(norm, LogNorm))


def _tables(dataset: xr.Dataset, means: np.ndarray, x: xr.DataArray, y: xr.DataArray) -> dict[str, _Cells]:
    """By the title of each panel."""
    axes = {str(x.name), str(y.name)}
    scenarios, policies = _scenario_titles(dataset, x, y), [""] * dataset.sizes["policy"]
    for title, members in families(dataset, *axes).items() if "policy" not in axes else ():
        for j in members:
            policies[j] = title
    tables: dict[str, _Cells] = defaultdict(dict)
    for i, j in np.argwhere(~np.isnan(means)):
        column, row = (each.values[i if each.dims == ("scenario",) else j] for each in (x, y))
        if all(each == each and each != "" for each in (column, row)):
            cells = tables[", ".join(filter(None, (policies[j], scenarios[i])))]
            if cells.setdefault((column, row), means[i, j]) != means[i, j]:
                raise InputError(
                    f"several pairs have {x.name} = {shown(column)} and {y.name} = {shown(row)}; choose some"
                )
    return tables


def _names(dataset: xr.Dataset, axis: xr.DataArray, values: list[object]) -> list[str]:
    marked = notes.marked_by_label(dataset)
    return [marked[str(each)] if axis.name == "policy" else shown(each) for each in values]


def _scenario_titles(dataset: xr.Dataset, x: xr.DataArray, y: xr.DataArray) -> list[str]:
    """What tells scenarios apart, beside the two axes."""
    used = [each for each in (x, y) if each.dims == ("scenario",)]
    count = dataset.sizes["scenario"]
    if len(set(zip(*(each.values for each in used), strict=True))) == count:
        return [""] * count
    others = [name for name in varying(dataset, "scenario") if name not in (x.name, y.name)]
    if not (used and others):
        return list(dataset["scenario"].values)
    return [
        ", ".join(f"{style.plain(name)} = {shown(dataset[name].values[i])}" for name in others) for i in range(count)
    ]


def _best_cells(losses: np.ndarray, *coordinates: xr.DataArray) -> np.ndarray:
    """Policies are compared, and scenarios are not: the easiest is not the best."""
    across = tuple(axis for axis, each in enumerate(coordinates) if each.dims == ("policy",))
    least, most = (each.reduce(losses, axis=across, keepdims=True) for each in (np.fmin, np.fmax))
    return np.asarray((losses == least) & (least < most))


def _write_values(axes: Axes, table: np.ndarray, colours: np.ndarray, texts: dict[float, str]) -> None:
    for row, column in np.argwhere(~np.isnan(table)):
        is_dark = colours[row, column, :3] @ [0.3, 0.6, 0.1] < 0.5
        axes.text(
            column, row, texts[table[row, column]], ha="center", va="center", color="white" if is_dark else "black"
        )
