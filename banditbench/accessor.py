"""Results as users get them, with `dataset.bandit`: analysis on any result dataset, or on a selection from one."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import xarray as xr

from banditbench.analysis.display import displayed
from banditbench.analysis.metrics import deciding_metric, metric_of
from banditbench.analysis.selection import one_policy
from banditbench.api.errors import InputError
from banditbench.model.names import proper_name
from banditbench.model.variables import COST, DEFAULT_METRIC
from banditbench.results.dimensions import with_all_dimensions
from banditbench.results.files import read
from banditbench.results.labelled import labelled
from banditbench.system.limits import explaining_lack_of_memory

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from banditbench.analysis.claims import Judgement


@explaining_lack_of_memory()
def load(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read a result file into memory. Its labels can then be combined in one `.sel` call."""
    return for_users(read(Path(path)))


def for_users(dataset: xr.Dataset) -> xr.Dataset:
    """Importing this module is what gives it `.bandit`."""
    return labelled(dataset)


@xr.register_dataset_accessor("bandit")  # type: ignore[no-untyped-call]
class Analysis:
    """`metric` is any variable with one value for each run, or "cost_per_step". Intervals are at `level`."""

    def __init__(self, dataset: xr.Dataset) -> None:
        self._given = dataset

    def summary(self, metric: str = DEFAULT_METRIC, level: float = 0.95) -> xr.Dataset:
        """Each pair's `mean` from `low` to `high`, its `rank`, whether it is `tied` with the best, and more."""
        from banditbench.analysis.standings import Standings

        return self._as_given(Standings(self._given, metric, level).summary())

    def compare(self, first: str, second: str, metric: str = DEFAULT_METRIC, level: float = 0.95) -> xr.Dataset:
        """The paired `difference` and `ratio` with their intervals, a `p_value`, and which policy is `better`."""
        from banditbench.analysis.standings import Standings

        standings = Standings(self._given, metric, level)
        return self._as_given(standings.compare(*(one_policy(standings.dataset, name) for name in (first, second))))

    def ranking(self, metric: str | None = None, level: float = 0.95) -> xr.Dataset:
        """Each policy's `ratio` to the best, in geometric mean over the scenarios, from `low` to `high`; and more.

        The default metric is regret, or "cost_per_step" if queries were paid for.
        """
        from banditbench.analysis.ranking import Ranking
        from banditbench.analysis.standings import Standings

        standings = Standings(self._given, metric or deciding_metric(self._given), level)
        return self._as_given(Ranking(standings).dataset())

    def share_of(self, baseline: str = "uniform", level: float = 0.95) -> xr.Dataset:
        """Mean regret as a `share` of another policy's, from `low` to `high`. It is not clipped at 1."""
        from banditbench.analysis.standings import Standings

        standings = Standings(self._given, DEFAULT_METRIC, level)
        if baseline not in standings.dataset["policy"] and baseline not in standings.dataset["algorithm"]:
            raise InputError(f"these results lack the policy '{baseline}'; run the suite with --add {baseline}")
        return self._as_given(standings.share_of(one_policy(standings.dataset, baseline)))

    def growth(self, start: float = 0.1, level: float = 0.95) -> xr.Dataset:
        """The growth `exponent` of regret, from `low` to `high`; the `law` that fits; and resamples' `agreement`.

        The fit covers the rounds from the share `start` of the horizon.
        """
        from banditbench.analysis.growth import regret_growth

        return self._as_given(regret_growth(with_all_dimensions(self._given), start, level))

    def cost_per_step(self) -> xr.DataArray:
        """(regret + cost of queries) / horizon, for each run."""
        return metric_of(self._given, COST)

    def claims(self) -> "list[Judgement]":
        """The suite's claims, each with its `text`, `verdict` and `checks`."""
        from banditbench.analysis.claims import judge

        return judge(self._given)

    def plot(self, kind: str = "regret", ax: Any = None, **options: Any) -> "Figure":
        """A matplotlib figure. The options are the keys of a suite file's figures.

        `ax` is an Axes of your own to draw into, or one for each panel.
        """
        from banditbench.analysis import figures
        from banditbench.model.specs import FigureSpec

        return figures.draw(self._given, FigureSpec.read({"kind": kind, **options}), ax)

    def table(
        self,
        format: str = "markdown",
        metric: str = DEFAULT_METRIC,
        layout: str | None = None,
        width: float = 6.5,
        label: str = "",
    ) -> str:
        """The summary as "csv", "markdown" or "latex".

        Args:
            layout: "wide" has a row for each scenario and a column for each policy, and is LaTeX's default.
                "transposed" swaps those. "long", the others' default, has a row for each pair.
            width: The inches that a LaTeX table may take.
            label: It can be referred to as tab:LABEL. Default: from the suite's name, the metric and the layout.
        """
        from banditbench.analysis import exports, latex, tables
        from banditbench.analysis.standings import Standings

        form = proper_name(format, ("csv", "markdown", "latex"), "format")
        layouts = ["long"] if form == "csv" else get_args(exports.Layout)
        chosen: Any = proper_name(layout or ("wide" if form == "latex" else "long"), layouts, f"layout of {form}")
        if form == "csv":
            return tables.to_csv(self._given, metric)
        standings = Standings(displayed(with_all_dimensions(self._given)), metric)
        return (
            latex.to_latex(standings, chosen, width, label)
            if form == "latex"
            else exports.to_markdown(standings, chosen)
        )

    def cite(self) -> str:
        """BibTeX for the policies, the environments and the data that these results used."""
        from banditbench.analysis.citing import bibliography

        return bibliography(self._given)

    def _as_given(self, answer: xr.Dataset) -> xr.Dataset:
        """Without the dimensions that the user had selected away, and selectable by labels as the data was."""
        gone = [name for name in ("scenario", "policy") if name in answer.dims and name not in self._given.dims]
        return labelled(answer.squeeze(gone))
