"""Judges a suite's claims from its results.

A claim becomes checks: an interval, and the range in which the claim puts the truth. It is supported if
every interval lies inside its range, contradicted if one lies outside, and otherwise inconclusive.
"""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import xarray as xr

from banditbench.analysis import notes
from banditbench.analysis.contrasts import Interval
from banditbench.analysis.display import display_names, displayed
from banditbench.analysis.estimates import FEWEST_RUNS, Estimate, mean_limits
from banditbench.analysis.evidence import Evidence
from banditbench.analysis.formatting import interval, number, tidy
from banditbench.analysis.growth import growth, regret_growth
from banditbench.analysis.selection import coordinate, shown
from banditbench.analysis.standings import Standings
from banditbench.api.errors import InputError
from banditbench.model.specs import ClaimKind, ClaimSpec, Range
from banditbench.results.dimensions import with_all_dimensions

_LEVEL = 0.95
_ROUNDING = 1e-12
_ABOVE_ZERO, _ABOVE_ONE = (math.nextafter(0, 1), math.inf), (math.nextafter(1, 2), math.inf)


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Check:
    subject: str
    found: str
    verdict: Verdict
    required: str = ""


@dataclass(frozen=True)
class Judgement:
    text: str
    checks: list[Check]
    source: str = ""

    @property
    def verdict(self) -> Verdict:
        verdicts = {check.verdict for check in self.checks}
        if Verdict.CONTRADICTED in verdicts:
            return Verdict.CONTRADICTED
        return Verdict.SUPPORTED if verdicts == {Verdict.SUPPORTED} else Verdict.INCONCLUSIVE

    @property
    def worst_first(self) -> list[Check]:
        order = [Verdict.CONTRADICTED, Verdict.INCONCLUSIVE, Verdict.SUPPORTED]
        return sorted(self.checks, key=lambda check: order.index(check.verdict))


def judge(dataset: xr.Dataset) -> list[Judgement]:
    dataset = with_all_dimensions(dataset)
    names = display_names(dataset, "scenario"), display_names(dataset, "policy")
    standings_by = cache(partial(Standings, displayed(dataset), level=_LEVEL))
    judgements = []
    for table in json.loads(dataset.attrs["suite"]).get("claims", []):
        claim = ClaimSpec.read(table).renamed(*names)
        try:
            absolute = claim.kind in (ClaimKind.EQUALS, ClaimKind.BETWEEN) or isinstance(claim.beats, dict)
            if absolute and dataset.attrs.get("horizon_changed"):
                raise InputError("the claim's numbers are for the suite's own horizon")
            if absolute and dataset.attrs.get("tuning_changed"):
                raise InputError("the claim's numbers are for the policies as the suite tunes them, or does not")
            checks = list(_JUDGES[claim.kind](Evidence(standings_by(claim.metric), claim), claim))
        except InputError as error:
            checks = [Check("not judged", str(error), Verdict.INCONCLUSIVE)]
        judgements.append(Judgement(claim.text, checks, claim.source))
    return judgements


def _check(subject: str, found: str, required: str, verdict: Verdict, runs: float) -> Check:
    """Every verdict passes through here."""
    if runs == math.inf:
        return Check(subject, f"{found}, in these very runs", verdict, required)
    if runs >= FEWEST_RUNS:
        return Check(subject, found, verdict, required)
    lack = f"; too few runs to tell ({runs:.0f} of {FEWEST_RUNS})" if runs else ""
    return Check(subject, found + lack, Verdict.INCONCLUSIVE, required)


def _within(subject: str, found: Interval, limits: Range, runs: Any, remark: str = "") -> Check:
    value, low, high = float(found.value), float(found.low), float(found.high)
    verdict = Verdict.INCONCLUSIVE
    if limits[0] <= low and high <= limits[1]:
        verdict = Verdict.SUPPORTED
    elif high < limits[0] or low > limits[1]:
        verdict = Verdict.CONTRADICTED
    shown_value = number(value) if runs == math.inf else interval(value, low, high)
    return _check(subject, shown_value + remark, _in_words(limits), verdict, float(runs))


def _in_words(limits: Range) -> str:
    """An end that is a last digit away from a round number stands for "strictly"."""
    low, high = (f"{0 if abs(each) < 1e-300 else each:,.9g}" for each in (float(f"{end:.6g}") for end in limits))
    if limits[1] == math.inf:
        return f"above {low}"
    return (
        f"below {high}"
        if limits[0] == -math.inf or (limits[0] == 0 and tidy(limits[1]) != limits[1])
        else f"{low} to {high}"
    )


