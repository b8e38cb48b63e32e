"""Colours, dashes and markers. No two lines of a figure look alike, in colour or in grey."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib.colors import LinearSegmentedColormap

from banditbench.analysis.figures import style

# Paul Tol's "muted" scheme, which is colour-blind safe, and black.
_PALETTE = (
    "#882255",
    "#332288",
    "#CC6677",
    "#44AA99",
    "#DDCC77",
    "#000000",
    "#88CCEE",
    "#AA4499",
    "#117733",
    "#999933",
)
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (4, 1, 1, 1, 1, 1)), (0, (8, 2)))
_MARKERS = "osD^vPX"
Look = dict[str, Any]


def palette() -> Sequence[Any]:
    return (
        mpl.rcParams["axes.prop_cycle"].by_key().get("color", _PALETTE)
        if style.is_users("axes.prop_cycle")
        else _PALETTE
    )


def colour_of(algorithm: str) -> Any:
    """The one that it gets unless another line has it. It depends on the name alone."""
    return palette()[zlib.crc32(algorithm.encode()) % len(palette())]


def looks_of(labels: Sequence[str], algorithms: Sequence[str]) -> dict[str, Look]:
    """A colour is used again only when all have been. Dashes differ too, so that lines which coincide both show."""
    uses: Counter[Any] = Counter()
    colours = {}
    for takes_any in (False, True):  # first those whose own colour is free
        for label, algorithm in zip(labels, algorithms, strict=True):
            if label not in colours and (takes_any or not uses[colour_of(algorithm)]):
                colours[label] = min([colour_of(algorithm), *palette()], key=uses.__getitem__)
                uses[colours[label]] += 1
    looks, taken = {}, set()
    for i, label in enumerate(labels):
        turns = [(i + step) % len(_DASHES) for step in range(len(_DASHES))]
        turn = next((each for each in turns if (colours[label], each) not in taken), turns[0])
        taken.add((colours[label], turn))
        looks[label] = {"color": colours[label], "linestyle": _DASHES[turn], "marker": _MARKERS[i % len(_MARKERS)]}
    return looks


def emphasis(is_highlighted: bool) -> Look:
    """For a figure in which some line stands out."""
    width = mpl.rcParams["lines.linewidth"]
    if is_highlighted:
        return {"linewidth": 1.8 * width, "linestyle": "-", "zorder": 3}
    return {"linewidth": 0.8 * width, "alpha": 0.6}


@dataclass(frozen=True)
class Scale:
    """Colours for the values of a swept parameter, in their order: shades of `hue`, if other policies need theirs."""

    name: str
    values: list[Any]
    hue: str | None = None

    def colour(self, value: Any) -> Any:
        place = self.values.index(value) / max(1, len(self.values) - 1)
        if self.hue:
            return LinearSegmentedColormap.from_list("", ["white", self.hue, "black"])(0.2 + 0.5 * place)
        return mpl.colormaps["viridis"](0.9 * place)
