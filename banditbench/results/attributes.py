"""What a result says of where it came from."""

import hashlib
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

import banditbench
from banditbench.compiler.backend import processor
from banditbench.model.labels import to_json
from banditbench.model.pairs import Scenario, Variant
from banditbench.provenance.builds import own_build, version_of
from banditbench.provenance.identity import Identity
from banditbench.results.formats import format_version
from banditbench.results.stored import json_beside
from banditbench.suite.plan import Plan

if TYPE_CHECKING:
    import xarray as xr

INCOMPARABLE = "1.0.0:"  # before a digest of code that release 1.0.0 made in another way
_NOT_OF_THE_RESULT = ("seconds", "engine")


def attributes_of(plan: Plan) -> dict[str, Any]:
    specs = {"claims": [each.given() for each in plan.claims], "figures": [each.given() for each in plan.figures]}
    versions = {
        **plan.registry.versions,
        "banditbench": banditbench.__version__,
        "numpy": np.__version__,
        "numba": version_of("numba"),
        "python": platform.python_version(),
    }
    return {
        "format_version": format_version(),
        "name": plan.source.name,
        "title": plan.suite.title or plan.source.name,
        "seed": plan.suite.seed,
        "horizon_changed": int(any(each.horizon != plan.stated_horizons[each.name] for each in plan.scenarios)),
        "tuning_changed": int(plan.suite.tune != plan.source.suite.tune),
        "suite": json_beside(dict(plan.suite) | specs, {}),
        "versions": to_json(versions),
        "build": own_build(),
        "processor": processor(),
        "command": plan.command,
        "plugin_files": to_json(plan.registry.sources()),
    }


def code_digests(plugins: Sequence[Scenario | Variant]) -> list[str]:
    """For each, of its classes and of any functions among its parameters. Built-ins go by name, and by `build`."""
    of_classes = cache(lambda *classes: Identity(classes).text)
    digests = []
    for plugin in plugins:
        classes = plugin.classes if isinstance(plugin, Variant) else [plugin.cls]
        functions = [value for _, value in sorted(plugin.parameters.items()) if callable(value)]
        digests.append(Identity(classes, functions).text if functions else of_classes(*classes))
    return digests


def stamped(dataset: "xr.Dataset") -> "xr.Dataset":
    """With the time, and a digest by which two files are known to hold the same result."""
    digest = hashlib.sha256()
    for name, variable in dataset.variables.items():
        if name not in _NOT_OF_THE_RESULT:
            values = variable.values
            digest.update(repr((name, values.shape)).encode())
            digest.update(
                repr(values.tolist()).encode() if values.dtype == object else np.ascontiguousarray(values).data
            )
    return dataset.assign_attrs(created=datetime.now(UTC).isoformat(timespec="seconds"), digest=digest.hexdigest()[:32])
