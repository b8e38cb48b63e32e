"""`banditbench.challenge`: searches for the scenarios where a policy does worst against its rivals."""

import itertools
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from annotated_types import Ge, Le

from banditbench.analysis.estimates import quotient
from banditbench.api.errors import InputError
from banditbench.api.parameters import Floats, Probability
from banditbench.execution.options import ExecutionOptions
from banditbench.execution.runner import Runner, Stage
from banditbench.execution.survey import survey_of
from banditbench.execution.trial import ROTATION
from banditbench.model.pairs import Variant
from banditbench.model.section import Section
from banditbench.model.variables import COST
from banditbench.studies.conducting import conduct
from banditbench.studies.found import FOUND, MARK, found_suite
from banditbench.studies.racing import parent_among, race
from banditbench.studies.running import as_list, warn_of
from banditbench.studies.scoring import Scorer, trial_of
from banditbench.studies.tuning import tuned
from banditbench.studies.worlds import World, can_move, step_from
from banditbench.suite.expand import entrants_in
from banditbench.suite.knobs import with_values
from banditbench.suite.plan import Plan, SuiteOptions, make_plan
from banditbench.suite.sections import Runs
from banditbench.suite.source import SuiteLike
from banditbench.suite.writing import as_toml, write_suite
from banditbench.system.limits import explaining_lack_of_memory
from banditbench.system.outputs import check_output

if TYPE_CHECKING:
    import xarray as xr

_SEARCH_RUNS = 16  # for a scenario, on average
_FIRST_SHARE = 0.1  # of the budget; the rest goes in steps from the worst so far


class ChallengeOptions(Section):
    """`challenge` describes each."""

    budget: Annotated[int, Ge(1), Le(10**6)] = 600
    keep: Annotated[int, Ge(1), Le(1000)] = 3
    runs: Runs = 400
    trifle: Probability = 0.001

    @classmethod
    def given_among(cls, **values: Any) -> Self:
        return cls.read({name: value for name, value in values.items() if value is not None})


@explaining_lack_of_memory()
def challenge(
    suite: SuiteLike,
    policy: str | type,
    against: Any,
    *,
    output: str | os.PathLike[str] | None = None,
    budget: int | None = None,
    keep: int | None = None,
    runs: int | None = None,
    trifle: float | None = None,
    tune: bool | None = None,
    horizon: int | None = None,
    seed: int | None = None,
    scenarios: str | Sequence[str] = (),
    plugins: Any = (),
    jobs: int | None = None,
    cache: bool = True,
    timeout: float | None = None,
    scheduler: Any = None,
    wait: float = ExecutionOptions.wait,
) -> "xr.Dataset":
    """Search from a suite's scenarios for those where a policy does worst, and return fresh runs of them.

    Args:
        policy: A label or a class.
        against: Its rivals. In each scenario it is held against the best of them.
        output: Write the scenarios to this suite file.
        budget: How many scenarios to try. Default: 600.
        keep: How many of the worst to keep. Default: 3.
        runs: How many fresh runs confirm each. Default: 400.
        trifle: This share of the regret of playing the arms in turn is added to both sides, so that a large ratio
            of tiny regrets does not count. Default: 0.001.

    The other arguments are those of `run`.
    """
    options = ChallengeOptions.given_among(budget=budget, keep=keep, runs=runs, trifle=trifle)
    changes = SuiteOptions(
        tune=tune, horizon=horizon, seed=seed, scenarios=as_list(scenarios), plugins=as_list(plugins)
    )
    with Runner(ExecutionOptions(jobs=jobs, cache=cache, timeout=timeout, scheduler=scheduler, wait=wait)) as runner:
        path = None if output is None else Path(output).expanduser()
        dataset = challenged(suite, changes, [policy, *as_list(against)], options, path, runner)
    warn_of(dataset, runner)
    return dataset


def challenged(
    suite: SuiteLike,
    changes: SuiteOptions,
    policies: list[Any],
    options: ChallengeOptions,
    output: Path | None,
    runner: Runner,
) -> "xr.Dataset":
    """The first of `policies` is challenged by the others."""
    plan = _plan_for(suite, changes, policies)
    inputs = [plan.source.file] if plan.source.file else []
    if output:
        check_output(output, FOUND, inputs)
    survey_of(plan, runner.local)  # so that bad input is refused before the work
    search = _Search(tuned(plan, runner), options, runner)
    worst = search.worst()[: options.keep]
    found = found_suite(plan, worst, search.best_rivals(worst), options.runs)
    if output:
        write_suite(output, FOUND, as_toml(found, MARK, list(plan.registry.sources()), output.parent), inputs)
    return conduct(make_plan(found, SuiteOptions(), plan.registry), runner)


