"""Keys for what the translation itself needs of the table, and Python has no name for. They are never called."""

from collections.abc import Iterator
from typing import Any


def as_it_is(value: Any) -> Any:
    """A value that is there before the run, as compiled code sees it."""


def empty_list(cls: type, limit: int, key: object) -> Any:
    """A new list or deque. Those that are made in one place, and with one key, share the type of their items."""


def frozen_list(cls: type, *items: Any) -> Any:
    """A global list, which may be read and not changed."""


def put_last(items: object, item: object) -> None:
    """`append`, also to a list that is frozen."""


def changes_of(items: object) -> Any:
    """How often a deque has changed."""


def power_that_may_be_a_float(base: Any, exponent: Any) -> Any:
    """`base ** -n`, which is a float for whole numbers, unless n is 0."""


class Starred:
    """Marks a list that is spread over a call's arguments, as in `zip(*pairs)`."""


class Generated(Iterator[object]):
    """Marks the parts of a generator expression, a `map` or a `filter`: its source, its test, and its function."""


class Flattened(Generated):
    """One whose function returns another, as with a second `for`."""
