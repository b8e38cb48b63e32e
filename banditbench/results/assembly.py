"""Gathers finished blocks into the labelled dataset."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from banditbench.api.errors import InputError, located
from banditbench.model.labels import matches, to_json
from banditbench.model.pairs import Pair
from banditbench.model.planned import PlannedScenario, Survey
from banditbench.model.specs import check_names
from banditbench.model.status import NOT_ASKED_FOR, Engine, Status
from banditbench.model.variables import PER_RUN, RESERVED, VARIABLES, Variable, When, variable_named
from banditbench.registry.docstrings import description_of
from banditbench.results.attributes import attributes_of, code_digests, stamped
from banditbench.results.coordinates import coordinates_of
from banditbench.simulation.outcomes import Block, Failure
from banditbench.suite.plan import Plan
from banditbench.system.limits import refuse_if_too_large

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class _Outline:
    """The variables that a result will have, and their sizes."""

    variables: list[Variable]
    metrics: list[str]
    rounds: NDArray[np.int64]
    sizes: dict[str, int]

    def shape_of(self, variable: Variable) -> list[int]:
        return [self.sizes[dimension] for dimension in variable.dimensions]


def _outline(plan: Plan, planned: Sequence[PlannedScenario], policies: int) -> _Outline:
    metrics = list(dict.fromkeys(name for each in plan.scenarios for name in each.cls.metric_names))
    if taken := RESERVED.intersection(metrics):
        raise InputError(f"an environment's metric cannot be called '{min(taken)}'")
    offered = frozenset[When]().union(*(each.offers for each in planned))
    variables = [
        each for each in VARIABLES.values() if each.when in offered and (plan.suite.trace or not each.is_traced)
    ]
    after = 1 + variables.index(VARIABLES["total_reward"])
    variables[after:after] = map(variable_named, metrics)
    rounds = np.unique(np.concatenate([*{each.checkpoints for each in plan.scenarios}]))
    sizes = {
        "scenario": len(plan.scenarios),
        "policy": policies,
        "run": max(each.runs for each in plan.scenarios),
        "t": len(rounds),
        "arm": max(each.arms for each in planned),
        "traced_run": len(set(plan.suite.trace)),
        "round": max(each.horizon for each in plan.scenarios),
    }
    return _Outline(variables, metrics, rounds, sizes)


def refuse_too_large_a_result(plan: Plan, planned: Sequence[PlannedScenario]) -> None:
    """By what is known of the scenarios so far."""
    policies = sum(
        any(matches(scenario.name, pattern) for scenario in plan.scenarios for pattern in entrant.patterns)
        for entrant in plan.entrants
    )
    outline = _outline(plan, planned, policies)
    refuse_if_too_large(
        sum(math.prod(outline.shape_of(each)) * np.dtype(each.content.dtype).itemsize for each in outline.variables)
    )


class Assembly:
    """A result that starts blank, and is filled block by block."""

    def __init__(self, plan: Plan, survey: Survey) -> None:
        asked_for = {each.pair.policy.label for each in survey.pairs}
        policies = [each.variant for each in plan.entrants if each.variant.label in asked_for]
        self._rows = {each.name: i for i, each in enumerate(plan.scenarios)}
        self._columns = {each.label: j for j, each in enumerate(policies)}
        self._traced = sorted(set(plan.suite.trace))
        self._failures: dict[tuple[int, int], Failure] = {}
        self._outline = outline = _outline(plan, list(survey.scenarios.values()), len(policies))
        self._coordinates = coordinates_of(plan.scenarios, policies, outline.metrics)
        if plan.is_complete and not any(each.failure for each in survey.scenarios.values()):
            metrics = [*(each.name for each in outline.variables if each.dimensions == PER_RUN), "cost_per_step"]
            with located(plan.source.file or "the suite"):
                check_names(plan.claims, metrics, list(self._coordinates))
                check_names(plan.figures, metrics, list(self._coordinates))
        self._data: dict[str, NDArray[Any]] = {
            each.name: np.full(outline.shape_of(each), each.content.blank, each.content.dtype)
            for each in outline.variables
        }
        self._describe_scenarios(survey)
        self._describe_pairs(survey)
        # Taken now, since a file may be edited while the runs are played.
        self._data["policy_code"][:] = code_digests(policies)
        self._data["scenario_code"][:] = code_digests(plan.scenarios)
        self._attributes = attributes_of(plan)

    def add(self, pair: Pair, block: Block) -> None:
        place = self._place(pair)
        for name, array in block.arrays.items():
            if pair.traced:
                for run, row in zip(block.runs, array, strict=True):
                    self._data[name][place][self._traced.index(run)][_corner(row)] = row
            elif "t" in variable_named(name).dimensions:
                columns = np.searchsorted(self._outline.rounds, pair.scenario.checkpoints)
                self._data[name][place][block.runs.start : block.runs.stop, columns] = array
            else:
                self._data[name][place][block.runs.start :][_corner(array)] = array
        if pair.traced:
            return
        self._data["seconds"][place] += block.seconds
        self._data["caution"][place] = self._data["caution"][place] or block.caution
        if self._data["engine"][place] != Engine.INTERPRETED:  # one interpreted block marks the pair
            engine = Engine.COMPILED if block.engine is Engine.COMPILED else Engine.INTERPRETED
            self._data["engine"][place], self._data["reason"][place] = engine.value, block.note

    def fail(self, pair: Pair, failure: Failure) -> None:
        if not self.failed_before(pair, failure.run):
            self._failures[self._place(pair)] = failure

    def failed_before(self, pair: Pair, run: int) -> bool:
        failure = self._failures.get(self._place(pair))
        return failure is not None and failure.run < run

    def dataset(self) -> "xr.Dataset":
        import xarray as xr

        outline = self._outline
        for place, failure in self._failures.items():
            self._data["status"][place], self._data["reason"][place] = Status.FAILED.value, str(failure)
            self._data["seconds"][place] = np.nan
            for each in outline.variables:
                if each.is_recorded:  # the runs that happened to finish are no fair sample, so none is kept
                    self._data[each.name][place] = each.content.blank
        variables = {
            each.name: (each.dimensions, self._data[each.name], {"long_name": each.meaning} if each.meaning else {})
            for each in outline.variables
        }
        axes = {"run": np.arange(outline.sizes["run"]), "t": outline.rounds, "arm": np.arange(outline.sizes["arm"])}
        if self._traced:
            axes |= {"traced_run": np.array(self._traced), "round": np.arange(1, outline.sizes["round"] + 1)}
        return stamped(xr.Dataset(variables, {**self._coordinates, **axes}, self._attributes))

    def _describe_scenarios(self, survey: Survey) -> None:
        for name, planned in survey.scenarios.items():
            row, scenario = self._rows[name], planned.scenario
            description = description_of(scenario.cls)
            defaults = [each for each in description.parameters if each not in scenario.parameters]
            self._data["scenario_parameters"][row] = to_json(
                description.resolved(scenario.parameters, planned.built.chosen)
            )
            self._data["scenario_defaults"][row] = ", ".join(defaults)
            self._data["scenario_problem"][row] = to_json(planned.declared)

    def _describe_pairs(self, survey: Survey) -> None:
        self._data["status"][:], self._data["reason"][:] = Status.SKIPPED.value, NOT_ASKED_FOR
        self._data["parameters"][:] = to_json({})
        for planned in survey.pairs:
            place, policy = self._place(planned.pair), planned.pair.policy
            self._data["status"][place], self._data["reason"][place] = planned.status.value, planned.reason
            if planned.status is Status.OK:
                parameters = description_of(policy.cls).resolved(policy.parameters, planned.built.chosen)
                self._data["parameters"][place] = to_json(parameters)
                self._data["told"][place] = ", ".join(planned.told)
                self._data["seconds"][place] = 0

    def _place(self, pair: Pair) -> tuple[int, int]:
        return self._rows[pair.scenario.name], self._columns[pair.policy.label]


def _corner(array: NDArray[Any]) -> tuple[slice, ...]:
    """Where an array goes in a larger one: a scenario may have fewer arms or rounds than another."""
    return tuple(map(slice, array.shape))
