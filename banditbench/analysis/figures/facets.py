"""Deals scenarios out to panels, and policies out to lines."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import xarray as xr
from matplotlib.axes import Axes

from banditbench.analysis import notes
from banditbench.analysis.display import spelled
from banditbench.analysis.figures import style
from banditbench.analysis.figures.canvas import Canvas, in_rows
from banditbench.analysis.selection import coordinate, shown
from banditbench.api.errors import InputError
from banditbench.model.labels import parse, spell

MOST_PANELS = 36


def facet(
    dataset: xr.Dataset, canvas: Canvas, by: list[str], rows: str | None = None, **sizes: Any
) -> list[tuple[Axes, xr.Dataset]]:
    """A panel for each value of the coordinates `by`, with its scenarios. `rows` groups the panels."""
    members, layout = panels_of(dataset, by, rows)
    panels = canvas.grid(layout, **sizes)
    return [(panels[title], dataset.isel(scenario=chosen)) for title, chosen in members.items()]


def panels_of(dataset: xr.Dataset, by: list[str], rows: str | None) -> tuple[dict[str, list[int]], list[Sequence[str]]]:
    """By its title, each panel's scenarios; and the titles in rows."""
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
    return members, [*layout.values()] if rows else in_rows(list(members))


def families(dataset: xr.Dataset, *parameters: str) -> dict[str, list[int]]:
    """The policies that differ only in these parameters, under what their labels share."""
    groups = defaultdict(list)
    for j, label in enumerate(labels := spelled(dataset, "policy")):
        name, given = parse(label)
        groups[
            spell(name, {key: each for key, each in given.items() if {key, f"policy_{key}"}.isdisjoint(parameters)})
        ].append(j)
    names, marked = dataset["policy"].values.tolist(), notes.marked_policies(dataset)
    shared = [
        _shared_part([names[j] for j in members]) if all(names[j] != labels[j] for j in members) else ""
        for members in groups.values()
    ]
    return {
        (name if name and shared.count(name) == 1 else family)
        + marked[members[0]].removeprefix(names[members[0]]): members
        for name, (family, members) in zip(shared, groups.items(), strict=True)
    }


def _shared_part(names: list[str]) -> str:
    """Of display names such as "UCB (τ = 1, ξ = 2)" and "UCB (τ = 3, ξ = 2)", that is "UCB (ξ = 2)"."""
    if len(names) == 1:
        return names[0]
    first, *others = ([part.strip() for part in re.split(r"[\[\](),]", each)] for each in names)
    kept = [part for part in first if part and all(part in each for each in others)]
    return f"{kept[0]} ({', '.join(kept[1:])})" if len(kept) > 1 else "".join(kept)


def _along_scenario(dataset: xr.Dataset, name: str) -> xr.DataArray:
    found = coordinate(dataset, name)
    if found.dims != ("scenario",):
        raise InputError(f"panels and rows need a label of scenarios, and '{name}' is one of policies")
    return found
