"""Builds each environment and each policy once, to learn before any work whether they fit."""

from collections.abc import Mapping
from dataclasses import replace

from banditbench.api.errors import InputError, Unsuitable, located
from banditbench.execution.inspecting import PolicyFacts, inspect_environment, inspect_policy
from banditbench.execution.local import LocalExecutor, Work, result_of
from banditbench.model.pairs import Pair, Scenario
from banditbench.model.planned import PlannedPair, PlannedScenario, Survey
from banditbench.model.status import Status
from banditbench.registry.docstrings import description_of
from banditbench.results.outline import refuse_too_large_a_result
from banditbench.simulation.outcomes import Failure
from banditbench.suite.plan import Plan


def survey_of(plan: Plan, executor: LocalExecutor) -> Survey:
    """Raises InputError if a plugin refuses its parameters, or a policy fits no scenario."""
    refuse_too_large_a_result(plan, [PlannedScenario(scenario=each) for each in plan.scenarios])
    scenarios = planned_scenarios(plan.scenarios, plan.stated_horizons, executor)
    for name, scenario in scenarios.items():
        if scenario.is_refused:
            raise InputError(f"{plan.source.place}: scenario '{name}': {scenario.failure}")
    refuse_too_large_a_result(plan, list(scenarios.values()))
    pairs = planned_pairs(list(plan.pairs()), scenarios, executor)
    for each in pairs:
        if each.is_refused:
            raise InputError(f"policy '{each.pair.policy}' in scenario '{each.pair.scenario}': {each.reason}")
    with located(plan.source.place):
        _refuse_idle_policies(plan, pairs)
    return Survey(scenarios, pairs)


def planned_scenarios(
    scenarios: list[Scenario], stated_horizons: Mapping[str, int], executor: LocalExecutor
) -> dict[str, PlannedScenario]:
    started = []
    for scenario in scenarios:
        left_open = description_of(scenario.cls).left_open(scenario.parameters)
        stated_horizon = stated_horizons.get(scenario.name, scenario.horizon)
        started.append(executor.start(Work.BUILDING, inspect_environment, scenario, left_open, stated_horizon))
    planned = {}
    for scenario, future in zip(scenarios, started, strict=True):
        match facts := result_of(future):
            case InputError():
                planned[scenario.name] = PlannedScenario(scenario=scenario, failure=str(facts), is_refused=True)
            case Failure():
                planned[scenario.name] = PlannedScenario(scenario=scenario, failure=facts.cause)
            case _:
                planned[scenario.name] = PlannedScenario(
                    scenario=replace(scenario, built=facts.environment),
                    built=facts.built,
                    declared=facts.declared,
                    about=facts.about,
                    offers=facts.offers,
                )
    return planned


def planned_pairs(
    pairs: list[Pair], scenarios: dict[str, PlannedScenario], executor: LocalExecutor
) -> list[PlannedPair]:
    pairs = [replace(pair, scenario=scenarios[pair.scenario.name].scenario) for pair in pairs]
    started = {}
    for pair in pairs:
        if not scenarios[pair.scenario.name].failure:
            left_open = description_of(pair.policy.cls).left_open(pair.policy.parameters)
            started[pair.names] = executor.start(Work.BUILDING, inspect_policy, pair, left_open)
    planned = []
    for pair in pairs:
        if failure := scenarios[pair.scenario.name].failure:
            reason = f"run 0, round 0, in the environment's __init__: {failure}"
            planned.append(PlannedPair(pair=pair, status=Status.FAILED, reason=reason))
        else:
            planned.append(_planned_pair(pair, result_of(started[pair.names])))
    return planned


def _planned_pair(pair: Pair, facts: PolicyFacts | Unsuitable | InputError | Failure) -> PlannedPair:
    match facts:
        case Unsuitable():
            return PlannedPair(pair=pair, status=Status.SKIPPED, reason=str(facts))
        case InputError():
            return PlannedPair(pair=pair, status=Status.FAILED, reason=str(facts), is_refused=True)
        case Failure():
            return PlannedPair(pair=pair, status=Status.FAILED, reason=f"run 0, round 0, in __init__: {facts.cause}")
    return PlannedPair(pair=replace(pair, starts_without_nan=not facts.holds_nan), built=facts.built, told=facts.told)


def _refuse_idle_policies(plan: Plan, pairs: list[PlannedPair]) -> None:
    """A policy must fit some scenario, unless it is the suite's own and the user left its scenarios out."""
    options = plan.options
    busy = {each.pair.policy.label for each in pairs if each.status is not Status.SKIPPED}
    reasons = {each.pair.policy.label: each.reason for each in pairs}
    for entrant in plan.entrants:
        label = entrant.variant.label
        if entrant.search and not plan.tuned and label in reasons:  # a setting may fit where the defaults do not
            continue
        chosen_by_user = label in reasons and (options.add or options.policies)
        if label not in busy and (not options.scenarios or not busy or chosen_by_user):
            cause = f"it {reasons[label]}" if label in reasons else "its `scenarios` match none"
            raise InputError(f"the policy '{label}' fits no scenario: {cause}")
