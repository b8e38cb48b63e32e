"""Workers on a Dask cluster. They play the same units as this machine's do."""

import logging
import time
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

import banditbench
from banditbench.compiler import backend, kernels
from banditbench.engine.child import Unsendable, pack, unpack
from banditbench.engine.crew import Crew
from banditbench.engine.modes import build
from banditbench.engine.sheet import new_pulse
from banditbench.engine.simulate import Block, Failure, Unit
from banditbench.errors import InputError
from banditbench.fingerprint import engine_digest, is_installed, version_of

_CONNECT_SECONDS = 5


class Cluster:
    """Use as a context manager.

    Args:
        scheduler: An address, or a `distributed.Client`, which is left open.
        modules: The modules that the plugins' code comes from.
        patience: How many seconds the cluster may be without workers.
    """

    def __init__(self, scheduler: Any, modules: Iterable[str], patience: float) -> None:
        self._modules, self._patience = frozenset(modules), patience
        packages = sorted(filter(is_installed, {name.partition(".")[0] for name in self._modules}))
        self._identity = identity(packages)
        self._cleanup = ExitStack()
        self._client = self._connect(scheduler) if isinstance(scheduler, str) else scheduler
        self._address = scheduler if isinstance(scheduler, str) else scheduler.scheduler.address
        self._tasks: set[Any] = set()
        self._last_staffed, self._last_look, self.size = time.monotonic(), 0.0, 0

    def __enter__(self) -> "Cluster":
        try:
            while not self.size:
                self.check()
                time.sleep(0.05)
            answers = self._client.run(identity, list(self._identity)[2:], on_error="return")
            for worker, answer in answers.items():
                _require_alike(self._identity, answer, worker)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanup, suppress(Exception):  # the scheduler may be gone
            if self._tasks and self._client.status == "running":
                self._client.cancel(list(self._tasks))

    def submit(self, unit: Unit) -> "Future[Block | Failure]":
        outcome: Future[Block | Failure] = Future()

        def finish(task: Any) -> None:
            self._tasks.discard(task)
            try:
                outcome.set_result(task.result())
            except BaseException as error:
                if type(error).__name__ == "KilledWorker":
                    outcome.set_result(Failure(unit.runs.start, 0, "the workers that played it kept dying"))
                else:
                    outcome.set_exception(error if isinstance(error, InputError) else self._lost(repr(error)))

        try:
            task = self._client.submit(perform, pack(unit, self._modules), self._modules, self._identity, pure=False)
        except Unsendable as error:
            outcome.set_result(Failure(unit.runs.start, 0, str(error)))
            return outcome
        except Exception as error:
            raise self._lost(repr(error)) from None
        self._tasks.add(task)
        task.add_done_callback(finish)
        return outcome

    def rounds_under_way(self) -> int:
        return 0  # a cluster reports only whole units

    def check(self) -> None:
        if (now := time.monotonic()) - self._last_look < 0.5:
            return
        self._last_look = now
        try:
            threads = sum(self._client.nthreads(callback_timeout=4 * _CONNECT_SECONDS).values())
        except Exception:
            raise self._lost("the connection was lost") from None
        if threads:
            self.size, self._last_staffed = threads, now
        elif now - self._last_staffed > self._patience:
            raise self._lost(f"it has had no workers for {self._patience:g} s; start some, or raise --wait")

    def _lost(self, cause: str) -> InputError:
        return InputError(f"scheduler {self._address}: {cause}")

    def _connect(self, address: str) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('a scheduler needs the `cluster` extra: pip install ".[cluster]"') from None
        logger = logging.getLogger("distributed")  # what it would log becomes one error here
        self._cleanup.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        try:
            return self._cleanup.enter_context(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except Exception as error:
            self._cleanup.close()
            raise InputError(f"scheduler {address}: cannot reach it ({error})") from None


def identity(packages: Iterable[str]) -> dict[str, str]:
    """What a worker must share with the caller to give the same numbers."""
    versions = {name: version_of(import_module(name).__name__) for name in packages if name != "banditbench"}
    engine = {"banditbench": banditbench.__version__, "the engine, Python, NumPy or numba": engine_digest()[:8]}
    return engine | versions


def perform(packed: bytes, modules: frozenset[str], expected: dict[str, str]) -> Block | Failure:
    """A task. It checks again, since workers may join at any time."""
    _require_alike(expected, identity(list(expected)[2:]), "that joined later")
    unit: Unit = unpack(packed)
    with Crew(1, modules, {}) as crew:
        recipe, code = unit.mode.recipe, unit.mode.code
        if recipe and code and code.host != backend.host():
            if not (code := kernels.find(recipe)):
                [code] = crew.in_process_of_its_own(build, [recipe], new_pulse())
                kernels.keep(recipe, code)
            unit = replace(unit, mode=replace(unit.mode, code=code))
        return crew.perform(unit)


def _require_alike(ours: dict[str, str], theirs: Any, worker: str) -> None:
    advice = "install the same environment on every machine"
    if not isinstance(theirs, dict):
        raise InputError(f"the worker {worker} cannot run banditbench or a plugin ({theirs}); {advice}")
    for name, version in ours.items():
        if theirs.get(name) != version:
            raise InputError(
                f"the worker {worker} has another version of {name}: {theirs.get(name)}, not {version}; {advice}"
            )
