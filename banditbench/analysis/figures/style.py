"""The look that all figures share. Nothing here touches pyplot, its backend or a display."""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, LinearSegmentedColormap, ListedColormap
from matplotlib.figure import Figure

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
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
_MARKERS = "osD^vP"
_FONT = "DejaVu Sans"
_PANEL = 2.7, 2.2  # inches
_SETTINGS: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "text.parse_math": False,  # users' text stays text
    "text.usetex": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}


@contextmanager
def styled(text: str = "") -> Iterator[None]:
    """The settings for drawing and saving, with fonts for the letters in `text`."""
    with mpl.rc_context({**_SETTINGS, "font.family": [_FONT, *_fonts_for(frozenset(text)), "sans-serif"]}):
        yield


def colour_of(algorithm: str) -> str:
    """It depends on the name alone, so it is the same in every figure."""
    return _PALETTE[zlib.crc32(algorithm.encode()) % len(_PALETTE)]


def policy_styles(labels: Sequence[str], algorithms: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Policies that share a colour differ in their dashes and markers."""
    uses: Counter[str] = Counter()
    styles = {}
    for label, algorithm in zip(labels, algorithms, strict=True):
        colour = colour_of(algorithm)
        turn = uses[colour] % len(_DASHES)
        styles[label] = {"color": colour, "linestyle": _DASHES[turn], "marker": _MARKERS[turn]}
        uses[colour] += 1
    return styles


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

    def draw(self, figure: Figure, labels: Sequence[str]) -> None:
        colours = ListedColormap([self.colour(value) for value in self.values])
        mappable = ScalarMappable(BoundaryNorm(np.arange(colours.N + 1) - 0.5, colours.N), colours)
        bar = figure.colorbar(mappable, ax=figure.axes, label=self.name, aspect=30, pad=0.02)
        ticks = range(0, colours.N, math.ceil(colours.N / 12))
        bar.set_ticks(ticks, labels=[labels[i] for i in ticks])
        bar.minorticks_off()


def grid(
    rows: Sequence[Sequence[str]], size: tuple[float, float] = _PANEL, **shared: Any
) -> tuple[Figure, dict[str, Axes]]:
    """A figure with a titled panel for each name."""
    columns = max(map(len, rows))
    width, height = (5.2, 3.2) if len(rows) == columns == 1 and size == _PANEL else size
    figure = Figure(figsize=(width * columns + 0.8, height * len(rows) + 0.9), layout="constrained")
    places = figure.subplots(len(rows), columns, squeeze=False, **shared)
    panels = {}
    for row, names in zip(places, rows, strict=True):
        for axes in row[len(names) :]:
            axes.remove()
        for axes, name in zip(row, names, strict=False):
            axes.set_title(name.replace("[", "\n[", 1) if len(name) > 11 * width else name)
            axes.locator_params(nbins=4)
            scale(axes, "x", log=False)
            scale(axes, "y", log=False)
            panels[name] = axes
    return figure, panels


def wrapped(names: Sequence[str]) -> list[Sequence[str]]:
    columns = len(names) if len(names) <= 4 else min(5, math.ceil(math.sqrt(len(names) * 1.5)))
    return [names[start : start + columns] for start in range(0, len(names), columns)]


def scale(axes: Axes, which: str, log: bool) -> None:
    axis = axes.xaxis if which == "x" else axes.yaxis
    if log:
        getattr(axes, f"set_{which}scale")("log")
        low, high = axis.get_data_interval()
        if 0 < low < high < 30 * low:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)) if high > 4 * low else ticker.MaxNLocator(4))
        axis.set_minor_formatter(ticker.NullFormatter())
    axis.set_major_formatter(
        ticker.FuncFormatter(lambda value, _: _tick(value, max(map(abs, axis.get_view_interval()))))
    )


def plain(name: object) -> str:
    """A coordinate's name without the prefix that keeps it apart from a variable."""
    return str(name).removeprefix("policy_").removeprefix("scenario_")


def label_edges(figure: Figure, x: str, y: str) -> None:
    """Name the axes of the panels that have no neighbour below, or to the left."""
    places = {
        (spec.rowspan.start, spec.colspan.start): axes for axes in figure.axes if (spec := axes.get_subplotspec())
    }
    for (row, column), axes in places.items():
        axes.set_xlabel("" if (row + 1, column) in places else x)
        axes.set_ylabel("" if column else y)


def legend(figure: Figure, handles: dict[str, Any]) -> None:
    if handles:
        columns = int(figure.get_figwidth() / (0.6 + 0.075 * max(map(len, handles))))
        drawn = figure.legend(handles.values(), [""] * len(handles), loc="outside lower center", ncols=max(1, columns))
        for text, label in zip(drawn.get_texts(), handles, strict=True):  # a leading _ would hide it
            text.set_text(label)


def _tick(value: float, largest: float) -> str:
    if value == 0 or (1e-4 <= abs(value) < 1000) or (abs(value) >= 1000 and largest < 1.2e5):
        return f"{value:g}"
    mantissa, exponent = f"{value:.5e}".split("e")
    return f"{float(mantissa):g}e{int(exponent)}"


@cache
def _fonts_for(letters: frozenset[str]) -> list[str]:
    """Installed fonts that have the letters which the default font lacks."""

    def lacking(path: str, wanted: set[int]) -> set[int]:
        return wanted - font_manager.get_font(path).get_charmap().keys()

    missing = lacking(font_manager.findfont(_FONT), {ord(letter) for letter in letters if letter.isprintable()})
    names = []
    for font in font_manager.fontManager.ttflist:
        if missing and not font.name.startswith("Last Resort") and lacking(font.fname, missing) != missing:
            names.append(font.name)
            missing = lacking(font.fname, missing)
    return names
