"""The names in a result file. docs/results.md describes them."""

import json
from typing import Any

FORMAT_VERSION = 1
DIMENSIONS = ("scenario", "policy", "run", "t", "arm")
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
    "scenario_parameters": "the environment's resolved parameters, as JSON",
    "scenario_code": "digest of the environment's code",
    "policy_code": "digest of the policy's code",
}
RESERVED = {*DIMENSIONS, *MEANINGS, "environment", "horizon", "algorithm", "oracle", "seed"}


def to_json(value: Any) -> str:
    def plain(item: Any) -> Any:
        return item.tolist() if hasattr(item, "tolist") else getattr(item, "name", None) or str(item)

    return json.dumps(value, default=plain, ensure_ascii=False)
