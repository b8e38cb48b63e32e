"""The keys under which a plan's finished runs are cached."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from banditbench.fingerprint import Fingerprint, engine_digest
from banditbench.suite.cells import state_of
from banditbench.suite.plan import Plan


def keys_of(plan: Plan, compiled: bool) -> list[str]:
    """For each cell, a digest of everything that the numbers of any one of its runs depend on."""
    worlds = {
        each.name: Fingerprint(
            plan.code[each.cls].digest,
            _inputs(each.parameters),
            state_of(plan.environments[each.name]),
            each.horizon,
            np.array(each.checkpoints),
        ).digest
        for each in plan.scenarios
    }
    policies = {
        each.label: Fingerprint(plan.code[each.cls].digest, _inputs(each.parameters)).digest for each in plan.policies
    }
    return [
        Fingerprint(
            (engine_digest(), compiled, cell.pair.scenario.key, cell.pair.policy_key),
            (worlds[cell.pair.scenario.name], policies[cell.pair.policy.label], cell.state),
        ).digest
        for cell in plan.cells
    ]


def _inputs(parameters: Mapping[str, Any]) -> list[object]:
    """The parameters, and the content of any file that one of them names."""
    files = [Path(value) for value in parameters.values() if isinstance(value, str | Path) and os.path.isfile(value)]  # noqa: PTH113
    return [sorted(parameters.items()), *(hashlib.sha256(file.read_bytes()).digest() for file in files)]
