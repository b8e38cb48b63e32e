"""A pair or a scenario, wrapped up for a task."""

from contextlib import AbstractContextManager, nullcontext
from typing import Generic, TypeVar

from banditbench.model.pairs import Pair, Scenario
from banditbench.provenance.snapshots import Snapshot

Content = TypeVar("Content", Pair, Scenario)


class Parcel(Generic[Content]):
    """Each opening gives a fresh copy of the plugins, so no state passes from one run to the next.

    Built-ins keep no state outside their objects, and are handed out as they are.

    `obstacle`, `holds_iterator` and `files` are its snapshot's. One with an obstacle cannot leave this process.
    """

    def __init__(self, content: Content, *, copied: bool = True) -> None:
        self.title, self.is_built_in = str(content), content.is_built_in
        self.horizon = content.horizon
        self._held: Content | Snapshot[Content] = content
        self.obstacle, self.holds_iterator, self.files = "", False, set[str]()
        if copied and not content.is_built_in:
            self._held = snapshot = Snapshot(content)
            self.obstacle, self.holds_iterator, self.files = snapshot.obstacle, snapshot.holds_iterator, snapshot.files

    def opened(self) -> AbstractContextManager[Content]:
        return self._held.copy() if isinstance(self._held, Snapshot) else nullcontext(self._held)
