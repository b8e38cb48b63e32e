"""The built-in policies, environments and suites. They use only the API that every plugin has."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

from banditbench import Environment, Policy, hookimpl
from banditbench_plugins.environments.autoregressive import Autoregressive
from banditbench_plugins.environments.piecewise import Piecewise
from banditbench_plugins.policies.ar2 import Ar2
from banditbench_plugins.policies.ar_ucb import ArUcb
from banditbench_plugins.policies.exp3 import BatchedExp3, Exp3
from banditbench_plugins.policies.forgetting_ucb import DiscountedUcb, SlidingWindowUcb
from banditbench_plugins.policies.references import Fixed, Oracle, Uniform
from banditbench_plugins.policies.ucb1 import Ucb1
from banditbench_plugins.policies.wmd import Wmd
from banditbench_plugins.testcases import read_testcase


@hookimpl
def banditbench_policies() -> list[type[Policy]]:
    return [ArUcb, Ucb1, Exp3, BatchedExp3, Ar2, Wmd, DiscountedUcb, SlidingWindowUcb, Oracle, Uniform, Fixed]


@hookimpl
def banditbench_environments() -> list[type[Environment]]:
    return [Piecewise, Autoregressive]


@hookimpl
def banditbench_suites() -> list[Path]:
    return sorted(Path(str(files("banditbench_suites"))).glob("*.toml"))


@hookimpl
def banditbench_formats() -> dict[str, Callable[[str], dict[str, Any]]]:
    return {".json": read_testcase}
