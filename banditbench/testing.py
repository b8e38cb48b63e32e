"""The checks of `banditbench plugin check`, for a plugin's own tests."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from banditbench.api.environment import Environment
from banditbench.api.errors import InputError
from banditbench.api.parts import DetectorPart
from banditbench.api.policy import Policy
from banditbench.api.problem import Problem
from banditbench.execution.local import LocalExecutor, Work
from banditbench.execution.modes import ModeChooser
from banditbench.execution.parcels import Parcel
from banditbench.execution.playing import INTERPRETER, Unit, play_block
from banditbench.execution.survey import survey_of
from banditbench.execution.trial import Rotation, first_rounds, objection_to
from banditbench.model.labels import parse, spell
from banditbench.model.pairs import Pair, overrides
from banditbench.model.planned import Survey
from banditbench.model.status import Engine, Status
from banditbench.registry.catalogue import BASES, Entry, Kind, Registry
from banditbench.registry.docstrings import description_of
from banditbench.simulation.building import build_environment
from banditbench.simulation.loop import NOT_AVAILABLE
from banditbench.simulation.outcomes import Block, Failure
from banditbench.simulation.progress import ProgressFlags
from banditbench.simulation.randomness import USED_GLOBAL_STATE
from banditbench.suite import timing
from banditbench.suite.plan import SuiteOptions, make_plan
from banditbench.system.limits import usable_cores

__all__ = ["Report", "check", "check_plugin"]

Target = str | os.PathLike[str] | type
_HORIZON, _RUNS = 600, 3
_SHORT_HORIZON, _SLOW_ROUND = 40, 1e-3  # for a plugin whose interpreted round takes over that many seconds
_TIMEOUT = 120.0  # seconds for one run, of which a short one comes first
_ENVIRONMENTS = 2  # each one more costs a compilation
_LATE = [{"delay": 5}, {"delay": {"mean": 3}, "batch": 4}]
_MEND_LATE = "define `update_late`, or call `problem.require_prompt_rewards()` in __init__"


@dataclass(frozen=True)
class Report:
    """What the checks found in one policy or environment.

    Attributes:
        faults: For each check, what is wrong; "" if it passed.
        speed: CPU nanoseconds per round, environment included, or None if it was not timed.
    """

    name: str
    faults: dict[str, str]
    speed: float | None
    compiled: bool

    @property
    def passed(self) -> bool:
        return not any(self.faults.values())


def check_plugin(target: Target, plugins: Sequence[Target] = ()) -> None:
    """Raise AssertionError, with the faults, unless everything in `target` passes `check`."""
    faults = [
        f"{report.name}: {title}: {fault}"
        for report in check(target, plugins, timed=False)
        for title, fault in report.faults.items()
        if fault
    ]
    if faults:
        raise AssertionError("\n".join(faults))


def check(target: Target, plugins: Sequence[Target] = (), timed: bool = True) -> list[Report]:
    """Check a class, a name such as "ucb1[scale=2]", or each class in a plugin file.

    `plugins` are loose files or classes that the target needs.
    """
    registry = Registry()
    registry.add_all(plugins)
    if isinstance(target, str) and not target.endswith(".py"):
        name, parameters = parse(target)
        entries = [registry.find_class(name)]
    else:
        entries, parameters = registry.add(target if isinstance(target, type) else Path(target)), {}
    with LocalExecutor(min(2, usable_cores()), timeout=_TIMEOUT) as executor:
        return [
            _Checker(entry, parameters, registry, executor).report(timed) for entry in entries if entry.kind in BASES
        ]


class _Listener(Rotation):
    """Plays each arm in turn, and skips one after each alarm, so that a detector's answers show in the results."""

    name = "listener"

    def __init__(self, problem: Problem, detector: DetectorPart) -> None:
        super().__init__(problem)
        self.detector, self.alarms = detector(problem), 0

    def select(self, t: int, rng: np.random.Generator) -> int:
        return super().select(t + self.alarms, rng)

    def update(self, arm: int, reward: float) -> None:
        if self.detector.observe(arm, reward):
            self.alarms += 1
            self.detector.forget(arm)


