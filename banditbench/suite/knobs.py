"""The parameters that a search may turn: their ranges, and the values along those."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from banditbench.api.errors import InputError, located
from banditbench.api.parameters import Count, Tune
from banditbench.model.checking import adapter_for, checked
from banditbench.model.labels import spell
from banditbench.model.names import with_proper_keys
from banditbench.model.pairs import Variant
from banditbench.model.section import Section
from banditbench.registry.docstrings import Parameter, description_of

_DIGITS = 3  # more would be noise, and hard to copy
_WIDE = 20  # the ratio of its ends from which a suite's range is logarithmic


class _RangeSection(Section):
    low: float
    high: float
    log: bool | None = None
    step: Count | None = None


def ranges_of(cls: type) -> dict[str, Tune]:
    """Those that a plugin's annotations declare."""
    return {name: each.range for name, each in description_of(cls).parameters.items() if each.range}


def open_ranges(variant: Variant) -> dict[str, Tune]:
    """The declared ranges of the parameters that were not given, those of its parts included."""
    ranges = {}
    for path, parameter in _open_parameters(variant):
        if parameter.range:
            with located(path):
                ranges[path] = _fitting(parameter.range, parameter)
    return ranges


def given_ranges(variant: Variant, table: Mapping[str, Any]) -> dict[str, Tune]:
    """The ranges in a suite: for each parameter `[low, high]`, or a table with the arguments of `Tune`."""
    if not table:
        raise InputError("it names no parameter")
    parameters = dict(_open_parameters(variant))
    ranges = {}
    for path, given in with_proper_keys(table, [*parameters, *variant.parameters], "parameter").items():
        with located(path):
            if path not in parameters:
                raise InputError("it is given a value too, which would stay fixed")
            if isinstance(given, list | tuple) and len(given) == 2:
                given = dict(zip(("low", "high"), given, strict=True))
            if not isinstance(given, Mapping):
                raise InputError(f"should be a range such as [10, 5000], not {given!r:.60}")
            parameter = parameters[path]
            section, declared = _RangeSection.read(given), parameter.range
            wide = section.low > 0 and (declared.log if declared else section.high >= _WIDE * section.low)
            step = section.step or (declared.step if declared else 1 if parameter.is_whole else None)
            log = wide if section.log is None else section.log
            ranges[path] = _fitting(Tune(section.low, section.high, log, step), parameter)
    return ranges


def defaults_of(variant: Variant) -> dict[str, Any]:
    """Of the parameters that were not given."""
    return {path: parameter.default for path, parameter in _open_parameters(variant)}


def with_values(variant: Variant, values: Mapping[str, Any]) -> Variant:
    """The variant with these parameters too, and labelled with them."""
    parameters = dict(variant.parameters)
    for path, value in values.items():
        name, dot, rest = path.partition(".")
        parameters[name] = with_values(parameters[name], {rest: value}) if dot else value
    return Variant(spell(variant.cls.name, parameters), variant.cls, parameters)


def value_at(span: Tune, position: float) -> float:
    """From the low end at 0 to the high end at 1."""
    low, high = _stretched(span, span.low), _stretched(span, span.high)
    value = low + (high - low) * position
    if span.log:
        value = 1 / (1 + math.exp(-value)) if span.high < 1 else math.exp(value)
    if span.step:
        steps = min(max(round(value / span.step), math.ceil(span.low / span.step)), math.floor(span.high / span.step))
        return steps * span.step
    # A narrow range far from 0, and a discount near 1, need more digits.
    scale = min(value, 1 - value if span.high < 1 else value, span.high - span.low) if span.log else high - low
    return float(min(max(round(value, _DIGITS - 1 - math.floor(math.log10(scale))), span.low), span.high))


def position_of(span: Tune, value: Any) -> float:
    """The inverse of `value_at`. What is no number lies in the middle."""
    if not isinstance(value, int | float):
        return 0.5
    low, high = _stretched(span, span.low), _stretched(span, span.high)
    return (_stretched(span, min(max(value, span.low), span.high)) - low) / (high - low)


def _stretched(span: Tune, value: float) -> float:
    if not span.log:
        return value
    return math.log(value / (1 - value) if span.high < 1 else value)


def _open_parameters(variant: Variant, prefix: str = "") -> Iterator[tuple[str, Parameter]]:
    for name, parameter in description_of(variant.cls).parameters.items():
        if name not in variant.parameters:
            yield prefix + name, parameter
        elif isinstance(part := variant.parameters[name], Variant):
            yield from _open_parameters(part, f"{prefix}{name}.")


def _fitting(span: Tune, parameter: Parameter) -> Tune:
    for position in (0, 1):
        checked(value_at(span, position), adapter_for(parameter.annotation))
    return span
