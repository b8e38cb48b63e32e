"""A suite and the user's changes to it, validated and resolved into scenarios and policies. No plugin is built."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from banditbench.api.errors import InputError, located
from banditbench.model.labels import matches, select
from banditbench.model.pairs import Pair, Scenario, Variant
from banditbench.model.specs import ClaimSpec, FigureSpec, read_specs
from banditbench.provenance.identity import Identity
from banditbench.registry.catalogue import Registry
from banditbench.suite.expand import scenarios_in, variants_in, with_horizon
from banditbench.suite.sections import Suite
from banditbench.suite.source import Source, SuiteLike, read_suite

_REPLACEABLE = ("runs", "horizon", "seed", "trace")


@dataclass(frozen=True, kw_only=True)
class SuiteOptions:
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
class Entrant:
    """A policy, and the patterns of the scenarios that it is to play."""

    variant: Variant
    patterns: list[str]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What is to be run.

    Attributes:
        suite: The suite, with the options applied.
        stated_horizons: Each scenario's horizon in the suite, whatever the options say.
        command: The command line that does the same, or "" if there is none.
    """

    source: Source
    suite: Suite
    options: SuiteOptions
    registry: Registry
    scenarios: list[Scenario]
    entrants: list[Entrant]
    claims: list[ClaimSpec]
    figures: list[FigureSpec]
    stated_horizons: dict[str, int]
    command: str

    @property
    def is_complete(self) -> bool:
        """Whether it has all of the suite's scenarios and policies."""
        return not (self.options.scenarios or self.options.policies)

    def pairs(self) -> Iterator[Pair]:
        """Those that the suite asks for."""
        for scenario in self.scenarios:
            for entrant in self.entrants:
                if any(matches(scenario.name, pattern) for pattern in entrant.patterns):
                    yield Pair(scenario, entrant.variant)


def make_plan(suite: SuiteLike, options: SuiteOptions, registry: Registry | None = None) -> Plan:
    registry = registry or Registry()
    for plugin in options.plugins:
        registry.add(plugin)
    source, changes = read_suite(suite, registry), _changes(options)
    changed = source.suite.model_copy(update=changes)
    with located(source.place):
        for plugin in changed.plugins:
            registry.add(source.folder / plugin)
        listed = _entrants(changed.policies, registry, source.folder)
        written = _distinct(list(scenarios_in(source, registry)))
        labels = list(dict.fromkeys(each.variant.label for each in listed))
        claims = read_specs(ClaimSpec, changed.claims, list(written), labels)
        figures = read_specs(FigureSpec, changed.figures, list(written), labels)
        names = select(list(written), options.scenarios or "*", "scenario")
        scenarios = [_changed(written[name], changes, changed) for name in names]
    if not (entrants := _chosen(listed, registry, options)):
        raise InputError(f"{source.place}: policies: there are none")
    return Plan(
        source=source,
        suite=changed,
        options=options,
        registry=registry,
        scenarios=scenarios,
        entrants=entrants,
        claims=claims,
        figures=figures,
        stated_horizons={name: written[name].horizon for name in names},
        command=_command(suite, options),
    )


def _changes(options: SuiteOptions) -> dict[str, Any]:
    """The suite's keys that the options replace, checked as they would be in the file."""
    given = {name: value for name, value in vars(options).items() if name in _REPLACEABLE and value is not None}
    return {name: value for name, value in Suite.read({"scenarios": [], **given}) if name in given}


def _changed(scenario: Scenario, changes: dict[str, Any], suite: Suite) -> Scenario:
    scenario = replace(scenario, runs=changes.get("runs", scenario.runs), seed=suite.seed)
    if max(suite.trace, default=0) >= scenario.runs:
        raise InputError(f"trace: there is no run {max(suite.trace)}; they are numbered from 0 to {scenario.runs - 1}")
    return with_horizon(scenario, changes.get("horizon", scenario.horizon), suite)


def _command(suite: SuiteLike, options: SuiteOptions) -> str:
    flags = {"policies": "policy", "scenarios": "scenario", "plugins": "plugin"}
    words: list[Any] = ["banditbench", "suite", "run", suite]
    for name, given in vars(options).items():
        if given is not None:
            for value in given if isinstance(given, Sequence) else [given]:
                words += [f"--{flags.get(name, name)}", value]
    if not all(isinstance(word, str | int | Path) for word in words):
        return ""
    return shlex.join(map(str, words))


def _distinct(scenarios: list[Scenario]) -> dict[str, Scenario]:
    if not scenarios:
        raise InputError("scenarios: there are none")
    for name, count in Counter(each.name for each in scenarios).items():
        if count > 1:
            raise InputError(f"{count} scenarios are called '{name}'; give each its own name")
    return {each.name: each for each in scenarios}


def _entrants(entries: Iterable[Any], registry: Registry, folder: Path = Path()) -> list[Entrant]:
    return [Entrant(*each) for entry in entries for each in variants_in(entry, registry, folder)]


def _chosen(listed: list[Entrant], registry: Registry, options: SuiteOptions) -> list[Entrant]:
    """The suite's policies, or those that the options name instead, and the added ones: each label once."""
    chosen = [] if options.policies else list(listed)
    for entry in options.policies:
        # A bare name picks the suite's variants of that policy, unless the suite has it bare too.
        exact = [each for each in listed if each.variant.label == entry]
        family = [each for each in listed if each.variant.cls.name == entry]
        chosen += exact or family or _entrants([entry], registry)
    by_label: dict[str, Entrant] = {}
    for entrant in chosen + _entrants(options.add, registry):
        first = by_label.setdefault(entrant.variant.label, Entrant(entrant.variant, []))
        if first.variant is not entrant.variant and _differ(first.variant, entrant.variant):
            raise InputError(
                f"two policies are called '{first.variant}', but their parameters differ; rename one value"
            )
        first.patterns.extend(entrant.patterns)
    return list(by_label.values())


def _differ(first: Variant, second: Variant) -> bool:
    """Two functions or objects may print alike."""
    return Identity(sorted(first.parameters.items())).text != Identity(sorted(second.parameters.items())).text
