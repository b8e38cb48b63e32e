"""The class that a world subclasses."""

from typing import Any, ClassVar

from numpy.random import Generator

from banditbench.api.history import About, Fit, History
from banditbench.api.metrics import MetricNames
from banditbench.api.parameters import Flags
from banditbench.api.problem import Problem


class Environment:
    """One world in one run.

    `__init__` takes the horizon and then the scenario's parameters, sets `problem`, and raises ValueError
    for values that make no sense. If it has a parameter `rng`, it is called for each run, to draw that
    run's instance.

    In each round the engine calls `advance`, then `reward` for the played
    arm and each queried one, then `regret` and `update`. Only `reward` and `regret` are required.
    `advance` may write into `problem.features` and `problem.available`. Regret must then count only available arms.

    Attributes:
        name: What suites call it.
        bibtex: The works to cite for it. Default: the `Source:` in its docstring.
        compiled: Whether to run this same class as machine code.
        metric_names: The result variables that `metrics` fills, each with the way that is better.
        has_lucky_ties: Whether an arm that is not the best may have no regret in a round, by chance.
        fixed_by: The parameter, if any, that stands in for `rng` when it is given. One build then serves all runs.
        examples: Small sets of parameters, for `banditbench plugin check` to play.
        problem: What policies are told.
        last_event: The last round for which the scenario schedules something. A suite whose
            horizon ends before it is refused.
        about: What the reader of its results is told.
    """

    name: ClassVar[str]
    bibtex: ClassVar[str]
    compiled: ClassVar[bool] = False
    metric_names: ClassVar[MetricNames] = ()
    has_lucky_ties: ClassVar[bool] = False
    fixed_by: ClassVar[str] = ""
    examples: ClassVar[tuple[dict[str, Any], ...]] = ({},)
    problem: Problem
    last_event: int = 0
    about: About

    def start(self, run: int, rng: Generator) -> None:
        """Begin a run, drawing its first state if that is random."""

    def advance(self, t: int, rng: Generator) -> None:
        """Move on to round `t`. Keep the draws independent of play, so that all policies meet the same."""

    def reward(self, arm: int, rng: Generator) -> float:
        """What `arm` pays in this round. `rng` is fixed by the run, the round and the arm. Change nothing."""
        raise NotImplementedError("an environment must define reward")

    def regret(self, arm: int, reward: float) -> float:
        """This round's regret for having played `arm` and earned `reward`."""
        raise NotImplementedError("an environment must define regret")

    def update(self, arm: int, reward: float) -> None:
        """Let the play change the world."""

    def best_arm(self) -> int:
        """The available arm without regret in this round. Oracles need it."""
        return 0

    def changed(self) -> bool:
        """Whether this round is the first after a change. Alarms are scored against it."""
        return False

    def metrics(self) -> tuple[float, ...]:
        """The run's value for each of `metric_names`."""
        return (0.0,)

    @classmethod
    def neighbour(cls, horizon: int, parameters: dict[str, Any], rng: Generator) -> dict[str, Any]:
        """The parameters of a world somewhat like this one, for `suite challenge` to try.

        `parameters` holds those that were given. Numbers with a `Tune` range move without this.
        """
        return parameters

    @classmethod
    def natural_horizon(cls, parameters: dict[str, Any]) -> int | None:
        """The horizon that the given parameters imply, such as a table's rows, for a suite that states none."""
        return None

    @classmethod
    def fit_to(cls, history: History, seen: Flags) -> list[Fit]:
        """Models of a user's history, for `banditbench fit`. It returns none for data that it cannot describe.

        Only the rows that are `seen` may count as outcomes: the others are held out, to judge the predictions by.
        """
        return []
