"""Checks the values given for a plugin's parameters against its signature."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, get_args

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from banditbench.api.parameters import Table
from banditbench.api.parts import DetectorPart, PolicyPart
from banditbench.engine.pair import Variant
from banditbench.errors import InputError, located, spelled
from banditbench.registry.catalogue import Entry, Registry
from banditbench.registry.manual import REQUIRED, manual_of
from banditbench.suite.spelling import parse, spell
from banditbench.suite.tables import as_table


def variant_of(entry: Entry, given: Mapping[str, Any], registry: Registry, folder: Path) -> Variant:
    parameters = checked_parameters(entry.item, given, registry, folder)
    return Variant(spell(entry.name, parameters), entry.item, parameters)


def checked_parameters(
    cls: type, given: Mapping[str, Any], registry: Registry, folder: Path, horizon: int | None = None
) -> dict[str, Any]:
    """The given values, converted to their types. Files are looked for from `folder`."""
    parameters = manual_of(cls).parameters
    values: dict[str, Any] = {}
    for name, value in respelled(given, parameters, "parameter").items():
        annotation = parameters[name].annotation
        accepted = () if value is None else (annotation, *get_args(annotation))
        with located(name):
            if Table in accepted:
                values[name] = as_table(value, folder, horizon)
            elif PolicyPart in accepted or DetectorPart in accepted:
                spelling = registry.add(value)[0].name if isinstance(value, type) else str(value)
                part, inner = parse(spelling)
                entry = registry.find("policy" if PolicyPart in accepted else "detector", part)
                values[name] = variant_of(entry, inner, registry, folder)
            else:
                values[name] = checked(value, _adapter(cls, name))
    for name, parameter in parameters.items():
        if parameter.default is REQUIRED and name not in values:
            raise InputError(f"{name}: it is required. {parameter.help}".strip())
    return values


def respelled(given: Mapping[str, Any], names: Any, kind: str) -> dict[str, Any]:
    """`given` under the proper spelling of each key."""
    proper: dict[str, Any] = {}
    for key, value in given.items():
        name = spelled(str(key), names, kind)
        if name in proper:
            raise InputError(f"{name}: it is given twice")
        proper[name] = value
    return proper


def checked(value: Any, adapter: TypeAdapter[Any]) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    _refuse_non_finite(value)
    try:
        result = adapter.validate_python(value)
    except ValidationError as error:
        if isinstance(value, str) and value != value.strip().lower():
            return checked(value.strip().lower(), adapter)
        raise InputError(_cause(error)) from None
    if isinstance(value, bool) and not isinstance(result, bool):
        raise InputError(f"should be a number, not {str(value).lower()}")
    _refuse_non_finite(result)
    return result


def _refuse_non_finite(value: Any) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"should be a finite number, not {'NaN' if math.isnan(value) else value}")
    for member in value if isinstance(value, list | tuple) else ():
        _refuse_non_finite(member)


def _cause(error: ValidationError) -> str:
    problems = error.errors()
    wants = dict.fromkeys(each["msg"].removeprefix("Input should be ").split(", unable")[0] for each in problems)
    position = "".join(f"item {step + 1} " for step in problems[0]["loc"] if isinstance(step, int))
    return f"{position}should be {' or '.join(wants)}, not {problems[0]['input']!r:.80}"


@cache
def _adapter(cls: type, name: str) -> TypeAdapter[Any]:
    annotation = manual_of(cls).parameters[name].annotation
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))
