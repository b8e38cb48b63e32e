"""Checks the values given for a plugin's parameters against its signature."""

from collections.abc import Container, Mapping
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter

from banditbench.api.errors import InputError, located
from banditbench.api.history import History
from banditbench.api.parameters import Table
from banditbench.api.parts import DetectorPart, PolicyPart
from banditbench.model.checking import adapter_for, checked
from banditbench.model.labels import parse, spell
from banditbench.model.names import with_proper_keys
from banditbench.model.pairs import Variant
from banditbench.registry.catalogue import Entry, Kind, Registry
from banditbench.registry.docstrings import REQUIRED, description_of
from banditbench.suite.tables import TableReader

HISTORY_OPTIONS = ("columns", "period")  # the parameters that say how a history is read


def variant_of(entry: Entry, given: Mapping[str, Any], registry: Registry, folder: Path) -> Variant:
    """It may still lack a required parameter, which tuning could choose."""
    parameters = checked_parameters(entry.item, given, registry, TableReader(folder))
    return Variant(spell(entry.name, parameters), entry.item, parameters)


def checked_parameters(
    cls: type, given: Mapping[str, Any], registry: Registry, tables: TableReader, horizon: int | None = None
) -> dict[str, Any]:
    """The given values, converted to their types."""
    parameters = description_of(cls).parameters
    values: dict[str, Any] = {}
    given = with_proper_keys(given, parameters, "parameter")
    for name, value in given.items():
        annotation = parameters[name].annotation
        accepted = () if value is None else (annotation, *get_args(annotation))
        with located(name):
            if Table in accepted:
                values[name] = tables.table(value, horizon)
            elif History in accepted:
                values[name] = tables.history(value, *map(given.get, HISTORY_OPTIONS))
            elif PolicyPart in accepted or DetectorPart in accepted:
                label = registry.add(value)[0].name if isinstance(value, type) else str(value)
                part, inner = parse(label)
                entry = registry.find(Kind.POLICY if PolicyPart in accepted else Kind.DETECTOR, part)
                values[name] = variant_of(entry, inner, registry, tables.folder)
                require_all(entry.item, values[name].parameters)
            else:
                values[name] = checked(value, _adapter(cls, name))
    return values


def require_all(cls: type, names: Container[str]) -> None:
    for name, parameter in description_of(cls).parameters.items():
        if parameter.default is REQUIRED and name not in names:
            raise InputError(f"{name}: it is required. {parameter.help}".strip())


@cache
def _adapter(cls: type, name: str) -> TypeAdapter[Any]:
    return adapter_for(description_of(cls).parameters[name].annotation)
