"""Plays one unit of work, in machine code or in the interpreter."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from banditbench.api.environment import Environment
from banditbench.compiler import kernels
from banditbench.compiler.backend import MachineCode
from banditbench.compiler.kernels import Recipe
from banditbench.engine import loop
from banditbench.engine.bridge import PythonEnd
from banditbench.engine.loop import BadValue, Stopped
from banditbench.engine.pair import Pair
from banditbench.engine.sheet import ROUND, ROW, STOP, Pulse, Sheet
from banditbench.engine.streams import new_generator, seek
from banditbench.errors import explained

USED_GLOBAL_STATE = (
    "it used the global random state (np.random.* or random.*), so its runs cannot be repeated; "
    "draw from the `rng` that it is given"
)


@dataclass(frozen=True)
class Mode:
    """How a pair is played. `bridged` is an interpreted policy in a compiled loop and environment."""

    kind: Literal["compiled", "bridged", "interpreted"]
    recipe: Recipe | None = None
    code: MachineCode | None = None
    note: str = ""  # why a class that asked to be compiled is not


@dataclass(frozen=True)
class Unit:
    pair: Pair
    runs: range
    mode: Mode

    @property
    def rounds(self) -> int:
        return len(self.runs) * self.pair.scenario.horizon


@dataclass(frozen=True)
class Block:
    """A unit's results: arrays with a row for each run."""

    runs: range
    arrays: dict[str, NDArray[Any]]
    seconds: float
    compiled: bool
    note: str


@dataclass(frozen=True)
class Failure:
    run: int
    round: int
    cause: str

    def __str__(self) -> str:
        return f"run {self.run}, round {self.round}: {self.cause}"


@dataclass(frozen=True)
class Unexplained:
    """Machine code raised. Only the interpreter can say why, or whether Python would have."""

    run: int
    round: int


def simulate(unit: Unit, pulse: Pulse, environment: Environment | None = None) -> Block | Failure | Unexplained:
    """`environment`, if given, is the scenario's, already built. It is left unchanged."""
    pair = unit.pair
    environment = environment or pair.scenario.build()
    sheet = Sheet(pair, environment, unit.runs, pulse)
    pulse[ROW] = pulse[ROUND] = 0
    try:
        seconds = _PLAYERS[unit.mode.kind](unit, environment, sheet)
    except Stopped:
        raise
    except _RaisedInMachineCode:
        return Unexplained(unit.runs[pulse[ROW]], int(pulse[ROUND]))
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, BadValue) else explained(error)
        return Failure(unit.runs[pulse[ROW]], int(pulse[ROUND]), cause)
    names = [name for name in vars(sheet) if name.startswith("trace_")] if pair.traced else []
    arrays = {name: getattr(sheet, name) for name in names or ("regret", "pulls", "totals")}
    return Block(unit.runs, arrays, seconds, unit.mode.kind == "compiled", unit.mode.note)


class _RaisedInMachineCode(Exception):
    pass


def _play_compiled(unit: Unit, environment: Environment, sheet: Sheet) -> float:
    assert unit.mode.recipe and unit.mode.code
    kernel, began = kernels.load(unit.mode.code), time.thread_time()
    for rows, instance in _instances(unit, environment, sheet):
        policy = unit.pair.build_policy(instance.problem, unit.runs[rows.start])
        layout = unit.mode.recipe.lay_out(policy, instance, sheet)
        if not kernel.run(layout.slots.ctypes.data, rows):
            raise Stopped if sheet.pulse[STOP] else _RaisedInMachineCode
    return time.thread_time() - began


def _play_bridged(unit: Unit, environment: Environment, sheet: Sheet) -> float:
    assert unit.mode.recipe and unit.mode.code
    kernel, python = kernels.load(unit.mode.code), PythonEnd(sheet.arms, sheet.pulse)
    python.rng, began = new_generator(), time.thread_time()
    for rows, instance in _instances(unit, environment, sheet):
        layout = unit.mode.recipe.lay_out(python.bridge, instance, sheet)
        with global_random_state_refused():
            for row in rows:
                sheet.pulse[ROW], sheet.pulse[ROUND] = row, 0
                python.policy = unit.pair.build_policy(instance.problem, unit.runs[row])
                seek(python.rng, sheet.policy_key, unit.runs[row])
                finished = kernel.run(layout.slots.ctypes.data, range(row, row + 1), calls_python=True)
                if python.error:
                    raise python.error
                if not finished or (sheet.refuses_nan and loop.holds_nan(python.policy)):
                    raise Stopped if sheet.pulse[STOP] else _RaisedInMachineCode
    return time.thread_time() - began


def _instances(unit: Unit, environment: Environment, sheet: Sheet) -> Iterator[tuple[range, Environment]]:
    """The sheet's rows with the environment that they play: one for all, or one drawn for each."""
    if not unit.pair.scenario.is_drawn:
        yield range(len(unit.runs)), environment
        return
    for row in range(len(unit.runs)):
        yield range(row, row + 1), _built_for(row, unit, sheet)


def _built_for(row: int, unit: Unit, sheet: Sheet) -> Environment:
    sheet.pulse[ROW], sheet.pulse[ROUND] = row, 0
    environment = unit.pair.scenario.build(unit.runs[row])
    problem = environment.problem
    if (problem.arms, problem.max_queries, problem.query_failure) != (
        sheet.arms,
        sheet.max_queries,
        sheet.query_failure,
    ):
        raise BadValue("the environment's arms and terms of queries must be the same in every run")
    return environment


def _play_interpreted(unit: Unit, _: Environment, sheet: Sheet) -> float:
    generators = new_generator(), new_generator(), new_generator()

    def play(row: int) -> None:
        with global_random_state_refused(), np.errstate(all="ignore"):  # the loop reports what matters
            environment = _built_for(row, unit, sheet)
            loop.play(unit.pair.build_policy(environment.problem, unit.runs[row]), environment, sheet, row, *generators)

    began = time.thread_time()
    for row in range(len(unit.runs)):
        try:
            play(row)
        except loop.NanInState:
            sheet.watches_nan, sheet.asked_in[:] = True, 0
            play(row)  # raises again, in the round where it began
            raise
    return time.thread_time() - began


_PLAYERS = {"compiled": _play_compiled, "bridged": _play_bridged, "interpreted": _play_interpreted}


@contextmanager
def global_random_state_refused() -> Iterator[None]:
    """Raise if the enclosed code draws from NumPy's or Python's global generator, and undo the draw."""
    numpy_state: Any = np.random.get_state()
    python_state = random.getstate()
    try:
        yield
    finally:
        numpy_after: Any = np.random.get_state()
        drew = not all(map(np.array_equal, numpy_after[1:], numpy_state[1:])) or random.getstate() != python_state
        if drew:
            np.random.set_state(numpy_state)
            random.setstate(python_state)
    if drew:
        raise BadValue(USED_GLOBAL_STATE)
