"""robust-ar and its posterior, against direct Bayesian computations."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import multivariate_normal, norm
from support import SWITCH, run

from banditbench import Problem
from banditbench_plugins.policies.lag_posterior import LagPosterior, not_negative
from banditbench_plugins.policies.robust_ar import RobustAr

TABLE = np.array([[2, 0.5, 0.3, 0.2], [2.5, 0.1, 0.1, 0.8], [1, 0.6, 0.2, 0.1]])


def played(policy, table, noise, rounds):
    """Yields each round's context, arm and reward, before the policy learns of them."""
    rng, world, z = np.random.default_rng(0), np.random.default_rng(1), np.eye(table.shape[1])[0]
    for t in range(1, rounds + 1):
        arm = policy.select(t, rng)
        reward = table[arm] @ z + noise * world.standard_normal()
        yield z, arm, reward
        policy.update(arm, reward)
        z = np.array([1, reward, *z[1:-1]])


@settings(max_examples=30)
@given(st.floats(-3.9, 3.9), st.floats(0.01, 10), st.floats(0, 2))
def test_a_cut_off_gaussian_has_its_moments(x, deviation, sparsity):
    law = norm(x * deviation, deviation)
    mass, first, second = (quad(lambda y, n=n: y**n * law.pdf(y), 0, 15 * deviation)[0] for n in range(3))
    mass += sparsity * law.pdf(0)
    expected = first / mass, second / mass - (first / mass) ** 2
    assert not_negative(x * deviation, deviation**2, sparsity) == pytest.approx(expected, rel=1e-5)


def test_pooling_is_the_random_effects_model():
    posterior = LagPosterior(4, 1, pool=True, cap=True)
    posterior.means[:], posterior.variances[:], posterior.is_tried[:3] = [0.2, 0.9, 0.5, 99], [0.1, 0.02, 3, 1], True
    covariance = 0.4 + np.diag(0.05 + posterior.variances[:3])
    gains = 0.4 * np.linalg.solve(covariance, np.ones(3))
    evidence = multivariate_normal([0.7] * 3, covariance).logpdf(posterior.means[:3]) + 1.5 * math.log(2 * math.pi)
    expected = 0.7 + gains @ (posterior.means[:3] - 0.7), 0.4 * (1 - gains.sum()), evidence
    assert posterior.common_mean(0.7, 0.4, 0.05) == pytest.approx(expected)


def test_the_posterior_is_near_that_of_a_million_draws_from_its_prior():
    rng, posterior = np.random.default_rng(0), LagPosterior(1, 3, pool=False, cap=True)
    (intercept, variance), (_, of_lag), (total, of_total) = map(posterior.first_belief, (0, 1, 4))
    at_zero = 0.22 * norm.pdf(0, 0, of_lag**0.5)
    lags = abs(rng.normal(0, of_lag**0.5, (10**6, 3))) * (rng.random((10**6, 3)) > at_zero / (at_zero + 0.5))
    draws = np.column_stack([rng.normal(intercept, variance**0.5, 10**6), lags])
    weights = norm.pdf(lags.sum(axis=1), total, of_total**0.5) * (lags.sum(axis=1) <= 1)
    posterior.begin(0.3, 1.0)
    for z, reward in [([1, 0, 0, 0], 0.5), ([1, 2, 0.5, 0], 0.6), ([1, 1, 2, 3], 2.9)]:
        posterior.update(0, np.array(z, float), reward)
        weights *= norm.pdf(reward, draws @ z, 0.3)
    for _ in range(10):
        posterior.revise(0.3, 1.0)
    for z in posterior.quantities:
        posterior.fit.predict(z)
        mean = np.average(draws @ z, weights=weights)
        deviation = np.average((draws @ z - mean) ** 2, weights=weights) ** 0.5
        assert abs(posterior.fit.means[0] - mean) < 0.1 * deviation
        ratio = 0.3 * posterior.fit.variances[0] ** 0.5 / deviation
        assert 0.8 < ratio < 1.2


def test_each_play_has_the_highest_index_of_a_direct_regression():
    policy = RobustAr(Problem(arms=3, horizon=80, noise=0.5, order=3, intercept_bound=8))
    belief, rows, idle = policy.posterior, [[], [], []], np.zeros(3)
    for t, (context, arm, reward) in enumerate(played(policy, TABLE, 0.5, 80), 1):
        z, noise, expected = context / [1, 8, 8, 8], 0.5 / 8, []
        idle += t > 1
        for each in range(3 if t > 1 else 0):
            precision = belief.quantities.T * belief.precisions[:, each] @ belief.quantities * noise**2
            moment = belief.quantities.T @ belief.moments[:, each] * noise**2
            precision += sum(np.outer(row, row) for row, _ in rows[each])
            moment += sum(row * y for row, y in rows[each])
            variance = z @ np.linalg.solve(precision, z)
            stakes = variance * noise**2 / (1 + noise**2)
            guessing = (1 + 2 * max(0, 1 - len(rows[each]) / 4)) * variance / (3 + variance)
            neglect = idle[each] * variance / (1 + variance) / (1 + stakes / 1.5**2)
            optimism = 2.6 * math.sqrt(guessing + math.log(300 + neglect) / 10 + neglect / 20_000)
            expected.append(z @ np.linalg.solve(precision, moment) + optimism * noise * math.sqrt(variance))
        if expected:
            np.testing.assert_allclose(policy.indices, expected, rtol=1e-6)
            assert expected[arm] >= max(expected) - 1e-6
        rows[arm].append((z, reward / 8))
        idle[arm] /= 2


@pytest.mark.parametrize("is_told", [True, False])
def test_neither_the_unit_of_rewards_nor_the_horizon_changes_its_play(is_told):
    def arms(scale, horizon):
        told = {"noise": 0.5 * scale, "intercept_bound": 3 * scale} if is_told else {}
        policy = RobustAr(Problem(arms=3, horizon=horizon, order=3, **told))
        return [arm for _, arm, _ in played(policy, TABLE * [scale, 1, 1, 1], 0.5 * scale, 150)]

    assert arms(1, 150) == arms(1e-30, 10) == arms(7e20, 10**9)


@pytest.mark.parametrize("noise", [0.01, 100, "unknown"])
def test_it_finds_the_true_noise(noise):
    policy = RobustAr(Problem(arms=2, horizon=2000, order=1), 5, noise=noise)
    list(played(policy, np.array([[4, 0.8], [5, 0.8]]), 1, 2000))
    assert 0.9 < policy.posterior.noise * policy.unit < 1.1


def test_it_learns_in_edge_worlds():
    edges = [{"stability": 1}, {"stability": 1.01}, {"noise": 0}, {"intercept": 0}, {"order": 0}]
    scenario = {"environment": "random-autoregressive", "sweep": edges}
    regret = run(scenario, ["robust-ar", "uniform"], horizon=1000, runs=30).final_regret.mean("run")
    assert (regret[:, 0] < regret[:, 1] / 2).all()


@pytest.mark.parametrize(
    "world",
    [
        {**SWITCH, "means": [[0.02, 0.2]]},
        {**SWITCH, "means": [[-3000, -2000]], "rewards": "gaussian", "noise": 500},
        {"environment": "autoregressive", "coefficients": [[-2, 0.5], [-1, 0.5]]},
    ],
    ids=["rare", "undeclared", "negative"],
)
def test_it_learns_from_rewards_that_its_prior_does_not_expect(world):
    regret = run(world, ["robust-ar", "fixed[arm=0]"], 1000, 4, compiled=False).final_regret
    assert (regret[0, 0] < 0.2 * regret[0, 1]).all()
