"""Workers on a Dask cluster. They play the same units as this machine's do."""

import logging
import pickle
import time
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from typing import Any

from banditbench.api.errors import InputError
from banditbench.execution import remote
from banditbench.execution.options import ExecutionOptions
from banditbench.execution.parcels import Parcel
from banditbench.execution.playing import Unit
from banditbench.provenance.inputs import Input, InputKind
from banditbench.simulation.outcomes import Block, Failure

log = logging.getLogger(__name__)
_LOGGERS = ("distributed", "distributed.client", "tornado.application", "asyncio")
_CONNECT_SECONDS = 5
_LOOK_SECONDS = 0.5
_BACKLOG = 100  # units; an adaptive cluster grows by how much work is waiting
_PATIENCE = 60.0  # seconds in which no unit finishes, before the oldest is named


class ClusterExecutor:
    """Use as a context manager. A client or a cluster in `options.scheduler` is left open.

    Args:
        libraries: The packages that the plugins use, which every worker must have in the same version.
    """

    def __init__(self, options: ExecutionOptions, libraries: Iterable[str]) -> None:
        self._patience = options.wait
        self._session = remote.Session(uuid.uuid4().hex, remote.versions_here(libraries), options.timeout)
        self._cleanup = ExitStack()
        self._address, self._client = self._connect(options.scheduler)
        self._tasks: dict[Any, tuple[Unit, Future[Block | Failure]]] = {}
        self._last_staffed = self._last_finish = time.monotonic()
        self._last_look, self._next_notice = 0.0, _PATIENCE
        self._compared: set[tuple[Input, str]] = set()
        self.size = 0

    @property
    def capacity(self) -> int:
        return _BACKLOG + 2 * self.size

    def __enter__(self) -> "ClusterExecutor":
        try:
            with self._talking():
                demand = self._client.submit(int, pure=False)  # an adaptive cluster starts workers only for a task
            while not self.size:
                self.check()
                time.sleep(0.05)
            with self._talking():
                answers = self._client.run(remote.versions_here, list(self._session.versions), on_error="return")
            for worker, answer in answers.items():
                remote.require_alike(self._session.versions, answer, worker)
            self._cleanup.callback(demand.release)
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is KeyboardInterrupt:
            self._name_the_oldest()
        with self._cleanup:
            if self._client.status != "running":
                return
            try:
                self._client.cancel(list(self._tasks))
                self._client.run(remote.end_session, self._session.name, callback_timeout=4 * _CONNECT_SECONDS)
            except Exception as error:
                if kind is None:  # else the error under way says it
                    log.warning(
                        "scheduler %s: its workers could not be told that the run is over (%r)", self._address, error
                    )

    def submit(self, unit: Unit) -> "Future[Block | Failure]":
        outcome: Future[Block | Failure] = Future()
        parcel = Parcel(unit.pair)
        if parcel.uncopyable:
            outcome.set_result(
                Failure(unit.runs.start, 0, f"it holds {parcel.uncopyable}, which cannot be sent to a worker")
            )
            return outcome
        with self._talking():
            request = pickle.dumps((parcel, unit.runs, unit.mode), protocol=5)
            task = self._client.submit(remote.play, request, self._session, pure=False)
        self._tasks[task] = unit, outcome
        task.add_done_callback(self._finish)
        return outcome

    def rounds_under_way(self) -> int:
        return 0  # a cluster reports only whole units

    def check(self) -> None:
        if (now := time.monotonic()) - self._last_look < _LOOK_SECONDS:
            return
        self._last_look = now
        with self._talking():
            threads = sum(self._client.nthreads(callback_timeout=4 * _CONNECT_SECONDS).values())
        if threads:
            self.size, self._last_staffed = threads, now
        elif now - self._last_staffed > self._patience:
            raise self._error(f"it has had no workers for {self._patience:g} s; start some, or raise --wait")
        if now - self._last_finish > self._next_notice:
            self._next_notice *= 4
            self._name_the_oldest()

    def _finish(self, task: Any) -> None:
        """Called on one of Dask's threads."""
        unit, outcome = self._tasks.pop(task)
        self._last_finish = time.monotonic()
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            result = task.result()
            self._note_other_inputs(unit, result)
            outcome.set_result(result)
        except BaseException as error:
            if type(error).__name__ == "KilledWorker":
                outcome.set_result(Failure(unit.runs.start, 0, "the workers that played it kept dying"))
            else:
                outcome.set_exception(error if isinstance(error, InputError) else self._lost(error))

    def _note_other_inputs(self, unit: Unit, result: Block | Failure) -> None:
        """A worker has its own files and environment variables."""
        for source, state in result.inputs.items() if isinstance(result, Block) else ():
            if source.kind in (InputKind.FILE, InputKind.VARIABLE) and (source, state) not in self._compared:
                self._compared.add((source, state))
                if source.state() != state:
                    log.warning("%s read %s, which is not the same on a worker as here", unit.pair, source)

    def _name_the_oldest(self) -> None:
        for unit, _ in list(self._tasks.values())[:1]:
            log.warning("still running: %s, runs %d to %d", unit.pair, unit.runs[0], unit.runs[-1])

    @contextmanager
    def _talking(self) -> Iterator[None]:
        """Dask raises errors of many kinds when its scheduler goes, not all of them an Exception."""
        try:
            yield
        except (KeyboardInterrupt, InputError):
            raise
        except BaseException as error:
            raise self._lost(error) from None

    def _lost(self, error: BaseException) -> InputError:
        first_line = str(error).strip().partition("\n")[0]
        return self._error(f"the connection was lost ({type(error).__name__}: {first_line:.200})")

    def _error(self, cause: str) -> InputError:
        return InputError(f"scheduler {self._address}: {cause}")

    def _connect(self, scheduler: Any) -> tuple[str, Any]:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('a scheduler needs the `cluster` extra: pip install ".[cluster]"') from None
        if isinstance(scheduler, Client):
            if scheduler.status != "running":
                raise InputError("scheduler: its client is closed")
            return scheduler.scheduler.address, scheduler
        address = getattr(scheduler, "scheduler_address", scheduler)
        if not isinstance(address, str):
            raise InputError(f"scheduler: should be an address, a Dask client or a Dask cluster, not {scheduler!r:.60}")
        for name in _LOGGERS:  # what they would log becomes one error here
            logger = logging.getLogger(name)
            self._cleanup.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        try:
            return address, self._cleanup.enter_context(
                Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
            )
        except Exception as error:
            self._cleanup.close()
            raise InputError(f"scheduler {address}: cannot reach it ({error})") from None
