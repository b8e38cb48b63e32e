"""Finds the name that a user meant among the valid ones."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from banditbench.api.errors import InputError


def unknown(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """The error for a name that is not among the choices, with the nearest of them."""
    names = sorted(map(str, choices))
    if nearest := get_close_matches(str(name).lower(), names, n=1):
        advice = f"did you mean '{nearest[0]}'?"
    else:
        advice = f"the choices are {', '.join(names[:40])}" if names else "there are none"
    return InputError(f"unknown {kind} '{name}'; {advice}")


def matching(name: str, choices: Iterable[str]) -> str | None:
    """The one choice that `name` means, whatever its letter case and word separator."""
    choices = list(choices)
    if name in choices:
        return name
    matches = [choice for choice in choices if _folded(choice) == _folded(name)]
    return matches[0] if len(matches) == 1 else None


def proper_name(name: str, choices: Iterable[str], kind: str) -> str:
    """The choice that `name` means. It is an error if there is none."""
    choices = list(choices)
    if (found := matching(name, choices)) is None:
        raise unknown(kind, name, choices)
    return found


def with_proper_keys(given: Mapping[str, Any], choices: Iterable[str], kind: str) -> dict[str, Any]:
    """`given` under the proper name of each key."""
    choices = list(choices)
    proper: dict[str, Any] = {}
    for key, value in given.items():
        name = proper_name(str(key), choices, kind)
        if name in proper:
            raise InputError(f"{name}: it is given twice")
        proper[name] = value
    return proper


def _folded(text: str) -> str:
    return text.strip().casefold().replace("_", "-").replace(" ", "-")
