"""The names in a result file. docs/results.md describes them."""

import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from banditbench.fingerprint import Fingerprint

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
DIMENSIONS = ("scenario", "policy", "run", "t", "arm", "traced_run", "round")
PER_RUN = ("scenario", "policy", "run")
PER_PAIR = ("scenario", "policy")
NOT_ASKED_FOR = "the suite does not ask for this pair"

MEANINGS = {
    "regret": "cumulative regret",
    "final_regret": "regret at the horizon",
    "total_reward": "total reward",
    "pulls": "times that the arm was played",
    "queries": "queries made",
    "query_cost": "total price of the queries",
    "alarms": "changes declared",
    "false_alarms": "alarms other than the first after a change",
    "detection_delay": "mean rounds from a change to its first alarm",
    "status": "ok, skipped or failed",
    "reason": "why the pair was skipped or failed, or was not compiled",
    "engine": "compiled or interpreted",
    "told": "hints that the policy read",
    "parameters": "the policy's resolved parameters, as JSON",
    "seconds": "CPU time of the simulation",
    "trace_arm": "the arm played, or -1",
    "trace_best_arm": "the arm without regret, or -1",
    "trace_reward": "the reward earned",
    "trace_alarm": "whether the policy declared a change",
    "trace_change": "whether a change began",
    "trace_queried": "whether the arm was queried",
    "scenario_parameters": "the environment's resolved parameters, as JSON",
    "scenario_defaults": "the environment's parameters that the suite did not give",
    "scenario_code": "digest of the environment's code",
    "policy_code": "digest of the policy's code",
}
# No label may take the name of a variable, a fixed coordinate, or a part of an analysis's answer.
RESERVED = {
    *DIMENSIONS,
    *MEANINGS,
    *("environment", "horizon", "algorithm", "oracle", "seed", "seed_run", "cost_per_step", "marked", "abscissa"),
    *("mean", "low", "high", "runs", "rank", "best", "share", "ratio", "difference", "exponent", "law", "agreement"),
}


def blank_of(name: Any, dtype: Any) -> Any:
    """What a variable holds where it has no value."""
    return {"f": float("nan"), "O": ""}.get(dtype.kind, -1 if name.endswith("_arm") else 0)


def stamped(dataset: "xr.Dataset") -> "xr.Dataset":
    """With the time, and a digest by which two files are known to hold the same result."""
    content = {name: each.values for name, each in dataset.variables.items() if name not in ("seconds", "engine")}
    digest = Fingerprint(
        {name: each.tolist() if each.dtype == object else each for name, each in content.items()}
    ).digest
    return dataset.assign_attrs(created=datetime.now(UTC).isoformat(timespec="seconds"), digest=digest)


def to_json(value: Any) -> str:
    def plain(item: Any) -> Any:
        return (
            item.tolist()
            if hasattr(item, "tolist")
            else item.name
            if isinstance(item, type) and hasattr(item, "name")
            else str(item)
        )

    return json.dumps(value, default=plain, ensure_ascii=False)
