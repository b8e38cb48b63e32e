"""What is known of a value before the run."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from banditbench.compiler import plain
from banditbench.compiler.plain import ArrayOf, NoneOr, Plain, TupleOf
from banditbench.compiler.translation.stand_ins import Generated

# Python's numbers and NumPy's are held alike, but they do not behave alike: True + True is 2, and np.True_ + np.True_
# is True; 1.0 / 0 raises, and np.float64(1) / 0 is infinite.
NUMBERS: dict[type, str] = {
    bool: plain.BOOL,
    np.bool_: plain.BOOL,
    int: plain.INT,
    np.int64: plain.INT,
    float: plain.FLOAT,
    np.float64: plain.FLOAT,
}
WIDTHS = [plain.BOOL, plain.INT, plain.FLOAT]


class Type:
    @property
    def plain(self) -> Plain:
        """How plain Python holds it."""
        return plain.NONE

    @property
    def classes(self) -> frozenset[type]:
        """What `type(value)` may be."""
        return frozenset()

    @property
    def parts(self) -> tuple[Type, ...]:
        """The types of the values that it carries along."""
        return ()

    def __str__(self) -> str:
        return " or ".join(sorted({each.__name__.removesuffix("64") for each in self.classes}))


class OfOneClass(Type):
    cls: type

    @property
    def classes(self) -> frozenset[type]:
        return frozenset([self.cls])


@dataclass(frozen=True)
class Nothing(Type):
    """NEVER, the type of the items of a list that gets none; or UNKNOWN, of what could not be translated."""

    name: str


@dataclass(frozen=True)
class Conflict(Type):
    """Of a variable or a field that is given values of both types. Using it is an obstacle."""

    first: Type
    second: Type


@dataclass(frozen=True, eq=False)
class Constant(Type):
    """The value itself is known: a literal, a module, a function. It takes no room when the code runs."""

    value: Any

    @property
    def classes(self) -> frozenset[type]:
        return frozenset([type(self.value)])

    def _key(self) -> Hashable:
        if type(self.value) in NUMBERS:
            return repr(self.value)  # which tells 1 from 1.0 and True, and finds a NaN equal to itself
        try:
            return hash(self.value), id(type(self.value)), self.value
        except TypeError:
            return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __str__(self) -> str:
        if self.value is None or isinstance(self.value, str | int | float):
            return repr(self.value)
        return str(getattr(self.value, "__name__", type(self.value).__name__))


@dataclass(frozen=True)
class Number(Type):
    """One of several classes is held as the widest of them."""

    options: frozenset[type]

    @classmethod
    def of(cls, *classes: type) -> Number:
        return cls(frozenset(classes))

    @property
    def plain(self) -> str:
        return max(self.widths, key=WIDTHS.index)

    @property
    def classes(self) -> frozenset[type]:
        return self.options

    @property
    def widths(self) -> set[str]:
        return {NUMBERS[each] for each in self.options}

    @property
    def in_numpy(self) -> Number:
        return Number(frozenset(np.dtype(each).type for each in self.options))

    @property
    def in_python(self) -> Number:
        return Number(frozenset(type(np.zeros((), each).item()) for each in self.options))


@dataclass(frozen=True)
class Token(OfOneClass):
    """A string or a member of an enumeration. It is held as a digest, so it can only be compared."""

    cls: type

    @property
    def plain(self) -> Plain:
        return plain.INT


@dataclass(frozen=True)
class Array(Type):
    item: Number
    ndim: int
    contiguous: bool = True
    writable: bool = True

    @property
    def plain(self) -> ArrayOf:
        return ArrayOf(self.item.plain, self.ndim, self.contiguous)

    @property
    def classes(self) -> frozenset[type]:
        return frozenset([np.ndarray])

    def __str__(self) -> str:
        return f"{self.ndim}-D array of {self.item}"


@dataclass(frozen=True)
class Tuple(OfOneClass):
    """A tuple or a named tuple; or the parts of a slice, a range, or an iterator such as `zip`, if `cls` says so."""

    members: tuple[Type, ...]
    cls: type = tuple

    @property
    def plain(self) -> Plain:
        return TupleOf(tuple(each.plain for each in self.members))

    @property
    def parts(self) -> tuple[Type, ...]:
        return self.members

    def __str__(self) -> str:
        return "generator" if issubclass(self.cls, Generated) else self.cls.__name__


@dataclass(frozen=True)
class Optional(Type):
    inner: Type

    @property
    def plain(self) -> Plain:
        return NoneOr(self.inner.plain)

    @property
    def classes(self) -> frozenset[type]:
        return self.inner.classes | {type(None)}

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.inner,)


@dataclass(frozen=True)
class Memory(OfOneClass):
    """Raw memory; or a generator of random numbers, which is its state."""

    cls: type = memoryview

    @property
    def plain(self) -> Plain:
        return plain.REFERENCE


NEVER, UNKNOWN = Nothing("never"), Nothing("unknown")
NONE, BOOL, INT, FLOAT = Constant(None), Number.of(bool), Number.of(int), Number.of(float)
MEMORY, RNG = Memory(), Memory(np.random.Generator)


@dataclass(eq=False)
class Contents:
    """What the lists that are made in one place hold. Lists that meet in a variable come to share it."""

    age: int
    item: Type = NEVER
    frozen: bool = False
    merged_into: Contents | None = None

    @property
    def current(self) -> Contents:
        return self.merged_into.current if self.merged_into else self


@dataclass(frozen=True)
class List(OfOneClass):
    """A list, a deque, or a tuple whose length is not known."""

    cls: type
    contents: Contents

    @property
    def item(self) -> Type:
        return self.contents.current.item

    @property
    def plain(self) -> Plain:
        return plain.REFERENCE


@dataclass(eq=False)
class Record:
    """The fields of the objects of one class. In memory, the record's number comes before them.

    Attributes:
        always_set: The fields that every object has from its start. Each other one has a flag before it.
        unsupported: For each field that cannot be compiled, why.
        assigned: The fields that a method assigns to.
        frozen: Whether one of the objects is also a global, which compiled code takes for a constant.
        on_heap: Whether such objects are made in the run or kept in lists.
    """

    cls: type
    number: int
    fields: dict[str, Type] = field(default_factory=dict)
    always_set: frozenset[str] | None = None
    unsupported: dict[str, str] = field(default_factory=dict)
    assigned: set[str] = field(default_factory=set)
    frozen: bool = False
    on_heap: bool = False

    def may_lack(self, name: str) -> bool:
        return name not in (self.always_set or ())

    def offsets(self) -> dict[str, int]:
        """In words; that of "" is the size of the whole."""
        offsets, end = {}, 1
        for name in sorted(self.fields):
            offsets[name] = end + self.may_lack(name)
            end = offsets[name] + plain.words_of(self.fields[name].plain)
        return offsets | {"": end}

    def places(self) -> tuple[tuple[int, Plain], ...]:
        offsets = self.offsets()
        return tuple((offsets[name], self.fields[name].plain) for name in sorted(self.fields))


@dataclass(frozen=True)
class Instance(Type):
    """An object of one of a plugin's own classes."""

    records: frozenset[Record]

    @property
    def plain(self) -> Plain:
        return plain.REFERENCE

    @property
    def classes(self) -> frozenset[type]:
        return frozenset(each.cls for each in self.records)


