"""The checks of `banditbench plugin check`, for a plugin's own tests."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from banditbench.api.parts import DetectorPart
from banditbench.api.problem import Problem
from banditbench.engine.crew import Crew
from banditbench.engine.modes import Chooser, Rotation, disagreement
from banditbench.engine.simulate import USED_GLOBAL_STATE, Block, Failure, Mode, Unit
from banditbench.errors import InputError
from banditbench.registry.catalogue import BASES, Entry, Registry
from banditbench.suite.cells import Cell
from banditbench.suite.plan import Options, Plan, make_plan
from banditbench.suite.spelling import parse, spell

__all__ = ["Report", "check", "check_plugin"]

Target = str | os.PathLike[str] | type
_HORIZON, _RUNS = 600, 3
_SHORT_HORIZON, _SLOW_ROUND = 40, 1e-3  # for a plugin whose interpreted round takes over that many seconds
_ENVIRONMENTS = 2  # each one more costs a compilation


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
    for plugin in plugins:
        registry.add(plugin if isinstance(plugin, type) else Path(plugin))
    if isinstance(target, str) and not target.endswith(".py"):
        name, parameters = parse(target)
        entry = registry.find_class(name)
        return [_report(entry, parameters, registry, timed)]
    entries = registry.add(target if isinstance(target, type) else Path(target))
    return [_report(entry, {}, registry, timed) for entry in entries if entry.kind in BASES]


def _report(entry: Entry, parameters: dict[str, Any], registry: Registry, timed: bool) -> Report:
    suite = _suite(entry, parameters, registry)
    plan = make_plan(suite, Options(horizon=_HORIZON), registry)
    probes = _played(plan, _cells_at(_SHORT_HORIZON, suite, registry)[:1], range(1))
    if slow := any(isinstance(each, Block) and each.seconds > _SLOW_ROUND * _SHORT_HORIZON for each in probes):
        plan = make_plan(suite, Options(horizon=_SHORT_HORIZON), registry)
    brief = _cells_at(1, suite, registry)
    usual = [cell for cell in plan.cells if plan.environments[cell.pair.scenario.name].problem.arms > 1]
    usual = [cell for cell in usual if cell.status != "skipped"]
    edges = [
        cell for cell in (*plan.cells, *brief) if cell.status != "skipped" and not any(cell is each for each in usual)
    ]

    first, again = (_played(plan, usual, range(_RUNS)) for _ in range(2))
    last_alone = _played(plan, usual, range(_RUNS - 1, _RUNS))
    failures, edge_failures = _failures(usual, first), _failures(edges, _played(plan, edges, range(1)))
    unrepeatable = not failures and not _alike(first, again, slice(None))
    shared = not failures and not unrepeatable and not _alike(first, last_alone, slice(-1, None))
    faults = {
        "runs, with arms in range and no NaN": next((each for each in failures if USED_GLOBAL_STATE not in each), ""),
        "no global random state": next((each for each in failures if USED_GLOBAL_STATE in each), ""),
        "one arm, and a horizon of 1": next((each for each in edge_failures if USED_GLOBAL_STATE not in each), ""),
    }
    if failures:
        return Report(entry.name, faults, None, compiled=False)
    faults["same seed, same run"] = "two runs differ; draw only from `rng`" if unrepeatable else ""
    faults["no state shared between runs"] = (
        "a run depends on those before it; keep state in fields that __init__ sets" if shared else ""
    )
    if entry.item.compiled:
        faults["compiled equals interpreted"] = next(filter(None, _compile_faults(plan, usual + edges, entry)), "")
    compiled = entry.item.compiled and not faults["compiled equals interpreted"]
    return Report(entry.name, faults, _speed(suite, registry, compiled, slow) if timed else None, compiled)


class Listener(Rotation):
    """Plays each arm in turn, and skips one after each alarm, so that a detector's answers show in the results."""

    name = "listener"

    def __init__(self, problem: Problem, detector: DetectorPart) -> None:
        super().__init__(problem)
        self.detector, self.alarms = detector(problem), 0

    def select(self, t: int, rng: np.random.Generator) -> int:
        return (t + self.alarms) % self.arms

    def update(self, arm: int, reward: float) -> None:
        if self.detector.observe(arm, reward):
            self.alarms += 1
            self.detector.forget(arm)