class _Checker:
    """Checks one plugin."""

    def __init__(self, entry: Entry, parameters: dict[str, Any], registry: Registry, executor: LocalExecutor) -> None:
        self._entry, self._registry, self._executor = entry, registry, executor
        self._suite = self._suite_for(parameters)

    def report(self, timed: bool) -> Report:
        probes = self._played(self._pairs_at(_SHORT_HORIZON)[:1], range(1))
        slow = any(isinstance(each, Block) and each.seconds > _SLOW_ROUND * _SHORT_HORIZON for each in probes)
        horizon = _SHORT_HORIZON if slow else _HORIZON
        survey = self._survey(self._suite, horizon)
        usual = [pair for pair in _fitting(survey) if survey.scenarios[pair.scenario.name].arms > 1]
        one_armed = [pair for pair in _fitting(survey) if survey.scenarios[pair.scenario.name].arms == 1]
        edges = one_armed + self._pairs_at(1)

        first = self._played(usual, range(_RUNS))
        failures = _failures(usual, first)
        edge_failures = _failures(edges, self._played(edges, range(1)))
        unavailable = [each for each in failures if NOT_AVAILABLE in each]
        others = [each for each in failures if USED_GLOBAL_STATE not in each and each not in unavailable]
        faults = {
            "runs, with arms in range and no NaN": _first(others),
            "only available arms count": _first(unavailable) or ("" if failures else self._blind_regret(usual)),
            "no global random state": _first(each for each in failures if USED_GLOBAL_STATE in each),
            "one arm, and a horizon of 1": _first(each for each in edge_failures if USED_GLOBAL_STATE not in each),
        }
        if failures:
            return Report(self._entry.name, faults, None, compiled=False)
        blocks = [each for each in first if isinstance(each, Block)]
        with LocalExecutor(1, timeout=_TIMEOUT) as other:  # a process that has played nothing
            repeats = _alike(blocks, [other.submit(Unit(pair, range(_RUNS), INTERPRETER)).result() for pair in usual])
        faults["same seed, same run"] = "" if repeats else "two runs differ; draw only from `rng`"
        faults["draws only from `rng`"] = _first(each.caution for each in blocks)
        faults["no state shared between runs"] = _first(map(self._shared_state, usual)) if repeats else ""
        surveys = [survey]
        if late := self._late_survey(usual, horizon):
            fault = _first(_failures(_fitting(late), self._played(_fitting(late), range(_RUNS))))
            faults["late and batched rewards"] = fault and f"{fault}; {_MEND_LATE}"
            if not fault and self._entry.kind is Kind.POLICY and overrides(self._entry.item, Policy, "update_late"):
                surveys.append(late)
        compiled = False
        if self._entry.item.compiled:
            objections = (objection for each in surveys for objection in self._objections(each))
            faults["compiled equals interpreted"] = objection = _first(objections)
            compiled = not objection
        return Report(self._entry.name, faults, self._speed(compiled, slow) if timed else None, compiled)

    def _suite_for(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """An environment on its own examples, or a policy on those of the first environments that it fits."""
        entry = self._entry
        if entry.kind is Kind.ENVIRONMENT:
            return {"policies": [Rotation], "scenarios": _examples(entry, parameters)}
        tested = {**parameters, "name": entry.name}
        if entry.kind is Kind.DETECTOR:
            tested = {"name": _Listener, "detector": spell(entry.name, parameters)}
        fitting, misfit = [], None
        for environment in sorted(
            self._registry.entries(Kind.ENVIRONMENT), key=lambda each: each.origin != entry.origin
        ):
            try:
                self._survey({"policies": [tested], "scenarios": _examples(environment, {})}, _HORIZON)
                fitting.append(environment)
            except InputError as error:  # the first says most: later ones may be faults of other plugins
                misfit = misfit or error
            if len(fitting) == _ENVIRONMENTS:
                break
        if misfit and not fitting:
            raise InputError(str(misfit).removeprefix("the suite: "))
        return {"policies": [tested], "scenarios": [scenario for each in fitting for scenario in _examples(each, {})]}

    def _survey(self, suite: dict[str, Any], horizon: int) -> Survey:
        return survey_of(make_plan(suite, SuiteOptions(horizon=horizon), self._registry), self._executor)

    def _pairs_at(self, horizon: int) -> list[Pair]:
        try:
            return _fitting(self._survey(self._suite, horizon))
        except InputError:  # declining a short horizon is no fault
            return []

    def _late_survey(self, pairs: list[Pair], horizon: int) -> Survey | None:
        """Of the first scenario that fits, with rewards in order and out of it. None if the plugin declines those."""
        free = [
            each.scenario for each in pairs if not set(timing.KEYS) & set(description_of(each.scenario.cls).parameters)
        ]
        tables = [each for each in self._suite["scenarios"] if free and each["name"] == free[0].name]
        late = [{**table, "sweep": _LATE} for table in tables]
        try:
            return self._survey({**self._suite, "scenarios": late}, horizon)
        except InputError:
            return None

    def _blind_regret(self, pairs: list[Pair]) -> str:
        tested = pairs if self._entry.kind is Kind.ENVIRONMENT else []
        started = [self._executor.start(Work.INTERPRETING, _counts_unavailable_arms, each) for each in tested]
        return _first(str(each.result()) for each in started)

    def _played(self, pairs: list[Pair], runs: range) -> list[Block | Failure]:
        started = [self._executor.submit(Unit(pair, runs, INTERPRETER)) for pair in pairs]
        return [each.result() for each in started]

    def _shared_state(self, pair: Pair) -> str:
        """Suites give each run a fresh copy of a plugin's classes, but another caller of those classes may not."""
        outcome = self._executor.start(Work.INTERPRETING, _depends_on_earlier_runs, pair).result()
        return "a run depends on those before it; keep state in fields that __init__ sets" if outcome else ""

    def _objections(self, survey: Survey) -> Iterator[str]:
        pairs = [each.pair for each in survey.playable]
        modes = ModeChooser(self._executor, survey.scenarios).modes(pairs, [0] * len(pairs))
        for pair, mode in zip(pairs, modes, strict=True):
            if mode.engine is Engine.COMPILED:
                whole_runs = first_rounds(pair, pair.horizon)
                yield str(self._executor.start(Work.MACHINE_CODE, objection_to, whole_runs, mode, _RUNS).result())
            else:
                yield "\n".join(f"does not compile: {each}" for each in mode.obstacles)

    def _speed(self, compiled: bool, slow: bool) -> float | None:
        horizon = _SHORT_HORIZON if slow else 2_000
        survey = self._survey(self._suite, 10_000 if compiled else horizon)
        pair, runs = _fitting(survey)[0], range(100 if compiled and not slow else 1)
        [mode] = ModeChooser(self._executor, survey.scenarios).modes([pair], [len(runs) * pair.horizon])
        outcome = self._executor.submit(unit := Unit(pair, runs, mode)).result()
        return outcome.seconds / unit.rounds * 1e9 if isinstance(outcome, Block) else None


def _depends_on_earlier_runs(flags: ProgressFlags, parcel: Parcel[Pair]) -> bool:
    """A task: whether the last run differs if the earlier ones are played on the same copy of the plugin."""
    outcomes = []
    for runs in (range(_RUNS), range(_RUNS - 1, _RUNS)):
        with parcel.opened() as pair:
            outcomes.append(play_block(flags, Parcel(pair, copied=False), runs, INTERPRETER))
    return not (isinstance(outcomes[0], Block) and _alike([outcomes[0]], [outcomes[1]], slice(-1, None)))


def _counts_unavailable_arms(_: ProgressFlags, parcel: Parcel[Pair]) -> str:
    """A task: where regret is measured from an arm that could not be played, or ""."""
    with parcel.opened() as pair:
        world, rng = build_environment(pair.scenario), np.random.default_rng(0)
        if (available := world.problem.available) is None:
            return ""
        world.start(0, rng)
        for t in range(1, pair.horizon + 1):
            world.advance(t, rng)
            rewards = {arm: world.reward(arm, rng) for arm in map(int, np.flatnonzero(available))}
            regrets = {arm: world.regret(arm, reward) for arm, reward in rewards.items()}
            best = min(regrets, key=regrets.__getitem__)
            names_one = overrides(pair.scenario.cls, Environment, "best_arm")
            if names_one and not available[world.best_arm()]:
                return f"{pair.scenario.name}, round {t}: `best_arm` is not available"
            absent = map(int, np.flatnonzero(~available))
            if regrets[best] > 1e-9 and any(world.regret(arm, rewards[best]) == 0 for arm in absent):
                return f"{pair.scenario.name}, round {t}: regret is measured from an arm that is not available"
            world.update(best, rewards[best])
    return ""


def _examples(environment: Entry, given: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {**example, **given, "name": f"{environment.name} example {number}", "environment": environment.name}
        for number, example in enumerate(environment.item.examples, 1)
    ]


def _fitting(survey: Survey) -> list[Pair]:
    return [each.pair for each in survey.pairs if each.status is not Status.SKIPPED]


def _first(faults: Iterable[str]) -> str:
    return next(filter(None, faults), "")


def _failures(pairs: list[Pair], outcomes: list[Block | Failure]) -> list[str]:
    return [
        f"{pair.scenario.name} with horizon {pair.horizon}, {outcome}"
        for pair, outcome in zip(pairs, outcomes, strict=True)
        if isinstance(outcome, Failure)
    ]


def _alike(blocks: list[Block], others: list[Block | Failure], rows: slice = slice(None)) -> bool:
    return all(
        isinstance(other, Block) and np.array_equal(array[rows], other.arrays[name], equal_nan=True)
        for block, other in zip(blocks, others, strict=True)
        for name, array in block.arrays.items()
    )
