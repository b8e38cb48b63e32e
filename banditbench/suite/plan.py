"""A suite and the user's options, validated and resolved into pairs. Nothing is played here."""

import hashlib
import itertools
import os
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy, overrides
from banditbench.api.problem import Hints, Problem
from banditbench.engine.loop import BadValue, holds_nan
from banditbench.engine.pair import Pair, Scenario, Variant
from banditbench.engine.simulate import global_random_state_refused
from banditbench.errors import InputError, Unsuitable, explained, located
from banditbench.fingerprint import Fingerprint, engine_digest
from banditbench.registry.catalogue import Registry
from banditbench.registry.manual import manual_of
from banditbench.results.schema import NOT_ASKED_FOR
from banditbench.suite.expand import scenarios_in, variants_in, with_horizon
from banditbench.suite.model import Suite
from banditbench.suite.requests import resolved_requests
from banditbench.suite.source import SuiteLike, read_suite
from banditbench.suite.spelling import matches, select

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
    trace: Sequence[int] | None = None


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
    horizon_changed: bool
    command: str
    whole: bool  # whether it has all of the suite's scenarios and policies

    def keys(self, compiled: bool) -> list[str]:
        """For each cell, a digest of everything that the numbers of any one of its runs depend on."""
        worlds = {
            each.name: Fingerprint(
                self.code[each.cls].digest,
                _inputs(each.parameters),
                state_of(self.environments[each.name]),
                each.horizon,
                np.array(each.checkpoints),
            ).digest
            for each in self.scenarios
        }
        policies = {
            each.label: Fingerprint(self.code[each.cls].digest, _inputs(each.parameters)).digest
            for each in self.policies
        }
        return [
            Fingerprint(
                (engine_digest(), compiled, cell.pair.scenario.key, cell.pair.policy_key),
                (worlds[cell.pair.scenario.name], policies[cell.pair.policy.label], cell.state),
            ).digest
            for cell in self.cells
        ]

    @property
    def modules(self) -> set[str]:
        """The modules that the plugins' code comes from."""
        return {name for code in self.code.values() for name in code.modules}


def make_plan(suite: SuiteLike, options: Options, registry: Registry | None = None) -> Plan:
    registry = registry or Registry()
    for plugin in options.plugins:
        registry.add(plugin)
    source = read_suite(suite, registry)
    given = {
        name: value for name in ("runs", "horizon", "seed", "trace") if (value := getattr(options, name)) is not None
    }
    changes = {name: value for name, value in Suite.read({"scenarios": [], **given}) if name in given}
    with located(source.place):
        for plugin in source.suite.plugins:
            registry.add(source.folder / plugin)
        listed = _variants(source.suite.policies, registry, source.folder)
        written = _distinct(list(scenarios_in(source, registry)))
        labels = list(dict.fromkeys(variant.label for variant, _ in listed))
        requests = resolved_requests(source.suite.claims, source.suite.figures, list(written), labels)
        scenarios, environments = [], {}
        for name in select(list(written), options.scenarios or "*", "scenario"):
            scenario = replace(
                written[name], runs=changes.get("runs", written[name].runs), seed=changes.get("seed", source.suite.seed)
            )
            scenarios.append(with_horizon(scenario, changes.get("horizon", scenario.horizon), source.suite))
            environments[name] = _built(scenarios[-1], written[name].horizon)
        for run in changes.get("trace", source.suite.trace):
            if run >= (fewest := min(each.runs for each in scenarios)):
                raise InputError(f"trace: there is no run {run}; they are numbered from 0 to {fewest - 1}")
    policies = _chosen_policies(listed, registry, options)
    resolved = source.suite.model_copy(update=changes | requests)
    cells = []
    for scenario, (variant, patterns) in itertools.product(scenarios, policies):
        pair = Pair(scenario, variant)
        asked = any(matches(scenario.name, pattern) for pattern in patterns)
        cells.append(_cell(pair, environments[scenario.name]) if asked else Cell(pair, "skipped", NOT_ASKED_FOR))
    with located(source.place):
        cells = _without_idle_policies(cells, options)
    variants = list({cell.pair.policy.label: cell.pair.policy for cell in cells}.values())
    classes: set[type] = {*(each.cls for each in scenarios), *(cls for each in variants for cls in each.classes)}
    code = {cls: Fingerprint(cls) for cls in classes}
    horizon_changed = any(each.horizon != written[each.name].horizon for each in scenarios)
    return Plan(
        source.name,
        source.file,
        resolved,
        registry,
        scenarios,
        variants,
        environments,
        cells,
        code,
        horizon_changed,
        _command(suite, options),
        not (options.scenarios or options.policies),
    )


