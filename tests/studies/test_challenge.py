"""The search for counter-examples."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SWITCH, UNIT_ROOT, assert_same_numbers, cli, write, write_plugin, write_suite

import banditbench
from banditbench import InputError
from banditbench.registry.catalogue import Registry
from banditbench.studies.worlds import World, can_move, step_from
from banditbench.suite.plan import SuiteOptions, make_plan

# Arm 0 loses 1 in each round. Arm 1 loses 1 too, but for a bump of 10 around x = 0.7.
PLUGIN = """
from typing import Annotated
class Bump(Environment):
    name = "bump"
    def __init__(self, horizon, x: Annotated[float, Tune(0, 1)] = 0.1):
        self.problem, self.loss = Problem(arms=2, horizon=horizon), 1 + 9 * math.exp(-abs(x - 0.7) * 5)
    def reward(self, arm, rng): return 0.0
    def regret(self, arm, reward): return self.loss if arm else 1.0

class Hooked(Bump):
    name = "hooked"
    def __init__(self, horizon, path: list[float] = [0.1]):
        super().__init__(horizon, sum(path))
    @classmethod
    def neighbour(cls, horizon, parameters, rng):
        return {"path": [*parameters.get("path", [0.1]), rng.normal(0, 0.2)]}

class Rigid(Hooked):
    name = "rigid"
    def __init__(self, horizon):
        super().__init__(horizon)
"""


def challenged(environment, **options):
    suite = {"horizon": 1, "scenarios": [{"environment": environment}]}
    options = {"plugins": write_plugin("mine/my.py", PLUGIN), "budget": 40, "runs": 2, "jobs": 1, **options}
    return banditbench.challenge(suite, "fixed[arm=1]", "fixed[arm=0]", cache=False, **options)


@pytest.mark.parametrize("environment", ["bump", "hooked"])
def test_it_finds_the_worst_case_of_an_environment_that_opts_in(environment):
    found = challenged(environment, output="out/found.toml", keep=2)
    assert found.sizes["scenario"] == 2 and found.final_regret[0, 0, 0] > 8
    assert tomllib.loads(Path("out/found.toml").read_text())["plugins"] == ["../mine/my.py"]
    assert_same_numbers(found, banditbench.run("out/found.toml", jobs=1))


def test_an_environment_that_does_not_opt_in_is_refused():
    with pytest.raises(InputError, match="cannot change its environment 'rigid'"):
        challenged("rigid")


def test_the_command_writes_an_ordinary_suite_with_the_policies_as_spelled():
    arguments = ["suite", "challenge", write_suite(top="tuning = { budget = 4, runs = 1 }"), "ucb1[scale=0]"]
    arguments += ["--against", "ucb1", "--against", "sw-ucb[tune=each]", "--budget", "60", "-o"]
    printed = cli(*arguments, "found.toml")
    assert "supported    On found-1, ucb1[scale=0] does worse than" in printed
    found = banditbench.run("found.toml")
    assert found.policy.values.tolist() == ["ucb1[scale=0]", "ucb1", "sw-ucb[tune=each]"]
    means = found.final_regret.mean("run")
    assert means[0, 0] > 3 * means[0, 1:].min() and found.origin.values.tolist() == ["switch"] * 3
    write("notes.toml", "mine")
    assert "it is an input" in cli(*arguments, "small.toml", status=2)
    assert "is not a challenge's suite" in cli(*arguments, "notes.toml", status=2)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("ucb1", []), {}, "at least one rival"),
        (("ucb1", "UCB1"), {}, "'ucb1' is given twice"),
        (("ucb", "exp3"), {}, "did you mean 'ucb1'"),
        (("ar-ucb", "exp3"), {}, "'ar-ucb' fits no scenario"),
        (("ucb1", "exp3"), {"budget": 0}, "budget: should be greater"),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises(InputError, match=message):
        banditbench.challenge({"scenarios": [SWITCH]}, *arguments, **options)


STARTS = [
    {**SWITCH, "least_change": 0.6, "segments": 5},
    {**SWITCH, "means": [[0.0], [1.0]], "changes": [40], "rewards": "gaussian"},
    {**UNIT_ROOT, "intercept": 2, "intercept_bound": 2, "history": [1, 2], "mt19937_seed": 17},
    {**UNIT_ROOT, "coefficients": [[1], [0]]},
    {"environment": "random-autoregressive"},
]
REGISTRY = Registry()


@given(st.sampled_from(STARTS), st.integers(0, 10**6))
def test_every_step_gives_a_valid_world_that_tells_policies_the_truth(start, seed):
    [scenario] = make_plan(
        {"scenarios": [start], "policies": ["ucb1"], "horizon": 50}, SuiteOptions(), REGISTRY
    ).scenarios
    world, rng = World("start", "start", scenario), np.random.default_rng(seed)
    assert can_move(scenario.cls)
    for _ in range(15):
        world = step_from(world, "next", REGISTRY, rng)
        parameters = world.scenario.parameters
        problem = scenario.cls(50, **parameters, **({"rng": rng} if scenario.is_drawn else {})).problem
        assert "least_change" not in parameters and "mt19937_seed" not in parameters
        if "coefficients" in parameters:
            assert problem.hints["stability"] <= 1 + 1e-12
            assert problem.intercept_bound >= abs(parameters["coefficients"][:, 0]).max()


def test_a_suites_tuning_holds_and_finding_nothing_is_said():
    suite = write_suite(top="tune = true\ntuning = { budget = 4, runs = 1 }")
    printed = cli("suite", "challenge", suite, "ucb1", "--against", "uniform", "--budget", "20", "--runs", "100")
    assert "ucb1°" in printed and "No counter-example is confirmed" in printed
    assert banditbench.run("found.toml").final_regret.mean("run").min() > 0


@pytest.mark.slow
def test_from_stability_it_finds_where_a_narrow_bound_has_ten_times_the_regret():
    found = banditbench.challenge("stability", "ar-ucb[width=1]", "ar-ucb[ridge=0.0001]", keep=1)
    assert found.bandit.compare("ar-ucb[width=1]", "ar-ucb[ridge=0.0001]").ratio_low.item() > 10
