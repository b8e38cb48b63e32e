"""Reads the input files of gianmarcogenalti/autoregressive-bandits as suites."""

import json
from typing import Any

from banditbench import InputError

_REQUIRED = ("seed", "T", "n_epochs", "noise_std", "m", "lambda", "delta", "gamma")
_OPTIONAL = ("X0", "k")


def read_testcase(text: str) -> dict[str, Any]:
    """That code's five policies, set as it sets them, on its noise."""
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"it is not valid JSON: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"a test case is a JSON object with the keys {', '.join(_REQUIRED)}")
    proper = {key.lower(): key for key in (*_REQUIRED, *_OPTIONAL)}
    case = {proper.get(key.strip().lower(), key): value for key, value in content.items()}
    for key in case.keys() - proper.values():
        raise InputError(f"unknown key '{key}'; a test case has {', '.join(proper.values())}")
    for key in _REQUIRED:
        if case.get(key) is None:
            raise InputError(f"{key}: it is required")

    gamma, history = case["gamma"], case.get("X0") or []
    if not (isinstance(gamma, list) and gamma and isinstance(gamma[0], list)):
        raise InputError("gamma: should be a list of rows, one for each arm")
    if not isinstance(history, list):
        raise InputError("X0: should be a list of numbers")
    order = len(gamma[0]) - 1
    if case.get("k", order) != order:
        raise InputError(f"k: it is {case['k']}, but gamma has the order {order}")
    scenario = {
        "name": "testcase",
        "environment": "autoregressive",
        "coefficients": gamma,
        "noise": case["noise_std"],
        "intercept_bound": case["m"],
        "history": ([0] * order + history)[len(history) :],
        "mt19937_seed": case["seed"],
    }
    ar_ucb = {"name": "ar-ucb", "bonus": "last-pull", "ridge": case["lambda"], "delta": case["delta"]}
    return {
        "horizon": case["T"],
        "runs": case["n_epochs"],
        "seed": case["seed"],
        "policies": [ar_ucb, "ucb1[ties=first]", "exp3", "b-exp3[rate=0.14]", "ar2"],
        "scenarios": [scenario],
    }
