"""robust-ar and adaptive-query, against direct Bayesian computations and on instances drawn at random."""

import math

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from support import SWITCH, coin_flips, run

from banditbench import Problem
from banditbench_plugins.policies.adaptive_query import AdaptiveQuery
from banditbench_plugins.policies.robust_ar import RobustAr


def highest_forecast(mean, covariance, z, optimism, capped):
    """The most that zᵀγ reaches on the confidence ellipsoid, by a search over the lag sum s."""
    total = np.array([0, 1, 1, 1])
    deviation, shared = math.sqrt(total @ covariance @ total), z @ covariance @ total
    rest, room = math.sqrt(z @ covariance @ z - (shared / deviation) ** 2), (1 - total @ mean) / deviation

    def forecast(step):
        return z @ mean + step * shared / deviation + rest * math.sqrt(max(0, optimism**2 - step**2))

    top = min(optimism, room) if capped and shared > 0 else optimism
    if top < 0:  # even the estimate is above 1: it is moved there, at no cost in optimism
        return z @ mean + top * shared / deviation + rest * optimism
    found = minimize_scalar(lambda step: -forecast(step), bounds=(-optimism, top), options={"xatol": 1e-10})
    return max(-found.fun, forecast(top))


@pytest.mark.parametrize("extras", [False, True])
def test_robust_ar(extras):
    table = np.array([[2, 0.5, 0.3, 0.2], [2.5, 0.1, 0.1, 0.8], [1, 0.6, 0.2, 0.1]])
    policy = RobustAr(Problem(arms=3, horizon=80, noise=0.5, order=3, intercept_bound=8), pool=extras, cap=extras)
    # The prior, in the model's own coefficients: the intercept, the lag sum, and each lag less a third of that sum.
    rows = np.vstack([[1, 0, 0, 0], [0, 1, 1, 1], np.eye(4)[1:] - np.array([0, 1, 1, 1]) / 3])
    weighted = rows.T / np.array([math.hypot(4, 0.5), 0.3, *[0.7 / 3] * 3]) ** 2
    precisions, moments = [weighted @ rows] * 3, [weighted @ [4, 0.9, 0, 0, 0]] * 3
    rng, z, total = np.random.default_rng(0), np.array([1.0, 0, 0, 0]), rows[1]
    for t in range(1, 61):
        arm = policy.select(t, rng)
        covariances = list(map(np.linalg.inv, precisions))
        means = np.array([c @ m for c, m in zip(covariances, moments, strict=True)])
        if extras:
            sums, v = means @ total, np.array([total @ c @ total for c in covariances])
            q = ((sums - np.average(sums, weights=1 / v)) ** 2 / v).sum()
            between = max(0, q - 2) / ((1 / v).sum() - (v**-2).sum() / (1 / v).sum())
            pulls = (np.average(sums, weights=1 / (v + between)) - sums) / (v + between)
            means += [c @ total * pull for c, pull in zip(covariances, pulls, strict=True)]
        expected = [
            highest_forecast(m, c, z, 2.2 * (81 - t) / 80, extras) for m, c in zip(means, covariances, strict=True)
        ]
        if t > 1:
            np.testing.assert_allclose(policy.indices, expected, rtol=1e-6)
            assert expected[arm] >= max(expected) - 1e-6
        reward = table[arm] @ z + 0.5 * rng.standard_normal()
        policy.update(arm, reward)
        precisions[arm], moments[arm] = precisions[arm] + np.outer(z, z) / 0.25, moments[arm] + z * reward / 0.25
        z = np.array([1, reward, *z[1:3]])


@pytest.mark.parametrize("noise", [0.01, 100, "unknown"])
def test_robust_ar_finds_the_true_noise(noise):
    policy, rng, reward = RobustAr(Problem(arms=2, horizon=2000, order=1), 5, noise=noise), np.random.default_rng(0), 0
    for t in range(1, 2001):
        arm = policy.select(t, rng)
        policy.update(arm, reward := 4 + arm + 0.8 * reward + rng.standard_normal())
    assert 0.5 < policy.noise < 2


@pytest.mark.parametrize("world", [{"stability": 1}, {"stability": 1.01}, {"noise": 0}, {"intercept": 0}, {"order": 0}])
def test_robust_ar_learns_in_edge_worlds(world):
    scenario = {"environment": "random-autoregressive", **world}
    regret = run(scenario, ["robust-ar", "uniform"], horizon=1000, runs=30).final_regret.mean(["scenario", "run"])
    assert regret[0] < regret[1] / 2


def test_adaptive_query():
    policy, rng = AdaptiveQuery(Problem(arms=3, horizon=400, max_queries=3, query_cost=0.02)), np.random.default_rng(0)
    edges = np.sin(np.linspace(0, math.pi / 2, 33)) ** 2
    grid, fresh = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
    calm, moved, recent, seen_changes = np.tile(fresh, (3, 1)), np.tile(fresh, (3, 1)), 0, 0
    seen, last_look, bar, queries = {}, np.zeros(3), 0.5, 0
    for t, row in enumerate(coin_flips([0.9, 0.5, 0.1], 400), 1):
        likelihood = np.array([(grid if seen[arm] else 1 - grid) if arm in seen else 1 + 0 * grid for arm in range(3)])
        evidence = [(each * likelihood).sum(axis=1, keepdims=True) for each in (calm, moved)]
        calm, moved = calm * likelihood / evidence[0], moved * likelihood / evidence[1]
        recent = recent * evidence[1].prod() / (recent * evidence[1].prod() + (1 - recent) * evidence[0].prod())
        seen_changes += 0.01 * recent
        rate = (3 + seen_changes) / (400 + t)
        calm += 0.1 * rate * (fresh - calm)
        stays = (1 - recent) * (1 - rate) * calm + recent * 0.01 * moved
        moves = recent * 0.99 * moved + (1 - recent) * rate * (0.4 * calm + 0.6 * fresh)
        recent = moves[0].sum()
        calm, moved, means = stays / (1 - recent), moves / recent, (stays + moves) @ grid
        worth = (stays + moves) @ np.maximum(0, grid - bar) * np.minimum(3 * np.sqrt(t - last_look), 0.3 * (400 - t))

        arm = policy.select(t, rng)
        np.testing.assert_allclose(policy.filter.means[:3], means, rtol=1e-9)
        bar, asked = means.max(), set(iter(lambda t=t: policy.query(t, rng), None))
        if len(set(means.round(9))) == 3:
            leader = means.argmax()
            scores = np.where(bar - means < 0.02, worth - (bar - means), -1) * (np.arange(3) != leader)
            assert arm == scores.argmax()
            worth[leader] = worth[arm]
            assert asked == {each for each in range(3) if each != arm and worth[each] > 0.02}
        policy.update(arm, row[arm])
        for each in asked:
            policy.observe(each, row[each])
        seen, queries = {each: row[each] for each in (arm, *asked)}, queries + len(asked)
        last_look[list(seen)] = t
    assert 10 < queries < 400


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
