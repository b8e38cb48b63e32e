"""Gets runs: from the cache if it has them, and else from this machine's workers or a cluster's."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path

from banditbench.execution.keys import keys_of
from banditbench.execution.modes import Findings, ModeChooser
from banditbench.execution.options import ExecutionOptions
from banditbench.execution.playing import INTERPRETER, Unit
from banditbench.execution.run_cache import RunCache
from banditbench.execution.schedule import Executor, Missing, outcomes, units_of
from banditbench.model.pairs import Pair
from banditbench.model.planned import Survey
from banditbench.provenance.inputs import InputKind
from banditbench.simulation.outcomes import Block, Failure
from banditbench.system import cache as cache_folder


class Stage(StrEnum):
    WAITING = "waiting for the cluster"
    COMPILING = "compiling"
    RUNNING = "running"
    TUNING = "tuning"
    SEARCHING = "searching"


Progress = Callable[[Stage, int, int], None]  # the stage, the rounds done, and the rounds in all
Take = Callable[[Pair, Block], None]
Failures = dict[tuple[str, str], Failure]  # each pair's earliest, by its names


class Runner:
    """Use as a context manager. Its workers serve every call of `play`.

    Attributes:
        reused_runs: How many of the reported runs came from the cache.
        not_cached: For each reported pair that could not be cached, by its names, the reason.
        files_read: The files that the plugins and their parameters read.
    """

    def __init__(self, options: ExecutionOptions, progress: Progress = lambda *_: None) -> None:
        self._options, self._progress, self._cache_limit = options, progress, cache_folder.limit()
        self._cleanup, self._has_played = ExitStack(), False
        self._cluster: Executor | None = None
        self._libraries: frozenset[str] = frozenset()
        self._searched = Findings()
        self.local = self._cleanup.enter_context(options.local_executor())
        self.reused_runs = 0
        self.not_cached: dict[tuple[str, str], str] = {}
        self.files_read: set[Path] = set()

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.__exit__(*error)  # type: ignore[arg-type]
        if self._has_played and error[0] is None:
            cache_folder.prune(self._cache_limit)

    def play(self, survey: Survey, wanted: list[Missing], take: Take, stage: Stage = Stage.RUNNING) -> Failures:
        """Give `take` the blocks of the wanted runs, in any order. Each is saved as it finishes."""
        keys = keys_of(survey, self._options.compiled)
        cache = RunCache(keys) if self._options.cache else None
        self.files_read |= {file for key in keys.values() for file in key.files}
        is_reported = stage is Stage.RUNNING

        def deliver(pair: Pair, block: Block) -> None:
            take(pair, block)
            self.files_read |= {Path(each.name) for each in block.inputs if each.kind is InputKind.FILE}

        def deliver_and_save(pair: Pair, block: Block) -> None:
            deliver(pair, block)
            if cache:
                cache.save(pair, block)

        work = []
        for missing in wanted:
            gaps = cache.reuse(missing.pair, missing.gaps, deliver) if cache else missing.gaps
            if is_reported and not missing.pair.traced:
                self.reused_runs += sum(map(len, missing.gaps)) - sum(map(len, gaps))
            if gaps:
                work.append(replace(missing, gaps=gaps))
        executor = self._executor_with(frozenset[str]().union(*(key.libraries for key in keys.values())))
        failures = self._play(survey, work, executor, deliver_and_save, stage)
        if cache and is_reported:
            self.not_cached |= cache.refusals
        return failures

    def _play(self, survey: Survey, work: list[Missing], executor: Executor, take: Take, stage: Stage) -> Failures:
        self._has_played |= bool(work)
        done, total = 0, sum(each.rounds for each in work)
        failures: Failures = {}
        modes = [INTERPRETER] * len(work)
        if self._options.compiled:
            waiting = partial(self._progress, Stage.COMPILING, 0, total)
            known = None if stage is Stage.RUNNING else self._searched
            chooser = ModeChooser(self.local, survey.scenarios, waiting, stage is Stage.SEARCHING, known)
            modes = chooser.modes([each.pair for each in work], [each.rounds for each in work])

        def failed_before(pair: Pair, run: int) -> bool:
            return pair.names in failures and failures[pair.names].run < run

        def is_pointless(unit: Unit) -> bool:
            return failed_before(unit.pair, unit.runs.start)

        def tick() -> None:
            self._progress(stage, done + executor.rounds_under_way(), total)

        for unit, outcome in outcomes(units_of(work, modes, executor.size), executor, is_pointless, tick):
            done += unit.rounds
            if not isinstance(outcome, Failure):
                take(unit.pair, outcome)
            elif not failed_before(unit.pair, outcome.run):
                failures[unit.pair.names] = outcome
        return failures

    def _executor_with(self, libraries: frozenset[str]) -> Executor:
        """A cluster is asked again if there are more libraries that its workers must have."""
        if self._options.scheduler is None:
            return self.local
        if self._cluster is None or not libraries <= self._libraries:
            from banditbench.execution.cluster import ClusterExecutor

            self._progress(Stage.WAITING, 0, 0)
            self._libraries |= libraries
            self._cluster = self._cleanup.enter_context(ClusterExecutor(self._options, self._libraries))
        return self._cluster
