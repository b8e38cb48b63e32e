"""Fresh copies of a plugin, classes and modules included, for any run in any process."""

import gc
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import GeneratorType
from typing import Any, Generic, TypeVar

import cloudpickle

from banditbench.provenance import private_modules, rebuilding
from banditbench.provenance.digests import Digest
from banditbench.provenance.library_objects import CannotCopy, Reduction
from banditbench.provenance.origins import PRIVATE, goes_by_name
from banditbench.provenance.private_modules import PrivateModules
from banditbench.provenance.reduction import Reducer

T = TypeVar("T")
_LARGE = 10_000_000  # bytes


class Snapshot(Generic[T]):
    """An object as it is now. Nothing that is done to a copy reaches the original or another copy.

    Attributes:
        uncopyable: What the object holds that cannot be copied, such as "a Connection", or "". All copies share
            that thing, so the snapshot cannot leave this process.
        holds_iterator: Whether such a thing is a generator or the like, which every use changes.
        files: Those that were read to make it, or that its copies open. Another snapshot may find them changed.
    """

    def __init__(self, original: T) -> None:
        self.uncopyable, self.holds_iterator = "", False
        self.files: set[str] = set()
        self._shared: list[object] = []
        self._buffers: list[Any] = []  # arrays' memory, which is copied only when a copy is made
        self._folder: str | None = None
        self._steps = 0  # in the pickle, after the object itself
        self._uncopied: list[T] = []
        try:
            with private_modules.lock:
                self._pickled = self._pickle(original)
            with self.copy():
                pass
        except Exception as error:
            unforeseen = f"an object that cannot be rebuilt ({type(error).__name__}: {error})"
            self.uncopyable = str(error) if isinstance(error, CannotCopy) else unforeseen
            self._uncopied = [original]

    @contextmanager
    def copy(self) -> Iterator[T]:
        """A copy, to be used inside the block: there its modules can be imported and its files are open."""
        with private_modules.lock:
            search_path = list(sys.path)
            try:
                with self._guarded_original() if self._uncopied else self._rebuilt() as copy:
                    yield copy
            finally:
                sys.path[:] = search_path  # a plugin may extend it, which must not change what a later run imports

    @contextmanager
    def _rebuilt(self) -> Iterator[T]:
        modules = PrivateModules(self._folder)
        buffers = [each if memoryview(each).readonly else bytearray(each) for each in self._buffers]
        if len(self._pickled) + sum(len(each) for each in buffers if isinstance(each, bytearray)) > _LARGE:
            gc.collect()  # classes lie in cycles, so earlier copies would pile up
        with modules.installed(), ExitStack() as stack:
            token = rebuilding.under_way.set(rebuilding.CopyUnderWay(modules, stack, self._shared))
            try:
                unpickler = pickle.Unpickler(io.BytesIO(self._pickled), buffers=buffers)
                copy, *_ = (unpickler.load() for _ in range(1 + self._steps))
            finally:
                rebuilding.under_way.reset(token)
            if modules.modules:  # those that its functions import have only now been made
                stack.enter_context(modules.installed())
            yield copy

    @contextmanager
    def _guarded_original(self) -> Iterator[T]:
        """Where no copy can be made, the original serves as long as nothing changes it."""
        [original] = self._uncopied
        with PrivateModules(self._folder).installed():
            before = Digest(original)
            for memo in before.reducer.memos:
                memo.cache_clear()
            yield original
            if Digest(original).text != before.text:
                raise RuntimeError(
                    f"it changed a class or a module, and cannot be copied afresh: it holds {self.uncopyable}"
                )

    def _pickle(self, original: T) -> bytes:
        reducer, stream = Reducer(), io.BytesIO()
        pickler = _Pickler(stream, protocol=5, buffer_callback=self._keep)
        pickler.reducer, pickler.share = reducer, self._share
        try:
            pickler.dump(original)
            for step in reducer.remaining_steps():
                pickler.dump(step)
                self._steps += 1
        finally:
            fellows = (each.namespace.get(PRIVATE) for each in reducer.namespaces.values())
            self._folder = next((each.folder for each in fellows if each), None)
        self.files = reducer.files
        if "__subclasses__" in reducer.names:
            raise CannotCopy("code that lists subclasses")
        return stream.getvalue()

    def _keep(self, buffer: pickle.PickleBuffer) -> None:
        self._buffers.append(pickle.PickleBuffer(buffer.raw()))

    def _share(self, item: object, what: str) -> Reduction:
        changes_with_use = isinstance(item, GeneratorType) or type(item).__module__ == "itertools"
        if changes_with_use or not self.uncopyable:
            self.uncopyable = what
        self.holds_iterator |= changes_with_use
        self._shared.append(item)
        return rebuilding.shared_object, (len(self._shared) - 1,)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, item: object) -> Any:
        if goes_by_name(item):
            return super().reducer_override(item)
        try:
            return self.reducer.reduce(item)
        except CannotCopy as what:
            return self.share(item, str(what))
