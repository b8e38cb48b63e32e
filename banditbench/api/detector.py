"""The class that a change detector subclasses."""

from typing import ClassVar

from banditbench.api.problem import Problem


class Detector:
    """Watches each arm's rewards for a change. A policy takes one as a `DetectorPart` parameter.

    Attributes:
        name: What suites and options call it.
        compiled: Whether to run this same class as machine code.
    """

    name: ClassVar[str]
    compiled: ClassVar[bool] = False

    def __init__(self, problem: Problem) -> None:
        pass

    def observe(self, arm: int, reward: float) -> bool:
        """Take in a reward, and say whether this arm seems to have changed."""
        raise NotImplementedError("a detector must define observe")

    def forget(self, arm: int) -> None:
        """Drop all that is known of an arm."""
        raise NotImplementedError("a detector must define forget")
