"""From a plan to its dataset: fills the result from the cache, then plays what is missing."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from banditbench.execution.keys import keys_of
from banditbench.execution.local import LocalExecutor
from banditbench.execution.modes import ModeChooser
from banditbench.execution.options import ExecutionOptions
from banditbench.execution.playing import INTERPRETER, Unit
from banditbench.execution.run_cache import RunCache
from banditbench.execution.schedule import Executor, Missing, outcomes, units_of
from banditbench.execution.survey import survey_of
from banditbench.model.pairs import Pair
from banditbench.provenance.inputs import InputKind
from banditbench.results.assembly import Assembly
from banditbench.simulation.outcomes import Block, Failure
from banditbench.suite.plan import Plan
from banditbench.system import cache as cache_folder

if TYPE_CHECKING:
    import xarray as xr


class Stage(StrEnum):
    WAITING = "waiting for the cluster"
    COMPILING = "compiling"
    RUNNING = "running"


Progress = Callable[[Stage, int, int], None]  # the stage, the rounds done, and the rounds in all


@dataclass(frozen=True, kw_only=True)
class Executed:
    """A result, and what else there is to say of its making.

    Attributes:
        runs: How many the plan held, reused ones included.
        not_cached: For each pair that could not be cached, by its scenario and its policy, the reason.
        files_read: The files that the plugins and their parameters read.
    """

    dataset: "xr.Dataset"
    runs: int
    not_cached: dict[tuple[str, str], str]
    files_read: set[Path]


def execute(plan: Plan, options: ExecutionOptions, progress: Progress = lambda *_: None) -> Executed:
    limit = cache_folder.limit()
    with options.local_executor() as executor:
        execution = _Execution(plan, options, executor, progress)
        work = execution.fill_from_cache()
        execution.play(work)
    if work:
        cache_folder.prune(limit)
    return execution.result()


class _Execution:
    def __init__(self, plan: Plan, options: ExecutionOptions, local: LocalExecutor, progress: Progress) -> None:
        self._plan, self._options, self._local, self._progress = plan, options, local, progress
        self._survey = survey_of(plan, local)
        self._assembly = Assembly(plan, self._survey)
        self._keys = keys_of(self._survey, options.compiled)
        self._cache = RunCache(self._keys) if options.cache else None
        self._files_read = {file for key in self._keys.values() for file in key.files}
        self._reused_runs = 0

    def fill_from_cache(self) -> list[Missing]:
        """Returns what the cache lacks."""
        work = []
        for missing in self._wanted():
            if self._cache:
                missing = replace(missing, gaps=self._reuse(self._cache, missing))
            if missing.gaps:
                work.append(missing)
        return work

    def play(self, work: list[Missing]) -> None:
        """Each block is saved as it finishes."""
        done, total = 0, sum(each.rounds for each in work)
        with ExitStack() as stack:
            executor: Executor = self._local
            if self._options.scheduler is not None:
                from banditbench.execution.cluster import ClusterExecutor

                self._progress(Stage.WAITING, 0, total)
                libraries = frozenset[str]().union(*(key.libraries for key in self._keys.values()))
                executor = stack.enter_context(ClusterExecutor(self._options, libraries))
            modes = [INTERPRETER] * len(work)
            if self._options.compiled:
                chooser = ModeChooser(
                    self._local, self._survey.scenarios, lambda: self._progress(Stage.COMPILING, 0, total)
                )
                modes = chooser.modes([each.pair for each in work], [each.rounds for each in work])

            def tick() -> None:
                self._progress(Stage.RUNNING, done + executor.rounds_under_way(), total)

            for unit, outcome in outcomes(units_of(work, modes, executor.size), executor, self._is_pointless, tick):
                done += unit.rounds
                if isinstance(outcome, Failure):
                    self._assembly.fail(unit.pair, outcome)
                    continue
                self._take(unit.pair, outcome)
                if self._cache:
                    self._cache.save(unit.pair, outcome)

    def result(self) -> Executed:
        from banditbench.accessor import for_users

        return Executed(
            dataset=for_users(self._assembly.dataset().assign_attrs(reused_runs=self._reused_runs)),
            runs=sum(each.pair.scenario.runs for each in self._survey.playable),
            not_cached=self._cache.refusals if self._cache else {},
            files_read=self._files_read,
        )

    def _wanted(self) -> Iterator[Missing]:
        traced = [range(run, run + 1) for run in sorted(set(self._plan.suite.trace))]
        for planned in self._survey.playable:
            yield Missing(planned.pair, [range(planned.pair.scenario.runs)])
            if traced:
                yield Missing(replace(planned.pair, traced=True), traced)

    def _reuse(self, cache: RunCache, missing: Missing) -> list[range]:
        def take(block: Block) -> None:
            self._take(missing.pair, block)
            if not missing.pair.traced:
                self._reused_runs += len(block.runs)

        return cache.reuse(missing.pair, missing.gaps, take)

    def _take(self, pair: Pair, block: Block) -> None:
        self._assembly.add(pair, block)
        self._files_read |= {Path(each.name) for each in block.inputs if each.kind is InputKind.FILE}

    def _is_pointless(self, unit: Unit) -> bool:
        return self._assembly.failed_before(unit.pair, unit.runs.start)
