"""The per-run quantities that can be analysed, and which way each is better."""

import xarray as xr

from banditbench.api.errors import InputError
from banditbench.model.names import proper_name
from banditbench.model.variables import COST, DEFAULT_METRIC, Better, variable_named


def metric_of(dataset: xr.Dataset, name: str = DEFAULT_METRIC) -> xr.DataArray:
    """A variable with one value for each run, or `cost_per_step`."""
    stored = [str(key) for key, each in dataset.data_vars.items() if each.dims == dataset[DEFAULT_METRIC].dims]
    name = proper_name(name, [*stored, COST], "metric")
    if name != COST:
        return dataset[name]
    if "horizon" not in dataset.coords:
        raise InputError("cost_per_step needs the coordinate 'horizon', which the dataset no longer has")
    paid = dataset["query_cost"].fillna(0) if "query_cost" in dataset else 0
    return ((dataset[DEFAULT_METRIC] + paid) / dataset["horizon"]).rename(name).drop_attrs(deep=False)


def better_way(values: xr.DataArray) -> Better | None:
    """As the table of variables says or, for a plugin's metric, as the plugin declared."""
    declared = variable_named(values.name).better or values.attrs.get("better")
    if declared not in (None, *Better):
        raise InputError(f"{values.name}: its attribute `better` should be 'lower' or 'higher', not {declared!r}")
    return Better(declared) if declared else None


def deciding_metric(dataset: xr.Dataset) -> str:
    """Regret, unless queries were paid for: then a policy could buy the lowest regret."""
    return COST if "query_cost" in dataset and (dataset["query_cost"] > 0).any() else DEFAULT_METRIC


def usual_metrics(dataset: xr.Dataset) -> list[str]:
    """Regret, and then the metric that adds the price of queries if any were paid for."""
    return list(dict.fromkeys([DEFAULT_METRIC, deciding_metric(dataset)]))


def title_of(metric: str) -> str:
    return "regret" if metric == DEFAULT_METRIC else metric.replace("_", " ")
