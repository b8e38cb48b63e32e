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


def report_of(file: Path) -> str:
    is_shared = usable_cores() > 1 and file.is_file() and file.stat().st_size < _LARGEST_SHARED
    with (
        ThreadPoolExecutor(1) as waiting,
        closing(WorkerProcess(os.environ)) if is_shared else nullcontext() as worker,
        _without_collecting(),
    ):
        theirs = waiting.submit(worker.call, _first_figures, file) if worker else None
        # Imported only now, so that the other process starts meanwhile.
        from banditbench.analysis.report import Report
        from banditbench.results.files import read

        report = Report(read(file), file.name)
        content, ours = report.content(), report.figures(0.5 if theirs else 0, 1)
        return report.page(content, ours | (theirs.result() if theirs else {}))


def _first_figures(_: ProgressFlags, file: Path) -> dict[str, dict[str, str]]:
    with _without_collecting():
        from banditbench.analysis.report import Report
        from banditbench.results.files import read

        try:
            return Report(read(file), file.name).figures(0, 0.5)
        except InputError:  # the other process reads the same file, and says what is wrong with it
            return {}


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Importing and drawing make many objects that all stay in use, so looking for garbage only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # so that leaving the program does not look either
        gc.enable()
