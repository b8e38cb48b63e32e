"""What the loop is told about a block of runs, and where it writes their results."""

import numpy as np
from numpy.typing import NDArray

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy, overrides
from banditbench.engine.pair import Pair

TOTALS = ("total_reward", "queries", "alarms", "detections", "total_delay")
METRICS = len(TOTALS)  # the environment's own columns start here

# A pulse is how a watcher sees where a block has got to, and how it stops the block.
STOP, ROW, ROUND = range(3)
Pulse = NDArray[np.int64]


def new_pulse() -> Pulse:
    return np.zeros(16, np.int64)  # a cache line of its own, since a core writes to it in every round


class Sheet:
    """Has a row for each of `runs`."""

    def __init__(self, pair: Pair, environment: Environment, runs: range, pulse: Pulse) -> None:
        problem, policy = environment.problem, pair.policy.cls
        self.first_run = runs.start
        self.world_key = pair.scenario.key
        self.policy_key = pair.policy_key
        self.arms = problem.arms
        self.max_queries = problem.max_queries
        self.query_failure = float(problem.query_failure)
        self.checkpoints = np.array(pair.scenario.checkpoints)
        self.pulse = pulse

        self.foresees = overrides(policy, Policy, "foresee")
        self.queries = overrides(policy, Policy, "query") and problem.max_queries > 0
        self.alarms = overrides(policy, Policy, "alarm")
        self.refuses_nan = pair.starts_without_nan
        self.watches_nan = False  # look in every round, to name the first
        self.traced = pair.traced

        self.asked = np.zeros(problem.max_queries, np.int64)
        self.asked_in = np.zeros(problem.arms, np.int64)
        self.regret = np.zeros((len(runs), len(self.checkpoints)))
        self.pulls = np.zeros((len(runs), problem.arms), np.int64)
        self.totals = np.zeros((len(runs), METRICS + len(environment.metric_names)))
        rounds = (len(runs), problem.horizon if pair.traced else 0)
        self.trace_arm = np.zeros(rounds, np.int64)
        self.trace_best_arm = np.zeros(rounds, np.int64)
        self.trace_reward = np.zeros(rounds)
        self.trace_alarm = np.zeros(rounds, bool)
        self.trace_change = np.zeros(rounds, bool)
        self.trace_queried = np.zeros((*rounds, problem.arms if self.queries else 0), bool)
