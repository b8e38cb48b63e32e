"""This machine's workers: a thread for each core, and processes for what must not run in this one."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from enum import Enum, auto
from typing import Any, TypeVar

from banditbench.execution.parcels import Parcel
from banditbench.execution.playing import INTERPRETER, Mode, Unit, play_block
from banditbench.execution.tasks import Task, attempt
from banditbench.execution.watchdog import Activity, Watchdog
from banditbench.execution.worker import WorkerDied, WorkerPool, WorkerProcess
from banditbench.model.pairs import Pair, Scenario
from banditbench.model.status import Engine
from banditbench.simulation.loop import Stopped
from banditbench.simulation.outcomes import Block, Crash, Failure, Unexplained
from banditbench.simulation.progress import ROUND, RUN, ProgressFlags, new_flags

T = TypeVar("T")
_LONGEST_REPLAY = 2_000_000  # rounds; the interpreter would take minutes to get further
_BUILDS_WORTH_A_PROCESS = 200  # drawn runs in a unit. Each is built in Python, so threads would wait for its lock


class Work(Enum):
    """What a task does, which decides where it runs."""

    BUILDING = auto()
    INTERPRETING = auto()
    MACHINE_CODE = auto()
    COMPILING = auto()


def result_of(future: "Future[T]", waiting: Callable[[], None] = lambda: None) -> T:
    """Waits in short steps, calling `waiting` after each: on Windows, Ctrl-C cannot end a wait without limit."""
    while not future.done():
        wait([future], timeout=0.1)
        waiting()
    return future.result()


class LocalExecutor:
    """Use as a context manager: leaving it stops whatever still runs.

    Built-ins run on threads, unless they are interpreted, or built anew for many runs, and would hold Python's lock.
    Other plugins run in worker processes, so a crash or a hang is their own.

    Args:
        timeout: The most seconds that one run may take.
        in_process: Run Python here instead, where a debugger can follow.
    """

    def __init__(self, jobs: int, *, timeout: float | None = None, in_process: bool = False) -> None:
        self.size, self.capacity = jobs, 2 * jobs + 2
        self._in_process = in_process
        self._threads = ThreadPoolExecutor(jobs)
        self._players = WorkerPool(os.environ)
        # Compiling has processes of its own, which the user's settings of numba do not reach.
        self._compilers = WorkerPool(
            {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        )
        self._watchdog = Watchdog(timeout)

    def __enter__(self) -> "LocalExecutor":
        return self

    def __exit__(self, kind: object = None, *_: object) -> None:
        if kind is KeyboardInterrupt:
            self._watchdog.name_the_stuck()
        self._watchdog.close()
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._players.close()
        self._compilers.close()

    def start(self, work: Work, task: Task[T], content: Pair | Scenario, *arguments: object) -> "Future[T | Failure]":
        """Begin `task(flags, a parcel of the content, *arguments)`."""
        if not content.is_built_in or work is Work.COMPILING:
            return self._threads.submit(lambda: self.call(work, task, Parcel[Any](content), *arguments))
        done: Future[T | Failure] = Future()  # so brief that handing it to a thread would take longer
        done.set_result(attempt(new_flags(), task, Parcel[Any](content), *arguments))
        return done

    def submit(self, unit: Unit) -> "Future[Block | Failure]":
        return self._threads.submit(lambda: self.play(Parcel(unit.pair), unit.runs, unit.mode))

    def rounds_under_way(self) -> int:
        return self._watchdog.rounds_under_way()

    def check(self) -> None:
        """Raise if waiting any longer is pointless. On one machine it never is."""

    def play(self, parcel: Parcel[Pair], runs: range, mode: Mode) -> Block | Failure:
        """Play some runs, and wait. Where machine code raises or crashes, the interpreter has the last word."""
        outcome = self._play_once(parcel, runs, mode)
        if not isinstance(outcome, Unexplained | Crash) or mode.engine is Engine.INTERPRETED:
            return outcome
        if outcome.round > _LONGEST_REPLAY and mode.engine is Engine.COMPILED:
            return Failure(outcome.run, outcome.round, f"{outcome.cause}; --interpret shows why")
        mode = INTERPRETER.because(f"{outcome.cause} in run {outcome.run}, round {outcome.round}")
        replayed = self._play_once(parcel, range(outcome.run, outcome.run + 1), mode)
        if isinstance(replayed, Failure) or len(runs) == 1:
            return replayed
        return self._play_once(parcel, runs, mode)

    def _play_once(self, parcel: Parcel[Pair], runs: range, mode: Mode) -> Block | Failure:
        def rounds_done(flags: ProgressFlags) -> int:
            return max(0, int(flags[RUN]) - runs.start) * parcel.horizon + int(flags[ROUND])

        work = Work.MACHINE_CODE if mode.engine is Engine.COMPILED or mode.bridges_a_plugin else Work.INTERPRETING
        if parcel.is_built_in and parcel.is_drawn and len(runs) >= _BUILDS_WORTH_A_PROCESS:
            work = Work.INTERPRETING
        outcome = self.call(work, play_block, parcel, runs, mode, rounds_done=rounds_done)
        if isinstance(outcome, Failure) and outcome.run not in runs:  # it failed before its first run began
            return type(outcome)(runs.start, 0, outcome.cause)
        return outcome

    def call(
        self,
        work: Work,
        task: Task[T],
        parcel: Parcel[Any],
        *arguments: object,
        rounds_done: Callable[[ProgressFlags], int] | None = None,
    ) -> T | Failure:
        """Run a task on the calling thread, or in a worker process, and wait."""
        if not self._needs_a_process(work, parcel):
            return self._watched(
                None, Activity(parcel.title, new_flags(), rounds_done=rounds_done), task, parcel, arguments
            )
        pool = self._compilers if work is Work.COMPILING else self._players
        for _ in range(2):  # a worker may be killed from outside: only a second death is the plugin's fault
            with pool.borrowed() as worker:
                worker.flags[:] = 0
                activity = Activity(parcel.title, worker.flags, worker.kill, rounds_done)
                outcome = self._watched(worker, activity, task, parcel, arguments)
            if not isinstance(outcome, Crash):
                break
        return outcome

    def _watched(
        self, worker: WorkerProcess | None, activity: Activity, task: Task[T], parcel: Parcel[Any], arguments: Any
    ) -> T | Failure:
        outcome: T | Failure
        try:
            with self._watchdog.watching(activity):
                if worker:
                    outcome = worker.call(attempt, task, parcel, *arguments)
                else:
                    outcome = attempt(activity.flags, task, parcel, *arguments)
        except WorkerDied as death:
            outcome = Crash(int(activity.flags[RUN]), int(activity.flags[ROUND]), str(death))
        except Stopped:
            outcome = Failure(0, 0, "it was stopped")
        if activity.timed_out and worker:
            worker.close()  # it may have answered just before it was killed
        return activity.timed_out or outcome

    def _needs_a_process(self, work: Work, parcel: Parcel[Any]) -> bool:
        if parcel.uncopyable:
            return False
        if work is Work.COMPILING:
            return True
        if work is Work.MACHINE_CODE:
            return not parcel.is_built_in
        return not self._in_process and (work is Work.INTERPRETING or not parcel.is_built_in)
