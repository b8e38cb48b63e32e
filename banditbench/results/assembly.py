"""Gathers finished blocks into the labelled dataset."""

import math
import platform
from importlib import metadata
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from banditbench.api.environment import Environment
from banditbench.api.policy import overrides
from banditbench.engine.pair import Pair
from banditbench.engine.sheet import METRICS, TOTALS
from banditbench.engine.simulate import Block, Failure
from banditbench.errors import InputError, located
from banditbench.fingerprint import Fingerprint
from banditbench.registry.manual import manual_of
from banditbench.results.coordinates import coordinates_of
from banditbench.results.memory import refuse_if_too_large
from banditbench.results.schema import FORMAT_VERSION, MEANINGS, PER_PAIR, PER_RUN, RESERVED, blank_of, stamped, to_json
from banditbench.suite.cells import resolved_parameters
from banditbench.suite.plan import Plan
from banditbench.suite.requests import check_names

if TYPE_CHECKING:
    import xarray as xr

_ALARMS = ("alarms", "false_alarms", "detection_delay")
_TRACE = {
    "trace_arm": "int32",
    "trace_best_arm": "int32",
    "trace_reward": "float64",
    "trace_alarm": "int8",
    "trace_change": "int8",
    "trace_queried": "int8",
}


class Assembly:
    """Starts as all NaN. Making one refuses a result that would not fit in memory."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._rows = {each.name: i for i, each in enumerate(plan.scenarios)}
        self._columns = {each.label: i for i, each in enumerate(plan.policies)}
        self._rounds = np.unique(np.concatenate([each.checkpoints for each in plan.scenarios]))
        self._failures: dict[tuple[int, int], Failure] = {}

        problems = [each.problem for each in plan.environments.values()]
        self._metrics = list(dict.fromkeys(name for each in plan.scenarios for name in each.cls.metric_names))
        if taken := RESERVED.intersection(self._metrics):
            raise InputError(f"an environment's metric cannot be called '{min(taken)}'")
        per_run = ["final_regret", "total_reward", *self._metrics]
        if any(each.max_queries for each in problems):
            per_run += ["queries", "query_cost"]
        if any(overrides(each.cls, Environment, "changed") for each in plan.scenarios):
            per_run += _ALARMS
        self._dimensions = {"regret": (*PER_RUN, "t"), "pulls": (*PER_RUN, "arm"), **dict.fromkeys(per_run, PER_RUN)}
        self._coordinates = coordinates_of(plan, self._metrics)
        if plan.whole:
            with located(plan.file or "the suite"):
                check_names(plan.suite.claims, plan.suite.figures, [*per_run, "cost_per_step"], list(self._coordinates))
        self._traced = sorted(set(plan.suite.trace))
        if self._traced:
            self._dimensions |= dict.fromkeys(_TRACE, (*PER_PAIR, "traced_run", "round"))
            self._dimensions["trace_queried"] += ("arm",)
            if "queries" not in per_run:
                del self._dimensions["trace_queried"]
        self._sizes = {
            "traced_run": len(self._traced),
            "round": max(each.horizon for each in plan.scenarios),
            "scenario": len(plan.scenarios),
            "policy": len(plan.policies),
            "run": max(each.runs for each in plan.scenarios),
            "t": len(self._rounds),
            "arm": max(each.arms for each in problems),
        }
        shapes = {name: [self._sizes[each] for each in dimensions] for name, dimensions in self._dimensions.items()}
        kinds = {name: np.dtype(_TRACE.get(name, float)) for name in shapes}
        refuse_if_too_large(sum(math.prod(shape) * kinds[name].itemsize for name, shape in shapes.items()))
        self._data: dict[str, NDArray[Any]] = {
            name: np.full(shape, blank_of(name, kinds[name]), kinds[name]) for name, shape in shapes.items()
        }

        def table(values: list[Any], dtype: type = object) -> NDArray[Any]:
            return np.array(values, dtype).reshape(len(plan.scenarios), -1)

        self._pairs = {
            "status": table([cell.status for cell in plan.cells]),
            "reason": table([cell.reason for cell in plan.cells]),
            "engine": table([""] * len(plan.cells)),
            "told": table([", ".join(cell.told) for cell in plan.cells]),
            "parameters": table([to_json(cell.parameters) for cell in plan.cells]),
            "seconds": table([0 if cell.status == "ok" else np.nan for cell in plan.cells], float),
        }

    def add(self, pair: Pair, block: Block) -> None:
        place = self._place(pair)
        if pair.traced:
            self._add_trace(pair, block)
            return
        where = (*place, slice(block.runs.start, block.runs.stop))
        regret, pulls, totals = block.arrays["regret"], block.arrays["pulls"], block.arrays["totals"]
        self._data["regret"][where][:, np.searchsorted(self._rounds, pair.scenario.checkpoints)] = regret
        self._data["pulls"][where][:, : pulls.shape[1]] = pulls

        total = dict(zip(TOTALS, totals.T, strict=False))
        values = {"final_regret": regret[:, -1], "total_reward": total["total_reward"]}
        values |= dict(zip(pair.scenario.cls.metric_names, totals.T[METRICS:], strict=True))
        problem = self._plan.environments[pair.scenario.name].problem
        if problem.max_queries:
            values |= {"queries": total["queries"], "query_cost": total["queries"] * problem.query_cost}
        if overrides(pair.scenario.cls, Environment, "changed"):
            delay = total["total_delay"] / np.where(total["detections"] > 0, total["detections"], np.nan)
            values |= dict(zip(_ALARMS, (total["alarms"], total["alarms"] - total["detections"], delay), strict=True))
        for name, column in values.items():
            self._data[name][where] = column

        self._pairs["seconds"][place] += block.seconds
        if self._pairs["engine"][place] != "interpreted":
            self._pairs["engine"][place] = "compiled" if block.compiled else "interpreted"
            self._pairs["reason"][place] = block.note

    def _add_trace(self, pair: Pair, block: Block) -> None:
        for name in self._data.keys() & block.arrays.keys():
            if name != "trace_best_arm" or overrides(pair.scenario.cls, Environment, "best_arm"):
                for run, row in zip(block.runs, block.arrays[name], strict=True):
                    self._data[name][self._place(pair)][self._traced.index(run)][tuple(map(slice, row.shape))] = row

    def fail(self, pair: Pair, failure: Failure) -> None:
        if not self.failed_before(pair, failure.run):
            self._failures[self._place(pair)] = failure

    def failed_before(self, pair: Pair, run: int) -> bool:
        failure = self._failures.get(self._place(pair))
        return failure is not None and failure.run < run

    def dataset(self) -> "xr.Dataset":
        import xarray as xr

        plan = self._plan
        for place, failure in self._failures.items():
            # The runs that happened to finish are no fair sample, so none of them is kept.
            self._pairs["status"][place], self._pairs["reason"][place] = "failed", str(failure)
            self._pairs["seconds"][place] = np.nan
            for name, array in self._data.items():
                array[place] = blank_of(name, array.dtype)
        parameters = [
            to_json(resolved_parameters(plan.environments[each.name], each.parameters)) for each in plan.scenarios
        ]
        defaults = [
            ", ".join(name for name in manual_of(each.cls).parameters if name not in each.parameters)
            for each in plan.scenarios
        ]
        code = {cls: Fingerprint(cls, portable=True).digest for cls in plan.code}
        variables: dict[str, tuple[Any, Any]] = {
            **{name: (self._dimensions[name], array) for name, array in self._data.items()},
            **{name: (PER_PAIR, array) for name, array in self._pairs.items()},
            "scenario_parameters": ("scenario", np.array(parameters, object)),
            "scenario_defaults": ("scenario", np.array(defaults, object)),
            "scenario_code": ("scenario", np.array([code[each.cls] for each in plan.scenarios], object)),
            "policy_code": (
                "policy",
                np.array(["+".join(map(code.__getitem__, each.classes)) for each in plan.policies], object),
            ),
        }
        axes = {"run": np.arange(self._sizes["run"]), "t": self._rounds, "arm": np.arange(self._sizes["arm"])}
        if self._traced:
            axes |= {"traced_run": np.array(self._traced), "round": np.arange(1, self._sizes["round"] + 1)}
        dataset = xr.Dataset(variables, {**self._coordinates, **axes}, _provenance(plan))
        for name in MEANINGS.keys() & variables.keys():
            dataset[name].attrs["long_name"] = MEANINGS[name]
        return stamped(dataset)

    def _place(self, pair: Pair) -> tuple[int, int]:
        return self._rows[pair.scenario.name], self._columns[pair.policy.label]


def _provenance(plan: Plan) -> dict[str, Any]:
    libraries = {name: metadata.version(name) for name in ("banditbench", "numpy", "numba")}
    return {
        "format_version": FORMAT_VERSION,
        "name": plan.name,
        "title": plan.suite.title or plan.name,
        "seed": plan.suite.seed,
        "horizon_changed": int(plan.horizon_changed),
        "suite": to_json(dict(plan.suite)),
        "versions": to_json({**plan.registry.versions, **libraries, "python": platform.python_version()}),
        "command": plan.command,
        "plugin_files": to_json(plan.registry.sources),
    }
