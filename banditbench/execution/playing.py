"""Plays a block of runs, in machine code or in the interpreter."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy
from banditbench.compiler import Uncompilable, kernels
from banditbench.compiler.backend import MachineCode
from banditbench.compiler.kernels import KernelSpec
from banditbench.compiler.layout import Layout
from banditbench.execution.heeding import caution_for_late_rewards
from banditbench.execution.parcels import Parcel
from banditbench.model.pairs import Pair
from banditbench.model.status import Engine
from banditbench.provenance.watching import watching
from banditbench.simulation import loop
from banditbench.simulation.bridge import PythonEnd
from banditbench.simulation.building import build_environment, build_policy, environment_to_read
from banditbench.simulation.loop import BadValue, Stopped
from banditbench.simulation.outcomes import Block, Unexplained
from banditbench.simulation.progress import ROUND, RUN, STOP, ProgressFlags, announce_build
from banditbench.simulation.randomness import OWN_GENERATOR, OwnGenerators, global_random_state_refused
from banditbench.simulation.recorder import Recorder
from banditbench.simulation.stage import Guard
from banditbench.simulation.streams import new_generator, seek


@dataclass(frozen=True)
class Mode:
    """How a pair is played.

    Attributes:
        obstacles: Why a class that asked to be compiled is not.
        bridges_a_plugin: Whether the machine code around an interpreted policy is of an environment from outside.
        sources: What another machine needs to compile it again; see `reach.sources_of`.
    """

    engine: Engine
    spec: KernelSpec | None = None
    code: MachineCode | None = None
    obstacles: tuple[str, ...] = ()
    bridges_a_plugin: bool = False
    sources: dict[str, str] = field(default_factory=dict, compare=False)

    def because(self, *obstacles: str) -> "Mode":
        return replace(self, obstacles=obstacles)

    @property
    def note(self) -> str:
        """The first obstacle, for a result's table, if there is one."""
        if len(self.obstacles) < 2:
            return "".join(self.obstacles)
        reason, *source = self.obstacles[0].splitlines()
        return "\n".join([f"{reason} (`banditbench plugin check` lists {len(self.obstacles) - 1} more)", *source])


INTERPRETER = Mode(Engine.INTERPRETED)


@dataclass(frozen=True)
class Unit:
    """What a worker is given to do at a time."""

    pair: Pair
    runs: range
    mode: Mode

    @property
    def rounds(self) -> int:
        return len(self.runs) * self.pair.scenario.horizon


def play_block(flags: ProgressFlags, parcel: Parcel[Pair], runs: range, mode: Mode) -> Block | Unexplained:
    """A task. Plugins from outside are watched, so that the block says what they read."""
    if parcel.is_built_in:
        return _Player(flags, parcel, runs, mode).block()
    with watching(parcel.files) as watch:
        outcome = _Player(flags, parcel, runs, mode).block()
    if not isinstance(outcome, Block):
        return outcome
    return replace(
        outcome, inputs=watch.states, doubt=f"it holds {parcel.uncopyable}" if parcel.uncopyable else watch.doubt
    )


class _MachineCodeRaised(Exception):
    pass


