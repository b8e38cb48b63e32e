"""The versions of the result format. A file of any earlier one is brought up to date when it is loaded."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from banditbench.api.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

# The first turns format 1 into format 2, and so on. A new variable needs none, if its readers can do without it.
MIGRATIONS: list[Callable[["xr.Dataset"], "xr.Dataset"]] = []


def format_version() -> int:
    return 1 + len(MIGRATIONS)


def up_to_date(dataset: "xr.Dataset") -> "xr.Dataset":
    stated = str(dataset.attrs["format_version"])
    if not stated.isdecimal() or int(stated) < 1:
        raise InputError(f"its format_version, {stated}, is not one that banditbench writes")
    if int(stated) > format_version():
        raise InputError(f"it has result format {stated}; upgrade banditbench")
    for version, migrate in enumerate(MIGRATIONS[int(stated) - 1 :], int(stated) + 1):
        dataset = migrate(dataset).assign_attrs(format_version=version)
    return dataset
