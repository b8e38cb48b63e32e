"""A worker process. It starts afresh, so it neither forks threads nor reruns the user's script."""

import io
import marshal
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from types import CodeType
from typing import Any, TypeVar

import cloudpickle

from banditbench.engine.sheet import ROUND, ROW, Pulse, new_pulse
from banditbench.fingerprint import is_installed

T = TypeVar("T")
_BEAT_SECONDS = 0.1
_START = "import sys; sys.path[:] = sys.argv[1:]; from banditbench.engine.child import serve; serve()"
_pickling = threading.Lock()


class ChildDied(Exception):
    pass


class Unsendable(Exception):
    """Something could not be pickled here, or rebuilt there."""


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, item: object) -> Any:
        if isinstance(item, CodeType):  # cloudpickle would drop the file's name, which errors must show
            return marshal.loads, (marshal.dumps(item),)
        if isinstance(item, cached_property):  # it holds a lock in Python 3.11
            return cached_property, (item.func,), {"attrname": item.attrname}
        return super().reducer_override(item)


def pack(payload: object, modules: Iterable[str]) -> bytes:
    """Pickle with the code of `modules` inside, so a worker runs what was loaded here, file or no file."""
    loose = {name for name in modules if not is_installed(name.partition(".")[0])}
    carried = [sys.modules[name] for name in loose if name in sys.modules and name.split(".")[0] != "banditbench"]
    with _pickling:
        carried = [each for each in carried if each.__name__ not in cloudpickle.list_registry_pickle_by_value()]
        for module in carried:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(packed := io.BytesIO()).dump(payload)
            return packed.getvalue()
        except Exception as error:
            raise Unsendable(f"it cannot be sent to a worker: {error}") from None
        finally:
            for module in carried:
                cloudpickle.unregister_pickle_by_value(module)


def unpack(packed: bytes) -> Any:
    try:
        return pickle.loads(packed)
    except Exception as error:
        raise Unsendable(f"a worker cannot rebuild it: {error}") from None


class Child:
    """One process, started on first use and again after it dies."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def call(self, function: Callable[[Any, Pulse], T], packed: bytes, pulse: Pulse) -> T:
        """`function(unpacked argument, a pulse)` in the process. That pulse is copied to ours."""
        if self._closed:
            raise ChildDied("the run was stopped")
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        try:
            pickle.dump((function, packed), process.stdin)
            process.stdin.flush()
            while (message := pickle.load(process.stdout))[0] == "pulse":
                pulse[ROW], pulse[ROUND] = message[1]
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self._process = None
            raise ChildDied(f"its worker process died with status {_end(process)}") from None
        if message[0] == "error":
            raise message[1]
        result: T = message[1]
        return result

    def close(self) -> None:
        self._closed = True
        if self._process:
            _end(self._process)


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-u", "-c", _START, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ},  # one core each
        start_new_session=True,  # Ctrl-C is the parent's to handle
    )


def _end(process: "subprocess.Popen[bytes]") -> int:
    with suppress(subprocess.TimeoutExpired):
        process.wait(0.01)  # a dying process keeps its own status
    process.kill()
    with suppress(OSError), process:
        pass  # leaving closes its pipes
    return process.wait()


def serve() -> None:
    """The process's side. The pipe moves out of the way of anything that a plugin prints."""
    replies, lock, pulse = os.fdopen(os.dup(1), "wb"), threading.Lock(), new_pulse()
    os.dup2(2, 1)
    busy = threading.Event()

    def send(*message: object) -> None:
        with lock:
            try:
                replies.write(pickle.dumps(message))
                replies.flush()
            except OSError:  # the parent is gone
                os._exit(1)

    def beat() -> None:
        while busy.wait():
            send("pulse", (int(pulse[ROW]), int(pulse[ROUND])))
            time.sleep(_BEAT_SECONDS)

    threading.Thread(target=beat, daemon=True).start()
    with suppress(EOFError):
        while True:
            function, packed = pickle.load(sys.stdin.buffer)
            pulse[:] = 0
            busy.set()
            try:
                send("result", function(unpack(packed), pulse))
            except Exception as error:
                send("error", error)
            busy.clear()
