"""How results vary: over scenarios, as a performance profile, and over runs, as boxes."""

import numpy as np
import xarray as xr
from matplotlib import ticker
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from banditbench.analysis import notes
from banditbench.analysis.figures import style
from banditbench.analysis.figures.canvas import Canvas
from banditbench.analysis.figures.facets import facet
from banditbench.analysis.metrics import metric_of, title_of
from banditbench.analysis.ranking import Ranking
from banditbench.analysis.standings import Standings
from banditbench.api.errors import InputError
from banditbench.model.specs import FigureSpec

_MEAN = {"marker": "D", "markerfacecolor": "white", "markeredgecolor": "black", "markersize": 3.5, "linestyle": ""}
_BEYOND = {"marker": ".", "markersize": 2, "markeredgewidth": 0, "markerfacecolor": "#555555", "linestyle": ""}
_MOST_POINTS = 200  # beyond a box's whiskers


def performance_profile(dataset: xr.Dataset, wanted: FigureSpec, canvas: Canvas) -> None:
    """For each factor, the share of scenarios in which a policy is within it of the best (Dolan and Moré, 2002)."""
    standings = Standings(dataset, wanted.metric)
    with np.errstate(divide="ignore"):
        ratios = Ranking(standings).ratios() ** standings.sign
    if not len(ratios) or np.isnan(ratios).all(axis=1).any():
        raise InputError("a profile needs scenarios with several policies, and no mean below 0; choose some")
    [axes] = canvas.grid([[""]]).values()
    end = max(2.0, 1.3 * ratios[np.isfinite(ratios)].max())
    labels = notes.marked_policies(dataset)
    looks, handles = canvas.looks(labels, dataset["algorithm"].values.tolist()), {}
    for j in np.flatnonzero(standings.ranked.any(axis=0)):
        factors = np.unique([1, *ratios[np.isfinite(ratios[:, j]), j], end])
        shares = (ratios[:, j, None] <= factors).mean(axis=0)
        marked = slice(0, -1, 1 + len(factors) // 8)
        played = (~np.isnan(ratios[:, j])).sum()
        name = labels[j] if played == len(ratios) else f"{labels[j]} (played {played:,} of {len(ratios):,})"
        [handles[name]] = axes.step(factors, shares, where="post", markevery=marked, **looks[labels[j]])
    style.scale(axes, "x", log=True)
    axes.set_ylim(-0.03, 1.03)
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1, 0))
    canvas.label_edges(
        f"within this factor of the best {title_of(wanted.metric)}", f"share of {len(ratios):,} scenarios"
    )
    canvas.legend(handles)


def distribution(dataset: xr.Dataset, wanted: FigureSpec, canvas: Canvas) -> None:
    values = metric_of(dataset, wanted.metric)
    labels = notes.marked_policies(dataset)
    looks = canvas.looks(labels, dataset["algorithm"].values.tolist())
    names, beside = canvas.side_labels(labels)
    height = 0.15 * len(names) * max(1 + each.count("\n") for each in names) + 0.05 * len(names) + 0.2
    for axes, part in facet(
        values.to_dataset(), canvas, ["scenario"], wanted.rows, shape=0.4, beside=beside, least_height=height
    ):
        table = part[values.name].values[0]
        for j, runs in ((j, row[~np.isnan(row)]) for j, row in enumerate(table) if not np.isnan(row).all()):
            low, first, median, third, high = np.quantile(runs, [0.05, 0.25, 0.5, 0.75, 0.95])
            colour, alpha = looks[labels[j]]["color"], 0.25 if "alpha" in looks[labels[j]] else 0.6
            beyond = np.sort(runs[(runs < low) | (runs > high)])
            beyond = beyond[np.unique(np.linspace(0, len(beyond) - 1, min(len(beyond), _MOST_POINTS)).astype(int))]
            axes.plot([low, high], [j, j], color=colour, linewidth=1)
            axes.barh(j, third - first, 0.6, first, color=colour, alpha=alpha).patches[0].sticky_edges.x.clear()
            axes.plot([median, median], [j - 0.3, j + 0.3], color="black", linewidth=1)
            axes.plot(beyond, np.full(len(beyond), j), **_BEYOND)  # type: ignore[arg-type]
            axes.plot(runs.mean(), j, **_MEAN)  # type: ignore[arg-type]
        axes.set_yticks(range(len(names)), names if canvas.is_leftmost(axes) else [""] * len(names))
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.grid(False, axis="y")
        is_log, is_positive = wanted.log or wanted.logx, bool(np.nanmin(table, initial=np.inf) > 0)
        if is_log and not is_positive and (sizes := abs(table[abs(table) > 0])).size:  # linear only near 0
            axes.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(np.quantile(sizes, 0.05))))
        style.scale(axes, "x", log=is_log and is_positive)
    canvas.label_edges(f"{title_of(wanted.metric)} of a run", "")
    if canvas.is_ours:
        key = {"quartiles": Patch(color="#999999"), "5% to 95%": Line2D([], [], color="#999999", linewidth=1)}
        canvas.legend(key | {"mean": Line2D([], [], **_MEAN)})  # type: ignore[arg-type]
