"""Deals scenarios out to panels."""

from collections import defaultdict

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from banditbench.analysis.figures import style
from banditbench.analysis.selection import coordinate, shown
from banditbench.api.errors import InputError

MOST_PANELS = 36


def facet(dataset: xr.Dataset, by: list[str], rows: str | None = None) -> tuple[Figure, list[tuple[Axes, xr.Dataset]]]:
    """A panel for each value of the coordinates `by`, with its scenarios. `rows` groups the panels."""
    columns = [_along_scenario(dataset, name) for name in by]
    row_keys = _along_scenario(dataset, rows).values if rows else [""] * dataset.sizes["scenario"]
    members: dict[str, list[int]] = defaultdict(list)
    layout: dict[str, list[str]] = defaultdict(list)
    for i, row in enumerate(row_keys):
        parts = [
            shown(each.values[i]) if each.name == "scenario" else f"{style.plain(each.name)} = {shown(each.values[i])}"
            for each in columns
        ]
        title = ", ".join(parts if not rows or rows in by or "scenario" in by else [f"{rows} = {shown(row)}", *parts])
        if title not in members:
            layout[shown(row)].append(title)
        members[title].append(i)
    if len(members) > MOST_PANELS:
        raise InputError(
            f"this figure would have {len(members)} panels, and the limit is {MOST_PANELS}; choose scenarios"
        )
    figure, panels = style.grid(list(layout.values()) if rows else style.wrapped(list(members)))
    return figure, [(panels[title], dataset.isel(scenario=chosen)) for title, chosen in members.items()]


def _along_scenario(dataset: xr.Dataset, name: str) -> xr.DataArray:
    found = coordinate(dataset, name)
    if found.dims != ("scenario",):
        raise InputError(f"panels and rows need a label of scenarios, and '{name}' is one of policies")
    return found