class _Player:
    def __init__(self, flags: ProgressFlags, parcel: Parcel[Pair], runs: range, mode: Mode) -> None:
        self._flags, self._parcel, self._runs, self._mode = flags, parcel, runs, mode
        self._kernel = kernels.load(mode.code) if mode.code else None
        self._layout: Layout | None = None
        self._laid_out: tuple[object, object] = None, None
        with parcel.opened() as pair:
            announce_build(flags, runs.start)
            self._is_drawn, self._policy_class = pair.is_drawn, pair.policy.cls
            self._caution = caution_for_late_rewards(pair.policy.cls) if pair.scenario.timing.is_late else ""
            self._first_environment = environment_to_read(pair.scenario)
            self._recorder = Recorder(pair, self._first_environment, runs, flags)
        # Machine code plays a copy of the environment, but for the arrays that it shows to a policy in Python.
        shows_arrays = mode.engine is Engine.BRIDGED and bool(Guard(self._first_environment).places)
        is_changed = shows_arrays or mode.engine is Engine.INTERPRETED
        self._environment_for = build_environment if is_changed else environment_to_read

    def block(self) -> Block | Unexplained:
        began = time.thread_time()
        try:
            match self._mode.engine:
                case Engine.COMPILED:
                    self._play_compiled()
                case Engine.BRIDGED:
                    self._play_bridged()
                case Engine.INTERPRETED:
                    self._play_interpreted()
        except (_MachineCodeRaised, Uncompilable) as cause:
            return Unexplained(int(self._flags[RUN]), int(self._flags[ROUND]), str(cause))
        return Block(
            runs=self._runs,
            arrays=self._recorder.arrays(self._policy_class, self._first_environment),
            seconds=time.thread_time() - began,
            engine=self._mode.engine,
            note=self._mode.note,
            caution=self._caution,
        )

    def _play_compiled(self) -> None:
        """Machine code copies the objects for each run, so one build serves all runs unless it draws."""
        rows = range(len(self._runs))
        for group in [range(row, row + 1) for row in rows] if self._is_drawn else [rows]:
            with self._built(group.start) as (policy, environment):
                self._run_kernel(policy, environment, group)

    def _play_bridged(self) -> None:
        python = PythonEnd(self._recorder.arms, self._flags)
        python.rng = new_generator()
        reports, self._recorder.policy_reports = self._recorder.policy_reports, False  # not across the bridge
        with global_random_state_refused():
            for row, run in enumerate(self._runs):
                with self._built(row) as (python.policy, environment):
                    seek(python.rng, self._recorder.policy_key, run)
                    try:
                        self._run_kernel(python.bridge, environment, range(row, row + 1))
                    finally:
                        if python.error:
                            raise python.error
                    if self._recorder.refuses_nan and loop.holds_nan(python.policy):
                        raise _MachineCodeRaised("a field became NaN")
                    if reports:
                        loop.note_metrics(python.policy.metrics(), self._recorder.policy_metrics, row)

    def _play_interpreted(self) -> None:
        generators = new_generator(), new_generator(), new_generator()

        def play(row: int) -> None:
            # NumPy's warnings are off, since the loop reports what matters.
            with global_random_state_refused(), np.errstate(all="ignore"), self._built(row) as (policy, environment):
                loop.play(policy, environment, self._recorder, row, *generators)

        for row in range(len(self._runs)):
            try:
                play(row)
            except loop.NanInState:
                self._recorder.watches_nan, self._recorder.asked_in[:] = True, 0
                play(row)  # raises again, in the round where it began
                raise

    def _run_kernel(self, policy: Policy, environment: Environment, rows: range) -> None:
        assert self._mode.spec and self._kernel
        is_new = self._laid_out[0] is not policy or self._laid_out[1] is not environment  # a bridge serves many runs
        if is_new or not self._layout:
            self._layout = self._mode.spec.lay_out(policy, environment, self._recorder, self._layout)
            self._laid_out = policy, environment
        if reason := self._kernel.run(self._layout.slots.ctypes.data, rows, self._mode.engine is Engine.BRIDGED):
            raise Stopped if self._flags[STOP] else _MachineCodeRaised(reason)

    @contextmanager
    def _built(self, row: int) -> Iterator[tuple[Policy, Environment]]:
        """A row's policy and environment, from a copy of the plugins that no other build has touched."""
        run, recorder = self._runs[row], self._recorder
        announce_build(self._flags, run)
        with self._parcel.opened() as pair:
            environment = self._environment_for(pair.scenario, run)
            problem = environment.problem
            terms = problem.arms, problem.max_queries, problem.query_failure
            if terms != (recorder.arms, recorder.max_queries, recorder.query_failure):
                raise BadValue("the environment's arms and terms of queries must be the same in every run")
            recorder.watch(environment)
            policy, guard = build_policy(pair, problem, run), Guard(environment)
            generators = None
            # One run shows it, and machine code can draw from no other generator.
            if run == 0 and not self._parcel.is_built_in and self._mode.engine is not Engine.COMPILED:
                plugins = (policy, pair.policy.is_drawn), (environment, pair.scenario.is_drawn)
                generators = OwnGenerators(*(plugin for plugin, was_given_rng in plugins if not was_given_rng))
            yield policy, environment
            if fault := guard.fault():
                raise BadValue(fault)
            if generators and generators.were_used:
                self._caution = OWN_GENERATOR
