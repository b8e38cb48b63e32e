"""The list of operations that compile. Whatever is not in it runs interpreted.

A key is the very function, method or attribute that Python would use, such as `np.argmax` or `list.append`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from banditbench.compiler.translation.types import Value

F = TypeVar("F", bound=Callable[..., Any])

# Marks a parameter whose value must be known before the run, such as an axis.
Known: TypeAlias = Any


@dataclass(frozen=True)
class Operation:
    """How to translate a call.

    Attributes:
        function: Python that is translated in its place; or, if `is_rule`, a function that writes the plain Python
            itself, given the `Code` and the `Value` of each argument.
        takes_none: Whether its arguments may be None. Otherwise the run stops at one that is.
        is_fallback: Whether it is tried only after the others for its key.
    """

    function: Callable[..., Any]
    is_rule: bool
    takes_none: bool = False
    is_fallback: bool = False


OPERATIONS: dict[Any, list[Operation]] = {}


def implements(*keys: Any, takes_none: bool = False) -> Callable[[F], F]:
    """List a function that does what the `keys` do, written in Python that compiles."""
    return lambda function: _listed(function, keys, Operation(function, False, takes_none))


def rule(*keys: Any, takes_none: bool = False, is_fallback: bool = False) -> Callable[[F], F]:
    """List a function that writes the code for the `keys`."""
    return lambda function: _listed(function, keys, Operation(function, True, takes_none, is_fallback))


def step(function: Callable[..., Value]) -> Callable[..., Any]:
    """A rule that is its own key, for the functions of `implements` to call."""
    return rule(function, takes_none=True)(function)


def _listed(function: F, keys: tuple[Any, ...], operation: Operation) -> F:
    for key in keys:
        OPERATIONS.setdefault(key, []).append(operation)
        OPERATIONS[key].sort(key=lambda each: (each.is_fallback, not each.takes_none))
    return function


def operations_for(key: object) -> list[Operation]:
    """The first that accepts the arguments is used."""
    try:
        return OPERATIONS.get(key, [])
    except TypeError:  # it has no hash
        return []
