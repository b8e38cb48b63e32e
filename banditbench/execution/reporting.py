"""Makes the report of a result file on two cores, since drawing its figures takes most of the time."""

import gc
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from banditbench.api.errors import InputError
from banditbench.execution.worker import WorkerProcess
from banditbench.simulation.progress import ProgressFlags
from banditbench.system.limits import usable_cores

_LARGEST_SHARED = 100_000_000  # bytes of a file that both processes load
_ALL, _EVEN, _ODD = slice(None), slice(0, None, 2), slice(1, None, 2)


def report_of(file: Path) -> str:
    is_shared = usable_cores() > 1 and file.is_file() and file.stat().st_size < _LARGEST_SHARED
    with (
        ThreadPoolExecutor(1) as waiting,
        closing(WorkerProcess(os.environ)) if is_shared else nullcontext() as worker,
        _without_collecting(),
    ):
        theirs = waiting.submit(worker.call, _figures_in, file, _EVEN) if worker else None
        # Imported only now, so that the other process starts meanwhile.
        from banditbench.analysis.report import Report
        from banditbench.results.files import read

        report = Report(read(file), file.name)
        content, ours = report.content(), report.figures(_ODD if theirs else _ALL)
        return report.page(content, ours | (theirs.result() if theirs else {}))


def _figures_in(_: ProgressFlags, file: Path, which: slice) -> dict[str, dict[str, str]]:
    with _without_collecting():
        from banditbench.analysis.report import Report
        from banditbench.results.files import read

        try:
            return Report(read(file), file.name).figures(which)
        except InputError:  # the other process reads the same file, and says what is wrong with it
            return {}


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Importing and drawing make many objects that all stay in use, so looking for garbage only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
