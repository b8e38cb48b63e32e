"""A plugin-based benchmark for bandit algorithms in worlds that do not stand still."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "1.1.0"

if TYPE_CHECKING:
    from banditbench.accessor import load as load
    from banditbench.api.detector import Detector as Detector
    from banditbench.api.environment import Environment as Environment
    from banditbench.api.errors import InputError as InputError
    from banditbench.api.errors import Unsuitable as Unsuitable
    from banditbench.api.history import About as About
    from banditbench.api.history import Fit as Fit
    from banditbench.api.history import History as History
    from banditbench.api.parameters import Count as Count
    from banditbench.api.parameters import Flags as Flags
    from banditbench.api.parameters import Floats as Floats
    from banditbench.api.parameters import Fraction as Fraction
    from banditbench.api.parameters import Ints as Ints
    from banditbench.api.parameters import NonNegative as NonNegative
    from banditbench.api.parameters import Positive as Positive
    from banditbench.api.parameters import Probability as Probability
    from banditbench.api.parameters import Table as Table
    from banditbench.api.parameters import Tune as Tune
    from banditbench.api.parameters import Whole as Whole
    from banditbench.api.parts import DetectorPart as DetectorPart
    from banditbench.api.parts import PolicyPart as PolicyPart
    from banditbench.api.parts import restore as restore
    from banditbench.api.policy import Policy as Policy
    from banditbench.api.problem import Problem as Problem
    from banditbench.blocks.choosing import Chooser as Chooser
    from banditbench.blocks.choosing import Ties as Ties
    from banditbench.blocks.choosing import argmax as argmax
    from banditbench.blocks.index import IndexPolicy as IndexPolicy
    from banditbench.blocks.index import RisingIndices as RisingIndices
    from banditbench.blocks.least_squares import LeastSquares as LeastSquares
    from banditbench.blocks.least_squares import SharedLeastSquares as SharedLeastSquares
    from banditbench.blocks.notes import Notes as Notes
    from banditbench.deployment.online import Online as Online
    from banditbench.deployment.online import online as online
    from banditbench.execution.merge import merge as merge
    from banditbench.execution.rerunning import rerun as rerun
    from banditbench.fitting.fit import FittedSuite as FittedSuite
    from banditbench.fitting.fit import fit as fit
    from banditbench.registry.hooks import hookimpl as hookimpl
    from banditbench.studies.challenging import challenge as challenge
    from banditbench.studies.running import run as run
else:
    # Each name is imported on first use, so that `banditbench --help` waits for none of them.
    _HOMES = {
        "api.detector": "Detector",
        "api.parts": "DetectorPart PolicyPart restore",
        "api.environment": "Environment",
        "api.parameters": "Count Flags Floats Fraction Ints NonNegative Positive Probability Table Tune Whole",
        "api.history": "About Fit History",
        "api.policy": "Policy",
        "fitting.fit": "FittedSuite fit",
        "api.problem": "Problem",
        "blocks.choosing": "Chooser Ties argmax",
        "blocks.index": "IndexPolicy RisingIndices",
        "blocks.notes": "Notes",
        "deployment.online": "Online online",
        "blocks.least_squares": "LeastSquares SharedLeastSquares",
        "api.errors": "InputError Unsuitable",
        "registry.hooks": "hookimpl",
        "accessor": "load",
        "execution.merge": "merge",
        "execution.rerunning": "rerun",
        "studies.running": "run",
        "studies.challenging": "challenge",
    }
    _HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
    __all__ = sorted(_HOME_OF)

    def __getattr__(name):
        if name not in _HOME_OF:
            raise AttributeError(f"module 'banditbench' has no attribute '{name}'")
        return getattr(import_module(f"banditbench.{_HOME_OF[name]}"), name)

    def __dir__():
        return __all__
