"""What outside code pays."""

import math
import time

import numpy as np
import pytest
from support import ROOT, run
from timing import FIGURES, autoregressive, bernoulli, per_round

from banditbench import Policy
from banditbench.registry.catalogue import Kind, Registry


class TextbookUcb1(Policy):
    """Uses none of the building blocks."""

    name = "textbook-ucb1"
    compiled = True

    def __init__(self, problem):
        self.pulls, self.sums = np.zeros(problem.arms), np.zeros(problem.arms)

    def select(self, t, rng):
        if t <= len(self.pulls):
            return t - 1
        best, best_index = 0, -math.inf
        for arm in range(len(self.pulls)):
            index = self.sums[arm] / self.pulls[arm] + math.sqrt(2 * math.log(t - 1) / self.pulls[arm])
            if index > best_index:
                best, best_index = arm, index
        return best

    def update(self, arm, reward):
        self.pulls[arm] += 1
        self.sums[arm] += reward


class Idle(Policy):
    name = "idle"

    def select(self, t, rng):
        return t % 2


def test_a_compiled_plugin_against_the_built_in(benchmark):
    theirs = benchmark.pedantic(per_round, (bernoulli(), TextbookUcb1))
    FIGURES["third-party UCB1 ÷ built-in (goal: at most 1.5)"] = theirs / per_round(bernoulli(), "ucb1")


@pytest.mark.parametrize("scenario", [bernoulli(), autoregressive()], ids=lambda each: each["environment"])
def test_what_the_engine_adds_to_an_interpreted_policy(benchmark, scenario):
    inside = benchmark.pedantic(per_round, (scenario, Idle), {"runs": 20})
    policy, began = Idle(None), time.process_time()
    for t in range(200_000):
        policy.update(policy.select(t, None), 0.0)
    alone = (time.process_time() - began) / 200_000 * 1e9
    FIGURES[f"ns that the engine adds to an interpreted round, {scenario['environment']} (goal: 2,000)"] = (
        inside - alone
    )


def test_what_worker_processes_and_copies_cost(timed):
    FIGURES["s: one short run of a compiled plugin, with its worker's start"] = timed(
        lambda: run(bernoulli(), [TextbookUcb1], 100, 1)
    )
    short, long = (per_round(bernoulli(), Idle, horizon, 100_000 // horizon) for horizon in (10, 10_000))
    FIGURES["µs that a run of an interpreted plugin costs beside its rounds"] = (short - long) * 10 / 1e3


@pytest.mark.parametrize("path", sorted((ROOT / "tests/data/drafts").glob("*.py")), ids=lambda each: each.stem)
def test_what_compiling_gains_for_a_first_draft(benchmark, path):
    """Against the same policy in Python, with the loop and the environment still compiled."""
    classes = {each.kind: each.item for each in Registry().add(path)}
    if Kind.ENVIRONMENT in classes and Kind.POLICY not in classes:
        pytest.skip("it has no policy")
    scenario = {"environment": classes[Kind.ENVIRONMENT]} if path.stem == "contextual" else bernoulli(segments=2)
    policy = classes[Kind.POLICY]
    compiled = benchmark.pedantic(per_round, (scenario, policy, 2_000, 10))
    in_python = type(policy.__name__, (policy,), {"name": policy.name, "compiled": False})
    FIGURES[f"first draft {path.stem}, Python ÷ compiled"] = per_round(scenario, in_python, 2_000, 2) / compiled
