"""What the policies played: the arms' shares, and one run in detail."""

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from banditbench.analysis import notes
from banditbench.analysis.answers import mean_of
from banditbench.analysis.figures.canvas import Canvas
from banditbench.analysis.figures.facets import facet
from banditbench.api.errors import InputError
from banditbench.model.specs import FigureSpec
from banditbench.model.status import Status
from banditbench.results.arms import arm_names_of

_MOST_TRACES, _MOST_NAMED = 12, 16
_COLUMNS = 800  # of a trace's picture; longer runs are binned
_CHANGE = {"color": "#000000", "linestyle": "--", "linewidth": 0.8}
_ALARM = {"color": "#D55E00", "marker": "v", "linestyle": "", "markersize": 6}


def arm_shares(dataset: xr.Dataset, wanted: FigureSpec, canvas: Canvas) -> None:
    shares = (mean_of(dataset["pulls"]) / dataset["horizon"]).to_dataset(name="pulls")
    (labels, beside), names = canvas.side_labels(notes.marked_policies(dataset)), arm_names_of(dataset)
    height = 0.15 * len(labels) * max(1 + each.count("\n") for each in labels) + 0.2
    for axes, part in facet(
        shares, canvas, ["scenario"], wanted.rows, shape=0.5, beside=beside + 0.2, least_height=height, narrowest=0.8
    ):
        table = part["pulls"].isel(scenario=0).dropna("arm", how="all").values
        image = axes.imshow(
            table if table.size else [[np.nan]], vmin=0, vmax=1, cmap="Blues", aspect="auto", interpolation="none"
        )
        axes.set_yticks(range(len(labels)), labels if canvas.is_leftmost(axes) else [""] * len(labels))
        axes.locator_params("x", integer=True, nbins=max(2, round(5 * canvas.panel_width)), min_n_ticks=1)
        if 0 < len(named := [each for each in names.get(part["scenario"].item(), ()) if each]) <= _MOST_NAMED:
            axes.set_xticks(range(len(named)), named, rotation=90)
        axes.grid(False)
    canvas.label_edges("arm", "")
    canvas.colour_bar(image, "share of rounds")


def one_run(dataset: xr.Dataset, wanted: FigureSpec, canvas: Canvas) -> None:
    """The first traced run of the first scenario."""
    if "trace_arm" not in dataset:
        raise InputError("these results hold no trace; run the suite with --trace 0")
    trace = dataset.isel(scenario=0, traced_run=0)
    trace = trace.isel(round=slice(int(trace["horizon"])))
    played = np.flatnonzero(trace["status"].values == Status.OK)[:_MOST_TRACES]
    labels = np.array(notes.marked_policies(dataset))[played].tolist()
    panels = canvas.grid([[label] for label in labels] or [[""]], shape=0.12, sharex=True)
    for j, axes in zip(played, panels.values(), strict=False):
        _draw_trace(axes, trace.isel(policy=j))
    canvas.label_edges(f"round, in run {int(trace['traced_run'])} of {trace['scenario'].item()}", "arm")
    key = {
        "played (darker: more often)": Patch(color=mpl.colormaps["Blues"](0.7)),
        "best arm": Line2D([], [], color="#E69F00"),
        "true change": Line2D([], [], **_CHANGE),  # type: ignore[arg-type]
        "alarm": Line2D([], [], **_ALARM),  # type: ignore[arg-type]
    }
    canvas.legend(key)


def _draw_trace(axes: Axes, trace: xr.Dataset) -> None:
    rounds, arms = trace["round"].values, int(trace["pulls"].notnull().any("run").sum())
    bins = np.linspace(0.5, len(rounds) + 0.5, min(_COLUMNS, len(rounds)) + 1), np.arange(arms + 1) - 0.5
    counts = np.histogram2d(rounds, trace["trace_arm"].values, bins)[0].T
    extent = (bins[0][0], bins[0][-1], -0.5, arms - 0.5)
    shade = np.sqrt(counts / counts.sum(axis=0))  # so that rare plays show
    axes.imshow(
        shade, vmin=0, vmax=1.3, cmap="Blues", aspect="auto", origin="lower", extent=extent, interpolation="none"
    )
    stride = slice(None, None, max(1, len(rounds) // (2 * _COLUMNS)))
    axes.plot(
        rounds[stride],
        trace["trace_best_arm"].where(trace["trace_best_arm"] >= 0).values[stride],
        "_",
        color="#E69F00",
        markersize=1,
        rasterized=True,
    )
    for change in rounds[trace["trace_change"].values > 0][:200]:
        axes.axvline(change, **_CHANGE)  # type: ignore[arg-type]
    alarms = rounds[trace["trace_alarm"].values > 0]
    axes.plot(alarms, np.full(len(alarms), arms - 0.5), clip_on=False, in_layout=False, **_ALARM)  # type: ignore[arg-type]
    axes.locator_params("y", integer=True, min_n_ticks=1)
    axes.set_title(axes.get_title(), loc="left", pad=8)
    axes.set_title("")
    axes.grid(False)
