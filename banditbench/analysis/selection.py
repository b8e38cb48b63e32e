"""Picks scenarios, policies and coordinates by name, with errors that a user can act on."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from banditbench.analysis.display import HIDDEN, display_names
from banditbench.analysis.formatting import tidy
from banditbench.api.errors import InputError
from banditbench.model.labels import select, spell_value
from banditbench.model.names import proper_name
from banditbench.model.status import Status


def narrowed(
    dataset: xr.Dataset, scenarios: str | Sequence[str] = (), policies: str | Sequence[str] = ()
) -> xr.Dataset:
    for dimension, patterns in {"scenario": scenarios, "policy": policies}.items():
        if patterns:
            dataset = dataset.sel({dimension: selected(dataset, dimension, patterns)})
    return dataset


def that_ran(dataset: xr.Dataset) -> xr.Dataset:
    """Without the scenarios and the policies of which every pair was skipped or failed."""
    ran = dataset["status"] == Status.OK
    return dataset.isel(scenario=ran.any("policy").values, policy=ran.any("scenario").values)


def selected(dataset: xr.Dataset, dimension: str, patterns: str | Sequence[str]) -> list[str]:
    """The entries that patterns of their names mean, or their whole display names."""
    shown = display_names(dataset, dimension)
    name_of = {label: name for name, label in shown.items() if label not in shown}
    patterns = [name_of.get(each, each) for each in ([patterns] if isinstance(patterns, str) else patterns)]
    return select(list(shown), patterns, dimension)


def one_policy(dataset: xr.Dataset, name: str) -> str:
    """The label that a label in any form, or the name of a policy with one variant, stands for."""
    labels = selected(dataset, "policy", name)
    if len(labels) > 1:
        raise InputError(f"'{name}' could mean {' or '.join(labels[:6])}")
    return labels[0]


def coordinate(data: xr.Dataset | xr.DataArray, name: str, numeric: bool = False) -> xr.DataArray:
    """A coordinate along `scenario` or `policy`."""
    names = [str(key) for key, each in data.coords.items() if each.dims in (("scenario",), ("policy",))]
    prefixed = [each for each in (f"scenario_{name}", f"policy_{name}") if each in names]  # since its name was taken
    name = prefixed[0] if len(prefixed) == 1 and name not in names else name
    found = data[proper_name(name, [each for each in names if each not in HIDDEN], "coordinate")]
    if not numeric:
        return found
    numbers = found.copy(data=[_as_number(value) for value in found.values])
    if numbers.isnull().all():
        raise InputError(f"the coordinate '{name}' holds no numbers")
    return numbers


def varying(dataset: xr.Dataset, dimension: str) -> list[str]:
    """The labels and parameters that take several values along a dimension."""
    return [
        str(name)
        for name, each in dataset.coords.items()
        if each.dims == (dimension,) and name not in (dimension, "environment", "algorithm", "oracle", *HIDDEN)
        if len({shown(value) for value in each.values}) > 1
    ]


def tell_scenarios_apart(dataset: xr.Dataset, names: Sequence[str]) -> bool:
    """Whether no two scenarios agree in all of these coordinates."""
    columns = (map(shown, coordinate(dataset, name).values) for name in names)
    return len(set(zip(*columns, strict=True))) == dataset.sizes["scenario"]


def shown(value: object) -> str:
    return value if isinstance(value, str) else spell_value(tidy(value))


def _as_number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return np.nan
