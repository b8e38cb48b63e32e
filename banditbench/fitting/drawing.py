"""Draws the models' predictions over the rewards."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from banditbench.analysis.figures import style
from banditbench.analysis.figures.canvas import Canvas, in_rows
from banditbench.api.history import History
from banditbench.api.parameters import Floats
from banditbench.fitting.contest import Model

_MOST_ARMS, _MOST_POINTS = 12, 80
_LOOKS = (
    {"color": "#882255", "zorder": 3},
    {"color": "#44AA99", "linestyle": "--"},
    {"color": "#332288", "linestyle": ":"},
)


def drawn(history: History, models: Sequence[Model]) -> Figure:
    """A panel for each of the arms with most rewards. A point is the mean of some that follow each other."""
    played = history.played
    counts = (~np.isnan(history.rewards)).sum(axis=0) if played is None else np.bincount(played)
    arms = np.sort(np.argsort(-counts, kind="stable")[:_MOST_ARMS])
    titles = [f"{history.arm_names[arm][:24]}: {counts[arm]:,} rewards" for arm in arms]
    lines = [(each.fit.name, each.fit.predictions) for each in models if each.fit.parameters is not None]
    with style.styled("".join(titles)):
        panels = (canvas := Canvas()).grid(in_rows(list(map(str, arms))), sharex=True, sharey=played is not None)
        for arm, title, axes in zip(arms, titles, panels.values(), strict=True):
            rewards = history.rewards[:, arm] if played is None else history.rewards
            rows = np.flatnonzero(~np.isnan(rewards) if played is None else played == arm)
            rounds = _in_groups(rows.astype(float) + 1)
            axes.set_title(title)
            handles = {"mean of rewards": axes.plot(rounds, _in_groups(rewards[rows]), ".", color="#777777")[0]}
            for (name, predictions), look in zip(lines, _LOOKS, strict=False):
                if predictions is not None:
                    [handles[name]] = axes.plot(rounds, _in_groups(predictions[rows]), **look)  # type: ignore[arg-type]
        if history.arms > _MOST_ARMS:
            canvas.title(f"The {_MOST_ARMS} arms with most rewards, of {history.arms:,}")
        canvas.label_edges("row", "reward")
        canvas.legend(handles)
    style.keep_style(canvas.figure)
    return canvas.figure


def _in_groups(values: Floats) -> Floats:
    return np.array(
        [each.mean() for each in np.array_split(values, min(_MOST_POINTS, 2 * math.isqrt(len(values)), len(values)))]
    )
