"""The per-run quantities that can be analysed."""

import xarray as xr

from banditbench.api.errors import InputError
from banditbench.model.names import proper_name

DEFAULT = "final_regret"


def metric_of(dataset: xr.Dataset, name: str = DEFAULT) -> xr.DataArray:
    """A variable with one value for each run, or `cost_per_step`."""
    stored = [str(key) for key, each in dataset.data_vars.items() if each.dims == dataset[DEFAULT].dims]
    name = proper_name(name, [*stored, "cost_per_step"], "metric")
    if name != "cost_per_step":
        return dataset[name]
    if "horizon" not in dataset.coords:
        raise InputError("cost_per_step needs the coordinate 'horizon', which the dataset no longer has")
    paid = dataset["query_cost"].fillna(0) if "query_cost" in dataset else 0
    return ((dataset[DEFAULT] + paid) / dataset["horizon"]).rename(name)


def title_of(metric: str) -> str:
    return "regret" if metric == DEFAULT else metric.replace("_", " ")
