"""The hooks through which every plugin, built in or not, offers what it has."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from banditbench.api.detector import Detector
    from banditbench.api.environment import Environment
    from banditbench.api.policy import Policy

PROJECT = "banditbench"  # also the entry-point group
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def banditbench_policies() -> "Iterable[type[Policy]]":
    """Policy classes."""
    raise NotImplementedError


@hookspec
def banditbench_environments() -> "Iterable[type[Environment]]":
    """Environment classes."""
    raise NotImplementedError


@hookspec
def banditbench_detectors() -> "Iterable[type[Detector]]":
    """Change detector classes."""
    raise NotImplementedError


@hookspec
def banditbench_suites() -> Iterable[Path]:
    """Suite files. Each goes by its file's name, less the ending."""
    raise NotImplementedError


@hookspec
def banditbench_formats() -> Mapping[str, Callable[[str], Mapping[str, Any]]]:
    """Other kinds of suite file: for an ending such as ".json", a function from the text to a suite's content."""
    raise NotImplementedError
