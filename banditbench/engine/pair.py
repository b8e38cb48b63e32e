"""A scenario and a policy, with everything resolved: all that is needed to play them."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy, overrides
from banditbench.api.problem import Hints, Problem
from banditbench.engine.streams import key_of, new_generator, seek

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
    seed: int = 0

    @property
    def is_drawn(self) -> bool:
        """Whether each run has an instance of its own."""
        return _takes(self.cls, "rng")

    @property
    def key(self) -> int:
        return key_of(self.seed, self.name)

    def build(self, run: int = 0) -> Environment:
        arguments = _fresh(self.parameters)
        if self.is_drawn:
            arguments["rng"] = new_generator()
            seek(arguments["rng"], key_of(self.key, "instances"), run)
        constructor: Any = self.cls
        environment: Environment = constructor(self.horizon, **arguments)
        return environment


@dataclass(frozen=True)
class Variant:
    """A policy or a detector, with the parameters that were given for it. Calling it builds one."""

    label: str
    cls: Any
    parameters: Mapping[str, Any]

    def __call__(self, problem: Problem, **more: Any) -> Any:
        return self.cls(problem, **more, **_fresh(self.parameters))

    def __str__(self) -> str:
        return self.label

    @property
    def classes(self) -> list[Any]:
        """Its own class, and those of the plugins among its parameters."""
        parts = (each for each in self.parameters.values() if isinstance(each, Variant))
        return [self.cls, *(cls for part in parts for cls in part.classes)]

    @property
    def compiled(self) -> bool:
        return all(cls.compiled for cls in self.classes)

    @property
    def is_oracle(self) -> bool:
        return overrides(self.cls, Policy, "foresee") or _takes(self.cls, "environment")


@dataclass(frozen=True)
class Pair:
    scenario: Scenario
    policy: Variant
    traced: bool = False
    starts_without_nan: bool = True  # a policy that marks "no data" with NaN may keep it

    @property
    def policy_key(self) -> int:
        return key_of(self.scenario.seed, self.scenario.name, self.policy.label)

    def build_policy(self, problem: Problem, run: int = 0, hints: Hints | None = None) -> Policy:
        """A policy for one run. Pass `hints` to learn which of them it reads."""
        problem = replace(problem, hints=Hints(problem.hints) if hints is None else hints)
        truth = {"environment": self.scenario.build(run)} if _takes(self.policy.cls, "environment") else {}
        policy: Policy = self.policy(problem, **truth)
        return policy


def _takes(cls: Any, parameter: str) -> bool:
    code = getattr(cls.__init__, "__code__", None)
    return code is not None and parameter in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _fresh(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """So that a plugin which changes a list that it was given cannot reach the next run."""
    return {name: deepcopy(value) if isinstance(value, list | dict) else value for name, value in parameters.items()}
