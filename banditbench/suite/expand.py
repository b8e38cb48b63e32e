"""Turns a suite's sections into scenarios and policy variants: one for each point of their sweeps."""

import itertools
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from banditbench.api.errors import InputError, located
from banditbench.api.history import History
from banditbench.model.labels import as_label_value, matches, parse, spell, spell_value
from banditbench.model.names import matching, unknown, with_proper_keys
from banditbench.model.pairs import LabelValue, Scenario, Variant, has_class_hook
from banditbench.model.tuning import Search
from banditbench.registry.catalogue import Kind, Registry
from banditbench.registry.docstrings import description_of
from banditbench.suite import timing
from banditbench.suite.knobs import given_ranges, open_ranges
from banditbench.suite.sections import PolicySection, ScenarioSection, Suite, Sweep
from banditbench.suite.source import Source, read_suite
from banditbench.suite.tables import TableReader
from banditbench.suite.values import HISTORY_OPTIONS, checked_parameters, require_all, variant_of

_LARGEST_SWEEP = 100_000
_CHECKPOINTS = 200
_CONTROL = r"[\x00-\x1f\x7f]"


@dataclass(frozen=True)
class Entrant:
    """A policy, the patterns of the scenarios that it is to play, and what is to be tuned of it."""

    variant: Variant
    patterns: list[str]
    search: Search | None = None
    display_name: str = ""

    def plays(self, scenario: Scenario) -> bool:
        return any(matches(scenario.name, pattern) for pattern in self.patterns)


def entrants_in(entry: Any, registry: Registry, folder: Path, tune: bool = False) -> Iterator[Entrant]:
    """The variants of a policy given as a label, a class or a table. `tune` tunes those that do not say."""
    table = dict(entry) if isinstance(entry, dict) else {"name": entry}
    if isinstance(table.get("name"), type):
        table["name"] = registry.add(table["name"])[0].name
    with located("policies"):
        section = PolicySection.read(table)
        name, inline = parse(section.name)
        found = registry.find(Kind.POLICY, name)
    patterns = [section.scenarios] if isinstance(section.scenarios, str) else section.scenarios
    with located(f"policy '{found.name}'"):
        for point in _points(section.sweep):
            tables = [dict(inline), section.parameters, dict(point)]
            wishes, labels = (_taken(key, tables, found.item) for key in ("tune", "label"))
            variant = variant_of(found, _merged(*tables), registry, folder)
            with located("tune"):
                entrant = _entrant(variant, patterns, wishes, tune)
            require_all(variant.cls, {*variant.parameters, *(entrant.search.ranges if entrant.search else ())})
            yield replace(
                entrant,
                display_name=_display_name(labels, variant.parameters, {} if matching("label", point) else point),
            )


def _taken(key: str, tables: list[dict[str, Any]], plugin: type) -> list[Any]:
    """Remove a reserved key from the tables, and return its values. A plugin's own parameter of that name wins."""
    if key in description_of(plugin).parameters:
        return []
    return [each.pop(found) for each in tables if (found := matching(key, each))]


def _display_name(labels: list[Any], values: Mapping[str, Any], point: Mapping[str, Any]) -> str:
    """`{name}` stands for that parameter's value. Swept values that the label leaves out are added in brackets."""
    if not labels:
        return ""
    if len(labels) > 1 or not isinstance(labels[0], str | int | float) or re.search(_CONTROL, label := str(labels[0])):
        raise InputError(f"label: should be given once, as one line of text, not {labels[-1]!r:.60}")
    values = {**point, **values}
    left_out = {name: each for name, each in point.items() if f"{{{name}}}" not in label}
    label = re.sub(r"\{(\w+)\}", lambda field: spell_value(values[field[1]]) if field[1] in values else field[0], label)
    return spell(label, left_out)


