"""Builds each environment and each policy once, to learn before any work whether they fit."""

from dataclasses import dataclass, field, replace
from typing import Any

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy, overrides
from banditbench.api.problem import Hints, Problem
from banditbench.engine.loop import BadValue, holds_nan
from banditbench.engine.pair import Pair, Scenario
from banditbench.engine.simulate import global_random_state_refused
from banditbench.errors import InputError, Unsuitable, explained, located
from banditbench.fingerprint import Fingerprint
from banditbench.registry.manual import manual_of

MOST_ARMS = 100_000


@dataclass(frozen=True)
class Cell:
    """A pair's place in the result, and what building its policy showed."""

    pair: Pair
    status: str = "ok"
    reason: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    told: tuple[str, ...] = ()
    state: str = ""  # a digest of the policy as built, so of any data that it read


def built_environment(scenario: Scenario, stated_horizon: int) -> Environment:
    with located(f"scenario '{scenario.name}'"):
        try:
            with global_random_state_refused():
                environment = scenario.build()
        except (ValueError, BadValue) as error:
            raise InputError(str(error)) from None
        except Exception as error:
            raise InputError(explained(error)) from None
        problem = getattr(environment, "problem", None)
        if not isinstance(problem, Problem) or problem.horizon != scenario.horizon:
            raise InputError(
                f"{scenario.cls.__name__}.__init__ must set self.problem, with the horizon that it is given"
            )
        if not 1 <= problem.arms <= MOST_ARMS:
            raise InputError(f"it has {problem.arms:,} arms, and the limits are 1 and {MOST_ARMS:,}")
        if environment.last_event > max(stated_horizon, scenario.horizon):
            raise InputError(
                f"it has a segment or change in round {environment.last_event}, after the horizon, {stated_horizon}"
            )
        return environment


def cell_of(pair: Pair, environment: Environment) -> Cell:
    hints = Hints(environment.problem.hints)
    try:
        if overrides(pair.policy.cls, Policy, "foresee") and not overrides(pair.scenario.cls, Environment, "best_arm"):
            raise Unsuitable("needs an environment that can name its best arm")
        with global_random_state_refused():
            policy = pair.build_policy(environment.problem, hints=hints)
    except Unsuitable as reason:
        return Cell(pair, "skipped", str(reason.args[0] if reason.args else "it does not fit"))
    except InputError as error:
        raise InputError(f"policy '{pair.policy.label}' in scenario '{pair.scenario.name}': {error}") from None
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, BadValue) else explained(error)
        return Cell(pair, "failed", f"run 0, round 0, in __init__: {cause}")
    pair = replace(pair, starts_without_nan=not holds_nan(policy))
    parameters = resolved_parameters(policy, pair.policy.parameters)
    return Cell(pair, parameters=parameters, told=tuple(sorted(hints.read)), state=state_of(policy))


def resolved_parameters(plugin: object, given: Any) -> dict[str, Any]:
    """Every parameter's value. One left as None is read from the field of its name, if there is one."""
    values = {name: given.get(name, each.default) for name, each in manual_of(type(plugin)).parameters.items()}
    for name, value in values.items():
        if value is None and isinstance(chosen := getattr(plugin, name, None), int | float | str):
            values[name] = chosen
    return values


def state_of(plugin: object) -> str:
    return Fingerprint(getattr(plugin, "__dict__", None)).digest
