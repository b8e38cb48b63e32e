"""Where the policies stand in each scenario, by one metric."""

import math
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from banditbench.analysis.answers import labelled_like
from banditbench.analysis.contrasts import Interval, PairedTest
from banditbench.analysis.estimates import Estimate, mean_limits, quotient
from banditbench.analysis.metrics import better_way, metric_of
from banditbench.analysis.notes import doubted
from banditbench.api.errors import InputError
from banditbench.api.parameters import Floats
from banditbench.model.variables import DEFAULT_METRIC, PER_PAIR, PER_RUN
from banditbench.results.dimensions import with_all_dimensions

TAIL = 0.05  # the share of runs that count as the worst
TOO_FEW, TIE = "too few runs", "tie"
_CARRIED = 5  # times the mean; runs in the tail then make up a quarter of it

Mask = NDArray[np.bool_]


class Outcome(IntEnum):
    """Of comparing two policies in a scenario."""

    NONE, TOO_FEW, TIE, FIRST, SECOND = range(5)


class Standings:
    """Its arrays lie along scenario and policy.

    Attributes:
        sign: 1 if lower is better, -1 if higher is, and 0 if the metric does not say.
        doubted: The scenarios whose data are too thin for any verdict, however many runs there are.
        test: It is corrected for every pair of learners in every scenario, so all its verdicts hold together.
    """

    def __init__(self, dataset: xr.Dataset, metric: str = DEFAULT_METRIC, level: float = 0.95) -> None:
        self.dataset = with_all_dimensions(dataset)
        self.values = metric_of(self.dataset, metric)
        if self.values.dims != PER_RUN:
            raise InputError(f"this needs one value for each run, so select along '{self.values.dims[-1]}' first")
        if not self.values.size:
            raise InputError("this selection holds no run")
        if np.isinf(self.values.values).any():
            raise InputError(f"{self.values.name}: it is infinite in some run, so it has no mean")
        self.metric = str(self.values.name)
        self.means, self.low, self.high = mean_limits(self.values.values, level)
        self.sign = way.sign if (way := better_way(self.values)) else 0
        self._learners: Mask = (self.means.runs > 0) & ~self.values["oracle"].values.astype(bool)
        self.doubted: Mask = doubted(self.dataset)
        counts = self._learners.sum(axis=1)
        self.test = PairedTest(level, max(1, len(counts), int((counts * (counts - 1) // 2).sum())))

    @cached_property
    def misses_more(self) -> Mask:
        """Finding only the easy changes gives a short delay, and finding none no false alarm. Neither must win."""
        if self.metric not in ("detection_delay", "false_alarms"):
            return np.zeros_like(self._learners)
        found = Estimate.of_mean((self.dataset["alarms"] - self.dataset["false_alarms"]).values)
        most = _at(found, np.where(self._learners, found.value, -math.inf).argmax(axis=1))
        return np.logical_and(self._learners, self.test.difference(found, most).high < 0)

    @cached_property
    def ranked(self) -> Mask:
        return np.logical_and(self._learners, ~self.misses_more) if self.sign else np.zeros_like(self._learners)

    @cached_property
    def ranks(self) -> Floats:
        """The order of the means. Only equal means share a rank."""
        return ranks_of(np.where(self.ranked, self.sign * self.means.value, np.nan))

    @cached_property
    def best(self) -> Estimate:
        """The best mean in each scenario, with an axis of length 1 for the policy."""
        return _at(self.means, np.nan_to_num(self.ranks, nan=math.inf).argmin(axis=1))

    def summary(self) -> xr.Dataset:
        runs, mean = self.means.runs, self.means.value
        ordered = np.sort(self.values.values, axis=-1)  # NaN goes last
        middle = np.stack([(runs - 1) // 2, runs // 2], axis=-1)
        largest = _tail_of(abs(self.values.values), runs)
        arrays = {
            "mean": mean,
            "low": self.low,
            "high": self.high,
            "runs": runs,
            "rank": self.ranks,
            "best": self.ranks == 1,
            "tied": self.ranked & (self.doubted[:, None] | ~self.test.tells_apart(self.means, self.best)),
            "enough_runs": self.means.has_enough_runs & (self.best.has_enough_runs | ~self.ranked),
            "median": np.take_along_axis(ordered, middle, axis=-1).mean(axis=-1),
            "tail": (self.sign or 1) * _tail_of((self.sign or 1) * self.values.values, runs),
            "carried": largest > _CARRIED * quotient(np.nansum(abs(ordered), axis=-1), runs),
        }
        return labelled_like(self.values, PER_PAIR, arrays)

    def compare(self, first: str, second: str) -> xr.Dataset:
        """From two policies' labels."""
        columns = self.values.get_index("policy").get_indexer([first, second])
        ours, theirs = (self.means[:, j] for j in columns)
        differences, outcomes = self.contrast(columns[0], columns[1:])
        difference, outcomes = differences[:, 0], outcomes[:, 0]
        ratio = self.test.ratio(ours, theirs)
        gaps = (self.sign or math.nan) * (self.values.values[:, columns[1]] - self.values.values[:, columns[0]])
        shared = (~np.isnan(gaps)).sum(axis=-1)
        arrays = {
            "difference": difference.value,
            "difference_low": difference.low,
            "difference_high": difference.high,
            "ratio": ratio.value,
            "ratio_low": ratio.low,
            "ratio_high": ratio.high,
            "p_value": self.test.p_value(ours, theirs),
            "runs": np.minimum(ours.runs, theirs.runs),
            "wins": quotient((gaps > 0).sum(axis=-1), shared),
            "losses": quotient((gaps < 0).sum(axis=-1), shared),
            "better": np.array(["", TOO_FEW, TIE, first, second], object)[outcomes],
        }
        return labelled_like(self.values, ["scenario"], arrays)

    def contrast(self, first: int, others: NDArray[np.intp]) -> tuple[Interval, NDArray[np.intp]]:
        """One policy's means less each of some others', and for each an `Outcome`."""
        ours, theirs = self.means[:, [first]], self.means[:, others]
        difference = self.test.difference(ours, theirs)
        outcomes = [
            (np.isnan(difference.value), Outcome.NONE),
            (~(ours.has_enough_runs & theirs.has_enough_runs), Outcome.TOO_FEW),
            (self.doubted[:, None] | ~difference.excludes(0), Outcome.TIE),
            (self.misses_more[:, [first]] | self.misses_more[:, others] | (self.sign == 0), Outcome.NONE),
            (self.sign * difference.value < 0, Outcome.FIRST),
        ]
        return difference, np.select([each for each, _ in outcomes], [each for _, each in outcomes], Outcome.SECOND)

    def share_of(self, baseline: str) -> xr.Dataset:
        """It describes, as a mean's interval does, so it is not corrected."""
        column = self.values.get_index("policy").get_indexer([baseline])
        share = PairedTest(self.test.level).ratio(self.means, self.means[:, column])
        return labelled_like(self.values, PER_PAIR, {"share": share.value, "low": share.low, "high": share.high})


def ranks_of(losses: Floats) -> Floats:
    """Along the last axis: one more than the number of lower values. NaN stays NaN."""
    ranks: Floats = pd.DataFrame(np.atleast_2d(losses)).rank(axis=1, method="min").to_numpy()
    return ranks.reshape(losses.shape)


def _at(estimates: Estimate, columns: NDArray[np.intp]) -> Estimate:
    return estimates[np.arange(len(columns)), columns][:, None]


def _tail_of(values: Floats, runs: NDArray[np.intp]) -> Floats:
    """The mean of the highest values along the last axis: the share TAIL of them, and at least one."""
    counts = np.ceil(np.round(TAIL * runs, 9))
    descending = -np.sort(-values, axis=-1)
    return quotient(np.where(np.arange(values.shape[-1]) < counts[..., None], descending, 0).sum(axis=-1), counts)
