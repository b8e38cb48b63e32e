"""A suite and the user's options, validated and resolved into pairs. Nothing is played here."""

import itertools
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from banditbench.api.environment import Environment
from banditbench.engine.pair import Pair, Scenario, Variant
from banditbench.errors import InputError, located
from banditbench.fingerprint import Fingerprint
from banditbench.registry.catalogue import Registry
from banditbench.results.schema import NOT_ASKED_FOR
from banditbench.suite.cells import Cell, built_environment, cell_of
from banditbench.suite.expand import scenarios_in, variants_in, with_horizon
from banditbench.suite.model import Suite
from banditbench.suite.requests import resolved_requests
from banditbench.suite.source import SuiteLike, read_suite
from banditbench.suite.spelling import matches, select

_REPLACEABLE = ("runs", "horizon", "seed", "trace")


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

    @property
    def modules(self) -> set[str]:
        """The modules that the plugins' code comes from."""
        return {name for code in self.code.values() for name in code.modules}


def make_plan(suite: SuiteLike, options: Options, registry: Registry | None = None) -> Plan:
    registry = registry or Registry()
    for plugin in options.plugins:
        registry.add(plugin)
    source, changes = read_suite(suite, registry), _changes(options)
    with located(source.place):
        for plugin in source.suite.plugins:
            registry.add(source.folder / plugin)
        listed = _variants(source.suite.policies, registry, source.folder)
        written = _distinct(list(scenarios_in(source, registry)))
        labels = list(dict.fromkeys(variant.label for variant, _ in listed))
        requests = resolved_requests(source.suite.claims, source.suite.figures, list(written), labels)
        resolved = source.suite.model_copy(update=changes | requests)
        names = select(list(written), options.scenarios or "*", "scenario")
        scenarios = [_changed(written[name], changes, resolved) for name in names]
        environments = {each.name: built_environment(each, written[each.name].horizon) for each in scenarios}

    cells = []
    for scenario, (variant, patterns) in itertools.product(scenarios, _chosen_policies(listed, registry, options)):
        pair, asked = Pair(scenario, variant), any(matches(scenario.name, pattern) for pattern in patterns)
        cells.append(cell_of(pair, environments[scenario.name]) if asked else Cell(pair, "skipped", NOT_ASKED_FOR))
    with located(source.place):
        cells = _without_idle_policies(cells, options)
    policies = list({cell.pair.policy.label: cell.pair.policy for cell in cells}.values())
    classes: set[type] = {*(each.cls for each in scenarios), *(cls for each in policies for cls in each.classes)}
    return Plan(
        name=source.name,
        file=source.file,
        suite=resolved,
        registry=registry,
        scenarios=scenarios,
        policies=policies,
        environments=environments,
        cells=cells,
        code={cls: Fingerprint(cls) for cls in classes},
        horizon_changed=any(each.horizon != written[each.name].horizon for each in scenarios),
        command=_command(suite, options),
        whole=not (options.scenarios or options.policies),
    )


def _changes(options: Options) -> dict[str, Any]:
    """The suite's keys that the options replace, checked as they would be in the file."""
    given = {name: value for name, value in vars(options).items() if name in _REPLACEABLE and value is not None}
    return {name: value for name, value in Suite.read({"scenarios": [], **given}) if name in given}


def _changed(scenario: Scenario, changes: dict[str, Any], suite: Suite) -> Scenario:
    scenario = replace(scenario, runs=changes.get("runs", scenario.runs), seed=suite.seed)
    if max(suite.trace, default=0) >= scenario.runs:
        raise InputError(f"trace: there is no run {max(suite.trace)}; they are numbered from 0 to {scenario.runs - 1}")
    return with_horizon(scenario, changes.get("horizon", scenario.horizon), suite)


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
