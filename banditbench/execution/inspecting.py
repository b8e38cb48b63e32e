"""The tasks that build an environment or a policy once, and report on it in plain values."""

import json
from dataclasses import dataclass
from typing import Any

from banditbench.api.detector import Detector
from banditbench.api.environment import Environment
from banditbench.api.errors import InputError, Unsuitable
from banditbench.api.history import About
from banditbench.api.policy import Policy
from banditbench.api.problem import Hints, Problem
from banditbench.execution.heeding import why_not_for_changing_arms
from banditbench.execution.parcels import Parcel
from banditbench.model.labels import to_json
from banditbench.model.pairs import Pair, Scenario, overrides
from banditbench.model.planned import Built
from banditbench.model.variables import When
from banditbench.provenance.blame import explained
from banditbench.provenance.digests import Digest
from banditbench.simulation.building import build_environment, build_policy, environment_to_read, with_timing
from banditbench.simulation.loop import BadValue, holds_nan
from banditbench.simulation.progress import ProgressFlags, announce_build
from banditbench.simulation.randomness import global_random_state_refused
from banditbench.simulation.recorder import offered_by
from banditbench.simulation.stage import Stage, check_arrays

MOST_ARMS = 100_000


@dataclass(frozen=True, kw_only=True)
class EnvironmentFacts:
    """`environment` is there only if it is built in."""

    built: Built
    declared: dict[str, Any]
    about: About
    offers: frozenset[When]
    environment: Environment | None


@dataclass(frozen=True, kw_only=True)
class PolicyFacts:
    built: Built
    told: tuple[str, ...]
    holds_nan: bool


def inspect_environment(
    flags: ProgressFlags, parcel: Parcel[Scenario], left_open: list[str], stated_horizon: int
) -> EnvironmentFacts | InputError:
    """A task. An InputError is returned, since it is the user's to mend and no fault of the plugin."""
    _refuse_iterators(parcel)
    with parcel.opened() as scenario:
        announce_build(flags, 0)
        try:
            with global_random_state_refused():
                environment = build_environment(scenario)
            _check(environment, scenario, stated_horizon)
        except (ValueError, BadValue) as error:
            return InputError(str(error))
        except OSError as error:
            return InputError(explained(error))
        problem = with_timing(environment.problem, scenario.timing)
        declared = {name: each for name, each in vars(problem).items() if name not in ("hints", *Stage._fields)}
        declared |= {f"has_{name}": getattr(problem, name) is not None for name in Stage._fields}
        return EnvironmentFacts(
            built=_as_built(environment, left_open, parcel),
            declared=_in_plain_values(declared),
            about=_about(environment, scenario),
            offers=offered_by(environment),
            environment=environment if parcel.is_built_in else None,
        )


def inspect_policy(
    flags: ProgressFlags, parcel: Parcel[Pair], left_open: list[str]
) -> PolicyFacts | Unsuitable | InputError:
    """A task. The two errors are returned, since neither is a fault of the plugin."""
    _refuse_iterators(parcel)
    with parcel.opened() as pair:
        if overrides(pair.policy.cls, Policy, "foresee") and not overrides(pair.scenario.cls, Environment, "best_arm"):
            return Unsuitable("needs an environment that can name its best arm")
        announce_build(flags, 0)
        problem = environment_to_read(pair.scenario).problem
        if problem.available is not None and (reason := why_not_for_changing_arms(pair.policy)):
            return Unsuitable(reason)
        hints = Hints(problem.hints)
        try:
            with global_random_state_refused():
                policy = build_policy(pair, problem, hints=hints)
        except Unsuitable as reason:
            return Unsuitable(str(reason.args[0]) if reason.args else "does not fit")
        except InputError as error:
            return InputError(str(error))
        built = _as_built(policy, left_open, parcel)
        return PolicyFacts(built=built, told=tuple(sorted(hints.read)), holds_nan=holds_nan(policy))


def _refuse_iterators(parcel: Parcel[Any]) -> None:
    if parcel.holds_iterator:
        raise BadValue(
            f"it keeps {parcel.uncopyable} on a class or a module, which each run would take over from the last; "
            "make it in __init__"
        )


def _check(environment: Environment, scenario: Scenario, stated_horizon: int) -> None:
    problem = getattr(environment, "problem", None)
    if not isinstance(problem, Problem) or problem.horizon != scenario.horizon:
        raise InputError(f"{scenario.cls.__name__}.__init__ must set self.problem, with the horizon that it is given")
    if not 1 <= problem.arms <= MOST_ARMS:
        raise InputError(f"it has {problem.arms:,} arms, and the limits are 1 and {MOST_ARMS:,}")
    check_arrays(problem)
    for name, reading in scenario.readings.items():
        if reading.is_bare_column and problem.arms == 1:
            raise InputError(
                f"{name}: {reading.source}: with one value in each line it has one arm, and every policy would be "
                "best; put the arms' values on one line, or give the column a title if one arm is meant"
            )
    if problem.query_prices and len(problem.query_prices) < problem.max_queries:
        raise InputError(f"query_prices: it should have one for each of the {problem.max_queries} queries allowed")
    if environment.last_event > max(stated_horizon, scenario.horizon):
        raise InputError(
            f"it has a segment or change in round {environment.last_event}, after the horizon, {stated_horizon}"
        )


def _about(environment: Environment, scenario: Scenario) -> About:
    """In plain values. It has a summary only if a table came from outside the suite, where it could be misread."""
    about, arms = getattr(environment, "about", None), environment.problem.arms
    about = about if isinstance(about, About) else About()
    readings = map(str, scenario.readings.values())
    return About(
        summary="; ".join([str(about.summary or f"{arms:,} arms"), *readings]) if scenario.readings else "",
        arm_names=list(map(str, about.arm_names))[:arms],
        notice=str(about.notice),
        doubt=str(about.doubt),
    )


def _as_built(plugin: object, left_open: list[str], parcel: Parcel[Any]) -> Built:
    chosen = {name: value for name in left_open if (value := _chosen_value(plugin, name)) is not None}
    if parcel.is_built_in:
        return Built(chosen=chosen)
    digest = Digest(plugin)
    doubt = f"it holds {digest.unreadable[0]}" if digest.unreadable else ""
    return Built(chosen=_in_plain_values(chosen), state=digest.text, doubt=doubt)


def _chosen_value(plugin: object, parameter: str) -> Any:
    """What a plugin made of a parameter that was left as None: as it states, or as the field of that name holds."""
    if parameter in (stated := getattr(plugin, "chosen_defaults", {})):
        return stated[parameter]
    field = getattr(plugin, parameter, None)
    if isinstance(field, Policy | Detector):
        return getattr(field, "name", None)
    return field if isinstance(field, int | float | str | tuple) else None


def _in_plain_values(values: dict[str, Any]) -> dict[str, Any]:
    """Without any class of the plugin's, which could not leave a worker."""
    plain: dict[str, Any] = json.loads(to_json(values))
    return plain