def _entrant(variant: Variant, patterns: list[str], wishes: list[Any], tune: bool) -> Entrant:
    """`wishes` are the values of `tune`: a word, a table of ranges, or one of each."""
    if not wishes:
        ranges = open_ranges(variant) if tune else {}
        return Entrant(variant, patterns, Search(ranges) if ranges else None)
    tables = [each for each in wishes if isinstance(each, dict)]
    words = [str(each).strip().lower() for each in wishes if not isinstance(each, dict)]
    if len(tables) > 1 or len(words) > 1:
        raise InputError("it is given twice")
    word = words[0] if words else "true"
    if word not in ("true", "false", "each"):
        raise InputError(f"should be true, false, 'each' or a table of ranges, not {wishes[0]!r:.60}")
    spelled = {"true": True, "false": False}.get(word, word) if words else tables[0]
    labelled = replace(variant, label=spell(variant.cls.name, {**variant.parameters, "tune": spelled}))
    if word == "false":
        return Entrant(labelled, patterns)
    if not (ranges := given_ranges(variant, tables[0]) if tables else open_ranges(variant)):
        raise InputError(
            "it has nothing to tune: no parameter that was left open has a range. Annotate one with "
            "`Annotated[float, Tune(low, high)]`, or give `tune = { name = [low, high] }` in the suite"
        )
    return Entrant(labelled, patterns, Search(ranges, each=word == "each"))


def scenarios_in(source: Source, registry: Registry, parents: tuple[str, ...] = ()) -> Iterator[Scenario]:
    tables = TableReader(source.folder)
    for position, table in enumerate(source.suite.scenarios, 1):
        name = table.get("name") if isinstance(table, dict) else None
        with located(f"scenario '{name}'" if name else f"scenario {position}"):
            if isinstance(table, dict) and isinstance(table.get("environment"), type):
                table = {**table, "environment": registry.add(table["environment"])[0].name}
            section = ScenarioSection.read(table)
            for base in _bases(section, source, registry, parents):
                for point in _points(section.sweep):
                    yield _scenario(base, section, point, source.suite, registry, tables)


def with_horizon(scenario: Scenario, horizon: int, suite: Suite) -> Scenario:
    return replace(scenario, horizon=horizon, checkpoints=checkpoints(horizon, suite.checkpoints))


