"""`banditbench.run`."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from banditbench.execution.options import ExecutionOptions
from banditbench.execution.runner import Runner
from banditbench.results import files
from banditbench.studies.conducting import conduct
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
    precision: float | None = None,
    most_runs: int | None = None,
    tune: bool | None = None,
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
        precision: Add runs to each pair until its mean regret is known to within this share, such as 0.05.
        most_runs: The runs at which that stops all the same. Default: the suite's, or 25,600.
        tune: Tune every policy that has ranges.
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
        add=as_list(add),
        policies=as_list(policies),
        scenarios=as_list(scenarios),
        plugins=as_list(plugins),
        trace=trace,
        precision=precision,
        most_runs=most_runs,
        tune=tune,
    )
    options = ExecutionOptions(
        jobs=jobs, compiled=compiled, cache=cache, timeout=timeout, scheduler=scheduler, wait=wait
    )
    plan = make_plan(suite, suite_options)
    if path := None if output is None else Path(output).expanduser():
        check_output(path, files.RESULT)
    with Runner(options) as runner:
        dataset = conduct(plan, runner)
    if path:
        files.save(dataset, path, runner.files_read)
    warn_of(dataset, runner)
    return dataset


def warn_of(dataset: "xr.Dataset", runner: Runner) -> None:
    """For a public function to call: the warnings point at its caller."""
    from banditbench.analysis import notes

    for line in (*notes.warnings(dataset), *notes.not_cached(runner.not_cached)):
        warnings.warn(line, RuntimeWarning, stacklevel=4)


def as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if isinstance(given, str | os.PathLike | type | dict) else list(given)
