"""A scenario, a variant of a policy, and the pair of the two: all that is needed to play them."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy
from banditbench.model.timing import PROMPT, Timing
from banditbench.provenance.origins import Origin, origin_of

LabelValue = str | int | float | bool
_CLASS_HOOKS = ("neighbour", "natural_horizon", "fit_to")


@dataclass(frozen=True)
class Reading:
    """Where a table came from, and what a reader should know of how it was read."""

    source: str
    remarks: tuple[str, ...] = ()
    is_bare_column: bool = False

    def __str__(self) -> str:
        return ", ".join([f"read from {self.source}", *self.remarks])


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """An environment with its parameters and its sizes.

    Attributes:
        display_name: What tables and figures call it, or "".
        bibtex: The works that its suite cites for its data.
        readings: For each parameter whose table came from outside the suite, how it was read.
        built: Its first run's environment, kept if that is built in, so that it is built only once. Never change it.
    """

    name: str
    cls: type[Environment]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[str, LabelValue] = field(default_factory=dict)
    display_name: str = ""
    bibtex: str = ""
    readings: Mapping[str, Reading] = field(default_factory=dict)
    timing: Timing = PROMPT
    horizon: int = 0
    runs: int = 0
    checkpoints: tuple[int, ...] = ()
    seed: int = 0
    built: Environment | None = None

    def __str__(self) -> str:
        return self.name

    @property
    def is_drawn(self) -> bool:
        """Whether each run has an instance of its own."""
        return takes(self.cls, "rng") and self.parameters.get(self.cls.fixed_by) is None

    @property
    def is_built_in(self) -> bool:
        return origin_of(self.cls) is Origin.BUILT_IN


@dataclass(frozen=True)
class Variant:
    """A policy or a detector, with the parameters that were given for it.

    Attributes:
        stream: What its random stream is called, if not by its label. The settings of a search share one.
    """

    label: str
    cls: Any
    parameters: Mapping[str, Any]
    stream: str = ""

    def __str__(self) -> str:
        return self.label

    @property
    def family(self) -> str:
        """Variants of one family draw the same random numbers."""
        return self.stream or self.label

    @property
    def classes(self) -> list[Any]:
        """Its own class, and those of the plugins among its parameters."""
        parts = (each for each in self.parameters.values() if isinstance(each, Variant))
        return [self.cls, *(cls for part in parts for cls in part.classes)]

    @property
    def compiled(self) -> bool:
        return all(cls.compiled for cls in self.classes)

    @property
    def is_drawn(self) -> bool:
        """Whether building it draws random numbers, so that each run needs a build of its own."""
        return any(takes(cls, "rng") for cls in self.classes)

    @property
    def is_built_in(self) -> bool:
        return all(origin_of(cls) is Origin.BUILT_IN for cls in self.classes)

    @property
    def is_oracle(self) -> bool:
        return overrides(self.cls, Policy, "foresee") or takes(self.cls, "environment")


@dataclass(frozen=True)
class Pair:
    scenario: Scenario
    policy: Variant
    traced: bool = False
    starts_without_nan: bool = True  # a policy that marks "no data" with NaN may keep it
    arms_shown: int | None = None  # a trial may show the policy only the first few

    def __str__(self) -> str:
        return f"{self.policy.label} in {self.scenario.name}"

    @property
    def horizon(self) -> int:
        return self.scenario.horizon

    @property
    def names(self) -> tuple[str, str]:
        return self.scenario.name, self.policy.label

    @property
    def is_drawn(self) -> bool:
        return self.scenario.is_drawn or self.policy.is_drawn

    @property
    def is_built_in(self) -> bool:
        return self.scenario.is_built_in and self.policy.is_built_in


def overrides(cls: type, base: type, method: str) -> bool:
    """Whether a plugin class has its own version of one of its base's optional methods."""
    return getattr(cls, method) is not getattr(base, method)


def learns_by_round(policy: type[Policy]) -> bool:
    """Whether it defines `update_late` in place of `update`, so that prompt rewards must go there too."""
    lowest = next(each for each in policy.__mro__ if {"update", "update_late"} & vars(each).keys())
    return "update" not in vars(lowest)


def is_class_hook(cls: type, name: str) -> bool:
    """Whether a member of this very class is one of `Environment`'s class methods, and not a helper of that name."""
    return name in _CLASS_HOOKS and issubclass(cls, Environment) and isinstance(vars(cls).get(name), classmethod)


def has_class_hook(cls: type[Environment], name: str) -> bool:
    """An inherited one does not know the parameters of a subclass that has an `__init__` of its own."""
    owner = next(each for each in cls.__mro__ if {name, "__init__"} & vars(each).keys())
    return owner is not Environment and is_class_hook(owner, name)


def takes(cls: Any, parameter: str) -> bool:
    """Whether a class's `__init__` has a parameter of this name."""
    code = getattr(inspect.unwrap(cls.__init__), "__code__", None)
    return code is not None and parameter in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
