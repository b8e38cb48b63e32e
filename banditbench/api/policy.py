"""The class that an algorithm subclasses."""

from typing import ClassVar

from numpy.random import Generator

from banditbench.api.metrics import MetricNames
from banditbench.api.problem import Problem


class Policy:
    """One learner in one run. The engine owns the loop, the seeds and the regret.

    `__init__` takes the `Problem` and then the policy's parameters. If it has a parameter `rng`, it gets a
    generator of its own in each run, to seed a library with, say.

    In each round the engine calls `foresee`, `select`, `query`, `update`, `observe` and `alarm`, in that order.
    Only `select` is required.

    Attributes:
        name: What suites, options and tables call it.
        bibtex: The works to cite for it. Default: the `Source:` in its docstring.
        compiled: Whether to run this same class as machine code.
        metric_names: The result variables that `metrics` fills, each with the way that is better.
        learns_scale: Whether it takes rewards of any size untold, so that `online` needs no range for it.
    """

    name: ClassVar[str]
    bibtex: ClassVar[str]
    compiled: ClassVar[bool] = False
    metric_names: ClassVar[MetricNames] = ()
    learns_scale: ClassVar[bool] = False

    def __init__(self, problem: Problem) -> None:
        pass

    def select(self, t: int, rng: Generator) -> int:
        """The arm to play in round `t`. All randomness must come from `rng`."""
        raise NotImplementedError("a policy must define select")

    def update(self, arm: int, reward: float) -> None:
        """Learn from the reward of a play: the last one, unless rewards are late."""

    def update_late(self, t: int, arm: int, reward: float) -> None:
        """Learn from the reward of the play in round `t`. Define it in place of `update` to be told that round."""
        self.update(arm, reward)

    def query(self, t: int, rng: Generator) -> int | None:
        """An arm to query in this round, or None. It is asked again until it answers None."""
        return None

    def observe(self, arm: int, reward: float) -> None:
        """Learn from the reward of a queried arm. It follows that of its round's play, unless the query failed."""

    def alarm(self) -> bool:
        """Whether the policy declares, as this round ends, that the world has changed."""
        return False

    def forget(self, arm: int) -> None:
        """Drop all that is known of an arm. A policy that restarts others arm by arm calls it."""

    def foresee(self, best_arm: int, changed: bool) -> None:
        """Be told this round's best arm, and whether a change begins. Defining it makes an oracle."""

    def metrics(self) -> tuple[float, ...]:
        """At the end of a run, its value for each of `metric_names`."""
        return (0.0,)
