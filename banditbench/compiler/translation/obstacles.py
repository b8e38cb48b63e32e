"""What keeps code from compiling, and what to do about it."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from banditbench.compiler.translation.types import Bound, Conflict, Value


class Obstacle(Exception):
    """Its message says what does not compile, and what to write instead."""


class Unlisted(Obstacle):
    """An operation does not take these arguments. Its caller words the message."""


class Reported(Obstacle):
    """A consequence of an obstacle that is already noted."""


class Unreachable(Exception):
    """The run never gets past the code that was last written."""


SEE_LIST = "write it with the operations in docs/compiling.md"
NO_DICTS = "dicts do not compile; use a list or an array, indexed by the arm"
NO_SETS = "sets do not compile; use a list, or an array of booleans"
NO_TEXT = "strings can only be compared; build them in __init__"
_BY_FUNCTION: dict[Any, str] = {
    print: "print does not compile; remove it, or pass --interpret while you debug",
    dict: NO_DICTS,
    set: NO_SETS,
    frozenset: NO_SETS,
    str: NO_TEXT,
    np.random.default_rng: "a new generator does not compile; draw from the `rng` that the method is given",
    np.vectorize: "np.vectorize does not compile; write a comprehension",
    np.matrix: "np.matrix does not compile; use arrays and @",
}


def name_of(function: Any) -> str:
    name = getattr(function, "__qualname__", None) or getattr(function, "__name__", type(function).__name__)
    module = getattr(function, "__module__", None) or ""
    prefix = {"numpy": "np.", "numpy.linalg": "np.linalg.", "math": "math."}.get(module, "")
    return str(prefix + name)


def unknown_function(function: Any) -> Obstacle:
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.random.RandomState | random.Random):
        return Obstacle("this draws from the global random state; draw from `rng`")
    if isinstance(owner, dict):
        return Obstacle(NO_DICTS)
    if hasattr(function, "py_func") or hasattr(function, "cache_info"):
        return Obstacle(f"{name_of(function)} has a decorator that does not compile; remove it, as helpers need none")
    advice = next((text for key, text in _BY_FUNCTION.items() if key is function), None)
    return Obstacle(advice or f"{name_of(function)} does not compile; {SEE_LIST}")


def unfit_arguments(function: Any, arguments: Sequence[Value], keywords: dict[str, Value]) -> Obstacle:
    given = [str(each.type) for each in arguments] + [f"{name}={each.type}" for name, each in keywords.items()]
    return Unlisted(f"{name_of(function)}({', '.join(given)}) does not compile with these arguments; {SEE_LIST}")


def in_conflict(what: str, conflict: Conflict) -> Obstacle:
    if all(
        callable(getattr(each, "value", None)) or isinstance(each, Bound) for each in (conflict.first, conflict.second)
    ):
        return Obstacle(f"{what} holds one function and then another; keep a string, and choose with `if`")
    both = f"sometimes a {conflict.first} and sometimes a {conflict.second}"
    return Obstacle(f"{what} is {both}; give it one type, or None while it has no value")
