"""Gathers finished blocks into the labelled dataset."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from banditbench.model.labels import to_json
from banditbench.model.pairs import Pair
from banditbench.model.planned import Survey
from banditbench.model.status import NOT_ASKED_FOR, Engine, Status
from banditbench.model.variables import variable_named
from banditbench.registry.citations import bibtex_of
from banditbench.registry.docstrings import description_of
from banditbench.results.arms import with_arm_names
from banditbench.results.attributes import attributes_of, code_digests, stamped
from banditbench.results.coordinates import coordinates_of
from banditbench.results.outline import check_specs, outline_of, refuse_too_large_a_result
from banditbench.results.stored import json_beside
from banditbench.simulation.outcomes import Block, Failure
from banditbench.suite.plan import Plan

if TYPE_CHECKING:
    import xarray as xr


class Assembly:
    """A result that starts blank, and is filled block by block."""

    def __init__(self, plan: Plan, survey: Survey) -> None:
        asked_for = {each.pair.policy.label for each in survey.pairs}
        entrants = [each for each in plan.entrants if each.variant.label in asked_for]
        policies = [each.variant for each in entrants]
        check_specs(plan, survey)
        refuse_too_large_a_result(plan, list(survey.scenarios.values()))
        self._rows = {each.name: i for i, each in enumerate(plan.scenarios)}
        self._columns = {each.label: j for j, each in enumerate(policies)}
        self._traced = sorted(set(plan.suite.trace))
        self._outline = outline = outline_of(plan, list(survey.scenarios.values()), len(policies))
        self._coordinates = coordinates_of(plan.scenarios, entrants, outline.metrics)
        self._data: dict[str, NDArray[Any]] = {
            each.name: np.full(outline.shape_of(each), each.content.blank, each.content.dtype)
            for each in outline.variables
        }
        self._tables: dict[str, Any] = {}
        self._arm_names = {name: each.about.arm_names for name, each in survey.scenarios.items()}
        self._describe_scenarios(survey, plan.suite.doubt)
        self._describe_pairs(survey)
        for names, tuned in plan.tuned.items():
            self._data["tuning"][self._place(names)] = tuned.to_json()
        # Taken now, since a file may be edited while the runs are played.
        self._data["policy_code"][:] = code_digests(policies)
        self._data["scenario_code"][:] = code_digests(plan.scenarios)
        self._data["policy_bibtex"][:] = [bibtex_of(each.classes) for each in policies]
        self._data["scenario_bibtex"][:] = [
            f"{bibtex_of([each.cls])}\n{each.bibtex}".strip() for each in plan.scenarios
        ]
        self._attributes = attributes_of(plan) | self._tables

    def add(self, pair: Pair, block: Block) -> None:
        place = self._place(pair.names)
        for name, array in block.arrays.items():
            if pair.traced:
                for run, row in zip(block.runs, array, strict=True):
                    self._data[name][place][self._traced.index(run)][_corner(row)] = row
            elif "t" in variable_named(name).dimensions:
                _, columns, kept = np.intersect1d(self._outline.rounds, pair.scenario.checkpoints, True, True)
                self._data[name][place][block.runs.start : block.runs.stop, columns] = array[:, kept]
            else:
                self._data[name][place][block.runs.start :][_corner(array)] = array
        if pair.traced:
            return
        self._data["seconds"][place] += block.seconds
        self._data["caution"][place] = self._data["caution"][place] or block.caution
        if self._data["engine"][place] != Engine.INTERPRETED:  # one interpreted block marks the pair
            engine = Engine.COMPILED if block.engine is Engine.COMPILED else Engine.INTERPRETED
            self._data["engine"][place], self._data["reason"][place] = engine.value, block.note

    def dataset(self, failures: Mapping[tuple[str, str], Failure]) -> "xr.Dataset":
        import xarray as xr

        outline = self._outline
        for names, failure in failures.items():
            place = self._place(names)
            self._data["status"][place], self._data["reason"][place] = Status.FAILED.value, str(failure)
            self._data["seconds"][place] = np.nan
            for each in outline.variables:
                if each.is_recorded:  # the runs that happened to finish are no fair sample, so none is kept
                    self._data[each.name][place] = each.content.blank
        variables = {each.name: (each.dimensions, self._data[each.name], each.attributes) for each in outline.variables}
        axes = {"run": np.arange(outline.sizes["run"]), "t": outline.rounds, "arm": np.arange(outline.sizes["arm"])}
        if self._traced:
            axes |= {"traced_run": np.array(self._traced), "round": np.arange(1, outline.sizes["round"] + 1)}
        dataset = xr.Dataset(variables, {**self._coordinates, **axes}, self._attributes)
        return stamped(with_arm_names(dataset, self._arm_names))

    def _describe_scenarios(self, survey: Survey, doubt: str) -> None:
        for name, planned in survey.scenarios.items():
            row, scenario = self._rows[name], planned.scenario
            description = description_of(scenario.cls)
            defaults = [each for each in description.parameters if each not in scenario.parameters]
            self._data["scenario_parameters"][row] = json_beside(
                description.resolved(scenario.parameters, planned.built.chosen) | scenario.timing.given(), self._tables
            )
            self._data["scenario_defaults"][row] = ", ".join(defaults)
            self._data["scenario_problem"][row] = to_json(planned.declared)
            self._data["scenario_summary"][row] = planned.about.summary
            self._data["scenario_notice"][row] = planned.about.notice
            self._data["scenario_doubt"][row] = doubt or planned.about.doubt

    def _describe_pairs(self, survey: Survey) -> None:
        self._data["status"][:], self._data["reason"][:] = Status.SKIPPED.value, NOT_ASKED_FOR
        self._data["parameters"][:] = to_json({})
        for planned in survey.pairs:
            place, policy = self._place(planned.pair.names), planned.pair.policy
            self._data["status"][place], self._data["reason"][place] = planned.status.value, planned.reason
            if planned.status is Status.OK:
                parameters = description_of(policy.cls).resolved(policy.parameters, planned.built.chosen)
                self._data["parameters"][place] = to_json(parameters)
                self._data["told"][place] = ", ".join(planned.told)
                self._data["seconds"][place] = 0

    def _place(self, names: tuple[str, str]) -> tuple[int, int]:
        return self._rows[names[0]], self._columns[names[1]]


def _corner(array: NDArray[Any]) -> tuple[slice, ...]:
    """Where an array goes in a larger one: a scenario may have fewer arms or rounds than another."""
    return tuple(map(slice, array.shape))
