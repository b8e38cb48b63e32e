"""From a suite to its dataset."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from banditbench.engine.crew import Crew
from banditbench.engine.modes import Chooser
from banditbench.engine.schedule import outcomes, units_of
from banditbench.engine.simulate import Failure, Mode
from banditbench.errors import InputError
from banditbench.results import files
from banditbench.results.assembly import Assembly
from banditbench.suite.plan import Options, Plan, make_plan
from banditbench.suite.source import SuiteLike

if TYPE_CHECKING:
    import xarray as xr

Progress = Callable[[str, int, int], None]  # the stage, the rounds done, and the rounds in all
_MOST_JOBS = 1024


@dataclass(frozen=True)
class Means:
    """How the work gets done. None of this changes a result."""

    jobs: int | None = None
    compiled: bool = True

    @property
    def workers(self) -> int:
        if self.jobs is None:
            return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        if not (isinstance(self.jobs, int) and 1 <= self.jobs <= _MOST_JOBS):
            raise InputError(f"jobs: should be a whole number from 1 to {_MOST_JOBS}, not {self.jobs}")
        return self.jobs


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
) -> "xr.Dataset":
    """Run a suite and return its results.

    Args:
        suite: A suite's name, the path of its file, or a dict with that file's content.
        runs: Replaces the suite's number of runs.
        horizon: Replaces the suite's horizon.
        seed: Replaces the suite's seed.
        add: Policies to run too: spellings such as "ucb1[scale=2]", classes, or dicts as in a suite file.
        policies: Policies to run instead of the suite's. A bare name picks the suite's variants of it.
        scenarios: Run only the scenarios that match these patterns, in which * and ? are wildcards.
        plugins: Loose plugin files, or classes, to make known by name.
        trace: Runs to record round by round.
        output: Also write the results to this NetCDF file.
        jobs: The number of workers. Default: all cores. With 1, Python plugins run in this process.
        compiled: False interprets everything, with the same results.

    Raises:
        InputError: Before any work, if something given cannot be used. A plugin that fails
            only warns: its pair has the status "failed".
    """
    options = Options(
        runs, horizon, seed, _several(add), _several(policies), _several(scenarios), _several(plugins), trace
    )
    plan = make_plan(suite, options)
    if output is not None:
        files.check_result_path(Path(output))
    dataset = execute(plan, Means(jobs, compiled))
    if output is not None:
        files.save(dataset, Path(output))
    from banditbench.analysis.notes import failures, fallbacks

    for line in (*failures(dataset), *fallbacks(dataset)):
        warnings.warn(line, RuntimeWarning, stacklevel=2)
    return dataset


def _several(given: Any) -> Sequence[Any]:
    return [given] if isinstance(given, str | os.PathLike | type | dict) else list(() if given is None else given)


def execute(plan: Plan, means: Means, progress: Progress = lambda *_: None) -> "xr.Dataset":
    assembly = Assembly(plan)
    pairs = [cell.pair for cell in plan.cells if cell.status == "ok"]
    gaps = [[range(pair.scenario.runs)] for pair in pairs]
    if plan.suite.trace:
        gaps += [[range(run, run + 1) for run in sorted(set(plan.suite.trace))]] * len(pairs)
        pairs += [replace(pair, traced=True) for pair in pairs]
    rounds = [sum(map(len, each)) * pair.scenario.horizon for pair, each in zip(pairs, gaps, strict=True)]
    done, total = 0, sum(rounds)

    with Crew(means.workers, plan.modules, plan.environments, in_process=means.jobs == 1) as crew:
        modes = [Mode("interpreted")] * len(pairs)
        if means.compiled:
            modes = Chooser(crew, plan.environments, lambda: progress("compiling", 0, total)).modes(pairs, rounds)
        units = units_of(list(zip(pairs, gaps, modes, strict=True)), crew.size)
        wanted = (unit for unit in units if not assembly.failed_before(unit.pair, unit.runs.start))

        def tick() -> None:
            progress("running", done + crew.rounds_under_way(), total)

        for unit, outcome in outcomes(wanted, crew, tick):
            done += unit.rounds
            if isinstance(outcome, Failure):
                assembly.fail(unit.pair, outcome)
            else:
                assembly.add(unit.pair, outcome)
    return files.finished(assembly.dataset())
