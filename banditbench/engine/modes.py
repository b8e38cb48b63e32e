"""Decides how each pair is played, and compiles what that needs."""

import gc
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import wait
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy
from banditbench.api.problem import Problem
from banditbench.compiler import Uncompilable, kernels
from banditbench.compiler.backend import MachineCode
from banditbench.compiler.kernels import Cookbook, Recipe
from banditbench.engine.bridge import PythonEnd
from banditbench.engine.crew import Crew
from banditbench.engine.pair import Pair, Variant
from banditbench.engine.sheet import Pulse, Sheet, new_pulse
from banditbench.engine.simulate import Block, Mode, Unit, simulate

# Code for one fixed size is about twice as fast, and takes half a second to make.
_ROUNDS_WORTH_PINNING = 1_000_000
_MOST_PINNED_SIZES = 12
# Compiled code first plays a few rounds beside the interpreter: fewer where rounds are costly.
_TRIAL_ROUNDS = 200
_TRIAL_WORK = 200_000


class Chooser:
    """Gives each pair the fastest mode that works: compiled, else bridged, else interpreted."""

    def __init__(
        self, crew: Crew, environments: Mapping[str, Environment], waiting: Callable[[], None] = lambda: None
    ) -> None:
        self._crew, self._environments, self._waiting = crew, environments, waiting
        self._cookbook = Cookbook()
        self._verdicts: dict[tuple[str, str], str] = {}

    def modes(self, pairs: Sequence[Pair], rounds: Sequence[int]) -> list[Mode]:
        modes = [Mode("interpreted")] * len(pairs)
        arms = (self._environments[pair.scenario.name].problem.arms for pair in pairs)
        work = [count * max(1, each // 10) for count, each in zip(rounds, arms, strict=True)]  # in rounds of few arms
        for bridged in (False, True):
            recipes = {}
            for i, pair in enumerate(pairs):
                policy_fits = bridged or pair.policy.compiled
                if modes[i].kind == "interpreted" and pair.scenario.cls.compiled and policy_fits:
                    try:
                        recipes[i] = self._recipe(pair, bridged)
                    except Uncompilable as reason:
                        modes[i] = Mode("interpreted", note=str(reason))
            recipes = _pinned_where_it_pays(recipes, work)
            codes = self._compile(set(recipes.values()))
            for i, recipe in recipes.items():
                code, note = codes[recipe], modes[i].note
                if isinstance(code, MachineCode):
                    modes[i] = Mode("bridged" if bridged else "compiled", recipe, code, note)
                if objection := code if isinstance(code, str) else self._verdict(pairs[i], modes[i]):
                    modes[i] = Mode("interpreted", note=note or objection)
        return modes

    def _recipe(self, pair: Pair, bridged: bool) -> Recipe:
        environment, pulse = self._environments[pair.scenario.name], new_pulse()
        policy = PythonEnd(0, pulse).bridge if bridged else pair.build_policy(environment.problem)
        recipe = self._cookbook.recipe(policy, environment, Sheet(pair, environment, range(0), pulse))
        return recipe.for_any_size() if pair.scenario.is_drawn else recipe  # sizes may differ between runs

    def _compile(self, recipes: set[Recipe]) -> dict[Recipe, MachineCode | str]:
        """The code for each recipe, or why there is none. Programs compile side by side."""
        codes: dict[Recipe, MachineCode | str] = {}
        missing = defaultdict(list)
        for recipe in recipes:
            if code := kernels.find(recipe):
                codes[recipe] = code
            else:
                missing[recipe.program].append(recipe)
        builds = {self._crew.submit_to_process(build, batch): batch for batch in missing.values()}
        while builds and wait(builds, timeout=0.1).not_done:
            self._waiting()
        for future, batch in builds.items():
            if error := future.exception():
                codes.update(dict.fromkeys(batch, str(error) or repr(error)))
                continue
            for recipe, code in zip(batch, future.result(), strict=True):
                kernels.keep(recipe, code)
                codes[recipe] = code
        return codes

    def _verdict(self, pair: Pair, mode: Mode) -> str:
        """Why this code must not be used, or nothing. One scenario speaks for all that share a program."""
        assert mode.recipe and mode.code
        environment = self._environments[pair.scenario.name]
        if mode.kind == "bridged":  # it is the environment that is on trial
            pair = replace(pair, policy=Variant(Rotation.name, Rotation, {}))
        key = mode.recipe.program, pair.policy.label
        if key not in self._verdicts:
            work = environment.problem.arms * max(10, (1 + (environment.problem.order or 0)) ** 2)
            rounds = min(pair.scenario.horizon, _TRIAL_ROUNDS, _TRIAL_WORK // work)
            self._verdicts[key] = disagreement(pair, mode, rounds)
        return self._verdicts[key]


def disagreement(pair: Pair, mode: Mode, rounds: int, runs: int = 1) -> str:
    """How the first rounds of the first runs differ between `mode` and the interpreter, or nothing."""
    pair = replace(pair, scenario=replace(pair.scenario, checkpoints=tuple(range(rounds + 1))))
    fast, plain = (simulate(Unit(pair, range(runs), each), new_pulse()) for each in (mode, Mode("interpreted")))
    if not isinstance(plain, Block):
        return "" if not isinstance(fast, Block) else f"it fails when interpreted, in {plain}"
    if not isinstance(fast, Block):
        return getattr(fast, "cause", f"machine arithmetic could not follow Python's in round {fast.round}")
    for name, expected in plain.arrays.items():
        alike = np.isclose(fast.arrays[name], expected, rtol=1e-9, atol=0, equal_nan=True)
        if not alike.all():
            where = f"from round {alike.all(axis=0).argmin()}" if name == "regret" else f"within {rounds} rounds"
            return f"its compiled and interpreted runs differ {where}"
    return ""


def build(recipes: list[Recipe], _: Pulse) -> list[MachineCode]:
    """Runs in a worker process, where pausing the garbage collector saves a sixth of the time."""
    gc.disable()
    try:
        return kernels.build(recipes)
    finally:
        gc.enable()


def _pinned_where_it_pays(recipes: dict[int, Recipe], rounds: Sequence[int]) -> dict[int, Recipe]:
    work: dict[str, Counter[Recipe]] = defaultdict(Counter)
    for i, recipe in recipes.items():
        work[recipe.program][recipe] += rounds[i]
    worthy = {
        recipe
        for sizes in work.values()
        for recipe, total in sizes.most_common(_MOST_PINNED_SIZES)
        if total >= _ROUNDS_WORTH_PINNING
    }
    return {i: recipe if recipe in worthy else recipe.for_any_size() for i, recipe in recipes.items()}


class Rotation(Policy):
    """Plays each arm in turn, to put an environment on trial."""

    name = "each-arm-in-turn"
    compiled = True

    def __init__(self, problem: Problem) -> None:
        self.arms = problem.arms

    def select(self, t: int, rng: Generator) -> int:
        return t % self.arms
