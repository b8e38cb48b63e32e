"""adaptive-query and its filter, against exact Bayesian updates and under shifts and scales."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import t as student
from support import SWITCH, run

from banditbench import Problem
from banditbench_plugins.policies import change_filter
from banditbench_plugins.policies.adaptive_query import AdaptiveQuery
from banditbench_plugins.policies.change_filter import ChangeFilter

LAWS = {
    "coins": lambda rng, means: rng.random(means.shape) < means,
    "clicks": lambda rng, means: rng.random(means.shape) < means / 20,
    "stars": lambda rng, means: rng.binomial(4, means),
    "noisy": lambda rng, means: rng.normal(means, 0.5),
    "quiet": lambda rng, means: rng.normal(means, 0.001),
}


def looks(policy, rewards):
    rng, arms = np.random.default_rng(0), []
    for t, row in enumerate(rewards, 1):
        arms.append([policy.select(t, rng), *iter(lambda t=t: policy.query(t, rng), None)])
        policy.update(arms[-1][0], row[arms[-1][0]])
        for arm in arms[-1][1:]:
            policy.observe(arm, row[arm])
    return arms


@pytest.mark.parametrize("is_coin", [True, False])
@pytest.mark.parametrize(("kept", "error"), [(60, 1e-9), (4, 0.02)])
def test_the_filter_is_the_posterior_over_all_change_points(is_coin, kept, error, monkeypatch):
    """With room for every hypothesis it is exact, and with the usual four it is near on average."""
    monkeypatch.setattr(change_filter, "_KEPT", kept)
    monkeypatch.setattr(change_filter, "_DRIFT", 0)
    monkeypatch.setattr(ChangeFilter, "review", lambda self: None)
    belief, rng = ChangeFilter(1, 3, 0), np.random.default_rng(0)
    gauge = belief.gauge
    gauge.lowest, gauge.highest = -9.0, 9.0
    gauge.rewards, gauge.unit, gauge.is_coin, gauge.centre, gauge.spread = 9, 1.0, is_coin, 0.4, 0.2
    gauge.noises[0], prior = 0.09, 5 if is_coin else 0.09 / 0.04
    means = np.repeat([0.1, 0.9], 25)
    rewards, segments, errors = 1.0 * (rng.random(50) < means) if is_coin else rng.normal(means, 0.3), [(1.0, [])], []
    for reward in rewards:
        belief.exposure += 1 / 49
        belief.add(0, reward)
        before, segments = [*((0.98 * weight, seen) for weight, seen in segments), (0.02, [])], []
        for weight, seen in before:
            mean, count = (0.4 * prior + sum(seen)) / (prior + len(seen)), prior + len(seen)
            density = student.pdf(reward, 7, mean, 0.3 * math.sqrt(1 + 1 / count))
            segments.append((weight * ((mean if reward else 1 - mean) if is_coin else density), [*seen, reward]))
        total = sum(weight for weight, _ in segments)
        segments = [(weight / total, seen) for weight, seen in segments]
        exact = sum(weight * (0.4 * prior + sum(seen)) / (prior + len(seen)) for weight, seen in segments)
        errors.append(abs(belief.means[0] - exact))
    assert np.mean(errors) < error


@settings(max_examples=25, deadline=None)
@given(
    st.sampled_from(sorted(LAWS)),
    st.integers(0, 99),
    st.sampled_from([0, 0.3, 1, "auto"]),
    st.floats(-1000, 1000),
    st.floats(-30, 30),
)
def test_shifts_scales_and_horizons_change_no_look(law, seed, queries, shift, exponent):
    rng, scale = np.random.default_rng(seed), 10.0**exponent
    rewards = 1.0 * LAWS[law](rng, np.repeat(rng.random((3, 4)), 80, axis=0))
    plain = AdaptiveQuery(Problem(arms=4, horizon=240, max_queries=4, query_cost=0.01), queries)
    moved = AdaptiveQuery(Problem(arms=4, horizon=1, max_queries=4, query_cost=0.01 * scale, noise=7), queries)
    assert looks(plain, rewards) == looks(moved, (rewards + shift) * scale)


@pytest.mark.parametrize("changes", [0, 100])
def test_it_learns_the_noise_the_spread_and_the_rate_of_changes(changes):
    rng = np.random.default_rng(0)
    means = np.repeat(rng.normal(50, 10, (changes + 1, 8)), 2000 // (changes + 1), axis=0)
    policy = AdaptiveQuery(Problem(arms=8, horizon=1, max_queries=1), 1)
    looks(policy, rng.normal(means, 2))
    gauge = policy.filter.gauge
    assert (policy.filter.changes > 30) if changes else (policy.filter.changes < 3)
    assert 0.8 * means.std() < gauge.spread * gauge.unit < 2 * means.std()
    assert changes or math.sqrt(gauge.noises[means[0].argmax()]) * gauge.unit == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("first", [[0.5] * 9, [1e-200, 3e-190], [0.0, 1.0] * 20], ids=["same", "tiny", "coins"])
def test_misleading_first_rewards_are_outlived(first):
    rewards = np.random.default_rng(0).normal([0.2, 0.8], 0.1, (600, 2))
    rewards[: len(first)] = np.array(first)[:, None]
    arms = looks(AdaptiveQuery(Problem(arms=2, horizon=1)), rewards)
    assert np.mean(arms[-200:]) > 0.9


@pytest.mark.parametrize("freak", [1e9, -1e9])
def test_one_freak_reward_does_not_blind_it(freak):
    means = np.repeat([[0.2, 0.8], [0.7, 0.1]], 400, axis=0)
    rewards = np.random.default_rng(0).normal(means, 0.2)
    rewards[200] = freak
    arms = np.ravel(looks(AdaptiveQuery(Problem(arms=2, horizon=1)), rewards))
    assert np.mean(arms == means.argmax(axis=1)) > 0.95


def test_a_change_raises_one_alarm_soon():
    scenario = {**SWITCH, "rewards": "gaussian", "noise": 0.05}
    results = run(scenario, ["adaptive-query[queries=0]"], 3000, 20).mean("run")
    assert results.missed_changes == 0 and results.detection_delay < 2 and results.false_alarms < 1


@pytest.mark.parametrize("rate", [0, 0.01, 1])
def test_a_budget_holds_at_every_round(rate):
    results = run(SWITCH, [f"adaptive-query[queries={rate}]"], horizon=3000, trace=[0])
    spent = results.trace_queried.sum("arm").cumsum("round")
    assert (spent <= rate * results["round"]).all() and results.queries.min() >= 0.5 * rate * 3000


def test_auto_weighs_the_price_down_to_no_queries_and_copes_with_failures():
    terms = [
        {"query_cost": 1e-4},
        {"query_cost": 0.1},
        {"query_cost": 1000},
        {"query_failure": 1},
        {"query_failure": 0.5},
    ]
    results = run({**SWITCH, "sweep": terms}, ["adaptive-query"], horizon=5000, runs=20).mean(["policy", "run"])
    assert results.queries[0] > 10 * results.queries[1] > 0 == results.queries[2] == results.queries[3]
    assert results.final_regret[4] < results.final_regret[3] / 2


def test_fractional_rewards_are_understood():
    scenario = {**SWITCH, "means": [[0.6, 0.7]], "rewards": "beta", "concentration": 1000}
    assert run(scenario, ["adaptive-query[queries=1]"], horizon=3000).pulls.sel(arm=1).min() > 2800


@pytest.mark.parametrize("availability", [None, 0.1])
def test_among_many_arms_it_settles_on_the_best(availability):
    scenario = {**SWITCH, "means": [np.linspace(-50, 50, 200)], "rewards": "gaussian", "noise": 0.01}
    scenario |= {"availability": availability} if availability else {}
    results = run(scenario, ["adaptive-query[queries=1]"], 700, 1, trace=[0], compiled=False)
    assert (results.trace_arm == results.trace_best_arm).isel(round=slice(500, None)).mean() > 0.95


def test_tied_arms_are_played_alike():
    pulls = run({**SWITCH, "means": [[0.5] * 3]}, ["adaptive-query"], 2, 600).pulls.sum("run").values
    assert abs(pulls - 400).max() < 4 * math.sqrt(600 * 2 / 9)
