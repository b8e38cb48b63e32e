"""This machine's workers: a thread for each core, each with a process for what holds Python's lock."""

import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

from banditbench.api.environment import Environment
from banditbench.engine.child import Child, ChildDied, Unsendable, pack
from banditbench.engine.loop import Stopped
from banditbench.engine.sheet import ROUND, ROW, STOP, Pulse, new_pulse
from banditbench.engine.simulate import Block, Failure, Mode, Unexplained, Unit, simulate

T = TypeVar("T")
_LONGEST_REPLAY = 2_000_000  # rounds; the interpreter would take minutes to get further


class Crew:
    """Use as a context manager: leaving it stops whatever still runs.

    Args:
        modules: The modules whose code must travel with the plugins.
        environments: Environments already built, by scenario name.
        in_process: Interpret here, where a debugger can follow, instead of in a worker process.
    """

    def __init__(
        self,
        jobs: int,
        modules: Iterable[str],
        environments: Mapping[str, Environment],
        in_process: bool = False,
    ) -> None:
        self.size = jobs
        self.modules = frozenset(modules)
        self._environments = environments
        self._in_process = in_process
        self._threads = ThreadPoolExecutor(jobs)
        self._children: dict[int, Child] = {}
        self._running: dict[int, tuple[Unit, Pulse]] = {}
        self._stopped = False

    def __enter__(self) -> "Crew":
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for _unit, pulse in list(self._running.values()):
            pulse[STOP] = 1
        for child in list(self._children.values()):
            child.close()

    def submit(self, unit: Unit) -> "Future[Block | Failure]":
        return self._threads.submit(self.perform, unit)

    def submit_to_process(self, function: Callable[[Any, Pulse], T], argument: object) -> "Future[T]":
        return self._threads.submit(self.in_process_of_its_own, function, argument, new_pulse())

    def rounds_under_way(self) -> int:
        running = list(self._running.values())
        return sum(int(pulse[ROW] * unit.pair.scenario.horizon + pulse[ROUND]) for unit, pulse in running)

    def check(self) -> None:
        """Raise if waiting any longer is pointless. On one machine it never is."""

    def perform(self, unit: Unit) -> Block | Failure:
        """Play a unit on the calling thread, or in that thread's process."""
        pulse = new_pulse()
        self._running[threading.get_ident()] = unit, pulse
        try:
            if self._stopped:
                raise Stopped
            outcome = self._simulate(unit, pulse)
            return self._replay(unit, outcome, pulse) if isinstance(outcome, Unexplained) else outcome
        finally:
            del self._running[threading.get_ident()]

    def in_process_of_its_own(self, function: Callable[[Any, Pulse], T], argument: object, pulse: Pulse) -> T:
        child = self._children.setdefault(threading.get_ident(), Child())
        packed = pack(argument, self.modules)
        try:
            return child.call(function, packed, pulse)
        except ChildDied:  # killed from outside, perhaps: only a second death is the plugin's fault
            return child.call(function, packed, pulse)

    def _simulate(self, unit: Unit, pulse: Pulse) -> Block | Failure | Unexplained:
        if unit.mode.kind != "compiled" and not self._in_process:
            try:
                return self.in_process_of_its_own(simulate, unit, pulse)
            except ChildDied as death:
                return Failure(unit.runs[min(pulse[ROW], len(unit.runs) - 1)], int(pulse[ROUND]), str(death))
            except Unsendable:  # it holds an open file, say: slower here, but the same
                pass
        return simulate(unit, pulse, self._environments.get(unit.pair.scenario.name))

    def _replay(self, unit: Unit, raised: Unexplained, pulse: Pulse) -> Block | Failure:
        """Let the interpreter decide: first on the run that raised, then, if that passes, on them all."""
        if raised.round > _LONGEST_REPLAY and unit.mode.kind == "compiled":
            return Failure(raised.run, raised.round, "it raised an error or holds NaN; --interpret shows where")
        note = f"machine arithmetic could not follow Python's in run {raised.run}, round {raised.round}"
        unit = replace(unit, mode=Mode("interpreted", note=note))
        outcome = self._simulate(replace(unit, runs=range(raised.run, raised.run + 1)), pulse)
        if isinstance(outcome, Block) and len(unit.runs) > 1:
            outcome = self._simulate(unit, pulse)
        assert not isinstance(outcome, Unexplained)
        return outcome
