"""A scenario and a policy, with everything resolved: all that is needed to play them."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy, overrides
from banditbench.api.problem import Hints, Problem
from banditbench.engine.streams import key_of

Label = str | int | float | bool


@dataclass(frozen=True)
class Scenario:
    name: str
    cls: type[Environment]
    parameters: Mapping[str, Any]
    horizon: int
    runs: int
    checkpoints: tuple[int, ...]
    labels: Mapping[str, Label]

    def build(self) -> Environment:
        constructor: Any = self.cls
        environment: Environment = constructor(self.horizon, **_fresh(self.parameters))
        return environment


@dataclass(frozen=True)
class Variant:
    """A policy class with the parameters that were given for it."""

    label: str
    cls: type[Policy]
    parameters: Mapping[str, Any]

    @property
    def is_oracle(self) -> bool:
        return overrides(self.cls, Policy, "foresee") or _asks_for_environment(self.cls)


@dataclass(frozen=True)
class Pair:
    scenario: Scenario
    policy: Variant
    seed: int
    traced: bool = False
    starts_without_nan: bool = True  # a policy that marks "no data" with NaN may keep it

    @property
    def world_key(self) -> int:
        return key_of(self.seed, self.scenario.name)

    @property
    def policy_key(self) -> int:
        return key_of(self.seed, self.scenario.name, self.policy.label)

    def build_policy(self, problem: Problem, hints: Hints | None = None) -> Policy:
        """A policy for one run. Pass `hints` to learn which of them it reads."""
        problem = replace(problem, hints=Hints(problem.hints) if hints is None else hints)
        truth = {"environment": self.scenario.build()} if _asks_for_environment(self.policy.cls) else {}
        return self.policy.cls(problem, **truth, **_fresh(self.policy.parameters))


def _asks_for_environment(cls: Any) -> bool:
    code = getattr(cls.__init__, "__code__", None)
    return code is not None and "environment" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _fresh(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """So that a plugin which changes a list that it was given cannot reach the next run."""
    return {name: deepcopy(value) if isinstance(value, list | dict) else value for name, value in parameters.items()}
