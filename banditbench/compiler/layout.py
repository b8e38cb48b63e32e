"""Flattens plugin objects into 64-bit slots, from which machine code rebuilds them for each run.

A shape says what a value is and which slots hold it. Shapes decide the program; slots differ from pair to pair.
"""

import hashlib
import struct
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, Flag
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.array_utils import byte_bounds

from banditbench.compiler.reach import (
    Reach,
    cells_of,
    fields_of,
    held_by,
    is_plain,
    is_translated,
    owner_of,
    why_not_as_its_base,
    why_not_plain,
    without_cells,
)
from banditbench.provenance.digests import Digest

UNPINNED = -1
_LARGEST_PIN, _LARGEST_PADDING = 32, 8
_LARGEST_ON_STACK = 16_384  # bytes
LONGEST_TUPLE = 32  # a longer one is held as a list is
_MOST_KINDS, _MOST_PARTS, _DEEPEST = 16, 500, 40
_INTEGERS = {bool, int, np.bool_, np.int64}
_DTYPES: dict[Any, type] = {np.dtype(each): each for each in (np.float64, np.int64, np.bool_)}
_CODE = (FunctionType, BuiltinFunctionType, np.ufunc, type, ModuleType, partial, type(np.sum))


class Scalar(NamedTuple):
    """A number, a string or a member of an enumeration. The last two are held as `token_of` gives them."""

    cls: type
    slot: int


@dataclass(frozen=True)
class Known:
    """None, or a function, a class or a module. Another one means another program."""

    digest: str
    value: Any = field(repr=False, compare=False)


class Group(NamedTuple):
    """A tuple; or a function, and then the object of which it is a method or the values in its closure."""

    cls: type
    members: tuple["Shape", ...]


class View(NamedTuple):
    """An array. Its slots: where it starts in the memory, its shape, and its strides unless it is contiguous."""

    memory: "Shape"
    dtype: type
    ndim: int
    contiguous: bool
    writable: bool
    slot: int


class Bytes(NamedTuple):
    """The memory of arrays. Its slots: its address, its size, and the address of a buffer for a run's copy."""

    copied: bool
    slot: int


class Object(NamedTuple):
    """`nesting` counts the objects of its class that it lies in. It is `frozen` if it is also a global."""

    cls: type
    fields: tuple[tuple[str, "Shape"], ...]
    nesting: int = 0
    frozen: bool = False


class Items(NamedTuple):
    """A list, a deque or a long tuple. Its slots: its length, its limit or -1, and the address of its table.

    The table has two words for each item: which of the `kinds` it is, and the address of slots of its own.
    """

    cls: type
    kinds: tuple["Shape", ...]
    frozen: bool
    slot: int


class Part(NamedTuple):
    """One of the layout's `parts`, which any number of fields and items may share."""

    number: int


class Unsupported(NamedTuple):
    """A field that is an obstacle only if a compiled method uses it."""

    reason: str


Shape: TypeAlias = Scalar | Known | Group | View | Bytes | Object | Items | Part | Unsupported
_NONE = Known("", None)


def is_token(value: object) -> bool:
    """Whether it is a string or a member of an enumeration, and behaves as no number."""
    return type(value) is str or (isinstance(value, Enum) and not isinstance(value, int | float | str | Flag))


def token_of(text: str | Enum) -> int:
    name = text if isinstance(text, str) else (type(text).__module__, type(text).__qualname__, text.name)
    return int.from_bytes(hashlib.sha256(ascii(name).encode()).digest()[:8]) >> 1


class _Slots:
    """Those of the whole layout, which may be pinned, or of one item of a list."""

    def __init__(self, is_item: bool) -> None:
        self.is_item = is_item
        self.values: list[int] = []
        self.pins: list[int] = []

    def add(self, value: int, pinned: bool = False) -> int:
        self.values.append(value)
        self.pins.append(value if pinned else UNPINNED)
        return len(self.values) - 1


