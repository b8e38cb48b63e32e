"""What runs on the workers of a Dask cluster."""

import pickle
import platform
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import banditbench
from banditbench.api.errors import InputError
from banditbench.compiler import backend, kernels
from banditbench.execution.compiling import compile_kernels, obstacles_in
from banditbench.execution.local import LocalExecutor, Work
from banditbench.execution.parcels import Parcel
from banditbench.execution.playing import INTERPRETER, Mode
from banditbench.model.pairs import Pair
from banditbench.provenance.builds import own_build, version_of
from banditbench.provenance.origins import BUILT_IN_PACKAGES, ENGINE_LIBRARIES
from banditbench.simulation.outcomes import Block, Failure

# One for each session, so that its worker processes serve all of that session's units.
_executors: dict[str, LocalExecutor] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class Session:
    """One suite's use of a cluster. `versions` are the caller's."""

    name: str
    versions: dict[str, str]
    timeout: float | None


def versions_here(libraries: Iterable[str]) -> dict[str, str]:
    """What a worker must share with the caller to give the same numbers."""
    own = {
        "banditbench": banditbench.__version__,
        "banditbench's code": own_build()[:8],
        "Python": ".".join(platform.python_version_tuple()[:2]),
    }
    others = {*ENGINE_LIBRARIES, *libraries} - {*own, *BUILT_IN_PACKAGES, *sys.stdlib_module_names}
    return own | {name: version_of(name) or "none" for name in sorted(others)}


def require_alike(ours: dict[str, str], theirs: Any, worker: str) -> None:
    advice = "install the same environment on every machine"
    if not isinstance(theirs, dict):
        raise InputError(f"the worker {worker} cannot run banditbench ({theirs}); {advice}")
    for name, version in ours.items():
        if theirs.get(name) != version:
            raise InputError(
                f"the worker {worker} has another version of {name}: {theirs.get(name)}, not {version}; {advice}"
            )


def play(request: bytes, session: Session) -> Block | Failure:
    """A Dask task."""
    with _lock:
        if session.name not in _executors:
            require_alike(session.versions, versions_here(session.versions), "that joined later")
            _executors[session.name] = LocalExecutor(1, timeout=session.timeout)
        executor = _executors[session.name]
    parcel, runs, mode = pickle.loads(request)
    return executor.play(parcel, runs, _for_this_processor(mode, parcel, executor))


def end_session(name: str) -> None:
    """Stop whatever the session still runs here."""
    with _lock:
        if name in _executors:
            _executors.pop(name).__exit__()


def _for_this_processor(mode: Mode, parcel: Parcel[Pair], executor: LocalExecutor) -> Mode:
    if not (mode.spec and mode.code) or mode.code.host == backend.host():
        return mode
    if not (code := kernels.find(mode.spec)):
        built = executor.call(Work.COMPILING, compile_kernels, parcel, mode.engine, [mode.spec], mode.sources)
        if not isinstance(built, list):
            return INTERPRETER.because(*obstacles_in(built))
        kernels.keep(mode.spec, code := built[0])
    return replace(mode, code=code)
