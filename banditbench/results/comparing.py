"""How a result differs from the same runs played again."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr

from banditbench.model.status import Status
from banditbench.model.variables import PER_ROUND, PER_RUN
from banditbench.results.attributes import INCOMPARABLE

# Processors and C libraries round `exp` and `log` differently in the last bit, and a run adds up many of them.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Comparison:
    """A line for each pair whose numbers differ, and how many other runs differ by rounding alone."""

    differences: list[str]
    rounded: int


def compare_runs(then: xr.Dataset, now: xr.Dataset) -> Comparison:
    names = [name for name, each in then.data_vars.items() if each.dims[:3] == PER_RUN and name in now]
    before, after = xr.align(then[[*names, "status"]], now[[*names, "status", "reason"]], join="inner")
    played = before["final_regret"].notnull()
    unequal, differing = xr.zeros_like(played), _differing_traces(then, now, played)
    for name in names:
        old, new = before[name], after[name]
        comparable = old.notnull()
        size = abs(old)
        if "regret" in str(name):  # a small difference of large rewards has their rounding
            size = size + abs(before["total_reward"])
        if "t" in old.dims:  # a merged result may have other checkpoints
            comparable &= new.notnull()
        others = [each for each in old.dims if each not in PER_RUN]
        unequal |= (comparable & (old != new)).any(others)
        differing[str(name)] = (comparable & ~(abs(old - new) <= _ROUNDING * size)).any(others)
    in_any = np.any([each.values for each in differing.values()], axis=0)
    differences = []
    for i, j in np.argwhere(in_any.any(axis=-1)):
        old_pair, new_pair = (each.isel(scenario=i, policy=j) for each in (before, after))
        variables = [name for name, each in differing.items() if each.values[i, j].any()]
        differences.append(_worded(old_pair, new_pair, int(in_any[i, j].sum()), variables))
    return Comparison(differences, int((unequal & ~in_any).sum()))


def _differing_traces(then: xr.Dataset, now: xr.Dataset, played: xr.DataArray) -> dict[str, xr.DataArray]:
    """For each traced variable, the runs in which it differs."""
    names = [str(name) for name, each in then.data_vars.items() if each.dims[:4] == PER_ROUND and name in now]
    if "trace_reward" not in names:
        return {}
    before, after = xr.align(then[names], now[names], join="inner")
    differing = {}
    for name in names:
        old, new = before[name].astype(float), after[name].astype(float)
        differs = before["trace_reward"].notnull() & (abs(old - new) > _ROUNDING * abs(old).max("round"))
        by_run = differs.any(old.dims[3:]).rename(traced_run="run").reset_coords(drop=True)
        differing[name] = by_run.reindex_like(played, fill_value=False)
    return differing


def changes_between(then: xr.Dataset, now: xr.Dataset) -> Iterator[str]:
    """In versions, in the processor, and in code."""
    before, after = (
        json.loads(each.attrs["versions"]) | {"the processor": each.attrs.get("processor")} for each in (then, now)
    )
    for name, was in before.items():
        if was and after.get(name, was) != was:
            yield f"{name} was {was} and is {after[name]}"
    if "build" not in then.attrs:  # release 1.0.0 digested code in another way
        return
    if then.attrs["build"] != now.attrs["build"] and before["banditbench"] == after["banditbench"]:
        yield "the code of banditbench"
    for dimension, kind in {"scenario": "environment", "policy": "algorithm"}.items():
        old, new = xr.align(then[f"{dimension}_code"], now[f"{dimension}_code"], join="inner")
        changed = (old != new) & ~old.str.startswith(INCOMPARABLE)
        yield from (f"the code of {name}" for name in dict.fromkeys(old[kind].values[changed.values]))


def _worded(old: xr.Dataset, new: xr.Dataset, differing: int, variables: list[str]) -> str:
    pair = f"{old['policy'].item()} in {old['scenario'].item()}"
    if new["status"].item() != Status.OK:
        return f"{pair} is now {new['status'].item()}: {new['reason'].item()}"
    played = old["final_regret"].notnull().values
    was, is_now = (each["final_regret"].values[played].mean() for each in (old, new))
    regret = f"mean regret was {was:.10g} and is {is_now:.10g}"
    return f"{pair}, in {differing:,} of {played.sum():,} runs; {regret}; see {', '.join(variables)}"