def checkpoints(horizon: int, count: int | None) -> tuple[int, ...]:
    """Evenly spaced rounds, and the last. Round steps let scenarios of several horizons share most of them."""
    if count:
        count = min(count, horizon)
        return tuple(horizon * i // count for i in range(1, count + 1))
    decade = 10 ** max(0, len(str(horizon // _CHECKPOINTS)) - 1)
    steps = {decade, 2 * decade, 5 * decade // 2, 5 * decade, 10 * decade}
    step = min(steps, key=lambda step: abs(math.log(horizon / step / _CHECKPOINTS)))
    return (*range(step, horizon, step), horizon)


def _bases(section: ScenarioSection, source: Source, registry: Registry, parents: tuple[str, ...]) -> list[Scenario]:
    """What a section starts from: an environment with no parameters, or the scenarios that it is `like`."""
    if section.like is None:
        if section.environment is None:
            for typo in get_close_matches("environment", section.parameters, n=1):
                raise unknown("key", typo, ["environment"])
            raise InputError("environment: it is required")
        found = registry.find(Kind.ENVIRONMENT, section.environment)
        return [Scenario(name=found.name, cls=found.item)]
    with located("like"):
        if section.environment:
            raise InputError("give it or `environment`, not both")
        references = [section.like] if isinstance(section.like, str) else section.like
        return [each for reference in references for each in _borrowed(reference, source, registry, parents)]


def _borrowed(reference: str, source: Source, registry: Registry, parents: tuple[str, ...]) -> list[Scenario]:
    suite, colon, pattern = reference.rpartition(":")
    if not colon:
        raise InputError('write it as "SUITE:PATTERN"')
    if suite in parents:
        raise InputError(f"'{suite}' borrows from itself")
    lender = read_suite(suite, registry, source.folder)
    registry.add_all(lender.folder / each for each in lender.suite.plugins)
    others = scenarios_in(lender, registry, (*parents, suite))
    if not (found := [each for each in others if matches(each.name, pattern)]):
        raise InputError(f"no scenario of '{suite}' matches '{pattern}'")
    return found


def _scenario(
    base: Scenario,
    section: ScenarioSection,
    point: dict[str, Any],
    suite: Suite,
    registry: Registry,
    tables: TableReader,
) -> Scenario:
    own = description_of(base.cls).parameters
    timing_keys = [key for key in timing.KEYS if not matching(key, own)]  # an environment's own meaning wins
    written, sweeps_label = [section.parameters, dict(point)], matching("label", point)
    display = _taken("label", written, base.cls)
    point = with_proper_keys(written[1], [*own, *timing_keys, "horizon"], "parameter")
    names = [*own, *timing_keys, *ScenarioSection.model_fields]
    given = _merged(with_proper_keys(written[0], names, "key"), point)
    when = timing.read_timing(base.timing.given() | {key: given.pop(key) for key in timing_keys if key in given})
    if section.horizon and "horizon" in given:
        raise InputError("horizon: it is given twice")
    stated = ScenarioSection.read({"horizon": given.pop("horizon", section.horizon)}).horizon
    _refuse_reading_again(base, given)
    parameters = checked_parameters(base.cls, {**base.parameters, **given}, registry, tables, stated or suite.horizon)
    require_all(base.cls, parameters)
    horizon = stated or _default_horizon(base, parameters, suite)
    readings = {name: each for name, each in base.readings.items() if name not in given}
    readings |= {name: each for name in given if (each := tables.reading_of(parameters.get(name)))}
    checked = {"horizon": horizon, "delay": 0, "batch": 1, **when.given(), **parameters}
    swept = {name: _as_swept(point[name], checked[name]) for name in point}
    name = (section.name or "{}").replace("{}", base.name)
    # NetCDF composes the accents in a name, so a coordinate keeps its name only if they are composed already.
    labels = {unicodedata.normalize("NFC", key): value for key, value in {**base.labels, **section.labels}.items()}
    labels |= {key: as_label_value(value) for key, value in swept.items() if key != "horizon"}  # always a coordinate
    if "delay" in swept and when.mean_delay:  # a number, so that figures and claims can follow it
        labels |= {"delay": swept["delay"]["mean"], "delay_law": "geometric"}
    _check_text(name, labels)
    runs = section.runs or suite.runs
    name = spell(name, swept)
    display_name = _display_name(display, {**checked, **swept}, {} if sweeps_label else swept) or (
        base.display_name if name == base.name else ""
    )
    bibtex = "\n".join(filter(None, (base.bibtex, suite.bibtex)))
    scenario = Scenario(
        name=name,
        display_name=display_name,
        bibtex=bibtex,
        cls=base.cls,
        parameters=parameters,
        labels=labels,
        readings=readings,
        timing=when,
        runs=runs,
    )
    return with_horizon(scenario, horizon, suite)


def _default_horizon(base: Scenario, parameters: dict[str, Any], suite: Suite) -> int:
    if "horizon" in suite.model_fields_set or not has_class_hook(base.cls, "natural_horizon"):
        return suite.horizon
    return ScenarioSection.read({"horizon": base.cls.natural_horizon(parameters)}).horizon or suite.horizon


def _refuse_reading_again(base: Scenario, given: dict[str, Any]) -> None:
    borrowed = [name for name, value in base.parameters.items() if isinstance(value, History) and name not in given]
    for option in (each for each in HISTORY_OPTIONS if borrowed and each in given):
        raise InputError(f"{option}: the borrowed `{borrowed[0]}` are read already; give them again")


def _as_swept(written: Any, checked: Any) -> Any:
    """A table goes by its file's name, if it has one."""
    return str(written) if isinstance(checked, np.ndarray | History) and isinstance(written, str | Path) else checked


def _check_text(name: str, labels: dict[str, LabelValue]) -> None:
    for key in labels:
        if not re.fullmatch(r"\w([^/\x00-\x1f\x7f]{0,60}[^/\s\x00-\x1f\x7f])?", key):
            raise InputError(f"labels: {key!r} cannot name a coordinate; start with a letter, and leave out '/'")
    for text in (name, *labels.values()):
        if re.search(_CONTROL, str(text)):
            raise InputError(f"{text!r} holds a control character")


def _points(sweep: Sweep) -> list[dict[str, Any]]:
    if isinstance(sweep, list):
        return sweep or [{}]
    for name, values in sweep.items():
        if not values:
            raise InputError(f"sweep: {name}: it lists no values")
    if (size := math.prod(map(len, sweep.values()))) > _LARGEST_SWEEP:
        raise InputError(f"sweep: it has {size:,} points, and the limit is {_LARGEST_SWEEP:,}")
    return [dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values())]


def _merged(*tables: dict[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for table in tables:
        if twice := merged.keys() & table.keys():
            raise InputError(f"{min(twice)}: it is given twice")
        merged |= table
    return merged
