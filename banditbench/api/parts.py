"""Plugins as parameters of other plugins, such as `restart[base=ucb1,detector=cusum]`."""

from collections.abc import Callable
from copy import deepcopy
from typing import Annotated, TypeAlias, TypeVar

from banditbench.api.detector import Detector
from banditbench.api.policy import Policy
from banditbench.api.problem import Problem

T = TypeVar("T")

# A suite gives a label. It arrives as a function that builds the plugin for a problem.
PolicyPart: TypeAlias = Annotated[Callable[[Problem], Policy], "policy"]
DetectorPart: TypeAlias = Annotated[Callable[[Problem], Detector], "detector"]


def restore(target: T, source: T) -> None:
    """Give `target` a copy of the state of `source`, an object built in the same way."""
    state = deepcopy(vars(source), {id(source): target})
    vars(target).clear()
    vars(target).update(state)
