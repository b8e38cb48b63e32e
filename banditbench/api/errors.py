"""The errors that banditbench explains to a user instead of showing a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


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
