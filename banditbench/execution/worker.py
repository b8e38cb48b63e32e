"""Worker processes. Each starts afresh, so it neither forks threads nor reruns the user's script."""

import mmap
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from banditbench.simulation.loop import Stopped
from banditbench.simulation.progress import ProgressFlags, new_flags

T = TypeVar("T")
# Each worker keeps to one core. `putenv` tells the C libraries that, and leaves `os.environ` as the caller has it.
_START = f"""
import gc, os, sys
gc.set_threshold(100_000)  # imports make many objects that all stay in use
for name in {{"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"}} - os.environ.keys():
    os.putenv(name, "1")
sys.path[:] = sys.argv[2:]
from {__name__} import serve
serve(sys.argv[1])
"""
# Ctrl-C is the parent's to handle, so a worker gets a process group of its own.
_OWN_GROUP: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}


class WorkerDied(Exception):
    pass


class WorkerProcess:
    """Calls functions, one at a time, in a process of its own.

    Attributes:
        flags: Memory shared with the process, which shows where it was even after a crash.
    """

    def __init__(self, environment: Mapping[str, str]) -> None:
        handle, name = tempfile.mkstemp(prefix="banditbench-")
        self._flags_file, self._killed = Path(name), False
        with os.fdopen(handle, "r+b", buffering=0) as file:
            file.write(new_flags().tobytes())
            self.flags = _mapped(file)
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-c", _START, name, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            **_OWN_GROUP,
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """`function(flags, *arguments)`, which must not raise."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        request = pickle.dumps((sys.argv, function, arguments), protocol=5)
        try:
            pickle.dump(request, requests)
            requests.flush()
            result: T = pickle.load(replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(5)  # a dying process keeps its own status
            raise WorkerDied(f"its worker process died {_manner(self.close())}") from None
        return result

    def kill(self) -> None:
        """End the process, and any that a plugin started from it."""
        was_killed, self._killed = self._killed, True  # later its number may be another process's
        if sys.platform != "win32" and not was_killed:
            with suppress(ProcessLookupError, PermissionError):  # they have ended already
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()

    def close(self) -> int:
        """End the process, and return its status."""
        self.kill()
        with suppress(OSError), self._process:  # a pipe may hold what nobody will read
            pass
        _forget(self._flags_file)
        return self._process.wait()


class WorkerPool:
    """Worker processes with the same environment variables. One is started only when none is idle."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._all: set[WorkerProcess] = set()
        self._idle: list[WorkerProcess] = []
        self._lock = threading.Lock()
        self._closed = False

    @contextmanager
    def borrowed(self) -> Iterator[WorkerProcess]:
        with self._lock:
            if self._closed:
                raise Stopped
            self._idle = [each for each in self._idle if each.is_alive]  # one may have been killed from outside
            worker = self._idle.pop() if self._idle else WorkerProcess(self._environment)
            self._all.add(worker)
        yield worker
        with self._lock:
            if worker.is_alive:
                self._idle.append(worker)
            else:
                self._all.discard(worker)
                worker.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._all:
                worker.close()


def serve(flags_file: str) -> None:
    """The process's side. Its pipes move out of the way of anything that a plugin prints or reads."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":  # a plugin's own children must not keep the parent waiting for a reply
        os.register_at_fork(after_in_child=lambda: os.dup2(0, replies.fileno()))
    with Path(flags_file).open("r+b") as file:
        flags = _mapped(file)
    _forget(Path(flags_file))
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                waiting.put(pickle.load(requests))
        os._exit(1)  # the parent is gone, so even a plugin that hangs must end

    threading.Thread(target=listen, daemon=True).start()
    while True:
        sys.argv[:], function, arguments = pickle.loads(waiting.get())
        pickle.dump(function(flags, *arguments), replies, protocol=5)
        replies.flush()


def _mapped(file: IO[bytes]) -> ProgressFlags:
    return np.frombuffer(mmap.mmap(file.fileno(), 0), np.int64)


def _forget(flags_file: Path) -> None:
    with suppress(PermissionError):  # Windows keeps a mapped file, of 128 bytes, until it clears its temporary folder
        flags_file.unlink(missing_ok=True)


def _manner(status: int) -> str:
    return f"with status {status}" if status >= 0 else f"of signal {-status} ({signal.strsignal(-status)})"
