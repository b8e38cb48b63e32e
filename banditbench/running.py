"""From a suite to its dataset."""

import os
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from banditbench import storage
from banditbench.engine import saved
from banditbench.engine.crew import Crew
from banditbench.engine.modes import Chooser
from banditbench.engine.pair import Pair
from banditbench.engine.schedule import Workers, outcomes, units_of
from banditbench.engine.simulate import Block, Failure, Mode, Unit
from banditbench.errors import InputError
from banditbench.fingerprint import Fingerprint
from banditbench.results import files
from banditbench.results.assembly import Assembly
from banditbench.suite.cells import Cell
from banditbench.suite.keys import keys_of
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
    cache: bool = True
    scheduler: Any = None
    wait: float = 15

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
    cache: bool = True,
    scheduler: Any = None,
    wait: float = Means.wait,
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
        cache: False neither reads nor saves finished runs.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`, to play on.
        wait: How many seconds that cluster may be without workers.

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
    dataset = execute(plan, Means(jobs, compiled, cache, scheduler, wait))
    if output is not None:
        files.save(dataset, Path(output))
    from banditbench.analysis.notes import failures, fallbacks

    for line in (*failures(dataset), *fallbacks(dataset)):
        warnings.warn(line, RuntimeWarning, stacklevel=2)
    return dataset


def _several(given: Any) -> Sequence[Any]:
    return [given] if isinstance(given, str | os.PathLike | type | dict) else list(() if given is None else given)


def execute(plan: Plan, means: Means, progress: Progress = lambda *_: None) -> "xr.Dataset":
    """Fill the result from the cache, then play what is missing and save it as it finishes."""
    assembly, limit = Assembly(plan), storage.cache_limit()
    work, keys, reused = [], {}, 0
    for cell, key in zip(plan.cells, keys_of(plan, means.compiled), strict=True):
        for pair, wanted in _wanted(cell, plan):
            keys[_name(pair)] = Fingerprint(key, pair.traced).digest
            gaps = saved.reuse(keys[_name(pair)], wanted, partial(assembly.add, pair)) if means.cache else wanted
            reused += 0 if pair.traced else pair.scenario.runs - sum(map(len, gaps))
            work += [(pair, gaps)] if gaps else []

    def failed(unit: Unit) -> bool:
        return assembly.failed_before(unit.pair, unit.runs.start)

    with closing(_played(plan, work, means, progress, failed)) as finished:
        for unit, outcome in finished:
            if isinstance(outcome, Failure):
                assembly.fail(unit.pair, outcome)
                continue
            assembly.add(unit.pair, outcome)
            if means.cache:
                saved.save(keys[_name(unit.pair)], outcome)
    if work:
        storage.prune(limit)
    return files.finished(assembly.dataset().assign_attrs(reused_runs=reused))


def _wanted(cell: Cell, plan: Plan) -> Iterator[tuple[Pair, list[range]]]:
    if cell.status == "ok":
        yield cell.pair, [range(cell.pair.scenario.runs)]
        if plan.suite.trace:
            yield replace(cell.pair, traced=True), [range(run, run + 1) for run in sorted(set(plan.suite.trace))]


def _name(pair: Pair) -> tuple[str, str, bool]:
    return pair.scenario.name, pair.policy.label, pair.traced


def _played(
    plan: Plan,
    work: list[tuple[Pair, list[range]]],
    means: Means,
    progress: Progress,
    pointless: Callable[[Unit], bool],
) -> Generator[tuple[Unit, Block | Failure]]:
    rounds = [sum(map(len, gaps)) * pair.scenario.horizon for pair, gaps in work]
    done, total = 0, sum(rounds)
    with ExitStack() as stack:
        crew = stack.enter_context(Crew(means.workers, plan.modules, plan.environments, in_process=means.jobs == 1))
        workers: Workers = crew
        if means.scheduler is not None:
            from banditbench.engine.cluster import Cluster

            progress("waiting for the cluster", 0, total)
            workers = stack.enter_context(Cluster(means.scheduler, plan.modules, means.wait))
        modes = [Mode("interpreted")] * len(work)
        if means.compiled:
            chooser = Chooser(crew, plan.environments, lambda: progress("compiling", 0, total))
            modes = chooser.modes([pair for pair, _ in work], rounds)

        def tick() -> None:
            progress("running", done + workers.rounds_under_way(), total)

        units = units_of([(*each, mode) for each, mode in zip(work, modes, strict=True)], workers.size)
        for unit, outcome in outcomes(filterfalse(pointless, units), workers, tick):
            done += unit.rounds
            yield unit, outcome