def _rivals(evidence: Evidence, given: Any) -> tuple[Estimate, np.ndarray]:
    """Their means, and what each is called in each scenario. Published numbers stand for one rival."""
    if isinstance(given, dict):
        return evidence.published(given), np.array([[number(given[name])] for name in evidence.scenarios])
    return evidence.means(given), np.array([given] * len(evidence.scenarios))


def _best(evidence: Evidence, rivals: Estimate) -> np.ndarray:
    """Each scenario's best rival. NaN counts as best, so a missing rival decides nothing."""
    if not evidence.sign:
        raise InputError(notes.unranked(evidence.metric))
    places: np.ndarray = (evidence.sign * rivals.value).argmin(axis=1)
    return places


def _beats(evidence: Evidence, claim: ClaimSpec) -> Iterator[Check]:
    ours, (rivals, names) = evidence.means(evidence.policies), _rivals(evidence, claim.beats)
    best = rivals[np.arange(len(names)), _best(evidence, rivals)][:, None]
    for policy in evidence.misses_more():
        raise InputError(f"{policy} misses more changes than another policy, which {evidence.metric} leaves out")
    # An equal is not beaten.
    limits = (
        (0, math.nextafter(1 / claim.by, 0)) if evidence.sign > 0 else (math.nextafter(claim.by, math.inf), math.inf)
    )
    if claim.pooled:
        if (ours.value <= 0).any() or (best.value <= 0).any():
            raise InputError("a geometric mean needs means above 0; leave out `pooled`")
        found = evidence.test.pooled_ratio_to_best(ours, best, rivals, evidence.sign)
        for j, policy in enumerate(evidence.policies):
            runs = min(ours.runs[:, j].min(), rivals.runs.min())
            yield _within(f"{policy} ÷ the best rival, geometric mean", found[j], limits, runs)
        return
    ours, rivals = ours[:, :, None], rivals[:, None]
    ratios, differences = evidence.test.ratio(ours, rivals), evidence.test.difference(ours, rivals)
    runs = np.minimum(ours.runs, rivals.runs)
    for i, j, k in np.ndindex(runs.shape):
        place, start = (i, j, k), f"{evidence.scenarios[i]}: {evidence.policies[j]}"
        if np.isnan(ratios.low[place]) and claim.by == 1:  # a mean is below 0, or both are 0
            ahead = (-math.inf, -_ABOVE_ZERO[0]) if evidence.sign > 0 else _ABOVE_ZERO
            yield _within(f"{start} - {names[i, k]}", differences[place], ahead, runs[place])
        else:
            yield _within(f"{start} ÷ {names[i, k]}", ratios[place], limits, runs[place])


def _ratio_to(evidence: Evidence, claim: ClaimSpec) -> Iterator[Check]:
    assert claim.between
    ours, (rivals, names) = evidence.means(evidence.policies), _rivals(evidence, claim.ratio_to)
    best = _best(evidence, rivals) if names.shape[1] > 1 else np.zeros(len(names), int)
    ratios = evidence.test.ratio(ours[:, :, None], rivals[:, None])
    # The ratio to the truly best rival is the extreme one, whichever rival that is.
    extreme = np.min if evidence.sign < 0 else np.max
    found = Interval(*(extreme(each, axis=-1) for each in (ratios.value, ratios.low, ratios.high)))
    for i, j in np.ndindex(ours.value.shape):
        subject = f"{evidence.scenarios[i]}: {evidence.policies[j]} ÷ {names[i, best[i]]}"
        yield _within(subject, found[i, j], claim.between, min(ours.runs[i, j], rivals.runs[i].min()))


def _means(evidence: Evidence) -> Iterator[tuple[str, str, Interval, float]]:
    """Each pair's mean, and its runs."""
    values = evidence.values(evidence.policies).values
    mean, low, high = mean_limits(values, _LEVEL, len(evidence.pairs()))
    found = Interval(mean.value, mean.value, mean.value) if evidence.is_exact else Interval(mean.value, low, high)
    runs = evidence.mean_of(values).runs
    for (scenario, policy), place in zip(evidence.pairs(), np.ndindex(runs.shape), strict=True):
        yield scenario, policy, found[place], float(runs[place])


def _between(evidence: Evidence, claim: ClaimSpec) -> Iterator[Check]:
    assert claim.between
    for scenario, policy, found, runs in _means(evidence):
        yield _within(f"{scenario}: {policy}", found, claim.between, runs)


