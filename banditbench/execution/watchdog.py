"""Watches the tasks under way: names those that are stuck, and stops those that pass the timeout."""

import ctypes
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from banditbench.simulation.loop import Stopped
from banditbench.simulation.outcomes import Failure
from banditbench.simulation.progress import BUILDS, ROUND, RUN, STOP, ProgressFlags

log = logging.getLogger(__name__)
_TICK = 0.1  # seconds
_PATIENCE = 10.0  # seconds in one round, before a task is named. Each further notice waits four times as long
_GRACE = 0.5  # seconds for a thread to obey its flag


@dataclass(eq=False)
class Activity:
    """A task under way.

    Attributes:
        kill: Ends the process that it runs in. None if that is this one.
        rounds_done: Of its unit, from its flags. None for a task that plays no unit.
        timed_out: Where it was when it was stopped for taking too long.
    """

    title: str
    flags: ProgressFlags
    kill: Callable[[], None] | None = None
    rounds_done: Callable[[ProgressFlags], int] | None = None
    timed_out: Failure | None = None
    thread: int = field(default_factory=threading.get_ident)
    stopped_at: float | None = None
    _place: tuple[int, int, int] = (0, 0, 0)
    _run_began: float = 0.0
    _round_began: float = 0.0

    def look(self, now: float) -> tuple[float, float]:
        """The seconds that it has spent in its present run, and in its present round."""
        place = (int(self.flags[BUILDS]), int(self.flags[RUN]), int(self.flags[ROUND]))
        if place[:2] != self._place[:2] or not place[0]:
            self._run_began = now
        if place != self._place or not place[0]:
            self._round_began = now
        self._place = place
        return now - self._run_began, now - self._round_began

    def __str__(self) -> str:
        where = f"round {self.flags[ROUND]:,}" if self.flags[ROUND] else "before its first round"
        return f"{self.title}, run {self.flags[RUN]}, {where}"


class Watchdog:
    """`timeout` is the most seconds that one run may take."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._activities: set[Activity] = set()
        self._lock = threading.Lock()
        self._closed = False
        self._next_notice: dict[str, float] = {}
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def watching(self, activity: Activity) -> Iterator[None]:
        with self._lock:
            if self._closed:
                raise Stopped
            self._activities.add(activity)
        try:
            yield
        finally:
            with self._lock:
                self._activities.discard(activity)

    def rounds_under_way(self) -> int:
        with self._lock:
            return sum(each.rounds_done(each.flags) for each in self._activities if each.rounds_done)

    def name_the_stuck(self) -> None:
        """For a user who has given up waiting."""
        with self._lock:
            stuck = {each.title: each for each in self._activities if each.look(time.monotonic())[1] > _GRACE}
            for activity in stuck.values():
                log.warning("still running: %s", str(activity))

    def close(self) -> None:
        """Stop all that is under way."""
        with self._lock:
            self._closed = True
            for activity in self._activities:
                _stop(activity)

    def _watch(self) -> None:
        while not self._closed or self._activities:
            time.sleep(_TICK)
            with self._lock:
                for activity in self._activities:
                    self._check(activity)

    def _check(self, activity: Activity) -> None:
        in_run, in_round = activity.look(time.monotonic())
        if self._timeout is not None and in_run > self._timeout and not activity.timed_out:
            cause = f"it was still running after the timeout of {self._timeout:g} s"
            activity.timed_out = Failure(int(activity.flags[RUN]), int(activity.flags[ROUND]), cause)
        if activity.timed_out or self._closed:
            _stop(activity)
        if in_round > self._next_notice.get(activity.title, _PATIENCE):
            self._next_notice[activity.title] = 4 * in_round
            advice = "; --timeout would fail it and keep the rest" if self._timeout is None else ""
            # As text now, since the run may have moved on by the time that a handler formats it.
            log.warning("still running: %s, for %.0f s%s", str(activity), in_round, advice)


def _stop(activity: Activity) -> None:
    activity.flags[STOP] = 1
    if activity.kill:
        activity.kill()
    elif activity.stopped_at is None:
        activity.stopped_at = time.monotonic()
    elif time.monotonic() - activity.stopped_at > _GRACE:  # it is inside a plugin, where no flag is read
        activity.stopped_at = time.monotonic()
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(activity.thread), ctypes.py_object(Stopped))
