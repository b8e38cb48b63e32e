"""Who wins over all scenarios, and by how much."""

import math

import numpy as np
import xarray as xr

from banditbench.analysis import notes
from banditbench.analysis.answers import labelled_like
from banditbench.analysis.contrasts import Interval, PairedTest
from banditbench.analysis.estimates import FEWEST_RUNS, quotient
from banditbench.analysis.formatting import interval, number
from banditbench.analysis.metrics import title_of
from banditbench.analysis.standings import Standings, ranks_of
from banditbench.api.errors import InputError


class Ranking:
    """Only policies that are ranked in every scenario take part, since skipping the hard ones must not win.

    Scenarios count alike, through the geometric mean. Where a mean of 0 or less rules that out, the order is
    that of the arithmetic mean. A scenario is no contest if only one policy is ranked there, all have 0, or
    its data are in doubt.
    """

    def __init__(self, standings: Standings) -> None:
        if not standings.sign:
            raise InputError(notes.unranked(standings.metric))
        self._standings = standings
        contenders = standings.ranked.sum(axis=1)
        all_zero = ~(standings.ranked & (standings.means.value != 0)).any(axis=1)
        contested = (contenders >= min(2, max(1, contenders.max()))) & (~all_zero | all_zero.all())
        contested &= ~standings.doubted
        self._rows = np.flatnonzero(contested)
        self._columns = np.flatnonzero(standings.ranked[self._rows].all(axis=0) & contested.any())
        self._means = standings.means[self._rows][:, self._columns]
        self._best = standings.best[self._rows]
        self.by_ratio = bool((self._means.value > 0).all())
        self._test = standings.test

    def dataset(self) -> xr.Dataset:
        standings, policies = self._standings, self._standings.values.sizes["policy"]
        ranks = standings.ranks[self._rows]
        played = (~np.isnan(ranks)).sum(axis=0)
        arrays = {
            **{name: np.full(policies, np.nan) for name in ("rank", "ratio", "low", "high")},
            **{name: np.zeros(policies, bool) for name in ("tied", "enough_runs")},
            "mean_rank": quotient(np.nansum(ranks, axis=0), played),
            "wins": (ranks == 1).sum(axis=0),
            "scenarios": played,
            "worst_scenario": np.full(policies, "", object),
            "worst_ratio": np.full(policies, np.nan),
        }
        if len(self._rows):
            ratios = self.ratios()
            worst = np.where(np.isnan(ratios), -math.inf, standings.sign * ratios).argmax(axis=0)
            arrays["worst_ratio"] = ratios[worst, np.arange(policies)]
            names = standings.values["scenario"].values[self._rows][worst]
            arrays["worst_scenario"] = np.where(np.isnan(arrays["worst_ratio"]), "", names).astype(object)
        if len(self._columns):
            ratio = self._ratio_to_best()
            known = {"ratio": ratio.value, "low": ratio.low, "high": ratio.high, **self._order()}
            for name, values in known.items():
                arrays[name][self._columns] = values
        return labelled_like(standings.values, ["policy"], arrays)

    def verdict(self) -> str:
        """In a sentence or two. It is empty if there is only one learner."""
        learners = int(self._standings.ranked.any(axis=0).sum())
        if learners < 2:
            return ""
        if self._standings.doubted.all():
            return "Overall: cannot tell which policy is best from these data."
        if len(self._columns) < 2:
            return "Overall: no winner, since no two policies played all the scenarios; select some that they share."
        order = self._order()
        first, second = np.argsort(order["rank"], kind="stable")[:2]
        labels = np.array(notes.marked_policies(self._standings.dataset))[self._columns]
        tied = [str(label) for label in labels[order["tied"]] if label != labels[first]]
        if not order["enough_runs"].all():
            fewest = int(self._means.runs.min())
            outcome = (
                f"too few runs to tell ({fewest}, and a verdict takes {FEWEST_RUNS}). So far {labels[first]} leads"
            )
        elif order["rank"][first] == order["rank"][second]:
            return f"Overall: {labels[first]} and {labels[second]} share the lead, with equal means."
        elif tied:
            others = ", ".join(tied) if len(tied) < 4 else f"{len(tied)} others"
            outcome = f"{labels[first]} leads, but cannot be told from {others}"
        else:
            outcome = f"{labels[first]} wins"
        among = (
            f", among the {len(labels)} policies that played every contested scenario" if len(labels) < learners else ""
        )
        elsewhere = int((~(self._standings.ranks[self._rows][:, self._columns] == 1).any(axis=1)).sum())
        outsiders = f" One that played only some is best in {elsewhere:,}." if elsewhere else ""
        return f"Overall{among}: {outcome}; {labels[second]} has {self._margin(first, second)}.{outsiders}"

    def _order(self) -> dict[str, np.ndarray]:
        pooled = self._means.geometric_mean() if self.by_ratio else self._means.mean()
        ranks = ranks_of(self._standings.sign * pooled.value)
        leader = [int(ranks.argmin())]
        enough = pooled.has_enough_runs & pooled[leader].has_enough_runs
        lead = self._lead(slice(None), leader)
        level = 1 if self.by_ratio else 0
        return {"rank": ranks, "tied": ~(enough & lead.excludes(level)), "enough_runs": enough}

    def _lead(self, ours: slice | int, theirs: list[int] | int) -> Interval:
        """A ratio if there can be one, and else a difference."""
        if self.by_ratio:
            return self._test.pooled_ratio(self._means[:, ours], self._means[:, theirs])
        return self._test.difference(self._means[:, ours].mean(), self._means[:, theirs].mean())

    def _margin(self, first: int, second: int) -> str:
        lead, title = self._lead(second, first), title_of(self._standings.metric)
        if not self.by_ratio:
            lead = lead if self._standings.sign > 0 else Interval(-lead.value, -lead.high, -lead.low)
        size = number(float(lead.value), 3)
        if self._means.has_enough_runs.all():
            size = interval(float(lead.value), float(lead.low), float(lead.high), 3)
        if self.by_ratio:
            margin, average = f"{size} times its {title}", "in geometric mean"
        else:
            margin, average = f"{size} {'more' if self._standings.sign > 0 else 'less'} {title}", "on average"
        names = self._standings.values["scenario"].values
        if len(self._rows) == 1:
            return margin if len(names) == 1 else f"{margin} in {names[self._rows[0]]}, the only contested scenario"
        contested = "" if len(self._rows) == len(names) else " contested"
        return f"{margin}, {average} over {len(self._rows):,}{contested} scenarios"

    def ratios(self) -> np.ndarray:
        """Of each mean to the best in its scenario, for the contested scenarios."""
        means = np.where(self._standings.ranked, self._standings.means.value, np.nan)[self._rows]
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(means == self._best.value, 1.0, means / self._best.value)
        return np.where((means >= 0) & (self._best.value >= 0), ratios, np.nan)

    def _ratio_to_best(self) -> Interval:
        if not (self.by_ratio and (self._best.value > 0).all()):
            with np.errstate(divide="ignore"):
                ratio = np.exp(np.log(self.ratios()[:, self._columns]).mean(axis=0))
            return Interval(ratio, *np.full((2, len(ratio)), np.nan))
        standings, test = self._standings, PairedTest(self._test.level)
        rivals = standings.means[self._rows] * np.where(standings.ranked[self._rows], 1, np.nan)
        found = test.pooled_ratio_to_best(self._means, self._best, rivals, standings.sign)
        possible = (1, math.inf) if standings.sign > 0 else (0, 1)  # none is better than the best
        return Interval(*(np.clip(each, *possible) for each in (found.value, found.low, found.high)))
