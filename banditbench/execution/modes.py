"""Decides how each pair is played, and compiles what that needs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any

from banditbench.compiler import kernels
from banditbench.compiler.backend import MachineCode
from banditbench.compiler.kernels import KernelSpec
from banditbench.compiler.reach import sources_of
from banditbench.execution.compiling import Obstacles, compile_kernels, kernel_spec, obstacles_in
from banditbench.execution.local import LocalExecutor, Work, result_of
from banditbench.execution.playing import INTERPRETER, Mode
from banditbench.execution.trial import (
    DIFFERENT,
    FEW_ARMS,
    ROTATION,
    first_rounds,
    has_many_arms,
    objection_to,
    trial_rounds,
)
from banditbench.model.pairs import Pair, Variant
from banditbench.model.planned import PlannedScenario
from banditbench.model.status import Engine
from banditbench.simulation.outcomes import Failure

# Code for one fixed size is about twice as fast, and takes half a second to make.
_ROUNDS_WORTH_PINNING = 1_000_000
_ROUNDS_WORTH_PINNING_ONCE = 20_000_000  # for a size that no later suite is likely to have
_MOST_PINNED_SIZES = 12


@dataclass
class Findings:
    """What need not be found out again, in a search that plays many pairs and its best ones again and again.

    Attributes:
        specs: Each pair's.
        trusted: The programs of built-ins, each with a kind of policy, that have passed their trial.
    """

    specs: dict[tuple[object, ...], KernelSpec | Failure] = field(default_factory=dict)
    trusted: set[tuple[str, object]] = field(default_factory=set)


@dataclass(eq=False)
class _Candidate:
    """A pair on its way to a mode."""

    pair: Pair
    scenario: PlannedScenario
    rounds: int
    mode: Mode = INTERPRETER

    def turn_down(self, *obstacles: str) -> None:
        self.mode = INTERPRETER.because(*(self.mode.obstacles or obstacles))  # the first attempt's say most

    def in_machine_code(self, engine: Engine) -> Pair:
        """The pair; or, where only its environment is compiled, that with a policy which is beyond suspicion."""
        return replace(self.pair, policy=ROTATION) if engine is Engine.BRIDGED else self.pair


class ModeChooser:
    """Gives each pair the fastest mode that works: compiled, else bridged, else interpreted.

    Args:
        are_passing: Whether the scenarios are tried once, as in a challenge.
        known: Those of earlier calls, to which it adds.
    """

    def __init__(
        self,
        executor: LocalExecutor,
        scenarios: dict[str, PlannedScenario],
        waiting: Callable[[], None] = lambda: None,
        are_passing: bool = False,
        known: Findings | None = None,
    ) -> None:
        self._known = known or Findings()
        self._least_pinned = _ROUNDS_WORTH_PINNING_ONCE if are_passing else _ROUNDS_WORTH_PINNING
        self._executor, self._scenarios, self._waiting = executor, scenarios, waiting
        self._sources: dict[tuple[type, ...], dict[str, str]] = {}

    def modes(self, pairs: Sequence[Pair], rounds: Sequence[int]) -> list[Mode]:
        """`rounds` says how much of each pair is to be played."""
        candidates = [
            _Candidate(pair, self._scenarios[pair.scenario.name], count)
            for pair, count in zip(pairs, rounds, strict=True)
        ]
        hopeful = [each for each in candidates if each.pair.scenario.cls.compiled]
        self._try(Engine.COMPILED, [each for each in hopeful if each.pair.policy.compiled])
        self._try(Engine.BRIDGED, [each for each in hopeful if each.mode.engine is Engine.INTERPRETED])
        return [each.mode for each in candidates]

    def _try(self, engine: Engine, candidates: list[_Candidate]) -> None:
        specs = _pinned_where_it_pays(_shared_in_families(self._specs(engine, candidates)), self._least_pinned)
        codes = self._codes(engine, specs)
        for candidate, spec in specs.items():
            code = codes[spec]
            if not isinstance(code, MachineCode):
                candidate.turn_down(*code)
                continue
            foreign = engine is Engine.BRIDGED and not candidate.pair.scenario.is_built_in
            sources = self._sources_of(candidate.in_machine_code(engine))
            candidate.mode = Mode(engine, spec, code, candidate.mode.obstacles, foreign, sources)
        self._put_on_trial(engine, [each for each in candidates if each.mode.engine is engine])

    def _sources_of(self, pair: Pair) -> dict[str, str]:
        classes = pair.scenario.cls, *pair.policy.classes
        if classes not in self._sources:
            self._sources[classes] = sources_of(classes)
        return self._sources[classes]

    def _specs(self, engine: Engine, candidates: list[_Candidate]) -> dict[_Candidate, KernelSpec]:
        keys = {each: (each.pair.names, each.pair.traced, each.pair.arms_shown, engine) for each in candidates}
        new = {key: each.pair for each, key in keys.items() if key not in self._known.specs}
        started = [self._executor.start(Work.BUILDING, kernel_spec, pair, engine) for pair in new.values()]
        self._known.specs.update(zip(new, self._finished(started), strict=True))
        specs = {}
        for candidate, key in keys.items():
            if isinstance(spec := self._known.specs[key], Failure):
                candidate.turn_down(spec.cause)
            else:
                specs[candidate] = spec
        return specs

    def _codes(self, engine: Engine, specs: dict[_Candidate, KernelSpec]) -> dict[KernelSpec, MachineCode | Obstacles]:
        """The code for each spec, or why there is none. Programs compile side by side."""
        codes: dict[KernelSpec, MachineCode | Obstacles] = {}
        missing: dict[str, dict[KernelSpec, _Candidate]] = defaultdict(dict)
        for spec, candidate in {spec: candidate for candidate, spec in specs.items()}.items():
            if code := kernels.find(spec):
                codes[spec] = code
            else:
                missing[spec.program][spec] = candidate
        started = []
        for batch in missing.values():
            pair = next(iter(batch.values())).in_machine_code(engine)
            texts = self._sources_of(pair)
            started.append(self._executor.start(Work.COMPILING, compile_kernels, pair, engine, list(batch), texts))
        for batch, built in zip(missing.values(), self._finished(started), strict=True):
            if not isinstance(built, list):
                codes |= dict.fromkeys(batch, obstacles_in(built))
                continue
            for spec, code in zip(batch, built, strict=True):
                kernels.keep(spec, code)
                codes[spec] = code
        return codes

    def _put_on_trial(self, engine: Engine, candidates: list[_Candidate]) -> None:
        """One pair is tried for all that share its program and its kind of policy."""
        groups: dict[tuple[str, object], list[_Candidate]] = defaultdict(list)
        for candidate in candidates:
            assert candidate.mode.spec
            key = candidate.mode.spec.program, _kind_of(candidate.in_machine_code(engine).policy)
            if key not in self._known.trusted:
                groups[key].append(candidate)
        started = []
        for group in groups.values():
            group.sort(key=lambda each: has_many_arms(each.pair, each.scenario))  # which spares a second trial
            first = group[0]
            pair = first_rounds(first.in_machine_code(engine), trial_rounds(first.pair, first.scenario))
            started.append(self._executor.start(Work.MACHINE_CODE, objection_to, pair, first.mode, 1))
        for group, objection in zip(groups.values(), self._finished(started), strict=True):
            if objection:
                reason = f"its trial failed in {objection}" if isinstance(objection, Failure) else objection
                for candidate in group:
                    candidate.turn_down(reason)
        if engine is Engine.COMPILED:
            self._try_with_few_arms([group for group in groups.values() if group[0].mode.engine is engine])
        passed = (key for key, (first, *_) in groups.items() if first.mode.engine is engine and first.pair.is_built_in)
        self._known.trusted.update(passed)

    def _try_with_few_arms(self, groups: list[list[_Candidate]]) -> None:
        """Only a difference counts here. A policy may well refuse a problem that it was not meant for."""
        groups = [group for group in groups if has_many_arms(group[0].pair, group[0].scenario)]
        stand_ins = [_Candidate(replace(each.pair, arms_shown=FEW_ARMS), each.scenario, 0) for each, *_ in groups]
        if stand_ins:
            self._try(Engine.COMPILED, stand_ins)
        for group, stand_in in zip(groups, stand_ins, strict=True):
            for candidate in group if stand_in.mode.note.startswith(DIFFERENT) else ():
                candidate.turn_down(f"{stand_in.mode.note}, when it is shown {FEW_ARMS} arms")

    def _finished(self, futures: list["Future[Any]"]) -> list[Any]:
        return [result_of(each, self._waiting) for each in futures]


def _kind_of(policy: Variant) -> object:
    """Any parameter may lead a plugin down another path. Built-ins, which our tests cover, go by all but numbers."""
    if not policy.is_built_in:
        return policy.family
    return policy.cls, *(
        (name, str(each)) for name, each in policy.parameters.items() if type(each) not in (int, float)
    )


def _shared_in_families(specs: dict[_Candidate, KernelSpec]) -> dict[_Candidate, KernelSpec]:
    """A parameter that a search is turning is not pinned, or each of its small values would be compiled."""
    shared: dict[tuple[object, ...], KernelSpec] = {}
    keys = {each: (each.pair.scenario.name, each.pair.policy.family, spec.program) for each, spec in specs.items()}
    for candidate, key in keys.items():
        shared[key] = specs[candidate].shared_with(shared.get(key, specs[candidate]))
    return {candidate: shared[key] for candidate, key in keys.items()}


def _pinned_where_it_pays(specs: dict[_Candidate, KernelSpec], least_rounds: int) -> dict[_Candidate, KernelSpec]:
    work: dict[str, Counter[KernelSpec]] = defaultdict(Counter)
    for candidate, spec in specs.items():
        work[spec.program][spec] += candidate.rounds * max(1, candidate.scenario.arms // 10)  # in rounds of few arms
    worthy = {
        spec
        for sizes in work.values()
        for spec, total in sizes.most_common(_MOST_PINNED_SIZES)
        if total >= least_rounds
    }
    return {candidate: spec if spec in worthy else spec.for_any_size() for candidate, spec in specs.items()}
