"""Judges a suite's claims from its results.

A claim becomes checks: an interval, and the range in which the claim puts the truth. It is supported if
every interval lies inside its range, contradicted if one lies outside, and otherwise inconclusive.
"""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise, product
from typing import Any

import numpy as np
import xarray as xr

from banditbench.analysis.contrasts import log_ratio_terms, paired
from banditbench.analysis.estimates import mean_interval
from banditbench.analysis.formatting import interval, number
from banditbench.analysis.growth import growth, regret_growth
from banditbench.analysis.metrics import metric_of
from banditbench.analysis.selection import coordinate, shown
from banditbench.api.errors import InputError
from banditbench.model.specs import ClaimKind, ClaimSpec
from banditbench.results.dimensions import with_all_dimensions

_LEVEL = 0.95


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Check:
    subject: str
    found: str
    verdict: Verdict


@dataclass(frozen=True)
class Judgement:
    text: str
    checks: list[Check]

    @property
    def verdict(self) -> Verdict:
        verdicts = {check.verdict for check in self.checks}
        if Verdict.CONTRADICTED in verdicts:
            return Verdict.CONTRADICTED
        return Verdict.SUPPORTED if verdicts == {Verdict.SUPPORTED} else Verdict.INCONCLUSIVE


def judge(dataset: xr.Dataset) -> list[Judgement]:
    dataset = with_all_dimensions(dataset)
    suite = json.loads(dataset.attrs["suite"])
    judgements = []
    for table in suite.get("claims", []):
        claim = ClaimSpec.read(table)
        try:
            absolute = claim.kind in (ClaimKind.EQUALS, ClaimKind.BETWEEN) or isinstance(claim.beats, dict)
            if absolute and dataset.attrs.get("horizon_changed"):
                raise InputError("the claim's numbers are for the suite's own horizon")
            checks = list(_JUDGES[claim.kind](_Evidence(dataset, claim), claim))
        except InputError as error:
            checks = [Check("not judged", str(error), Verdict.INCONCLUSIVE)]
        judgements.append(Judgement(claim.text, checks))
    return judgements


class _Evidence:
    """The part of the results that a claim is about. What the results lack is NaN."""

    def __init__(self, dataset: xr.Dataset, claim: ClaimSpec) -> None:
        self.scenarios, self.policies = list(claim.scenarios), list(claim.policy)
        if not (
            set(self.scenarios) & set(dataset["scenario"].values) and set(self.policies) & set(dataset["policy"].values)
        ):
            raise InputError("these results lack its scenarios or its policies")
        self.dataset = dataset
        self._metric = metric_of(dataset, claim.metric).reindex(scenario=self.scenarios)
        self.values = self._metric.reindex(policy=self.policies)

    def pairs(self) -> list[tuple[str, str]]:
        return list(product(self.scenarios, self.policies))

    def of(self, scenario: str, policy: str) -> xr.DataArray:
        return self._metric.sel(scenario=scenario).reindex(policy=[policy]).squeeze("policy").reset_coords(drop=True)

    def best_of(self, scenario: str, rivals: Any) -> tuple[str, xr.DataArray]:
        """The rival with the lowest mean, or a published number that stands for one."""
        if isinstance(rivals, dict):
            return number(rivals[scenario]), xr.full_like(self.of(scenario, self.policies[0]), rivals[scenario])
        means = self._metric.sel(scenario=scenario).reindex(policy=rivals).to_pandas().mean(axis=1).to_numpy()
        best = rivals[int(np.argmin(means))]  # NaN counts as least, so a missing rival decides nothing
        return best, self.of(scenario, best)


def _within(subject: str, value: Any, low: Any, high: Any, limits: tuple[float, float]) -> Check:
    value, low, high = float(value), float(low), float(high)
    verdict = Verdict.INCONCLUSIVE
    if limits[0] <= low and high <= limits[1]:
        verdict = Verdict.SUPPORTED
    elif high < limits[0] or low > limits[1]:
        verdict = Verdict.CONTRADICTED
    return Check(subject, interval(value, low, high), verdict)


def _ratio(subject: str, ours: xr.DataArray, theirs: xr.DataArray, limits: tuple[float, float], count: int) -> Check:
    found = paired(ours, theirs, _LEVEL, count)
    return _within(subject, found["ratio"], found["ratio_low"], found["ratio_high"], limits)


def _beats(evidence: _Evidence, claim: ClaimSpec) -> Iterator[Check]:
    assert claim.beats is not None
    limits = 0, math.nextafter(1 / claim.by, 0)  # an equal is not beaten
    if claim.pooled:
        for policy in evidence.policies:
            terms = [
                log_ratio_terms(evidence.of(each, policy), evidence.best_of(each, claim.beats)[1])
                for each in evidence.scenarios
            ]
            found = np.exp(mean_interval(sum(terms[1:], terms[0]) / len(terms), _LEVEL, len(evidence.policies)))
            yield _within(
                f"{policy} ÷ the best rival, geometric mean", found["mean"], found["low"], found["high"], limits
            )
        return
    groups = [claim.beats] if isinstance(claim.beats, dict) else [[rival] for rival in claim.beats]
    for (scenario, policy), group in product(evidence.pairs(), groups):
        rival, theirs = evidence.best_of(scenario, group)
        count = len(evidence.pairs()) * len(groups)
        yield _ratio(f"{scenario}: {policy} ÷ {rival}", evidence.of(scenario, policy), theirs, limits, count)


