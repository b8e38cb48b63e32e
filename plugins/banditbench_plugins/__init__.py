"""The built-in policies, environments and suites. They use only the API that every plugin has."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

from banditbench import Detector, Environment, Policy, hookimpl
from banditbench_plugins.detectors.cumulative import Cusum, PageHinkley
from banditbench_plugins.detectors.halves import Halves
from banditbench_plugins.detectors.shiryaev_roberts import ShiryaevRoberts
from banditbench_plugins.detectors.splits import Adwin, Glr
from banditbench_plugins.environments.autoregressive import Autoregressive
from banditbench_plugins.environments.drawn import RandomAutoregressive, RandomPiecewise
from banditbench_plugins.environments.drifting import Drifting
from banditbench_plugins.environments.dynamical import Dynamical
from banditbench_plugins.environments.latent import Latent
from banditbench_plugins.environments.linear import Linear
from banditbench_plugins.environments.piecewise import Piecewise
from banditbench_plugins.environments.random_walk import RandomWalk
from banditbench_plugins.environments.restless import GaussMarkov, Restless
from banditbench_plugins.environments.rotting import Rotting
from banditbench_plugins.environments.table import Replay
from banditbench_plugins.policies.adapt_eve import AdaptEve
from banditbench_plugins.policies.adaptive_query import AdaptiveQuery
from banditbench_plugins.policies.adr import Adr
from banditbench_plugins.policies.ar2 import Ar2, Ar2Experiments
from banditbench_plugins.policies.ar_ucb import ArUcb
from banditbench_plugins.policies.bob import BanditOverBandit
from banditbench_plugins.policies.detect_and_restart import CusumUcb, GlrUcb, MUcb, SrUcb
from banditbench_plugins.policies.dynlin_ucb import DynLinUcb
from banditbench_plugins.policies.epsilon_greedy import EpsilonGreedy
from banditbench_plugins.policies.exp3 import BatchedExp3, Exp3, Exp3S, Rexp3
from banditbench_plugins.policies.f_dsw import FDswThompson
from banditbench_plugins.policies.forgetting_ucb import DiscountedUcb, SlidingWindowUcb
from banditbench_plugins.policies.kl_ucb import KlUcb
from banditbench_plugins.policies.larl import Larl
from banditbench_plugins.policies.lin_ucb import DiscountedLinUcb, LinUcb, SlidingWindowLinUcb
from banditbench_plugins.policies.master import Master
from banditbench_plugins.policies.predictive_sampling import PredictiveSampling
from banditbench_plugins.policies.raw_ucb import RawUcb
from banditbench_plugins.policies.references import Fixed, Oracle, Uniform
from banditbench_plugins.policies.restart import Restart, RestartOracle
from banditbench_plugins.policies.robust_ar import RobustAr
from banditbench_plugins.policies.thompson import DiscountedThompson, SlidingWindowThompson, Thompson
from banditbench_plugins.policies.tsallis_inf import TsallisInf
from banditbench_plugins.policies.ucb1 import Ucb1
from banditbench_plugins.policies.wmd import Wmd
from banditbench_plugins.testcases import read_testcase

FAMILIES: dict[str, list[type[Policy]]] = {
    "stationary": [EpsilonGreedy, Ucb1, KlUcb, Thompson],
    "adversarial": [Exp3, BatchedExp3, Exp3S, Rexp3, TsallisInf],
    "forgetting": [
        *(DiscountedUcb, SlidingWindowUcb, DiscountedThompson, SlidingWindowThompson),
        *(FDswThompson, BanditOverBandit, RawUcb),
    ],
    "detecting": [Wmd, AdaptEve, CusumUcb, MUcb, GlrUcb, SrUcb, Adr, Master, Restart, AdaptiveQuery],
    "dynamic": [ArUcb, RobustAr, Ar2, Ar2Experiments, PredictiveSampling, Larl, DynLinUcb],
    "linear": [LinUcb, DiscountedLinUcb, SlidingWindowLinUcb],
    "references": [Oracle, RestartOracle, Uniform, Fixed],
}


@hookimpl
def banditbench_policies() -> list[type[Policy]]:
    return [policy for family in FAMILIES.values() for policy in family]


@hookimpl
def banditbench_detectors() -> list[type[Detector]]:
    return [Cusum, PageHinkley, Halves, Glr, Adwin, ShiryaevRoberts]


@hookimpl
def banditbench_environments() -> list[type[Environment]]:
    return [
        Piecewise,
        Autoregressive,
        RandomPiecewise,
        RandomAutoregressive,
        Drifting,
        Restless,
        GaussMarkov,
        Latent,
        Dynamical,
        RandomWalk,
        Rotting,
        Linear,
        Replay,
    ]


@hookimpl
def banditbench_suites() -> list[Path]:
    return sorted(Path(str(files("banditbench_suites"))).glob("*.toml"))


@hookimpl
def banditbench_formats() -> dict[str, Callable[[str], dict[str, Any]]]:
    return {".json": read_testcase}
