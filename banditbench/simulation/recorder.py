"""What the loop is told about a block of runs, and where it writes their results."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy
from banditbench.model.pairs import Pair, learns_by_round, overrides
from banditbench.model.variables import PER_PAIR, RECORDED, When
from banditbench.simulation.building import policy_key, world_key
from banditbench.simulation.progress import ProgressFlags
from banditbench.simulation.stage import stage_of
from banditbench.simulation.streams import key_of


def offered_by(environment: Environment) -> frozenset[When]:
    """The conditions on result variables that an environment meets."""
    met = {
        When.ALWAYS: True,
        When.QUERIES: environment.problem.max_queries > 0,
        When.CHANGES: overrides(type(environment), Environment, "changed"),
        When.BEST_ARM: overrides(type(environment), Environment, "best_arm"),
    }
    return frozenset(condition for condition, holds in met.items() if holds)


class Recorder:
    """Has an array for each recorded result variable, under that variable's name, with a row for each run."""

    def __init__(self, pair: Pair, environment: Environment, runs: range, flags: ProgressFlags) -> None:
        problem, policy = environment.problem, pair.policy.cls
        self.first_run = runs.start
        self.world_key = world_key(pair.scenario)
        self.policy_key = policy_key(pair)
        self.arms = problem.arms
        self.max_queries = problem.max_queries
        self.query_price = float(problem.query_cost)
        counts = range(problem.max_queries + 1)
        self.query_prices = np.array([*map(problem.price_of, counts)], float) if problem.query_prices else None
        self.query_failure = float(problem.query_failure)
        self.checkpoints = np.array(pair.scenario.checkpoints)
        self.flags = flags
        # What a scenario does not use is None, so that no code is compiled for it.
        self.timing = pair.scenario.timing if pair.scenario.timing.is_late else None
        self.tells_round = learns_by_round(policy) or None
        self.horizon, self.delay_key = problem.horizon, key_of(self.world_key, "delays")
        self.watch(environment)

        self.policy_foresees = overrides(policy, Policy, "foresee")
        self.policy_queries = overrides(policy, Policy, "query") and problem.max_queries > 0
        self.policy_alarms = overrides(policy, Policy, "alarm")
        self.policy_reports = bool(policy.metric_names)
        self.environment_reports = bool(environment.metric_names)
        self.knows_best_arm = overrides(pair.scenario.cls, Environment, "best_arm")
        self.ties_are_best = not environment.has_lucky_ties
        self.refuses_nan = pair.starts_without_nan
        self.watches_nan = False  # look in every round, to name the first
        self.traced = pair.traced

        self.asked = np.zeros(problem.max_queries, np.int64)  # the arms queried in this round
        self.asked_in = np.zeros(problem.arms, np.int64)  # the round in which each arm was last queried
        self.policy_metrics = np.zeros((len(runs), len(policy.metric_names)))
        self.environment_metrics = np.zeros((len(runs), len(environment.metric_names)))
        sizes = {
            "run": len(runs),
            "traced_run": len(runs),
            "t": len(self.checkpoints),
            "round": problem.horizon if pair.traced else 0,
            "arm": problem.arms,
        }
        offered = offered_by(environment)
        for variable in RECORDED:
            shape = [sizes[dimension] for dimension in variable.dimensions[len(PER_PAIR) :]]
            if variable.is_traced and variable.when not in offered:
                shape[1] = 0
            setattr(self, variable.name, np.zeros(shape, variable.content.recorded_dtype))

    def watch(self, environment: Environment) -> None:
        """Call it with each environment that is to be played."""
        self.stage = stage_of(environment.problem, self.timing is not None)

    def arrays(self, policy: type[Policy], environment: Environment) -> dict[str, NDArray[Any]]:
        """The variables that this pair has: its traces if it is traced, and else all the others."""
        offered = offered_by(environment)
        names = [each.name for each in RECORDED if each.is_traced == self.traced and each.when in offered]
        columns = [*self.policy_metrics.T, *self.environment_metrics.T]
        metrics = (
            {} if self.traced else dict(zip([*policy.metric_names, *environment.metric_names], columns, strict=True))
        )
        return {name: getattr(self, name) for name in names} | metrics

    if TYPE_CHECKING:

        def __getattr__(self, variable: str) -> NDArray[Any]: ...
