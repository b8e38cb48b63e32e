"""The errors that banditbench explains to a user instead of showing a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave cannot be used. The command line exits with status 2."""


class Unsuitable(Exception):
    """Raised by a policy's `__init__` when it cannot work on a problem: the pair is skipped."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` (a file, a scenario, a field) before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def unknown(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """The error for a name that is not among the choices, with the nearest of them."""
    names = sorted(map(str, choices))
    if nearest := get_close_matches(str(name).lower(), names, n=1):
        advice = f"did you mean '{nearest[0]}'?"
    else:
        advice = f"the choices are {', '.join(names[:40])}" if names else "there are none"
    return InputError(f"unknown {kind} '{name}'; {advice}")


def spelled(name: str, choices: Iterable[str], kind: str) -> str:
    """The choice that `name` means, whatever its letter case and word separator."""

    def folded(text: str) -> str:
        return text.strip().casefold().replace("_", "-").replace(" ", "-")

    choices = list(choices)
    if name in choices:
        return name
    matches = [choice for choice in choices if folded(choice) == folded(name)]
    if len(matches) != 1:
        raise unknown(kind, name, choices)
    return matches[0]


def explained(error: BaseException) -> str:
    """One line for an error in a plugin: what it was, and the plugin's line that raised it."""
    import sysconfig
    import traceback
    from pathlib import Path

    core = str(Path(__file__).parent / "_")[:-1]
    libraries = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith((core, "<frozen"))
    ]
    own = [frame for frame in frames if not frame.filename.startswith(libraries)] or frames[:1]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"
