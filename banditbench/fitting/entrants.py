"""Finds which of the policies that the models suggest can play their worlds."""

from dataclasses import replace
from typing import Any

from banditbench.api.errors import InputError
from banditbench.execution.options import ExecutionOptions
from banditbench.execution.survey import planned_pairs, planned_scenarios
from banditbench.model.status import Status
from banditbench.registry.catalogue import Registry
from banditbench.suite.knobs import open_ranges, value_at, with_values
from banditbench.suite.plan import SuiteOptions, make_plan


def with_suitable_policies(suite: dict[str, Any], registry: Registry) -> dict[str, Any]:
    """If one of them can play only when it is tuned, as a window without a hint, the suite tunes them all."""
    plan = make_plan(suite, SuiteOptions(), registry)
    pairs = list(plan.pairs())
    tuned = []
    for pair in pairs:
        middles = {name: value_at(span, 0.5) for name, span in open_ranges(pair.policy).items()}
        tuned.append(replace(pair, policy=replace(with_values(pair.policy, middles), label=pair.policy.label)))
    with ExecutionOptions().local_executor() as executor:
        scenarios = planned_scenarios(plan.scenarios, {}, executor)
        for name, failure in ((name, each.failure) for name, each in scenarios.items() if each.failure):
            raise InputError(f"the model '{name}' cannot be played: {failure}")
        as_given, when_tuned = (
            {each.pair.policy.label for each in planned_pairs(tried, scenarios, executor) if each.status is Status.OK}
            for tried in (pairs, tuned)
        )
    policies = [each.variant.label for each in plan.entrants if each.variant.label in as_given | when_tuned]
    return {**suite, "policies": policies, **({"tune": True} if when_tuned - as_given else {})}