@dataclass(frozen=True)
class Bound(Type):
    """A function with its first argument: a method with its object, or an inner function with what it reads."""

    function: Any
    first: Type

    @property
    def plain(self) -> Plain:
        return self.first.plain

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.first,)

    @property
    def classes(self) -> frozenset[type]:
        return frozenset([MethodType])

    def __str__(self) -> str:
        return "function"


@dataclass(frozen=True)
class Closed:
    """A function that `__init__` made, such as `lambda t: self.c / t`. It is bound to the values in its closure."""

    function: FunctionType


@dataclass(frozen=True)
class Value:
    """A type, and the name or the literal that stands for the value in plain Python.

    Attributes:
        members: Those of a tuple that has just been put together, so that they need not be taken out again.
    """

    type: Type
    text: str = "None"
    members: tuple[Value, ...] | None = None

    def __str__(self) -> str:
        return self.text

    def as_type(self, type: Type) -> Value:
        """The same bits, seen as another type that is held alike."""
        return Value(type, self.text)


NO_VALUE = Value(NONE)


def contains(type: Type, test: Callable[[Type], bool]) -> bool:
    return test(type) or any(contains(each, test) for each in type.parts)


def is_iterator(type: Type) -> bool:
    return isinstance(type, Tuple) and issubclass(type.cls, Iterator)
