"""The per-run quantities that can be analysed."""

import xarray as xr

from banditbench.errors import InputError, spelled

DEFAULT = "final_regret"
_ALONG = {"scenario": ("environment", "horizon"), "policy": ("algorithm", "oracle")}


def metric_of(dataset: xr.Dataset, name: str = DEFAULT) -> xr.DataArray:
    """A variable with one value for each run, or `cost_per_step`."""
    stored = [str(key) for key, each in dataset.data_vars.items() if each.dims == dataset[DEFAULT].dims]
    name = spelled(name, [*stored, "cost_per_step"], "metric")
    if name != "cost_per_step":
        return dataset[name]
    paid = dataset["query_cost"].fillna(0) if "query_cost" in dataset else 0
    return ((dataset[DEFAULT] + paid) / dataset["horizon"]).rename(name)


def title_of(metric: str) -> str:
    return "regret" if metric == DEFAULT else metric.replace("_", " ")


def whole(dataset: xr.Dataset) -> xr.Dataset:
    """The dataset with plain coordinates, and with the dimensions that selecting one entry has dropped."""
    dataset = dataset.drop_indexes([name for name in dataset.xindexes if name not in dataset.dims])
    for dimension in ("run", "policy", "scenario"):
        if dimension in dataset.dims:
            continue
        if dimension not in dataset.coords:
            raise InputError(f"this needs the dimension '{dimension}', which the dataset no longer has")
        others = {"scenario": ["policy_code"], "policy": ["scenario_code", "scenario_parameters", "scenario_defaults"]}
        spared = others.get(dimension) or [str(name) for name, each in dataset.items() if each.dtype.kind != "f"]
        dataset = (
            dataset.drop_vars(spared, errors="ignore")
            .expand_dims(dimension)
            .assign({name: dataset[name].variable for name in spared if name in dataset})
        )
        for name in _ALONG.get(dimension, ()):
            dataset = dataset.assign_coords({name: (dimension, [dataset[name].item()])})
    return dataset.transpose("scenario", "policy", "run", ..., missing_dims="ignore")