def _suite(entry: Entry, parameters: dict[str, Any], registry: Registry) -> dict[str, Any]:
    """An environment on its own examples, or a policy on those of the first environments that it fits."""

    def examples(environment: Entry, given: dict[str, Any]) -> list[dict[str, Any]]:
        return [
            {**example, **given, "name": f"{environment.name} example {number}", "environment": environment.name}
            for number, example in enumerate(environment.item.examples, 1)
        ]

    if entry.kind == "environment":
        return {"policies": [Rotation], "scenarios": examples(entry, parameters)}
    tested = {**parameters, "name": entry.name}
    if entry.kind == "detector":
        tested = {"name": Listener, "detector": spell(entry.name, parameters)}
    suite: dict[str, Any] = {"policies": [tested], "scenarios": []}
    environments = sorted(registry.entries("environment"), key=lambda each: each.origin != entry.origin)
    fitting, misfit = [], None
    for environment in environments:
        try:
            make_plan(suite | {"scenarios": examples(environment, {})}, Options(horizon=_HORIZON), registry)
            fitting.append(environment)
        except InputError as error:  # the first says most: later ones may be faults of other plugins
            misfit = misfit or error
        if len(fitting) == _ENVIRONMENTS:
            break
    if misfit and not fitting:
        raise InputError(str(misfit).removeprefix("the suite: "))
    return suite | {"scenarios": [scenario for each in fitting for scenario in examples(each, {})]}


def _cells_at(horizon: int, suite: dict[str, Any], registry: Registry) -> list[Cell]:
    try:
        return [cell for cell in make_plan(suite, Options(horizon=horizon), registry).cells if cell.status != "skipped"]
    except InputError:  # declining a short horizon is no fault
        return []


def _played(plan: Plan, cells: list[Cell], runs: range) -> list[Any]:
    """The cells' outcomes in the interpreter, in a process that has played nothing before."""
    with Crew(1, plan.modules, {}) as crew:
        return [crew.perform(Unit(cell.pair, runs, Mode("interpreted"))) for cell in cells]


def _failures(cells: list[Cell], outcomes: list[Any]) -> list[str]:
    return [
        f"{cell.pair.scenario.name} with horizon {cell.pair.scenario.horizon}, {outcome}"
        for cell, outcome in zip(cells, outcomes, strict=True)
        if isinstance(outcome, Failure)
    ]


def _alike(blocks: list[Block], others: list[Any], rows: slice) -> bool:
    return all(
        isinstance(other, Block) and np.array_equal(array[rows], other.arrays[name], equal_nan=True)
        for block, other in zip(blocks, others, strict=True)
        for name, array in block.arrays.items()
    )


def _compile_faults(plan: Plan, cells: list[Cell], entry: Entry) -> Iterator[str]:
    pairs = [cell.pair for cell in cells if cell.status == "ok" and cell.pair.scenario.horizon > 1]
    with Crew(2, plan.modules, plan.environments) as crew:
        modes = Chooser(crew, plan.environments).modes(pairs, [0] * len(pairs))
    for pair, mode in zip(pairs, modes, strict=True):
        yield disagreement(pair, mode, pair.scenario.horizon, _RUNS) if mode.kind == "compiled" else mode.note


def _speed(suite: dict[str, Any], registry: Registry, compiled: bool, slow: bool) -> float | None:
    plan = make_plan(suite, Options(horizon=10_000 if compiled else _SHORT_HORIZON if slow else 2_000), registry)
    pair = next(cell.pair for cell in plan.cells if cell.status != "skipped")
    runs = range(100 if compiled and not slow else 1)
    with Crew(1, plan.modules, plan.environments) as crew:
        [mode] = Chooser(crew, plan.environments).modes([pair], [len(runs) * pair.scenario.horizon])
        outcome = crew.perform(unit := Unit(pair, runs, mode))
    return outcome.seconds / unit.rounds * 1e9 if isinstance(outcome, Block) else None
