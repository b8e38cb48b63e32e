"""Every built-in policy is right when rewards are late or arms come and go, or else it is skipped."""

import math

import numpy as np
import pytest
from support import SWITCH, UNIT_ROOT, assert_same_numbers, run

from banditbench import Chooser, Problem, Unsuitable
from banditbench.registry.catalogue import Registry
from banditbench_plugins.environments.dynamical import Dynamical
from banditbench_plugins.environments.restless import GaussMarkov
from banditbench_plugins.policies.adaptive_query import AdaptiveQuery
from banditbench_plugins.policies.adr import Adr
from banditbench_plugins.policies.detect_and_restart import CusumUcb, MUcb
from banditbench_plugins.policies.epsilon_greedy import EpsilonGreedy
from banditbench_plugins.policies.exp3 import Exp3, Exp3S, Rexp3
from banditbench_plugins.policies.forgetting_ucb import DiscountedUcb, SlidingWindowUcb
from banditbench_plugins.policies.kl_ucb import KlUcb
from banditbench_plugins.policies.raw_ucb import RawUcb
from banditbench_plugins.policies.restart import Restart, RestartOracle
from banditbench_plugins.policies.thompson import SlidingWindowThompson, Thompson
from banditbench_plugins.policies.ucb1 import Ucb1

POLICIES = [each.name for each in Registry().entries("policy") if each.origin == "banditbench"]
POLICIES = [{"m-ucb": "m-ucb[window=20]"}.get(name, name) for name in POLICIES]
WORLDS = [
    SWITCH,
    UNIT_ROOT,
    {"environment": "linear", "arms": 4},
    {"environment": "gauss-markov", **GaussMarkov.examples[0]},
    {"environment": "dynamical", **Dynamical.examples[0]},
]
PROMPT_ONLY = {
    *("b-exp3", "bob", "adapt-eve", "master"),
    *("ar-ucb", "robust-ar", "ar2", "ar2-experiments", "predictive-sampling", "larl", "dynlin-ucb"),
}
LATE = Problem(arms=4, horizon=1000, delay=100, hints={"changes": 3, "variation": 1.0})


def played(scenarios, policies, horizon=300, runs=1, **options):
    return run(scenarios, policies, horizon, runs, compiled=False, jobs=1, **options)


@pytest.mark.slow
def test_a_delay_that_never_comes_about_changes_no_policys_play():
    prompt = played(WORLDS, POLICIES, 200)
    takers = [name for name in POLICIES if name not in PROMPT_ONLY]
    late = played([{**each, "delay": {"mean": 1e-12}} for each in WORLDS], takers, 200)
    assert_same_numbers(prompt.sel(policy=takers), late)
    for name in PROMPT_ONLY:
        with pytest.raises(Unsuitable, match="needs each reward before its next play"):
            Registry().find("policy", name).item(LATE)


def test_no_policy_plays_an_unavailable_arm_and_most_can_play():
    sleepy = [{**each, "name": "sleepy " + each["environment"], "availability": 0.4} for each in (SWITCH, WORLDS[2])]
    sleepy.append({**sleepy[0], "name": "late", "delay": {"mean": 6}, "batch": 5})
    fitting = [{"ar-ucb": "ar-ucb[intercept_bound=1,noise=1,order=1]"}.get(name, name) for name in POLICIES]
    results = played([*sleepy, *WORLDS], fitting, 120).isel(scenario=slice(3))
    assert "failed" not in results.status, results.reason.values[results.status.values == "failed"]
    never = set(results.algorithm.values[(results.status != "ok").all("scenario")])
    assert never == {
        *("exp3", "b-exp3", "exp3s", "rexp3", "tsallis-inf", "fixed"),
        *("ar2", "ar2-experiments", "predictive-sampling", "larl", "dynlin-ucb"),
    }
    assert (results.final_regret.sel(policy="oracle") == 0).all()


def test_regret_counts_only_available_arms():
    """Arm 0 is there in 1 round of 4. Then uniform play loses 0.6 half the time, and otherwise nothing."""
    scenario = {"environment": "piecewise", "means": [[0.9, 0.3]], "availability": [0.25, 1]}
    regrets = run(scenario, ["uniform"], 1000, 100).final_regret.values
    assert regrets.mean() == pytest.approx(1000 * 0.25 * 0.5 * 0.6, abs=4 * regrets.std() / 10)


@pytest.mark.parametrize(
    "build",
    [
        lambda: Ucb1(LATE, ties="first"),
        lambda: KlUcb(LATE, ties="first"),
        lambda: SlidingWindowUcb(LATE, ties="first"),
        lambda: DiscountedUcb(LATE, ties="first"),
        lambda: RawUcb(LATE, ties="first"),
        lambda: EpsilonGreedy(LATE, epsilon=0),
        lambda: Thompson(LATE, model="gaussian"),
        lambda: Restart(LATE, exploration=0),
    ],
)
def test_an_arm_whose_first_reward_is_pending_is_not_hammered(build):
    policy, rng = build(), np.random.default_rng(0)
    first = [policy.select(t, rng) for t in range(1, 101)]
    assert np.bincount(first).tolist() == [25] * 4
    policy.update_late(1, first[0], 0.0)
    assert {policy.select(t, rng) for t in range(101, 200)} == {first[0]}  # the only arm that is not waiting