class _Start(NamedTuple):
    """A layout as far as the recorder's own fields."""

    fields: tuple[tuple[str, Shape], ...]
    parts: list[Shape]
    values: list[int]
    pins: list[int]


class Layout:
    """The shapes and the values of a policy, an environment, and the recorder that they report on.

    Args:
        reach: That of the plugins. Only the fields that it names are laid out, and its constants may not change.
        watched: What Python looks at during the run. Its arrays are changed in place, instead of copied.
        earlier: A layout of the same recorder, which spares laying that out again.

    Attributes:
        roots: The shapes of the three objects.
        parts: The shapes of the objects, lists and memory that are not private to one item of a list.
        slots: The values. They hold addresses, so they are good only while this object lives.
        pins: For each slot, its value if that is a small size or a switch, else UNPINNED. Fixing these
            in the machine code unrolls loops and removes bounds checks.
    """

    def __init__(
        self,
        plugins: tuple[object, ...],
        recorder: Any,
        reach: Reach,
        watched: object = None,
        earlier: "Layout | None" = None,
    ) -> None:
        self.reach, self._used, self._constants, self._arms = reach, reach.names, reach.constants, recorder.arms
        fields = dict(vars(recorder))
        stage = fields.pop("stage", None)  # it holds the environment's arrays, so it changes with the plugins
        own = [] if earlier else list(fields.values())
        in_sight = [*held_by([watched]), *(each for each in own if isinstance(each, np.ndarray))]
        self._in_place = {id(owner_of(each) if isinstance(each, np.ndarray) else each) for each in in_sight}
        self._slots = _Slots(is_item=False)
        self._parts: list[Shape] = []
        self._numbers: dict[int, int] = {}
        self._code: dict[str, Known] = {}
        self._inside: list[type] = []
        self._alive: list[Any] = []
        self._holders, self._views = self._survey([*plugins, stage, *own])

        self._pins_switches = watched is None  # one kernel serves every policy that is played in Python
        self._pinning = False  # the recorder's sizes vary with the runs that are asked for
        self._start: _Start = earlier._start if earlier else self._begin_with(fields)
        self._slots.values, self._slots.pins = list(self._start.values), list(self._start.pins)
        self._parts = list(self._start.parts)
        report = (*self._start.fields, ("stage", self._shape(stage, self._slots)))
        self._parts.append(Object(type(recorder), report))
        recorder_shape, self._pinning = Part(len(self._parts) - 1), True
        self.roots = (*(self._shape(each, self._slots) for each in plugins), recorder_shape)
        self.parts = tuple(self._parts)
        self.slots = np.array(self._slots.values, np.int64)
        self.pins = tuple(self._slots.pins)

    def _begin_with(self, fields: dict[str, Any]) -> "_Start":
        shapes = tuple((name, self._shape(value, self._slots)) for name, value in fields.items())
        return _Start(shapes, self._parts, self._slots.values, self._slots.pins)

    def _survey(self, waiting: list[Any]) -> tuple[Counter[int], dict[int, list[Any]]]:
        """How many places hold each object, list or memory; and the arrays on each memory."""
        holders, views = Counter[int](), dict[int, list[Any]]()
        while waiting:
            value = waiting.pop()
            if isinstance(value, int | float | str | None):
                continue
            if isinstance(value, np.ndarray):
                holders[key := id(owner_of(value))] += 1
                views.setdefault(key, []).append(value)
            elif isinstance(value, tuple | MethodType):
                waiting += value if isinstance(value, tuple) else [value.__self__]
            else:
                holders[id(value)] += 1
                if holders[id(value)] == 1 and isinstance(value, list | deque):
                    waiting += value
                elif holders[id(value)] <= 2 and isinstance(value, FunctionType):  # it is laid out for each holder
                    waiting += cells_of(value)
                elif holders[id(value)] == 1 and is_plain(value):
                    waiting += (each for name, each in fields_of(value).items() if name in self._used)
        return holders, views

    def _is_pinned(self, size: int) -> bool:
        """Small sizes, and the number of arms, perhaps padded. Others, such as windows, vary too much."""
        return self._pinning and (0 <= size <= _LARGEST_PIN or self._arms <= size < self._arms + _LARGEST_PADDING)

    def _shape(self, value: Any, slots: _Slots) -> Shape:
        cls = type(value)
        if cls in _INTEGERS and -(2**63) <= (number := int(value)) < 2**63:
            is_switch = cls in (bool, np.bool_)
            pinned = self._pinning or self._pins_switches if is_switch else self._is_pinned(number)
            return Scalar(cls, slots.add(number, pinned))
        if cls in (float, np.float64):
            return Scalar(cls, slots.add(struct.unpack("q", struct.pack("d", value))[0]))
        if cls is np.ndarray:
            return self._view(value, slots)
        if value is None:
            return _NONE
        if reason := why_not_as_its_base(cls):
            return Unsupported(reason)
        if is_token(value):
            return Scalar(cls, slots.add(token_of(value), pinned=True))
        if len(self._inside) > _DEEPEST or len(self._parts) > _MOST_PARTS:
            return Unsupported("holds too many objects that are nested or shared; keep their numbers in arrays")
        if (cls is tuple and len(value) <= LONGEST_TUPLE) or (hasattr(cls, "_make") and cls.__base__ is tuple):
            return self._group(cls, value, slots)
        if cls is MethodType and is_translated(value.__func__):
            return self._group(cls, (value.__self__,), slots, value.__func__)
        if cells := cells_of(value):
            return self._group(cls, tuple(cells), slots, without_cells(value))
        if cls is partial and not all(isinstance(each, _CODE) for each in held_by([value])):
            return Unsupported("is a partial that holds more than numbers and strings; write it as a lambda")
        if isinstance(value, _CODE):
            return self._known(value)
        if cls is tuple:
            return self._items(value, slots)
        if cls in (list, deque):
            return self._part(value, slots, self._items)
        if not is_plain(value) or not getattr(cls, "compiled", True):
            return Unsupported(_why_unsupported(value))
        return self._part(value, slots, self._object)

    def _group(self, cls: type, members: tuple[Any, ...], slots: _Slots, *function: FunctionType) -> Shape:
        self._inside.append(cls)
        shapes = (*map(self._known, function), *(self._shape(member, slots) for member in members))
        self._inside.pop()
        unsupported = (
            Unsupported(f"holds a value that {each.reason}") for each in shapes if isinstance(each, Unsupported)
        )
        return next(unsupported, Group(cls, shapes))

    def _known(self, code: Any) -> Shape:
        """Equal functions become one, so that objects which were built alike have the same type."""
        digest = Digest(code)
        if digest.unreadable:
            return Unsupported(f"is a function that holds {digest.unreadable[0]}")
        return self._code.setdefault(digest.text, Known(digest.text, code))

    def _part(self, value: Any, slots: _Slots, lay_out: Callable[[Any, _Slots], Shape]) -> Shape:
        """Each thing that can change is laid out once, so that all who share it see the change."""
        if slots.is_item and self._holders[id(value)] == 1:
            return lay_out(value, slots)
        if id(value) not in self._numbers:
            number = self._numbers[id(value)] = len(self._parts)
            self._parts.append(_NONE)  # it may be reached again from within
            self._parts[number] = lay_out(value, self._slots)
        shape = self._parts[self._numbers[id(value)]]
        return shape if isinstance(shape, Unsupported) else Part(self._numbers[id(value)])

    def _object(self, value: object, slots: _Slots) -> Shape:
        cls, fields = type(value), fields_of(value)
        nesting = self._inside.count(cls)
        self._inside.append(cls)
        shapes = tuple((name, self._shape(fields[name], slots)) for name in sorted(self._used.intersection(fields)))
        self._inside.pop()
        return Object(cls, shapes, nesting, id(value) in self._constants or id(value) in self._in_place)

    def _items(self, items: Any, slots: _Slots) -> Shape:
        self._inside.append(type(items))
        own = [_Slots(is_item=True) for _ in items]
        shapes = list(map(self._shape, items, own))
        self._inside.pop()
        kinds = sorted(set(shapes), key=repr)
        if unsupported := next((each for each in kinds if isinstance(each, Unsupported)), None):
            return Unsupported(f"has an item that {unsupported.reason}")
        if len(kinds) > _MOST_KINDS:
            return Unsupported(f"has items of more than {_MOST_KINDS} kinds, or that other fields share")
        words = np.array([word for each in own for word in each.values], np.int64)
        starts = words.ctypes.data + words.itemsize * np.cumsum([0, *(len(each.values) for each in own)])[:-1]
        table = np.column_stack([np.array(list(map(kinds.index, shapes)), np.int64), starts])
        self._alive += [words, table]
        first = slots.add(len(items))
        slots.add(-1 if getattr(items, "maxlen", None) is None else items.maxlen)
        slots.add(table.ctypes.data)
        return Items(type(items), tuple(kinds), id(items) in self._constants or id(items) in self._in_place, first)

    def _view(self, array: Any, slots: _Slots) -> Shape:
        if array.ndim == 0:
            return Unsupported("is an array with no axis; make it a number, with .item()")
        if array.dtype not in _DTYPES or not array.flags.aligned:
            return Unsupported(f"is a {array.ndim}-D array of {array.dtype}; give it the dtype float, int or bool")
        owner, contiguous = owner_of(array), array.flags.c_contiguous
        memory = self._part(owner, slots, self._bytes)
        is_alone = contiguous and len(self._views[id(owner)]) == 1
        offset = 0 if is_alone else array.ctypes.data - self._bounds(owner)[0]
        first = slots.add(offset, pinned=offset == 0)
        for size in array.shape:
            slots.add(size, self._is_pinned(size))
        for stride in () if contiguous else array.strides:
            slots.add(stride)
        writable = array.flags.writeable and id(owner) not in self._constants
        return View(memory, _DTYPES[array.dtype], array.ndim, contiguous, writable, first)

    def _bounds(self, owner: object) -> tuple[int, int]:
        """The addresses between which all arrays on that memory lie."""
        views = self._views[id(owner)]
        if len(views) == 1 and views[0].flags.c_contiguous:
            return (address := views[0].ctypes.data), address + views[0].nbytes
        lows, highs = zip(*map(byte_bounds, views), strict=True)
        return min(lows), max(highs)

    def _bytes(self, owner: object, slots: _Slots) -> Shape:
        views, (low, high) = self._views[id(owner)], self._bounds(owner)
        copied = any(each.flags.writeable for each in views) and id(owner) not in self._in_place
        copied &= id(owner) not in self._constants
        is_small = high - low <= _LARGEST_ON_STACK and all(map(self._is_pinned, views[0].shape))
        spare = np.empty(high - low, np.uint8) if copied and not slots.is_item else None
        self._alive += [views, spare]
        first = slots.add(low)
        slots.add(high - low, pinned=copied and is_small)
        slots.add(0 if spare is None else spare.ctypes.data)
        return Bytes(copied, first)


def _why_unsupported(value: object) -> str:
    cls = type(value)
    if isinstance(value, dict):
        return f"is a {cls.__name__}; use a list or an array, indexed by the arm"
    if isinstance(value, set | frozenset):
        return "is a set; use a list, or an array of booleans"
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return "is a generator of its own; draw from the `rng` that the method is given"
    if isinstance(value, int | float | np.number):
        return f"is a number of the class {cls.__name__} or beyond 64 bits; make it a float"
    if not is_translated(cls):
        return f"is a {cls.__name__} of {cls.__module__}; keep what you need of it in numbers, arrays or lists"
    return f"is a {cls.__name__}, which {why_not_plain(cls) or 'does not set compiled = True'}"
