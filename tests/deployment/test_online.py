"""A policy in a loop of the user's own."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from support import SWITCH, run, write_plugin

from banditbench import InputError, online
from banditbench.registry.catalogue import Registry

TOLD = {
    "horizon": 60,
    "max_queries": 1,
    "hints": {"changes": 2, "variation": 1.0, "least_change": 0.3, "stability": 0.9},
}
MORE = {
    "m-ucb": {"policy": "m-ucb[exploration=0.2]"},
    "predictive-sampling": {"noise": 1, "hints": {"variances": [1] * 3, "decays": [0.9] * 3, "levels": [0] * 3}},
    "dynlin-ucb": {
        "noise": 1,
        "hints": {"radius": 0.5, "norms": dict.fromkeys(["output", "powers", "input", "direct", "state_noise"], 1.0)},
    },
    **{name: {"noise": 1, "order": 2, "intercept_bound": 1} for name in ("ar-ucb", "ar2", "ar2-experiments")},
}
LEARNERS = [
    each.name for each in Registry().entries("policy") if each.origin == "banditbench" and "oracle" not in each.name
]


def play(bandit, rounds, seed):
    rng, arms = np.random.default_rng(seed), []
    for _ in range(rounds):
        arms.append(bandit.select(features=rng.random((3, 2))))
        bandit.update(arms[-1], float(rng.random() < 0.2 + 0.3 * arms[-1]))
        for arm in bandit.queries():
            bandit.observe(arm, float(rng.random() < 0.5))
    return arms


@pytest.mark.parametrize("name", LEARNERS)
def test_every_policy_plays_past_its_horizon_and_goes_on_alike_after_pickling(name):
    given = {"policy": name, "features": np.eye(3, 2), **TOLD, **MORE.get(name, {})}
    bandit = online(arms=3, seed=1, **given)
    twin = online(arms=3, seed=1, **copy.deepcopy(given))
    assert play(bandit, 40, 0) == play(twin, 40, 0)
    restored = pickle.loads(pickle.dumps(bandit, protocol=5))
    assert play(restored, 100, 1) == play(bandit, 100, 1)


@pytest.mark.parametrize(("name", "has_planned"), [("exp3", True), ("ucb1", False)])
def test_only_a_policy_that_planned_for_its_horizon_is_said_to_pass_it(name, has_planned, caplog):
    play(online(name, arms=3, horizon=60, features=np.eye(3, 2)), 61, 0)
    assert ("goes on past its horizon, 60" in caplog.text) == has_planned


@pytest.mark.parametrize("name", LEARNERS)
def test_without_a_horizon_a_policy_plays_or_says_what_to_pass(name):
    given = {"policy": name, "features": np.eye(3, 2), **TOLD, **MORE.get(name, {}), "horizon": None}
    try:
        bandit = online(arms=3, **given)
    except InputError as error:
        endless = "ucb1", "thompson", "tsallis-inf", "raw-ucb", "ar-ucb", "robust-ar", "adaptive-query"
        assert "pass `horizon`" in str(error) and name not in endless
    else:
        assert len(play(bandit, 30, 0)) == 30


@pytest.mark.parametrize("name", ["adaptive-query", "robust-ar"])
def test_a_policy_that_learns_the_scale_needs_no_range_but_keeps_to_one_that_is_given(name):
    bandit, rng, arms = online(name, arms=2, seed=0), np.random.default_rng(0), []
    for _ in range(200):
        arms.append(bandit.select())
        bandit.update(arms[-1], rng.normal([300, 700][arms[-1]], 100))
    assert np.mean(arms) > 0.9
    with pytest.raises(InputError, match="outside"):
        online(name, arms=2, reward_range=(0, 10)).update(0, 11)


@pytest.mark.parametrize("label", ["sw-ucb[window=50]", "sw-thompson[window=50]", "exp3s[rate=0.2,share=0.01]"])
def test_with_its_parameters_given_a_policy_follows_changes_for_ever(label):
    bandit, rng = online(label, arms=2, seed=0), np.random.default_rng(0)
    for best in (0, 1, 0):
        arms = []
        for _ in range(600):
            arms.append(bandit.select())
            bandit.update(arms[-1], rng.random() < (0.9 if arms[-1] == best else 0.1))
        assert arms[-300:].count(best) > 220


def test_it_plays_as_in_a_simulation():
    scenario = {"environment": "piecewise", "means": [[0.3, 0.6, 0.5]], "rewards": "beta", "delay": 4}
    trace = run(scenario, ["ucb1[ties=first]"], 100, 1, trace=[0], compiled=False, jobs=1)
    arms, rewards = trace.trace_arm.values.ravel(), trace.trace_reward.values.ravel()
    bandit = online("ucb1[ties=first]", arms=3)
    for t in range(100):
        assert bandit.select() == arms[t]
        if t >= 4:
            bandit.update(arms[t - 4], rewards[t - 4])


def test_a_late_reward_goes_with_its_own_play_even_after_pickling():
    features = np.array([[1.0, 0.0]])
    bandit = online("lin-ucb[ridge=1e-8]", arms=1, features=features)
    bandit.select()
    features[:] = [0, 1]  # the caller's own array is the one that is read
    bandit.select()
    bandit = copy.deepcopy(bandit)
    bandit.update(0, 0.25, round=2)
    bandit.update(0, 1.0)
    for row, mean in (([1, 0], 1.0), ([0, 1], 0.25)):
        bandit.select(features=[row])
        assert bandit.policy.fit.means[0] == pytest.approx(mean)


def test_rewards_from_a_log_count_unless_the_policy_must_have_chosen_them():
    bandit = online("ucb1", arms=2, seed=0)
    for arm, reward in [(0, 0), (1, 1)] * 50:
        bandit.update(arm, reward)
    assert (bandit.select(), bandit.round) == (1, 101)
    with pytest.raises(InputError, match="learns only from its own plays"):
        online("exp3[rate=0.1]", arms=2).update(0, 1)


def test_a_policy_that_needs_prompt_rewards_says_so_and_loses_nothing():
    bandit = online("ar-ucb", arms=2, order=1, noise=1, intercept_bound=1)
    arm = bandit.select()
    with pytest.raises(InputError, match="needs each reward before its next play"):
        bandit.select()
    bandit.update(arm, 35.0)
    assert bandit.select() in (0, 1) and bandit.round == 2


def test_it_plays_only_available_arms():
    bandit = online("thompson", arms=3, seed=0, available=[True] * 3)
    assert {bandit.select(available=[False, True, True]) for _ in range(30)} == {1, 2}
    with pytest.raises(InputError, match="available: no arm is"):
        bandit.select(available=[False] * 3)
    assert bandit.round == 30 and bandit.available.tolist() == [False, True, True]


def test_the_callers_arrays_are_never_written_to():
    every = np.ones(2, bool)
    bandit = online("ucb1", arms=2, available=every)
    assert bandit.select(available=[True, False]) == 0 and every.all() and bandit.select(available=every) == 1


def test_a_policy_that_needs_a_range_refuses_a_gaussian_reward_far_from_its_guess():
    free, ranged = (online(name, arms=1, noise=1) for name in ("thompson", "tsallis-inf"))
    free.update(free.select(), 100)
    ranged.update(ranged.select(), -3)
    with pytest.raises(InputError, match="give `online` the `reward_range`"):
        ranged.update(ranged.select(), 100)


def test_a_tuned_policy_gets_its_setting_from_the_results():
    scenarios = [{**SWITCH, "means": [[0.5, 0.4, 0.6]]}, {**SWITCH, "name": "other", "means": [[0.1, 0.9, 0.8]]}]
    policies = [{"name": f"fixed[tune={word}]", "tune": {"arm": [0, 2]}} for word in ("true", "each")]
    results = run(scenarios, policies, 10, 1, suite={"tuning": {"budget": 16}}, compiled=False, jobs=1, output="a.nc")
    assert online("fixed[tune=true]", arms=3, results="a.nc").label == "fixed[arm=2]"
    assert online("fixed[tune=each]", arms=3, results=results, scenario="other").select() == 1
    assert online("fixed", arms=3, results=results.sel(scenario="switch", policy="fixed[tune=each]")).select() == 2
    with pytest.raises(InputError, match="pass `scenario`"):
        online("fixed[tune=each]", arms=3, results=results)


def test_a_loose_plugin_is_restored_in_another_process_without_its_file():
    plugin = write_plugin(
        "mine.py",
        """
        class Mine(Policy):
            name = "mine"
            def __init__(self, problem):
                self.column = problem.features[:, 1]
            def select(self, t, rng):
                return argmax(self.column, rng)
        """,
    )
    saved = pickle.dumps(online("mine", arms=2, plugins=plugin, features=[[0, 1], [0, 0]]))
    plugin.unlink()
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).select(features=[[0, 0], [0, 1]]))"
    assert subprocess.run([sys.executable, "-c", script], input=saved, capture_output=True).stdout.strip() == b"1"


@pytest.mark.parametrize(
    ("policy", "given", "message"),
    [
        ("ucb1", {"arms": None}, "arms: it is required"),
        ("ucb1", {"arms": 0}, "arms: should be greater than or equal to 1"),
        ("ucb1", {"horizn": 9}, "horizon"),
        ("ucb1", {"seed": -1}, "seed: should be a whole number"),
        ("ucb1", {"features": [[1, 2]]}, "features: should have a row for each of the 2 arms"),
        ("ucb1", {"available": [0, 1]}, "available: should hold True or False"),
        ("oracle", {}, "is an oracle"),
        ("sw-ucb", {}, "needs the hint `changes`.*or set `window`"),
        ("sw-ucb[tune=true]", {}, "pass `results`"),
        ("ar-ucb", {}, "needs `order`.*keywords"),
        ("exp3[rate=0.1]", {"available": [True, True]}, "does not read `problem.available`"),
        ("ar-ucb", {"delay": 3}, "needs each reward before its next play"),
    ],
)
def test_bad_input_names_its_cause(policy, given, message):
    with pytest.raises(InputError, match=message):
        online(policy, **{"arms": 2, **given})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((2, 1), "arm: should be a whole number from 0 to 1"),
        ((0, float("nan")), "reward: should be a finite number"),
        ((0, "1"), "reward: should be a finite number"),
        ((0, 35), r"reward: 35 is outside \[0, 1\]"),
        ((0, 1, 7), "no play of arm 0 in round 7"),
    ],
)
def test_a_bad_report_is_refused_and_changes_nothing(arguments, message):
    bandit = online("ucb1", arms=2)
    with pytest.raises(InputError, match=message):
        bandit.update(*arguments)
    assert (bandit.round, bandit.policy.pulls.sum()) == (0, 0)
