"""Flattens plugin objects into 64-bit slots, from which machine code rebuilds them for each run."""

import inspect
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from banditbench.compiler import Uncompilable
from banditbench.provenance.origins import Origin, origin_of

UNPINNED = -1
_LARGEST_PIN, _LARGEST_PADDING = 32, 8
_LARGEST_ON_STACK = 16_384  # bytes
_DTYPES = {np.dtype(name): name for name in ("float64", "int64", "bool")}  # NumPy takes long to name a type


@dataclass(frozen=True)
class Number:
    kind: str
    slot: int


@dataclass(frozen=True)
class Array:
    """Its slots: the address of its data, of a heap buffer for a run's copy, its stack size, its shape."""

    dtype: str
    ndim: int
    writable: bool
    copied: bool
    slot: int


@dataclass(frozen=True)
class Constant:
    value: str | None


@dataclass(frozen=True)
class Group:
    """A tuple."""

    members: tuple["Shape", ...]


@dataclass(frozen=True)
class Object:
    cls: type
    fields: tuple[tuple[str, "Shape"], ...]


@dataclass(frozen=True)
class Unsupported:
    """A field that is an error only if a compiled method uses it."""

    reason: str


Shape = Number | Array | Constant | Group | Object | Unsupported


class Layout:
    """The shapes and the values of a policy, an environment, and the recorder that they report on.

    Only the fields named in `used` are laid out.

    Attributes:
        shapes: The types, which decide the program.
        slots: The values. They hold addresses, so they are good only while this object lives.
        pins: For each slot, its value if that is a small size or a switch, else UNPINNED. Fixing these
            in the machine code unrolls loops and removes bounds checks.
    """

    def __init__(self, policy: object, environment: object, recorder: Any, used: frozenset[str]) -> None:
        self._used, self._arms = used, recorder.arms
        self._values: list[int] = []
        self._pins: list[int] = []
        self._alive: list[Any] = []
        self._claimed: set[int] = set()
        report = tuple((name, self._shape(value, shared=True)) for name, value in vars(recorder).items())
        self.shapes = (self._shape(policy), self._shape(environment), Object(type(recorder), report))
        self.slots = np.array(self._values, np.int64)
        self.pins = tuple(self._pins)

    def _slot(self, value: int, pinned: bool = False) -> int:
        self._values.append(value)
        self._pins.append(value if pinned else UNPINNED)
        return len(self._values) - 1

    def _is_pinned(self, size: int) -> bool:
        """Small sizes, and the number of arms, perhaps padded. Others, such as windows, vary too much."""
        return 0 <= size <= _LARGEST_PIN or self._arms <= size < self._arms + _LARGEST_PADDING

    def _shape(self, value: Any, shared: bool = False) -> Shape:
        if isinstance(value, bool | np.bool_):
            return Number("bool", self._slot(int(value), pinned=True))
        if isinstance(value, int | np.int64) and abs(number := int(value)) < 2**63:
            return Number("int64", self._slot(number, not shared and self._is_pinned(number)))
        if isinstance(value, float):
            return Number("float64", self._slot(struct.unpack("q", struct.pack("d", value))[0]))
        if value is None or isinstance(value, str):
            return Constant(value)
        if type(value) is tuple:
            members = tuple(self._shape(member, shared) for member in value)
            return next((each for each in members if isinstance(each, Unsupported)), Group(members))
        if type(value) is np.ndarray:
            return self._array(value, shared)
        if _is_plain(value):
            return self._object(value)
        advice = "; use a NumPy array" if isinstance(value, list | dict | set) else ""
        return Unsupported(f"is a {type(value).__name__}{advice}")

    def _array(self, array: Any, shared: bool) -> Shape:
        if array.dtype not in _DTYPES or array.ndim == 0:
            return Unsupported(f"is a {array.ndim}-D array of {array.dtype}; use {', '.join(_DTYPES.values())}")
        writable = bool(array.flags.writeable)
        copied = writable and not shared
        if copied and not self._claim(array if array.base is None else array.base):
            raise Uncompilable("two fields share one array; give each its own copy")
        data = np.ascontiguousarray(array)
        small = [not shared and self._is_pinned(size) for size in data.shape]
        spare = np.empty_like(data) if copied else data
        self._alive += [data, spare]
        first = self._slot(address := data.ctypes.data)
        self._slot(spare.ctypes.data if copied else address)
        self._slot(data.nbytes, pinned=copied and all(small) and data.nbytes <= _LARGEST_ON_STACK)
        for size, pinned in zip(data.shape, small, strict=True):
            self._slot(size, pinned)
        return Array(_DTYPES[data.dtype], data.ndim, writable, copied, first)

    def _object(self, value: object) -> Shape:
        cls = type(value)
        if not getattr(cls, "compiled", True):
            return Unsupported(f"is a {cls.__name__}, which does not set compiled = True")
        frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
        if not frozen and not self._claim(value):
            raise Uncompilable(f"two fields share one {cls.__name__}; give each its own")
        fields = []
        for name in sorted(self._used.intersection(dir(value))):
            member = inspect.getattr_static(value, name)
            if name in vars(value):
                fields.append((name, self._shape(member)))
            elif isinstance(member, np.ndarray) and member.flags.writeable:
                fields.append((name, Unsupported("belongs to the class, so runs would share it")))
            elif not hasattr(member, "__get__") and not name.startswith("__"):
                fields.append((name, self._shape(member)))
        return Object(cls, tuple(fields))

    def _claim(self, owner: object) -> bool:
        """Each field gets its own copy in a run, which is right only if it had its own before."""
        fresh = id(owner) not in self._claimed
        self._claimed.add(id(owner))
        return fresh


def _is_plain(value: object) -> bool:
    """Whether this is an instance of a plugin's own class, with its fields in `__dict__`."""
    cls = type(value)
    if not hasattr(value, "__dict__") or cls.__new__ is not object.__new__:
        return False
    return origin_of(cls) is not Origin.LIBRARY


def classes_in(value: Any, seen: set[int]) -> Iterator[type]:
    """The classes of the plain objects that `value` is or holds."""
    if type(value) is tuple:
        for member in value:
            yield from classes_in(member, seen)
    elif id(value) not in seen and _is_plain(value):
        seen.add(id(value))
        yield type(value)
        yield from classes_in(tuple(vars(value).values()), seen)
