"""A pair or a scenario, wrapped up for a task."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Generic, TypeVar

from banditbench.model.pairs import Pair, Scenario, Variant
from banditbench.provenance.snapshots import Snapshot

Content = TypeVar("Content", Pair, Scenario)
_PLACEHOLDER = Variant("", None, {})


class Parcel(Generic[Content]):
    """Each opening gives a fresh copy of the plugins, so no state passes from one run to the next.

    Built-ins keep no state outside their objects, and are handed out as they are.

    `uncopyable`, `holds_iterator` and `files` are its snapshot's. An uncopyable one cannot leave this process.
    """

    def __init__(self, content: Content, *, copied: bool = True) -> None:
        self.title, self.horizon, self.is_built_in = str(content), content.horizon, content.is_built_in
        self.is_drawn = content.is_drawn
        self._as_it_is: Any = content
        self._snapshot: Snapshot[Any] | None = None
        if copied and not content.is_built_in:
            if isinstance(content, Pair) and content.scenario.is_built_in:  # it may be large, and needs no copy
                self._as_it_is, self._snapshot = replace(self._as_it_is, policy=_PLACEHOLDER), Snapshot(content.policy)
            else:
                self._as_it_is, self._snapshot = None, Snapshot(content)
        snapshot = self._snapshot
        self.uncopyable = snapshot.uncopyable if snapshot else ""
        self.holds_iterator = snapshot.holds_iterator if snapshot else False
        self.files = snapshot.files if snapshot else set()

    @contextmanager
    def opened(self) -> Iterator[Content]:
        if self._snapshot is None:
            yield self._as_it_is
            return
        with self._snapshot.copy() as copy:
            yield copy if self._as_it_is is None else replace(self._as_it_is, policy=copy)
