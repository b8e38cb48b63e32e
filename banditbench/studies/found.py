"""The suite file that a challenge writes."""

from collections.abc import Sequence
from typing import Any

from banditbench.model.tuning import on_own_scenarios
from banditbench.model.variables import COST
from banditbench.studies.worlds import World
from banditbench.suite.plan import Plan
from banditbench.suite.writing import suite_kind

MARK = "# Found by banditbench suite challenge."
FOUND = suite_kind("challenge's suite", MARK)


def found_suite(plan: Plan, worlds: Sequence[World], best_rivals: Sequence[str], runs: int) -> dict[str, Any]:
    """The plan's first policy is the one that was challenged, and the others are its rivals."""
    policy, *rivals = labels = [each.variant.label for each in plan.entrants]
    scenarios = [
        {
            "name": f"found-{number}",
            "environment": each.scenario.cls.name,
            "labels": {"origin": each.origin},
            "horizon": each.scenario.horizon,
            **each.scenario.timing.given(),
            **each.parameters,
        }
        for number, each in enumerate(worlds, 1)
    ]
    claims = [
        {
            "text": f"On {each['name']}, {policy} does worse than {rival}",
            "scenarios": each["name"],
            "policy": rival,
            "beats": policy,
            "metric": COST,
        }
        for each, rival in zip(scenarios, best_rivals, strict=True)
    ]
    tuning = on_own_scenarios(plan.suite.tuning)
    return {
        "title": f"Where {policy} does worst against {', '.join(rivals)}",
        "description": f"A search from the scenarios of {plan.source.name} found these. It used none of their runs.",
        "runs": runs,
        "seed": plan.suite.seed,
        "policies": labels,
        **({"tune": True} if plan.suite.tune else {}),
        **({"tuning": tuning} if tuning else {}),
        "scenarios": scenarios,
        "claims": claims,
    }
