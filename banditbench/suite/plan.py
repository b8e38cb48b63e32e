"""A suite and the user's options, validated and resolved into pairs. Nothing is played here."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy, overrides
from banditbench.api.problem import Hints, Problem
from banditbench.engine.loop import BadValue, holds_nan
from banditbench.engine.pair import Pair, Scenario, Variant
from banditbench.engine.simulate import global_random_state_refused
from banditbench.errors import InputError, Unsuitable, explained, located, unknown
from banditbench.fingerprint import Fingerprint
from banditbench.registry.catalogue import Registry
from banditbench.registry.manual import manual_of
from banditbench.results.schema import NOT_ASKED_FOR
from banditbench.suite.expand import matches, scenarios_in, variants_in, with_horizon
from banditbench.suite.model import Suite
from banditbench.suite.source import Source, SuiteLike, read_suite

MOST_ARMS = 100_000


@dataclass(frozen=True)
class Options:
    """What the user changes about a suite. `banditbench.run` describes each."""

    runs: int | None = None
    horizon: int | None = None
    seed: int | None = None
    add: Sequence[Any] = ()
    policies: Sequence[Any] = ()
    scenarios: Sequence[str] = ()
    plugins: Sequence[str | Path | type] = ()


@dataclass(frozen=True)
class Cell:
    """A pair's place in the result, and what building its policy showed."""

    pair: Pair
    status: str = "ok"
    reason: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    told: tuple[str, ...] = ()
    state: str = ""  # a digest of the policy as built, so of any data that it read


@dataclass(frozen=True)
class Plan:
    name: str
    file: Path | None
    suite: Suite
    registry: Registry
    scenarios: list[Scenario]
    policies: list[Variant]
    environments: dict[str, Environment]
    cells: list[Cell]
    code: dict[type, Fingerprint]

    @property
    def modules(self) -> set[str]:
        """The modules that the plugins' code comes from."""
        return {name for code in self.code.values() for name in code.modules}


def make_plan(suite: SuiteLike, options: Options, registry: Registry | None = None) -> Plan:
    registry = registry or Registry()
    for plugin in options.plugins:
        registry.add(plugin)
    source = read_suite(suite, registry)
    changes = {name: value for name in ("runs", "horizon", "seed") if (value := getattr(options, name)) is not None}
    changed = Suite.read({"scenarios": [], **changes})
    changes = {name: getattr(changed, name) for name in changes}
    with located(source.place):
        for plugin in source.suite.plugins:
            registry.add(source.folder / plugin)
        written = _chosen_scenarios(list(scenarios_in(source, registry)), options.scenarios)
        scenarios = [
            with_horizon(
                replace(each, runs=changes.get("runs", each.runs)), changes.get("horizon", each.horizon), source.suite
            )
            for each in written
        ]
        environments = {
            each.name: _built(each, stated.horizon) for each, stated in zip(scenarios, written, strict=True)
        }
    policies = _chosen_policies(source, registry, options)
    resolved = source.suite.model_copy(update=changes)
    cells = []
    for scenario in scenarios:
        for variant, patterns in policies:
            pair = Pair(scenario, variant, resolved.seed)
            asked = any(matches(scenario.name, pattern) for pattern in patterns)
            cells.append(_cell(pair, environments[scenario.name]) if asked else Cell(pair, "skipped", NOT_ASKED_FOR))
    with located(source.place):
        cells = _without_idle_policies(cells, narrowed=bool(options.scenarios), options=options)
    variants = list({cell.pair.policy.label: cell.pair.policy for cell in cells}.values())
    classes: set[type] = {*(each.cls for each in scenarios), *(each.cls for each in variants)}
    code = {cls: Fingerprint(cls) for cls in classes}
    return Plan(source.name, source.file, resolved, registry, scenarios, variants, environments, cells, code)


def _chosen_scenarios(scenarios: list[Scenario], patterns: Sequence[str]) -> list[Scenario]:
    if not scenarios:
        raise InputError("scenarios: there are none")
    for name, count in Counter(each.name for each in scenarios).items():
        if count > 1:
            raise InputError(f"{count} scenarios are called '{name}'; give each its own name")
    for pattern in patterns:
        if not any(matches(each.name, pattern) for each in scenarios):
            raise unknown("scenario", pattern, (each.name for each in scenarios))
    return [each for each in scenarios if any(matches(each.name, pattern) for pattern in patterns or ["*"])]


def _chosen_policies(source: Source, registry: Registry, options: Options) -> list[tuple[Variant, list[str]]]:
    def variants(entries: Iterable[Any], folder: Path = Path()) -> list[tuple[Variant, list[str]]]:
        return [each for entry in entries for each in variants_in(entry, registry, folder)]

    with located(source.place):
        chosen = listed = variants(source.suite.policies, source.folder)
    if options.policies:
        chosen = []
        for entry in options.policies:
            # A bare name picks the suite's variants of that policy, unless the suite has it bare too.
            family = [each for each in listed if each[0].cls.name == entry]
            same = [each for each in family if each[0].label == entry]
            chosen += same or family or variants([entry])
    by_label: dict[str, tuple[Variant, list[str]]] = {}
    for variant, patterns in chosen + variants(options.add):
        by_label.setdefault(variant.label, (variant, []))[1].extend(patterns)
    if not by_label:
        raise InputError(f"{source.place}: policies: there are none")
    return list(by_label.values())


def _built(scenario: Scenario, stated_horizon: int) -> Environment:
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
            raise InputError(f"it has a change in round {environment.last_event}, after the horizon, {stated_horizon}")
        return environment


def _cell(pair: Pair, environment: Environment) -> Cell:
    hints = Hints(environment.problem.hints)
    try:
        if overrides(pair.policy.cls, Policy, "foresee") and not overrides(pair.scenario.cls, Environment, "best_arm"):
            raise Unsuitable("needs an environment that can name its best arm")
        with global_random_state_refused():
            policy = pair.build_policy(environment.problem, hints)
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


def _without_idle_policies(cells: list[Cell], narrowed: bool, options: Options) -> list[Cell]:
    """Refuse a policy that fits no scenario. One that the suite meant for other scenarios is left out."""
    asked = [cell for cell in cells if cell.reason != NOT_ASKED_FOR]
    busy = {cell.pair.policy.label for cell in asked if cell.status != "skipped"}
    for cell in asked:
        if cell.pair.policy.label not in busy and (not narrowed or not busy or options.add or options.policies):
            raise InputError(f"the policy '{cell.pair.policy.label}' fits no scenario: it {cell.reason}")
    wanted = {cell.pair.policy.label for cell in asked}
    if not narrowed and (stray := {cell.pair.policy.label for cell in cells} - wanted):
        raise InputError(f"the policy '{min(stray)}' fits no scenario: its `scenarios` match none")
    if not wanted:
        raise InputError("none of the policies is meant for the chosen scenarios")
    return [cell for cell in cells if cell.pair.policy.label in wanted]