def _equals(evidence: Evidence, claim: ClaimSpec) -> Iterator[Check]:
    """The allowance is the claim's alone, and the whole interval must fit in it. So more runs can only help."""
    counts = claim.same_runs if isinstance(claim.same_runs, dict) else {}
    for scenario, policy, found, runs in _means(evidence):
        target, spread = _for_scenario(claim.equals, scenario), _for_scenario(claim.spread, scenario)
        allowed = (claim.tolerance + _ROUNDING) * abs(target) + 4 * spread / math.sqrt(counts.get(scenario, claim.runs))
        off = f", off by {found.value / target - 1:+.3%}" if target and runs else ""
        subject = f"{scenario}: {policy} against {number(target, 5)} ± {number(allowed, 2)}"
        yield _within(subject, found, (target - allowed, target + allowed), runs, off)


def _for_scenario(given: float | dict[str, float] | None, scenario: str) -> float:
    """From a number for all scenarios, or a table with one for each."""
    return given.get(scenario, 0) if isinstance(given, dict) else given or 0


def _fits(evidence: Evidence, claim: ClaimSpec) -> Iterator[tuple[str, xr.Dataset]]:
    if claim.along == "t":
        regret = evidence.values(evidence.policies, "regret").to_dataset()
        fits = regret_growth(regret, level=_LEVEL, comparisons=len(evidence.pairs()))
        for scenario, policy in evidence.pairs():
            yield f"{scenario}: {policy}", fits.sel(scenario=scenario, policy=policy)
        return
    for name, series, count in _series(evidence, claim.along):
        yield name, growth(series.where(series.notnull().any("run").all()), claim.along, _LEVEL, count)


def _runs_of(fit: xr.Dataset, evidence: Evidence) -> float:
    return math.inf if evidence.is_exact and fit["runs"] else float(fit["runs"])


def _exponent(evidence: Evidence, claim: ClaimSpec) -> Iterator[Check]:
    assert claim.exponent
    names = ("exponent",) * 3 if evidence.is_exact else ("exponent", "low", "high")
    for name, fit in _fits(evidence, claim):
        found = Interval(*(fit[each].values for each in names))
        yield _within(f"{name}, exponent in {claim.along}", found, claim.exponent, _runs_of(fit, evidence))


def _growth(evidence: Evidence, claim: ClaimSpec) -> Iterator[Check]:
    for name, fit in _fits(evidence, claim):
        law, agreement = fit["law"].item(), float(fit["agreement"])
        verdict = Verdict.INCONCLUSIVE
        if agreement >= _LEVEL or (law and evidence.is_exact):
            verdict = Verdict.SUPPORTED if law == claim.growth else Verdict.CONTRADICTED
        sure = "" if math.isnan(agreement) else f" in {agreement:.0%} of resamples"
        found = f"{law}{sure}; exponent {number(float(fit['exponent']), 3)}" if law else "n/a"
        yield _check(
            f"{name}, law in {claim.along}",
            found,
            f"{claim.growth} in {_LEVEL:.0%} of resamples",
            verdict,
            _runs_of(fit, evidence),
        )


def _rises_with(evidence: Evidence, claim: ClaimSpec) -> Iterator[Check]:
    assert claim.rises_with
    for name, series, count in _series(evidence, claim.rises_with):
        series = series.sortby(claim.rises_with)
        means, steps = evidence.mean_of(series.values), list(pairwise(series[claim.rises_with].values.tolist()))
        test = replace(evidence.test, comparisons=max(evidence.test.comparisons, count * len(steps)))
        ratios = test.ratio(means[1:], means[:-1])
        for i, (below, above) in enumerate(steps):
            subject = f"{name}: at {claim.rises_with} {shown(above)} ÷ at {shown(below)}"
            yield _within(subject, ratios[i], _ABOVE_ONE, means.runs[i : i + 2].min())


def _series(evidence: Evidence, along: str) -> Iterator[tuple[str, xr.DataArray, int]]:
    """The claim's values along a coordinate, for each entry of the other dimension; and how many those are."""
    values = evidence.values(evidence.policies)
    numbers = coordinate(values, along, numeric=True)
    if numbers.isnull().any():
        raise InputError(f"not all that it is about have a number for '{along}', or these results lack some")
    values = values.assign_coords({along: numbers.variable})
    other = "policy" if numbers.dims == ("scenario",) else "scenario"
    for name in values[other].values:
        yield str(name), values.sel({other: name}), values.sizes[other]


_JUDGES: dict[ClaimKind, Callable[[Evidence, ClaimSpec], Iterator[Check]]] = {
    ClaimKind.BEATS: _beats,
    ClaimKind.RATIO_TO: _ratio_to,
    ClaimKind.BETWEEN: _between,
    ClaimKind.EQUALS: _equals,
    ClaimKind.EXPONENT: _exponent,
    ClaimKind.GROWTH: _growth,
    ClaimKind.RISES_WITH: _rises_with,
}