def _command(suite: SuiteLike, options: Options) -> str:
    """The command line that does the same, if there is one."""
    flags = {"policies": "policy", "scenarios": "scenario", "plugins": "plugin"}
    words: list[Any] = ["banditbench", "suite", "run", suite]
    for name, given in vars(options).items():
        for value in given if isinstance(given, Sequence) else [] if given is None else [given]:
            words += [f"--{flags.get(name, name)}", value]
    return shlex.join(map(str, words)) if all(isinstance(word, str | int | Path) for word in words) else ""


def _distinct(scenarios: list[Scenario]) -> dict[str, Scenario]:
    if not scenarios:
        raise InputError("scenarios: there are none")
    for name, count in Counter(each.name for each in scenarios).items():
        if count > 1:
            raise InputError(f"{count} scenarios are called '{name}'; give each its own name")
    return {each.name: each for each in scenarios}


def _variants(entries: Iterable[Any], registry: Registry, folder: Path = Path()) -> list[tuple[Variant, list[str]]]:
    return [each for entry in entries for each in variants_in(entry, registry, folder)]


def _chosen_policies(
    listed: list[tuple[Variant, list[str]]], registry: Registry, options: Options
) -> list[tuple[Variant, list[str]]]:
    chosen = [] if options.policies else list(listed)
    for entry in options.policies:
        # A bare name picks the suite's variants of that policy, unless the suite has it bare too.
        family = [each for each in listed if each[0].cls.name == entry]
        chosen += [each for each in listed if each[0].label == entry] or family or _variants([entry], registry)
    by_label: dict[str, tuple[Variant, list[str]]] = {}
    for variant, patterns in chosen + _variants(options.add, registry):
        by_label.setdefault(variant.label, (variant, []))[1].extend(patterns)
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
            raise InputError(
                f"it has a segment or change in round {environment.last_event}, after the horizon, {stated_horizon}"
            )
        return environment


def _cell(pair: Pair, environment: Environment) -> Cell:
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


def _inputs(parameters: Mapping[str, Any]) -> list[object]:
    """The parameters, and the content of any file that one of them names."""
    files = [Path(value) for value in parameters.values() if isinstance(value, str | Path) and os.path.isfile(value)]  # noqa: PTH113
    return [sorted(parameters.items()), *(hashlib.sha256(file.read_bytes()).digest() for file in files)]


def state_of(plugin: object) -> str:
    return Fingerprint(getattr(plugin, "__dict__", None)).digest


def _without_idle_policies(cells: list[Cell], options: Options) -> list[Cell]:
    """Refuse a policy that fits no scenario, unless it is the suite's own and the user left its scenarios out."""
    if not cells:
        raise InputError("policies: there are none")
    busy = {cell.pair.policy.label for cell in cells if cell.status != "skipped"}
    asked = {cell.pair.policy.label: cell.reason for cell in cells if cell.reason != NOT_ASKED_FOR}
    for label in dict.fromkeys(cell.pair.policy.label for cell in cells):
        chosen_by_user = label in asked and (options.add or options.policies)
        if label not in busy and (not options.scenarios or not busy or chosen_by_user):
            cause = f"it {asked[label]}" if label in asked else "its `scenarios` match none"
            raise InputError(f"the policy '{label}' fits no scenario: {cause}")
    return [cell for cell in cells if cell.pair.policy.label in asked]
