"""Plain Python, which the translation writes and numba compiles.

In it each variable has one type, and there are only numbers, tuples, arrays and references to raw memory.
"""

import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias


@dataclass(frozen=True)
class ArrayOf:
    dtype: str
    ndim: int
    contiguous: bool


@dataclass(frozen=True)
class TupleOf:
    members: tuple["Plain", ...]


@dataclass(frozen=True)
class NoneOr:
    inner: "Plain"


Plain: TypeAlias = str | ArrayOf | TupleOf | NoneOr
BOOL, INT, FLOAT, NONE, REFERENCE = "bool", "int64", "float64", "none", "reference"
WORD = 8  # bytes


def words_of(plain: Plain) -> int:
    """The room that a value takes in memory."""
    match plain:
        case ArrayOf(_, ndim):
            return 5 + 2 * ndim
        case TupleOf(members):
            return max(1, sum(map(words_of, members)))
        case NoneOr(inner):
            return 1 + words_of(inner)
    return 2 if plain == REFERENCE else 1


@dataclass(frozen=True)
class Primitive:
    """A step that has no spelling in Python, such as reading a word of memory. `machine.py` emits each."""

    name: str
    settings: tuple[Any, ...]
    parameters: tuple[Plain, ...]
    result: Plain


@dataclass(frozen=True)
class Function:
    """Its name ends in a digest of all the rest, so equal functions are compiled once.

    Attributes:
        variables: The type of each local variable.
        uses: What its other names mean.
        stands_alone: Whether it is an operation that may stay a function of its own.
    """

    name: str
    source: str = field(compare=False, repr=False)
    parameters: tuple[Plain, ...] = field(compare=False, repr=False)
    result: Plain = field(compare=False, repr=False)
    variables: dict[str, Plain] = field(compare=False, repr=False)
    uses: dict[str, "Function | Primitive"] = field(compare=False, repr=False)
    checks_indices: bool = field(compare=False, repr=False)
    stands_alone: bool = field(compare=False, repr=False)

    @cached_property
    def is_heavy(self) -> bool:
        """Whether copying it into every caller gains too little, since it allocates, or loops over numbers alone."""
        is_arithmetic = {*self.parameters, self.result} <= {BOOL, INT, FLOAT} and "while True:" in self.source
        return is_arithmetic or (self.stands_alone and self.allocates)

    @cached_property
    def allocates(self) -> bool:
        callees = self.uses.values()
        return any(
            each.allocates if isinstance(each, Function) else each.name.startswith("allocate") for each in callees
        )

    @cached_property
    def form(self) -> str:
        """All that decides its own code. Of the functions that it calls, only their signatures do."""
        uses = {
            name: each if isinstance(each, Primitive) else (each.parameters, each.result)
            for name, each in self.uses.items()
        }
        source = self.source.replace(self.name, "", 1)
        return repr((source, self.parameters, self.result, self.variables, uses, self.checks_indices))

    def with_callees(self) -> list["Function"]:
        """Each comes after those that it calls."""
        found: dict[Function, None] = {}

        def visit(function: Function) -> None:
            for each in function.uses.values():
                if isinstance(each, Function) and each not in found:
                    visit(each)
            found[function] = None

        visit(self)
        return list(found)


OUT_OF_RANGE = "an index was out of range"
USED_NONE = "None was used as a value"

_STATUSES = {"": 0, OUT_OF_RANGE: 1}  # the second is numba's own


def status_of(reason: str) -> int:
    """What machine code returns when it stops for this reason. It is the same in every process, so code can be kept."""
    return _STATUSES.setdefault(reason, 2 + zlib.crc32(reason.encode()) // 4)


def reasons() -> tuple[str, ...]:
    """All that have been given a status."""
    return tuple(_STATUSES)