def test_an_arm_whose_first_reward_was_lost_is_tried_again():
    chooser, rng = Chooser(Problem(arms=2, horizon=1, delay=None)), np.random.default_rng(0)
    arms = [chooser.best(np.array([0.5, math.inf]), rng) for _ in range(400)]
    assert np.flatnonzero(arms).tolist() == [0, 21, 102, 283]


@pytest.mark.parametrize("cls", [Exp3, Rexp3, Exp3S])
def test_exp3_weights_a_late_reward_by_the_probability_of_its_own_round(cls):
    policy, rng, weights, plays = cls(LATE, rate=0.3), np.random.default_rng(0), np.ones(4), []
    for t in range(1, 61):
        arm = policy.select(t, rng)
        plays.append((t, arm, 0.7 * weights[arm] / weights.sum() + 0.3 / 4))
        while t % 20 == 0 and plays:
            then, arm, chance = plays.pop(rng.integers(len(plays)))
            policy.update_late(then, arm, arm / 3)
            before = weights.sum()
            weights[arm] *= math.exp(0.3 / 4 * (arm / 3) / chance)
            weights += math.e / 1000 * before / 4 if cls is Exp3S else 0
    assert policy.weights / policy.total == pytest.approx(weights / weights.sum())


def test_a_restart_drops_the_rewards_of_plays_before_the_change():
    policy, rng = RestartOracle(LATE, Ucb1), np.random.default_rng(0)
    for t in range(1, 21):
        policy.foresee(0, t == 11)
        policy.select(t, rng)
    for t in rng.permutation(20) + 1:
        policy.update_late(t, 0, float(t > 10))
    assert (policy.base.pulls[0], policy.base.means[0]) == (10, 1)


def test_late_queries_raise_wmds_alarm_later_by_the_delay_and_no_false_one():
    scenario = {"environment": "piecewise", "means": [[1, 0], [0, 1]], "sweep": {"delay": [0, 130]}}
    results = played(scenario, ["wmd[window=50]", "sr-ucb"], 1000).isel(run=0)
    assert results.detection_delay.diff("scenario").values.ravel().tolist() == [130, 130]
    assert (results.false_alarms == 0).all()


def test_several_rewards_between_two_plays_all_count():
    problem, rng = Problem(arms=2, horizon=1000), np.random.default_rng(0)
    sampler, watcher = Thompson(problem), AdaptiveQuery(problem)
    sampler.select(1, rng), watcher.select(1, rng)
    for reward in [1.0] * 99 + [0.0]:
        sampler.update(0, 0.5)
        watcher.update(0, reward)
    watcher.select(2, rng)
    belief = watcher.filter
    assert 48 <= sampler.sums[0] <= 52 and belief.gauge.origin + belief.gauge.unit * belief.means[0] > 0.85


def test_a_window_shorter_than_a_batch_still_finds_a_change():
    """It loses half of the first batch, and then the two in which it tries the other arm and hears of it."""
    scenario = {"environment": "piecewise", "means": [[1, 0], [0, 1]], "rewards": "gaussian", "noise": 0, "batch": 100}
    results = played(scenario, ["sw-thompson[window=10]", "sw-ucb[window=10,xi=0.001]"], 3000)
    assert (results.final_regret < 50 + 200 + 100).all()


def test_adaptive_query_learns_in_batches():
    results = played({**SWITCH, "batch": 100}, ["adaptive-query", "uniform"], 3000).final_regret.mean("run")
    assert results[0, 0] < 0.2 * results[0, 1]


@pytest.mark.parametrize(
    "build", [AdaptiveQuery, lambda problem: SlidingWindowThompson(problem, 100), Adr], ids=range(3)
)
def test_play_past_the_horizon_still_finds_a_change_in_a_neglected_arm(build):
    policy, rng, arms = build(Problem(arms=2, horizon=100)), np.random.default_rng(0), []
    for t in range(1, 2501):
        arms.append(policy.select(t, rng))
        policy.update(arms[-1], float(rng.random() < [0.5, 0.1 if t < 500 else 0.95][arms[-1]]))
    assert np.mean(arms[-500:]) > 0.7


@pytest.mark.parametrize(
    ("cls", "mend"),
    [
        (SlidingWindowUcb, {"window": 9}),
        (DiscountedUcb, {"discount": 0.9}),
        (SlidingWindowThompson, {"window": 9}),
        (Rexp3, {"epoch": 9}),
        (CusumUcb, {"exploration": 0.1, "threshold": 5}),
        (MUcb, {"exploration": 0.1}),
    ],
)
def test_a_missing_hint_names_the_parameters_that_mend_it(cls, mend):
    problem = Problem(arms=2, horizon=100)
    with pytest.raises(Unsuitable, match=f"; or set {' and '.join(f'`{name}`' for name in mend)}$"):
        cls(problem)
    cls(problem, **mend)


@pytest.mark.parametrize(
    ("policy", "mend"), [("sw-ucb[index=kl]", "index=ucb"), ("thompson[model=bernoulli]", "model=gaussian")]
)
def test_rewards_beyond_the_unit_range_name_the_setting_that_takes_them(policy, mend):
    results = played([SWITCH, {**SWITCH, "name": "wide", "rewards": "gaussian"}], [policy], 5)
    assert results.reason[1].item() == f"needs rewards in [0, 1]; or set `{mend}`"