def _plan_for(suite: SuiteLike, changes: SuiteOptions, policies: list[Any]) -> Plan:
    """The suite's scenarios that can move, with these policies as they are spelled."""
    if len(policies) < 2:
        raise InputError("against: give at least one rival")
    plan = make_plan(suite, replace(changes, add=policies))
    entrants = [each for policy in policies for each in entrants_in(policy, plan.registry, Path(), plan.suite.tune)]
    labels = [each.variant.label for each in entrants]
    if len(set(labels)) < len(labels):
        raise InputError(f"against: '{max(labels, key=labels.count)}' is given twice")
    if not (scenarios := [each for each in plan.scenarios if can_move(each.cls)]):
        raise InputError(
            f"{plan.source.place}: a challenge cannot change its environment '{plan.scenarios[0].cls.name}'. For that, "
            "an environment gives a parameter a `Tune` range, or defines `neighbour`"
        )
    changed = plan.suite.model_copy(update={"trace": []})
    return replace(plan, suite=changed, scenarios=scenarios, held_out=[], entrants=entrants, claims=[], figures=[])


class _Search:
    def __init__(self, plan: Plan, options: ChallengeOptions, runner: Runner) -> None:
        self._plan, self._options = plan, options
        self._scorer = Scorer(runner, COST, Stage.SEARCHING, plan.stated_horizons)
        self._rng = np.random.default_rng(plan.suite.seed)
        self._names = (name for n in itertools.count(1) if (name := f"try-{n}") not in plan.stated_horizons)

    def worst(self) -> list[World]:
        starts = [World(each.name, each.name, each) for each in self._plan.scenarios]
        costs = self._costs(starts, 1)
        starts = [each for each, row in zip(starts, costs, strict=True) if row[0] >= 0 and (row[1:-1] >= 0).any()]
        if not starts:
            raise InputError(f"{self._plan.source.place}: there is no scenario that the policy and a rival both play")
        steps = range(math.ceil(_FIRST_SHARE * self._options.budget))
        first = [*starts, *(self._step_from(starts[i % len(starts)]) for i in steps)]
        heats = race(first, self._breed, self._options.budget, _SEARCH_RUNS, most_finalists=8 * self._options.keep)
        try:
            asked = next(heats)
            while True:
                asked = heats.send(self._losses(*asked))
        except StopIteration as end:
            ranked: list[World] = end.value
        return [each for each, loss in zip(ranked, self._losses(ranked, 1), strict=True) if loss < math.inf] or starts

    def best_rivals(self, worlds: list[World]) -> list[str]:
        places = np.nanargmin(self._costs(worlds, 3 * _SEARCH_RUNS)[:, 1:-1], axis=1)
        return [self._plan.entrants[1 + place].variant.label for place in places]

    def _costs(self, worlds: list[World], runs: int) -> Floats:
        """A row for each world: the policy's mean, its rivals', and that of playing the arms in turn; or NaN."""
        trials = [(trial_of(each.scenario, policy), runs) for each in worlds for policy in self._policies_in(each)]
        means: Floats = np.reshape(self._scorer.samples(trials), (len(worlds), -1, runs)).mean(axis=-1)
        return means.clip(min=0)

    def _losses(self, worlds: list[World], runs: int) -> list[float]:
        """The best rival's cost over the policy's. It is infinite where they cannot play, or nothing is lost."""
        costs = self._costs(worlds, runs)
        trifle = self._options.trifle * np.nan_to_num(costs[:, -1])
        losses = quotient(np.fmin.reduce(costs[:, 1:-1], axis=1) + trifle, costs[:, 0] + trifle)
        return [math.inf if math.isnan(each) else each for each in losses.tolist()]

    def _policies_in(self, world: World) -> list[Variant]:
        """Tuning anew for each world would take too long, so it keeps the settings of its origin."""
        variants = [each.variant for each in self._plan.entrants]
        settings = [self._plan.tuned.get((world.origin, each.label)) for each in variants]
        pairs = zip(variants, settings, strict=True)
        return [*(with_values(each, setting.chosen) if setting else each for each, setting in pairs), ROTATION]

    def _breed(self, worst: list[World], count: int) -> list[World]:
        return [self._step_from(parent_among(worst, self._rng)) for _ in range(count)]

    def _step_from(self, world: World) -> World:
        return step_from(world, next(self._names), self._plan.registry, self._rng)
