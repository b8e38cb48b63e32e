"""`banditbench.run`."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from banditbench.execution.executing import execute
from banditbench.execution.options import ExecutionOptions
from banditbench.results import files
from banditbench.suite.plan import SuiteOptions, make_plan
from banditbench.suite.source import SuiteLike
from banditbench.system.limits import explaining_lack_of_memory
from banditbench.system.outputs import check_output

if TYPE_CHECKING:
    import xarray as xr


@explaining_lack_of_memory()
def run(
    suite: SuiteLike,
    *,
    runs: int | None = None,
    horizon: int | None = None,
    seed: int | None = None,
    add: Any = (),
    policies: Any = (),
    scenarios: str | Sequence[str] = (),
    plugins: Any = (),
    trace: Sequence[int] | None = None,
    output: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    compiled: bool = True,
    cache: bool = True,
    timeout: float | None = None,
    scheduler: Any = None,
    wait: float = ExecutionOptions.wait,
) -> "xr.Dataset":
    """Run a suite and return its results.

    Args:
        suite: A suite's name, the path of its file, or a dict with that file's content.
        runs: Replaces the suite's number of runs.
        horizon: Replaces the suite's horizon.
        seed: Replaces the suite's seed.
        add: Policies to run too: labels such as "ucb1[scale=2]", classes, or dicts as in a suite file.
        policies: Policies to run instead of the suite's. A bare name picks the suite's variants of it.
        scenarios: Run only the scenarios that match these patterns, in which * and ? are wildcards.
        plugins: Loose plugin files, or classes, to make known by name.
        trace: Runs to record round by round.
        output: Also write the results to this NetCDF file.
        jobs: The number of workers. Default: all cores. With 1 and no timeout, Python plugins run in this process.
        compiled: False interprets everything, with the same results.
        cache: False neither reads nor saves finished runs.
        timeout: The most seconds that one run may take. A pair with a run that takes longer fails.
        scheduler: A Dask cluster to play on, a `distributed.Client`, or the address of a scheduler.
        wait: How many seconds that cluster may be without workers.

    Raises:
        InputError: Before any work, if something given cannot be used. A plugin that fails
            only warns: its pair has the status "failed".
    """
    suite_options = SuiteOptions(
        runs=runs,
        horizon=horizon,
        seed=seed,
        add=_as_list(add),
        policies=_as_list(policies),
        scenarios=_as_list(scenarios),
        plugins=_as_list(plugins),
        trace=trace,
    )
    options = ExecutionOptions(
        jobs=jobs, compiled=compiled, cache=cache, timeout=timeout, scheduler=scheduler, wait=wait
    )
    plan = make_plan(suite, suite_options)
    if output is not None:
        check_output(Path(output), files.RESULT)
    executed = execute(plan, options)
    if output is not None:
        files.save(executed.dataset, Path(output), executed.files_read)
    from banditbench.analysis import notes

    for line in (*notes.warnings(executed.dataset), *notes.not_cached(executed.not_cached)):
        warnings.warn(line, RuntimeWarning, stacklevel=3)
    return executed.dataset


def _as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if isinstance(given, str | os.PathLike | type | dict) else list(given)