def _ratio_to(evidence: _Evidence, claim: ClaimSpec) -> Iterator[Check]:
    assert claim.between and claim.ratio_to
    count = len(evidence.pairs()) * len(claim.ratio_to)
    for scenario, policy in evidence.pairs():
        rival, theirs = evidence.best_of(scenario, claim.ratio_to)
        yield _ratio(f"{scenario}: {policy} ÷ {rival}", evidence.of(scenario, policy), theirs, claim.between, count)


def _means(evidence: _Evidence) -> Iterator[tuple[str, str, xr.Dataset]]:
    found = mean_interval(evidence.values, _LEVEL, len(evidence.pairs()))
    for scenario, policy in evidence.pairs():
        yield scenario, policy, found.sel(scenario=scenario, policy=policy)


def _between(evidence: _Evidence, claim: ClaimSpec) -> Iterator[Check]:
    assert claim.between
    for scenario, policy, found in _means(evidence):
        yield _within(f"{scenario}: {policy}", found["mean"], found["low"], found["high"], claim.between)


def _equals(evidence: _Evidence, claim: ClaimSpec) -> Iterator[Check]:
    """A published mean is an estimate too, so here it is enough for our mean to lie within the allowance."""
    for scenario, policy, found in _means(evidence):
        target, spread = _for_scenario(claim.equals, scenario), _for_scenario(claim.spread, scenario)
        mean, runs = float(found["mean"]), int(found["runs"])
        allowed = claim.tolerance * abs(target) + 4 * spread / math.sqrt(max(1, runs))
        subject = f"{scenario}: {policy} against {number(target, 5)} ± {number(allowed, 2)}"
        check = _within(subject, mean, found["low"], found["high"], (target - allowed, target + allowed))
        off = f", off by {mean / target - 1:+.3%}" if target and runs else ""
        close = runs > 1 and abs(mean - target) <= allowed
        yield Check(subject, check.found + off, Verdict.SUPPORTED if close else check.verdict)


def _for_scenario(given: float | dict[str, float] | None, scenario: str) -> float:
    """From a number for all scenarios, or a table with one for each."""
    return given.get(scenario, 0) if isinstance(given, dict) else given or 0


def _fits(evidence: _Evidence, claim: ClaimSpec) -> Iterator[tuple[str, xr.Dataset]]:
    if claim.along == "t":
        part = evidence.dataset[["regret"]].reindex(scenario=evidence.scenarios, policy=evidence.policies)
        fits = regret_growth(part, level=_LEVEL, comparisons=len(evidence.pairs()))
        yield from (
            (f"{scenario}: {policy}", fits.sel(scenario=scenario, policy=policy))
            for scenario, policy in evidence.pairs()
        )
        return
    for name, series, count in _series(evidence, claim.along):
        yield name, growth(series.where(series.notnull().any("run").all()), claim.along, _LEVEL, count)


def _exponent(evidence: _Evidence, claim: ClaimSpec) -> Iterator[Check]:
    assert claim.exponent
    for name, fit in _fits(evidence, claim):
        yield _within(f"{name}, exponent in {claim.along}", fit["exponent"], fit["low"], fit["high"], claim.exponent)


def _growth(evidence: _Evidence, claim: ClaimSpec) -> Iterator[Check]:
    for name, fit in _fits(evidence, claim):
        law, agreement = fit["law"].item(), float(fit["agreement"])
        verdict = Verdict.INCONCLUSIVE
        if agreement >= _LEVEL:
            verdict = Verdict.SUPPORTED if law == claim.growth else Verdict.CONTRADICTED
        sure = "" if math.isnan(agreement) else f" in {agreement:.0%} of resamples"
        found = f"{law}{sure}; exponent {number(float(fit['exponent']), 3)}" if law else "n/a"
        yield Check(f"{name}, best law in {claim.along}", found, verdict)


def _rises_with(evidence: _Evidence, claim: ClaimSpec) -> Iterator[Check]:
    assert claim.rises_with
    for name, series, count in _series(evidence, claim.rises_with):
        series = series.sortby(claim.rises_with)
        steps = [series.isel({series[claim.rises_with].dims[0]: i}) for i in range(series[claim.rises_with].size)]
        for lower, higher in pairwise(steps):
            below, above = (shown(each[claim.rises_with].item()) for each in (lower, higher))
            subject = f"{name}: at {claim.rises_with} {above} ÷ at {below}"
            ours, theirs = higher.reset_coords(drop=True), lower.reset_coords(drop=True)
            yield _ratio(subject, ours, theirs, (math.nextafter(1, 2), math.inf), count * (len(steps) - 1))


def _series(evidence: _Evidence, along: str) -> Iterator[tuple[str, xr.DataArray, int]]:
    """The claim's values along a coordinate, for each entry of the other dimension; and how many those are."""
    other = "policy" if coordinate(evidence.values, along, numeric=True).dims == ("scenario",) else "scenario"
    for name in evidence.values[other].values:
        yield str(name), evidence.values.sel({other: name}), evidence.values.sizes[other]


_JUDGES: dict[ClaimKind, Callable[[_Evidence, ClaimSpec], Iterator[Check]]] = {
    ClaimKind.BEATS: _beats,
    ClaimKind.RATIO_TO: _ratio_to,
    ClaimKind.BETWEEN: _between,
    ClaimKind.EQUALS: _equals,
    ClaimKind.EXPONENT: _exponent,
    ClaimKind.GROWTH: _growth,
    ClaimKind.RISES_WITH: _rises_with,
}
