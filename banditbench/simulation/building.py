"""Builds the environment and the policy of one run."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.random import Generator

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy
from banditbench.api.problem import Hints, Problem
from banditbench.model.pairs import Pair, Scenario, Variant, takes
from banditbench.model.timing import Timing
from banditbench.simulation.stage import for_reading
from banditbench.simulation.streams import generator_at, key_of


def world_key(scenario: Scenario) -> int:
    return key_of(scenario.seed, scenario.name)


def policy_key(pair: Pair) -> int:
    return key_of(pair.scenario.seed, pair.scenario.name, pair.policy.family)


def build_environment(scenario: Scenario, run: int = 0) -> Environment:
    arguments = _unshared(scenario.parameters)
    if takes(scenario.cls, "rng"):
        arguments["rng"] = generator_at(key_of(world_key(scenario), "instances"), run)
    constructor: Any = scenario.cls
    environment: Environment = constructor(scenario.horizon, **arguments)
    return environment


def environment_to_read(scenario: Scenario, run: int = 0) -> Environment:
    """A run's environment for a caller that leaves it unchanged, so that one built earlier will do."""
    if scenario.built is not None and (run == 0 or not scenario.is_drawn):
        return scenario.built
    return build_environment(scenario, run)


def with_timing(problem: Problem, timing: Timing) -> Problem:
    return replace(problem, delay=timing.mean_delay or timing.delay, batch=timing.batch) if timing.is_late else problem


def build_policy(pair: Pair, problem: Problem, run: int = 0, hints: Hints | None = None) -> Policy:
    """Pass `hints` to learn which of them it reads."""
    problem = for_reading(with_timing(problem, pair.scenario.timing), pair.arms_shown or problem.arms)
    problem = replace(problem, hints=Hints(problem.hints) if hints is None else hints)
    if hints is not None and type(problem) is Problem:
        problem = _WatchedProblem(**vars(problem))
    rng = generator_at(key_of(policy_key(pair), "building"), run) if pair.policy.is_drawn else None
    truth = {"environment": build_environment(pair.scenario, run)} if takes(pair.policy.cls, "environment") else {}
    policy: Policy = build(pair.policy, rng, problem, **truth)
    return policy


class _WatchedProblem(Problem):
    """Notes the reading of an attribute that is a hint too."""

    def __getattribute__(self, name: str) -> Any:
        hints = super().__getattribute__("hints")
        if name in Problem.__dataclass_fields__ and name in hints and isinstance(hints, Hints):
            hints.read.add(name)
        return super().__getattribute__(name)


def build(variant: Variant, rng: Generator | None, problem: Problem, **more: Any) -> Any:
    arguments = _unshared(variant.parameters)
    for name, part in variant.parameters.items():
        if isinstance(part, Variant):  # it arrives as a function that builds it
            arguments[name] = partial(build, part, rng)
    if takes(variant.cls, "rng"):
        arguments["rng"] = rng
    return variant.cls(problem, **more, **arguments)


def _unshared(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """So that a plugin which changes a list that it was given does not change it for another built beside it."""
    return {name: deepcopy(value) if isinstance(value, list | dict) else value for name, value in parameters.items()}
