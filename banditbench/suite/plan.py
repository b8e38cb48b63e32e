"""A suite and the user's changes to it, validated and resolved into scenarios and policies. No plugin is built."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from banditbench.api.errors import InputError, located
from banditbench.model.labels import select
from banditbench.model.names import matching
from banditbench.model.pairs import Pair, Scenario, Variant
from banditbench.model.specs import ClaimSpec, FigureSpec, read_specs
from banditbench.model.tuning import Tuned, TuningSection
from banditbench.provenance.identity import Identity
from banditbench.registry.catalogue import Registry
from banditbench.suite.expand import Entrant, entrants_in, scenarios_in, with_horizon
from banditbench.suite.knobs import with_values
from banditbench.suite.sections import Suite
from banditbench.suite.source import Source, SuiteLike, read_suite

_REPLACEABLE = ("runs", "horizon", "seed", "trace", "precision", "most_runs", "tune")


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
    precision: float | None = None
    most_runs: int | None = None
    tune: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What is to be run.

    Attributes:
        suite: The suite, with the options applied.
        scenarios: Those to report.
        held_out: Those that are only for tuning on.
        stated_horizons: Each scenario's horizon in the suite, whatever the options say.
        command: The command line that does the same, or "" if there is none.
        tuned: For a pair, by its names, the setting that tuning chose.
        runs: For a pair, by its names, the runs that it has instead of its scenario's.
    """

    source: Source
    suite: Suite
    options: SuiteOptions
    registry: Registry
    scenarios: list[Scenario]
    held_out: list[Scenario]
    entrants: list[Entrant]
    tuning: TuningSection
    claims: list[ClaimSpec]
    figures: list[FigureSpec]
    stated_horizons: dict[str, int]
    command: str
    tuned: Mapping[tuple[str, str], Tuned] = field(default_factory=dict)
    runs: Mapping[tuple[str, str], int] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        """Whether it has all of the suite's scenarios and policies."""
        return not (self.options.scenarios or self.options.policies)

    def pairs(self) -> Iterator[Pair]:
        """Those that the suite asks for."""
        for scenario in self.scenarios:
            for entrant in self.entrants:
                if not entrant.plays(scenario):
                    continue
                policy = entrant.variant
                if tuned := self.tuned.get((scenario.name, policy.label)):
                    policy = replace(with_values(policy, tuned.chosen), label=policy.label)
                yield Pair(scenario, policy)

    def runs_of(self, pair: Pair) -> int:
        return self.runs.get(pair.names, pair.scenario.runs)


def make_plan(suite: SuiteLike, options: SuiteOptions, registry: Registry | None = None) -> Plan:
    registry = registry or Registry()
    registry.add_all(options.plugins)
    source, changes = read_suite(suite, registry), _changes(options)
    changed = source.suite.model_copy(update=changes)
    with located(source.place):
        registry.add_all(source.folder / each for each in changed.plugins)
        listed = _entrants(changed.policies, registry, changed.tune, source.folder)
        written = _distinct(list(scenarios_in(source, registry)))
        _refuse_stray_patterns(listed, list(written))
    entrants = _chosen(listed, registry, options, changed.tune)
    with located(source.place):
        with located("tuning"):
            tuning = TuningSection.read(changed.tuning)
            held_out = _held_out(tuning, list(written), entrants)
        runs = {name: each.runs for name, each in written.items() if name not in held_out}
        labels = list(dict.fromkeys(each.variant.label for each in listed))
        with located(f"with {', '.join(held_out[:3])} held out for tuning") if held_out else nullcontext():
            claims = read_specs(ClaimSpec, changed.claims, runs, labels)
            figures = read_specs(FigureSpec, changed.figures, runs, labels)
        names = [name for name in select(list(written), options.scenarios or "*", "scenario") if name in runs]
        if not names:
            raise InputError("tuning: scenarios: they leave none to report on")
        scenarios = {name: _changed(written[name], changes, changed) for name in (*names, *held_out)}
        if not entrants:
            raise InputError("policies: there are none")
        _refuse_twins("policies", [each.display_name or each.variant.label for each in entrants])
        _refuse_twins("scenarios", [each.display_name or each.name for each in written.values()])
    if options.tune and not any(each.search for each in entrants):
        raise InputError("tune: no policy has a parameter that was left open and has a `Tune` range")
    if options.most_runs and not changed.precision:
        raise InputError("most_runs: it goes with `precision`")
    return Plan(
        source=source,
        suite=changed,
        options=options,
        registry=registry,
        scenarios=[scenarios[name] for name in names],
        held_out=[scenarios[name] for name in held_out],
        entrants=entrants,
        tuning=tuning,
        claims=claims,
        figures=figures,
        stated_horizons={name: written[name].horizon for name in scenarios},
        command=_command(suite, options),
    )


