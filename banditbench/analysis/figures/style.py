"""The settings that figures are drawn and saved with. Nothing here touches pyplot, its backend or a display."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, partial
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager, patheffects, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text

log = logging.getLogger(__name__)
_FONT = "DejaVu Sans"
_PREFERRED: dict[Any, Any] = {
    "font.family": [_FONT],
    "font.size": 8,
    "axes.titlesize": "medium",
    "axes.titley": 1.0,  # finding a place for each title takes a fifth of the time
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "legend.columnspacing": 1.2,
    "svg.fonttype": "none",
    "savefig.dpi": 200,
}
# Users' text stays text; and conferences reject the Type 3 fonts that matplotlib would embed.
_REQUIRED: dict[Any, Any] = {"text.parse_math": False, "text.usetex": False, "pdf.fonttype": 42, "ps.fonttype": 42}


def is_users(setting: Any) -> bool:
    """Whether the user has changed one of matplotlib's settings."""
    return bool(mpl.rcParams[setting] != mpl.rcParamsDefault[setting])


@contextmanager
def styled(text: str = "", preferred: bool = True) -> Iterator[None]:
    """Our settings, where the user has none, with fonts for the letters in `text`."""
    settings = {name: value for name, value in _PREFERRED.items() if preferred and not is_users(name)}
    families = settings.get("font.family", mpl.rcParams["font.family"])
    fallbacks = [*_fonts_for(frozenset(text)), _FONT, "sans-serif"]
    with (
        mpl.rc_context({**settings, **_REQUIRED, "font.family": [*dict.fromkeys([*families, *fallbacks])]}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # it was said once
        yield


def styled_for(figure: Figure, preferred: bool = True) -> AbstractContextManager[None]:
    return styled("".join(text.get_text() for text in figure.findobj(Text)), preferred)


def keep_style(figure: Figure, preferred: bool = True) -> None:
    """Make its `savefig` use those settings, since matplotlib chooses the kind of font only then."""
    vars(figure)["savefig"] = partial(_save, figure, preferred)


def _save(figure: Figure, preferred: bool, fname: Any, **options: Any) -> None:
    with ExitStack() as cleanup:
        # A file of several pages embeds its fonts after this call, by the user's settings. So it gets outlines.
        if type(fname).__name__ == "PdfPages" and mpl.rcParams["pdf.fonttype"] != _REQUIRED["pdf.fonttype"]:
            for text in figure.findobj(Text):
                cleanup.callback(text.set_path_effects, text.get_path_effects())
                text.set_path_effects([patheffects.Normal()])
        with styled_for(figure, preferred):
            type(figure).savefig(figure, fname, **options)


def scale(axes: Axes, which: str, log: bool) -> None:
    axis = axes.xaxis if which == "x" else axes.yaxis
    if log:
        getattr(axes, f"set_{which}scale")("log")
        low, high = axis.get_data_interval()
        if 0 < low < high < 30 * low:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)) if high > 4 * low else ticker.MaxNLocator(4))
        axis.set_minor_formatter(ticker.NullFormatter())
    axis.set_major_formatter(TickFormat())


class TickFormat(ticker.Formatter):
    """With the units of the tables. On a linear axis all the ticks share one."""

    def __call__(self, value: float, position: int | None = None) -> str:
        is_linear = isinstance(self.axis, Axis) and self.axis.get_scale() == "linear"
        size = max(map(abs, self.axis.get_view_interval())) if self.axis and is_linear else abs(value)
        if value == 0:
            return "0"
        if not 1e-4 <= size < 1e10:
            mantissa, exponent = f"{value:.5e}".split("e")
            return f"{float(mantissa):g}e{int(exponent)}".replace("-", "−")
        unit, factor = ("M", 1e6) if size >= 1e6 else ("k", 1e3) if size >= 1e4 else ("", 1)
        return f"{value / factor:,.7f}".rstrip("0").rstrip(".").replace("-", "−") + unit


def plain(name: object) -> str:
    """A coordinate's name without the prefix that keeps it apart from a variable."""
    return str(name).removeprefix("policy_").removeprefix("scenario_")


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
    if missing:
        _say_missing(chr(min(missing)))
    return names


@cache
def _say_missing(letter: str) -> None:
    log.warning(
        "matplotlib knows no font with letters such as %s, so PNG and PDF figures show boxes; install one, such as "
        "Noto, and delete matplotlib's cache of fonts",
        letter,
    )
