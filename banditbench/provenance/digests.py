"""Digests of plugins and their data: they change when those do, and are the same in every process."""

import hashlib
import pickle
import random
import re
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from banditbench.provenance import private_modules
from banditbench.provenance.library_objects import CannotCopy, as_view, declared_signatures, is_jitted
from banditbench.provenance.namespaces import Globals
from banditbench.provenance.origins import PRIVATE, goes_by_name
from banditbench.provenance.reduction import Reducer

ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")  # in the text of an object
_PLAIN = {type(None), bool, int, float, complex, str, bytes}
_RANDOM_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


class Digest:
    """A digest of all that a snapshot of some objects would hold. It reads code as loaded, not from its file.

    Attributes:
        text: 32 hexadecimal digits.
        unreadable: What could not be read, such as "a generator". If there is any, equal digests prove nothing.
        libraries: The packages whose modules, classes and functions it met.
        random_generators: The generators of random numbers that it met.
        reducer: What took the objects apart, with its notes.
    """

    def __init__(self, *objects: object) -> None:
        self.unreadable: list[str] = []
        self.libraries: set[str] = set()
        self.random_generators: list[object] = []
        self.reducer = Reducer(with_derived=False)
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}  # holding each object keeps its id its own
        self._first_on: dict[int, Any] = {}  # by the id of what owns a memory, the first array that was met on it
        with private_modules.lock:
            try:
                self._add(objects)
                for step in self.reducer.remaining_steps():
                    self._add(step)
            except RecursionError:
                self.unreadable.append("objects that are nested too deeply")
        self.libraries |= self.reducer.libraries
        self.text = self._hash.hexdigest()[:32]

    @property
    def source_files(self) -> list[Path]:
        """The files of the plugin modules that it met, and of those that were loaded with them."""
        namespaces = [each.namespace for each in self.reducer.namespaces.values()]
        fellows = [vars(module) for each in namespaces if PRIVATE in each for module in each[PRIVATE].modules.values()]
        return sorted({Path(each["__file__"]) for each in namespaces + fellows if each.get("__file__")})

    def _note(self, *facts: object) -> None:
        try:
            self._hash.update(repr(facts).encode(errors="backslashreplace"))
        except ValueError:  # Python does not print a whole number of thousands of digits
            self._hash.update(pickle.dumps(facts, 5))

    def _add(self, item: Any) -> None:
        kind = type(item)
        if kind in _PLAIN or (kind is tuple and _PLAIN.issuperset(map(type, item))):
            self._note(item)
        elif kind is tuple:
            self._note("tuple", len(item))
            for each in item:
                self._add(each)
        elif issubclass(kind, np.generic) and not item.dtype.hasobject:
            self._note(str(item.dtype), item.tobytes())
        elif kind is not CodeType and id(item) in self._seen:
            self._note("again", self._seen[id(item)][0])
        else:
            self._seen[id(item)] = len(self._seen), item
            self._add(tuple(self.parts_of(item)))

    def parts_of(self, item: Any) -> Iterator[object]:
        kind = type(item)
        if kind in (list, dict):
            yield from (kind.__name__, tuple(item), tuple(item.values()) if kind is dict else None)
        elif kind in (set, frozenset):  # their order differs between processes
            yield kind.__name__
            yield tuple(sorted(item, key=lambda each: ADDRESS.sub("", repr(each))))
        elif kind is np.ndarray and not item.dtype.hasobject:
            content = hashlib.sha256(np.ascontiguousarray(item).reshape(-1).view(np.uint8).data)
            yield from (str(item.dtype), item.shape, item.flags.writeable, content.digest())
            yield from self._memory_of(item)
        elif kind in (bytearray, pickle.PickleBuffer):
            yield hashlib.sha256(memoryview(item).tobytes()).digest()
        elif kind is CodeType:
            yield from (item.co_code, item.co_consts, item.co_names, item.co_varnames, item.co_freevars)
            yield from (item.co_argcount, item.co_kwonlyargcount, item.co_flags, item.co_exceptiontable)
        elif kind is Globals:
            yield item.namespace.get("__name__")
        elif goes_by_name(item):
            yield from self._name(item.__name__ if isinstance(item, ModuleType) else item.__module__, item)
        elif is_jitted(item):  # numba's types are numbered differently in each process, so their text stands for them
            yield from ("jitted", item.py_func, repr((item.locals, item.targetoptions, declared_signatures(item))))
        elif kind.__module__.startswith("numba.") and hasattr(item, "__wrapped__"):  # its pickle holds a random number
            yield from (kind, item.__wrapped__, repr(getattr(item, "targetoptions", None)))
        else:
            yield from self._reduced(item)

    def _memory_of(self, array: Any) -> Iterator[object]:
        """Where it lies in the memory of an array met earlier. A write to one shows in the other, unlike in a copy."""
        owner = array
        while as_view(owner):
            owner = owner.base
        first = self._first_on.setdefault(id(owner), array)
        if first is not array:
            yield from (first, array.ctypes.data - first.ctypes.data, array.strides)

    def _name(self, module: str | None, item: object) -> Iterator[object]:
        self.libraries.add(str(module).partition(".")[0])
        yield from (module, getattr(item, "__qualname__", None) or getattr(item, "__name__", None))

    def _reduced(self, item: Any) -> Iterator[object]:
        try:
            reduction = self.reducer.reduce(item)
        except CannotCopy as what:
            self.unreadable.append(str(what))
            yield type(item).__name__
            return
        if isinstance(reduction, str):
            yield from (*self._name(getattr(item, "__module__", None) or type(item).__module__, item), reduction)
            return
        if issubclass(type(item), _RANDOM_GENERATORS) and reduction[0] is not getattr:  # not a library's global one
            self.random_generators.append(item)
        yield from (tuple(part) if isinstance(part, Iterator) else part for part in reduction)