def _held_out(tuning: TuningSection, scenarios: list[str], entrants: list[Entrant]) -> list[str]:
    """None are, unless some policy is to be tuned on them."""
    names = select(scenarios, tuning.scenarios, "scenario")
    return names if any(each.search and not each.search.each for each in entrants) else []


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
        flag = f"--{flags.get(name, name).replace('_', '-')}"
        if isinstance(given, bool):
            words += [flag if given else f"--no-{name}"]
        elif given is not None:
            for value in given if isinstance(given, Sequence) else [given]:
                words += [flag, value]
    if not all(isinstance(word, str | int | float | Path) for word in words):
        return ""
    return shlex.join(map(str, words))


def _distinct(scenarios: list[Scenario]) -> dict[str, Scenario]:
    if not scenarios:
        raise InputError("scenarios: there are none")
    for name, count in Counter(each.name for each in scenarios).items():
        if count > 1:
            raise InputError(f"{count} scenarios are called '{name}'; give each its own name")
    return {each.name: each for each in scenarios}


def _refuse_twins(kind: str, display_names: list[str]) -> None:
    for name, count in Counter(display_names).items():
        if count > 1:
            raise InputError(f"label: {count} {kind} would be shown as '{name}'; give each its own")


def _entrants(entries: Iterable[Any], registry: Registry, tune: bool, folder: Path = Path()) -> list[Entrant]:
    return [each for entry in entries for each in entrants_in(entry, registry, folder, tune)]


def _chosen(listed: list[Entrant], registry: Registry, options: SuiteOptions, tune: bool) -> list[Entrant]:
    """The suite's policies, or those that the options name instead, and the added ones: each label once."""
    chosen = [] if options.policies else list(listed)
    for entry in options.policies:
        chosen += _meant_by(entry, listed, registry, tune)
    by_label: dict[str, Entrant] = {}
    for entrant in chosen + _entrants(options.add, registry, tune):
        first = by_label.setdefault(entrant.variant.label, replace(entrant, patterns=[]))
        if first.search != entrant.search or _differ(first.variant, entrant.variant):
            raise InputError(
                f"two policies are called '{first.variant}', but their parameters differ; rename one value"
            )
        first.patterns.extend(entrant.patterns)
        by_label[first.variant.label] = replace(first, display_name=entrant.display_name or first.display_name)
    return list(by_label.values())


def _meant_by(entry: Any, listed: list[Entrant], registry: Registry, tune: bool) -> list[Entrant]:
    """A bare name picks the suite's variants of that policy, unless the suite has it bare too."""
    if not isinstance(entry, str):
        return _entrants([entry], registry, tune)
    name = matching(entry, {each.variant.cls.name for each in listed})
    exact = [each for each in listed if each.variant.label in (entry, name)]
    if found := exact or [each for each in listed if each.variant.cls.name == name]:
        return found
    spelled = _entrants([entry], registry, tune)  # its label is now as the suite would have it
    return [each for each in listed if each.variant.label == spelled[0].variant.label] or spelled


def _refuse_stray_patterns(entrants: list[Entrant], scenarios: list[str]) -> None:
    for patterns, name in {tuple(each.patterns): each.variant.cls.name for each in entrants}.items():
        with located(f"policy '{name}': scenarios"):
            select(scenarios, patterns, "scenario")


def _differ(first: Variant, second: Variant) -> bool:
    """Two functions or objects may print alike."""
    if first is second:
        return False
    return Identity(sorted(first.parameters.items())).text != Identity(sorted(second.parameters.items())).text
