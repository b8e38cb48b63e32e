"""Where a figure is drawn: a figure of ours, at any width, or the user's own axes."""

import math
import textwrap
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure

from banditbench.analysis.figures import style
from banditbench.analysis.figures.looks import Look, emphasis, looks_of
from banditbench.analysis.formatting import in_lines
from banditbench.api.errors import InputError

_PANEL, _ALONE, _MARGIN = 2.7, 5.2, 0.6  # inches of width
_NARROWEST = 1.1  # for a panel, with text of 8 points
_LETTER = 0.58 / 72  # inches of width for each point of size


class Canvas:
    """A drawer calls `grid` first.

    Args:
        width: In inches. Default: as the panels need.
        ax: The user's Axes, or one for each panel. Nothing else in their figure is changed.
        looks: Those that some labels have in other figures too.
        highlighted: The labels that stand out.
        remark: It heads the legend, or stands in its place.
    """

    figure: Figure

    def __init__(
        self,
        width: float | None = None,
        ax: Any = None,
        looks: Mapping[str, Look] | None = None,
        highlighted: Collection[str] = (),
        remark: str = "",
    ) -> None:
        self.highlighted, self._looks, self._remark = set(highlighted), looks or {}, remark
        self._given = None if ax is None else list(np.ravel(ax))
        if self._given is not None and not all(isinstance(each, Axes) for each in self._given):
            raise InputError(f"ax: should be a matplotlib Axes, or one for each panel, not {ax!r:.40}")
        if self._given is not None and width:
            raise InputError("width: your own axes have their size already; give `ax` or `width`")
        self._width = width or (mpl.rcParams["figure.figsize"][0] if style.is_users("figure.figsize") else None)
        self.panels: list[Axes] = []
        self.panel_width = _PANEL

    @property
    def is_ours(self) -> bool:
        return self._given is None

    def looks(self, labels: Sequence[str], algorithms: Sequence[str]) -> dict[str, Look]:
        looks = self._looks if self._looks.keys() >= set(labels) else looks_of(labels, algorithms)
        return {label: looks[label] | self.emphasis(label) for label in labels}

    def emphasis(self, label: str) -> Look:
        return emphasis(label in self.highlighted) if self.highlighted else {}

    def grid(
        self,
        rows: Sequence[Sequence[str]],
        shape: float = 0.78,
        beside: float = 0,
        least_height: float = 0,
        narrowest: float = _NARROWEST,
        **shared: Any,
    ) -> dict[str, Axes]:
        """A titled panel for each name. Rows that do not fit are wrapped.

        Args:
            shape: A panel's height over its width.
            beside: The inches that labels and a colour bar take, beside the panels.
        """
        names = [name for row in rows for name in row]
        if self._given is not None:
            if len(self._given) != len(names):
                raise InputError(f"ax: this figure has {len(names)} panels; give as many axes, or choose scenarios")
            self.panels, self.figure = self._given, self._given[0].figure.figure
            self.panel_width = max(0.8, self._given[0].bbox.width / self.figure.dpi - beside / 2)
        else:
            self._lay_out(rows, shape, beside, least_height, narrowest, shared)
        for axes, name in zip(self.panels, names, strict=True):
            if name and not axes.get_title():
                axes.set_title(self.wrapped(name, self.panel_width))
            if axes.get_xscale() == "linear":
                axes.locator_params("x", nbins=2 if self.panel_width < 1.9 * _text_scale() else 4)
                style.scale(axes, "x", log=False)
            if axes.get_yscale() == "linear":
                axes.locator_params("y", nbins=3 if self.panel_width < 1.9 * _text_scale() else 5)
                style.scale(axes, "y", log=False)
        return dict(zip(names, self.panels, strict=True))

    def _lay_out(
        self,
        rows: Sequence[Sequence[str]],
        shape: float,
        beside: float,
        least_height: float,
        narrowest: float,
        shared: Any,
    ) -> None:
        columns, spare = max(map(len, rows)), _MARGIN * _text_scale() + beside
        width = self._width or spare + (_ALONE if columns == 1 else _PANEL * columns) * (1.7 if shape < 0.3 else 1)
        if columns > (most := max(1, int((width - spare) / (narrowest * _text_scale())))):
            columns = math.ceil(columns / math.ceil(columns / most))
            rows = [row[start : start + columns] for row in rows for start in range(0, len(row), columns)]
        self.panel_width = max(0.5, (width - spare) / columns)
        title_lines = max(self.wrapped(name, self.panel_width).count("\n") for row in rows for name in row)
        height = max(least_height, min(self.panel_width * shape, 3.2), 0.8 * _text_scale()) + 0.14 * title_lines + 0.25
        self.figure = Figure(figsize=(width, height * len(rows) + 0.3 * _text_scale()), layout="constrained")
        for row, names in zip(self.figure.subplots(len(rows), columns, squeeze=False, **shared), rows, strict=True):
            self.panels += list(row[: len(names)])
            for axes in row[len(names) :]:
                axes.remove()

    def wrapped(self, text: str, inches: float) -> str:
        """In lines of that width, which break at spaces, brackets and commas if they can."""
        letters = max(6, int(inches / (_LETTER * mpl.rcParams["font.size"])))
        return "\n".join(part for line in in_lines(text, letters) for part in textwrap.wrap(line, letters + 2))

    def side_labels(self, labels: Sequence[str]) -> tuple[list[str], float]:
        """Names for the rows of a panel, and the inches that they take."""
        shown = [self.wrapped(each, 0.38 * (self._width or 6)) for each in labels]
        letters = max(len(line) for each in shown for line in each.split("\n"))
        return shown, letters * _LETTER * mpl.rcParams["font.size"]

    def is_leftmost(self, axes: Axes) -> bool:
        return not self.is_ours or not (spec := axes.get_subplotspec()) or spec.is_first_col()

    def label_edges(self, x: str, y: str) -> None:
        """Name the axes of the panels that have no neighbour below, or to the left."""
        places = [
            (spec.rowspan.start, spec.colspan.start) if self.is_ours and (spec := axes.get_subplotspec()) else (0, 0)
            for axes in self.panels
        ]
        for (row, column), axes in zip(places, self.panels, strict=True):
            axes.set_xlabel("" if (row + 1, column) in places else self.wrapped(x, self.panel_width))
            axes.set_ylabel("" if column else self.wrapped(y, 1.5 * axes.bbox.height / self.figure.dpi))

    def legend(self, handles: Mapping[str, Any]) -> None:
        """Below the panels, in as many columns as fit. The figure grows by its height."""
        room = self.figure.get_figwidth() - 0.9 if self.is_ours else self.panel_width
        labels = [self.wrapped(each, room) for each in handles]
        for columns in range(min(len(labels), max(1, int(self.figure.get_figwidth() / 0.8))), 0, -1):
            arguments = list(handles.values()), [""] * len(labels)
            if self.is_ours:
                drawn = self.figure.legend(
                    *arguments,
                    loc="outside lower center",
                    ncols=columns,
                    title=self.wrapped(self._remark, room) or None,
                )
            else:
                drawn = self.panels[0].legend(
                    *arguments, fontsize=None if style.is_users("legend.fontsize") else "small"
                )
                drawn.set_in_layout(False)
            for text, label in zip(drawn.get_texts(), labels, strict=True):  # a leading _ would hide it
                text.set_text(label)
            if not self.is_ours:
                return
            if (box := drawn.get_window_extent()).width < 0.98 * self.figure.bbox.width or columns == 1:
                self.figure.set_figheight(self.figure.get_figheight() + box.height / self.figure.dpi + 0.05)
                return
            drawn.remove()

    def place_remark(self) -> None:
        """Call it last."""
        if self.is_ours and self._remark and not self.figure.legends:
            lines = self.wrapped(self._remark, self.figure.get_figwidth() - 0.3)
            self.figure.supxlabel(lines, fontsize="medium")
            self.figure.set_figheight(self.figure.get_figheight() + 0.17 * _text_scale() * (1 + lines.count("\n")))

    def colour_bar(self, colours: Any, label: str) -> Colorbar:
        label = self.wrapped(label, 0.9 * self.figure.get_figheight())
        return self.figure.colorbar(colours, ax=self.panels, label=label, aspect=30, pad=0.02)

    def title(self, text: str) -> None:
        if self.is_ours:
            lines = self.wrapped(text, self.figure.get_figwidth() / 1.25)
            self.figure.suptitle(lines)
            self.figure.set_figheight(self.figure.get_figheight() + 0.2 * (1 + lines.count("\n")))
        elif len(self.panels) == 1:
            self.panels[0].set_title(text)


def in_rows(names: Sequence[str]) -> list[Sequence[str]]:
    columns = len(names) if len(names) <= 4 else min(5, math.ceil(math.sqrt(len(names) * 1.5)))
    return [names[start : start + columns] for start in range(0, len(names), columns)]


def _text_scale() -> float:
    return float(mpl.rcParams["font.size"]) / 8
