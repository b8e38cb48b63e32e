"""Features and availability that change from round to round."""

import numpy as np
import pytest
from clock import Clock
from support import ROOT, SWITCH, assert_same_numbers, run, write_plugin

from banditbench import Environment, IndexPolicy, InputError, Policy, Problem, restore
from banditbench.testing import check

CONTEXTUAL = ROOT / "tests/data/drafts/contextual.py"


def world(advance=lambda self: None, **problem):
    class World(Environment):
        name = "world"

        def __init__(self, horizon):
            self.problem = Problem(arms=2, horizon=horizon, **{key: each.copy() for key, each in problem.items()})
            self.rows = self.problem.features

        def advance(self, t, rng):
            if t == 3:
                advance(self)

        def reward(self, arm, rng):
            return 0.5

        def regret(self, arm, reward):
            return 0.0

    return {"environment": World}


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ({"features": np.zeros((3, 2))}, r"features: should have a row for each of the 2 arms, not the shape \(3, 2\)"),
        ({"features": np.zeros(2)}, "features: should have a row"),
        ({"available": np.ones(3, bool)}, "available: should have one flag for each of the 2 arms"),
        ({"available": np.ones(2)}, "available: should be a NumPy array of booleans"),
    ],
)
def test_arrays_of_the_wrong_shape_are_refused(problem, message):
    with pytest.raises(InputError, match=message):
        run(world(**problem), ["uniform"], jobs=1)


def reason_of(scenario, policy, status):
    pair = run(scenario, ["uniform", policy], 9, 1, compiled=False, jobs=1).isel(scenario=0, policy=1)
    assert pair.status == status
    return pair.reason.item()


def test_faults_of_an_environments_arrays_name_their_cause():
    empty = world(lambda self: self.problem.available.fill(False), available=np.ones(2, bool))
    assert reason_of(empty, "ucb1", "failed") == "run 0, round 3: the environment left no arm available"
    replaced = world(lambda self: setattr(self, "rows", np.ones((2, 1))), features=np.zeros((2, 1)))
    assert "replaced its `rows`, so policies saw the old array" in reason_of(replaced, "lin-ucb", "failed")
    listed = world(lambda self: self.rows.reverse(), features=[[0.0], [1.0]])
    assert "make it a NumPy array" in reason_of(listed, "lin-ucb", "failed")


@pytest.mark.parametrize("array", ["features", "available"])
def test_a_policy_cannot_write_to_the_arrays(array):
    class Vandal(Policy):
        name = "vandal"

        def __init__(self, problem):
            self.arrays = {"features": problem.features, "available": problem.available}

        def select(self, t, rng):
            self.arrays[array][0] = 1

    assert "read-only" in reason_of({"environment": "linear", "availability": 0.9}, Vandal, "failed")


class Blind(Policy):
    name = "blind"

    def __init__(self, problem):
        self.problem = problem

    def select(self, t, rng):
        return t % self.problem.arms


class OwnSelect(IndexPolicy):
    name = "own-select"

    def select(self, t, rng):
        return int(self.means.argmax())


class Greedy(IndexPolicy):
    name = "greedy"

    def index(self, arm, t):
        return self.means[arm]


class Contrary(Blind):
    name = "contrary"

    def select(self, t, rng):
        return int(self.problem.available.argmin())


def test_a_policy_that_ignores_availability_is_skipped_and_one_that_errs_fails():
    scenarios = [SWITCH, {**SWITCH, "name": "sleepy", "availability": 0.5}]
    policies = [Blind, OwnSelect, "exp3", "restart[base=exp3]", Greedy, Contrary]
    sleepy = run(scenarios, policies, 30, 1, compiled=False, jobs=1).sel(scenario="sleepy")
    assert sleepy.status.values.tolist() == [*["skipped"] * 4, "ok", "failed"]
    assert "does not read `problem.available`" in sleepy.reason[0].item() and "part exp3" in sleepy.reason[3].item()
    assert "is not available in this round" in sleepy.reason[-1].item()


def test_a_restart_goes_on_seeing_the_arrays():
    available = np.ones(2, bool)
    (view := available.view()).flags.writeable = False
    policy, unused = (Greedy(Problem(arms=2, horizon=9, available=view)) for _ in range(2))
    restore(policy, unused)
    available[0] = False
    assert {policy.select(1, np.random.default_rng(seed)) for seed in range(20)} == {1}


def test_a_late_reward_is_shown_with_the_features_of_its_own_round():
    class Checker(Policy):
        name = "checker"

        def __init__(self, problem):
            self.features, self.played = problem.features, {}

        def select(self, t, rng):
            self.played[t] = self.features[t % 3].copy()
            return t % 3

        def update_late(self, t, arm, reward):
            assert (self.features[arm] == self.played.pop(t)).all() and reward == pytest.approx(self.features[arm, 0])

    scenario = {"environment": "linear", "arms": 3, "theta": [[1, 0]], "noise": 0}
    late, prompt = (
        run({**scenario, **keys}, [Checker], 200, 1, jobs=1, compiled=False) for keys in ({"delay": {"mean": 5}}, {})
    )
    assert late.status.item() == "ok", late.reason.item()
    assert_same_numbers(late, prompt)  # the world is put back as it was


@pytest.mark.slow
def test_contexts_delays_and_availability_are_alike_under_every_engine():
    text = CONTEXTUAL.read_text().replace("return np.argmax(self.X", "return np.argmax(self.away() + self.X")
    text = text.replace("        d = self.X", "        self.available = problem.available\n        d = self.X")
    text += "\n    def away(self):\n        return 0.0 if self.available is None else -1e9 * ~self.available\n"
    both = write_plugin("both.py", text)
    policy = text.rindex("compiled = True")
    bridged = write_plugin("bridged.py", f"{text[:policy]}compiled = False{text[policy + 15 :]}")
    late = {"name": "late", "environment": "linear", "arms": 6, "availability": 0.5, "delay": {"mean": 4}, "batch": 3}
    fast, *others = (
        run([{"environment": "my-linear"}, late], ["my-linucb"], 200, 3, plugins=[file], compiled=compiled)
        for file, compiled in ((both, True), (bridged, True), (both, False))
    )
    assert (fast.engine == "compiled").all(), fast.reason.values
    for other in others:
        assert (other.reason == "").all()
        assert_same_numbers(fast, other)


def test_plugin_check_covers_the_new_conditions():
    class Impatient(Blind):
        name = "impatient"

        def select(self, t, rng):
            self.last = super().select(t, rng)
            return self.last

        def update(self, arm, reward):
            assert arm == self.last

    class Careless(Blind):
        name = "careless"

        def select(self, t, rng):
            return 0 if self.problem.available is None else int(self.problem.available.argmin())

    class Unfair(Clock):
        name = "unfair"
        examples = ({"away": True},)

        def regret(self, arm, reward):
            return 2 - arm

    for plugin, title, words in (
        (Impatient, "late and batched rewards", "require_prompt_rewards"),
        (Careless, "only available arms count", "is not available"),
        (Unfair, "only available arms count", "regret is measured from an arm that is not available"),
    ):
        [report] = check(plugin, timed=False)
        assert next(each for each, fault in report.faults.items() if fault) == title and words in report.faults[title]
