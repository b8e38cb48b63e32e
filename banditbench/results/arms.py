"""The coordinate `arm_name`: along `arm`, and also along `scenario` if scenarios name their arms differently."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import xarray as xr


def with_arm_names(dataset: "xr.Dataset", names: Mapping[str, Sequence[str]]) -> "xr.Dataset":
    """`names` are by scenario. If no scenario has any, there is no coordinate."""
    if not any(names.values()):
        return dataset
    table = np.full((dataset.sizes["scenario"], dataset.sizes["arm"]), "", object)
    for row, scenario in zip(table, dataset["scenario"].values, strict=True):
        row[: len(names.get(scenario, ()))] = names.get(scenario, ())
    return dataset.assign_coords(
        arm_name=("arm", table[0]) if (table == table[0]).all() else (("scenario", "arm"), table)
    )


def arm_names_of(dataset: "xr.Dataset") -> dict[str, list[str]]:
    """By scenario, for those that have any."""
    if "arm_name" not in dataset.coords or "arm" not in dataset["arm_name"].dims:
        return {}
    table = np.broadcast_to(dataset["arm_name"].values, (dataset.sizes["scenario"], dataset.sizes["arm"]))
    return {name: row.tolist() for name, row in zip(dataset["scenario"].values, table, strict=True) if any(row)}
