"""Policies step by step against their formulas, computed from the whole history."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import assert_highest_bound, coin_flips, kl_index, run, script, tallies

from banditbench import Problem
from banditbench_plugins.environments.piecewise import Piecewise
from banditbench_plugins.policies.bounds import kl_bound
from banditbench_plugins.policies.epsilon_greedy import EpsilonGreedy
from banditbench_plugins.policies.exp3 import Exp3S, Rexp3
from banditbench_plugins.policies.forgetting_ucb import DiscountedUcb, SlidingWindowUcb
from banditbench_plugins.policies.kl_ucb import KlUcb
from banditbench_plugins.policies.thompson import DiscountedThompson, SlidingWindowThompson, Thompson

PROBLEM = Problem(arms=3, horizon=200, hints={"changes": 4})
FLIPS = coin_flips([0.9, 0.5, 0.2], 200)


@given(st.floats(0, 1).map(lambda mean: round(mean, 7)), st.floats(1e-9, 50))
def test_the_kl_bound_agrees_with_a_root_finder(mean, divergence):
    assert kl_bound(mean, divergence) == pytest.approx(kl_index(mean, divergence), abs=1e-9)


@pytest.mark.parametrize("index", ["ucb", "kl"])
def test_d_ucb_discounts_every_arm(index):
    policy, discount = DiscountedUcb(PROBLEM, index=index), 1 - math.sqrt(4 / 200) / 4
    for t, arm, history in script(policy, FLIPS):
        counts, sums = tallies(history, discount ** np.arange(t - 1)[::-1])
        np.testing.assert_allclose([policy.memory.counts, policy.memory.sums], [counts, sums])
        assert_highest_bound(
            arm, counts, sums, math.log(max(1, counts.sum())), 2 * 0.5**0.5 if index == "ucb" else None
        )


@pytest.mark.parametrize("index", ["ucb", "kl"])
def test_sw_ucb_sees_the_last_rounds(index):
    policy, window = SlidingWindowUcb(PROBLEM, index=index), round(2 * math.sqrt(200 * math.log(200) / 4))
    for t, arm, history in script(policy, FLIPS):
        counts, sums = tallies(history, 1.0 * (np.arange(t - 1)[::-1] < window))
        np.testing.assert_allclose([policy.memory.counts, policy.memory.sums], [counts, sums])
        assert_highest_bound(arm, counts, sums, math.log(min(t, window)), 0.5**0.5 if index == "ucb" else None)


def test_a_windows_state_does_not_grow_with_the_horizon():
    policy = SlidingWindowUcb(Problem(arms=3, horizon=10**9), window=50)
    assert max(len(policy.memory.past) for _ in script(policy, np.zeros((300, 3)))) == 50


@pytest.mark.parametrize("c", [0, 3])
def test_kl_ucb(c):
    for t, arm, history in script(KlUcb(PROBLEM, c=c), FLIPS):
        level = math.log(t) + c * math.log(max(1, math.log(t)))
        assert_highest_bound(arm, *tallies(history, np.ones(t - 1)), level)


def test_kl_ucb_breaks_exact_ties_evenly():
    policy, rng = KlUcb(PROBLEM), np.random.default_rng(0)
    for arm in (0, 1, 2):
        for reward in (1, 0, 1):
            policy.update(arm, reward)
    assert abs(np.bincount([policy.select(10, rng) for _ in range(3000)]) - 1000).max() < 4 * 26


@pytest.mark.parametrize(
    ("policy", "weight"),
    [
        (lambda: Thompson(PROBLEM), lambda age: np.ones(len(age))),
        (lambda: DiscountedThompson(PROBLEM, 0.9), lambda age: 0.9**age),
        (lambda: SlidingWindowThompson(PROBLEM, 25), lambda age: 1.0 * (age < 25)),
    ],
    ids=["thompson", "d-thompson", "sw-thompson"],
)
def test_beta_thompson_draws_from_its_posteriors(policy, weight):
    """A draw from the right posterior is uniform under that posterior's distribution function."""
    playing, levels = policy(), []
    for t, arm, history in script(playing, coin_flips([0.7, 0.5, 0.4], 1500)):
        counts, wins = tallies(history, weight(np.arange(t - 1)[::-1]))
        memory = getattr(playing, "memory", playing)
        np.testing.assert_allclose([memory.counts, memory.sums], [counts, wins], atol=1e-12)
        assert arm == playing.sampler.draws.argmax()
        levels += list(stats.beta.cdf(playing.sampler.draws, 1 + wins, 1 + counts - wins))
    assert stats.kstest(levels, "uniform").pvalue > 0.001


def test_a_fractional_reward_is_a_success_with_that_probability():
    policy = Thompson(Problem(arms=1, horizon=4000))
    list(script(policy, np.full((4000, 1), 0.3)))
    assert policy.sums[0].is_integer() and policy.sums[0] == pytest.approx(1200, abs=4 * 29)


def test_gaussian_thompson_draws_from_its_posteriors():
    policy, scores = Thompson(Problem(arms=3, horizon=900, noise=2)), []
    for t, arm, history in script(policy, np.random.default_rng(1).normal([5, 5.2, 4], 2, (900, 3))):
        counts, sums = tallies(history, np.ones(t - 1))
        assert policy.sampler.draws[arm] == policy.sampler.draws.max()
        scores += list((policy.sampler.draws - sums / counts) * np.sqrt(counts) / 2) if t > 3 else []
    assert stats.kstest(scores, "norm").pvalue > 0.001


@pytest.mark.parametrize("name", ["exp3s", "rexp3"])
def test_exp3_with_a_fixed_share_or_with_restarts(name):
    if name == "exp3s":
        policy, share, epoch = Exp3S(PROBLEM), 1 / 200, 10**9
        rate = math.sqrt(3 * (4 * math.log(600) + math.e) / ((math.e - 1) * 200))
    else:
        policy, share = Rexp3(Problem(arms=3, horizon=200, hints={"variation": 2})), 0
        epoch = math.ceil((3 * math.log(3)) ** (1 / 3) * 100 ** (2 / 3))
        rate = math.sqrt(3 * math.log(3) / ((math.e - 1) * epoch))
    weights, twin = np.ones(3), np.random.default_rng(0)
    for t, arm, _ in script(policy, FLIPS):
        p = (1 - rate) * weights / weights.sum() + rate / 3
        np.testing.assert_allclose([policy.mass(each) / policy.total for each in range(3)], p)
        assert arm == np.searchsorted(p.cumsum(), twin.random())
        gains = np.eye(3)[arm] * FLIPS[t - 1, arm] / p[arm]
        weights = weights * np.exp(rate * gains / 3) + math.e * share * weights.sum() / 3 if t % epoch else np.ones(3)


def test_epsilon_greedy_follows_its_moving_averages_and_queries_the_others_in_turn():
    policy = EpsilonGreedy(Problem(arms=3, horizon=200, max_queries=3), epsilon=0, step=0.25)
    rng, seen, last_asked = np.random.default_rng(0), [[], [], []], -1
    for t, row in enumerate(np.random.default_rng(1).random((200, 3)), 1):
        averages = []
        for rewards in seen:  # the plain mean of the first four, and then steps of a quarter
            later = np.array(rewards[4:])
            fading = 0.75 ** np.arange(len(later))[::-1]
            averages.append(np.mean(rewards[:4]) * 0.75 ** len(later) + 0.25 * fading @ later if rewards else math.inf)
        arm = policy.select(t, rng)
        asked, more = policy.query(t, rng), policy.query(t, rng)
        assert averages[arm] == pytest.approx(max(averages)) and more is None
        assert asked == next(each % 3 for each in range(last_asked + 1, last_asked + 3) if each % 3 != arm)
        policy.update(arm, row[arm])
        policy.observe(last_asked := asked, row[asked])
        seen[arm].append(row[arm]), seen[asked].append(row[asked])


def test_epsilon_greedy_loses_what_it_explores():
    sure = [{"name": f"{n}", "environment": "piecewise", "means": [[1, 0]], "max_queries": n} for n in (0, 2)]
    results = run(sure, ["epsilon-greedy[epsilon=0.2]"], horizon=1000, runs=200).mean(["policy", "run"])
    assert results.final_regret.values == pytest.approx([100.8, 100.4], abs=4 * (1000 * 0.09 / 200) ** 0.5)
    assert results.queries.fillna(0).values.tolist() == [0, 1000]


@pytest.mark.parametrize(
    ("noise", "law"),
    [(None, stats.beta(1 + 3, 9 + 1)), (2.0, stats.norm((1 + 3) / 14, 2 / 14**0.5))],
    ids=["bernoulli", "gaussian"],
)
def test_thompsons_prior_counts_as_that_many_rewards(noise, law):
    policy, rng = (
        Thompson(Problem(arms=1, horizon=9, noise=noise), prior_mean=0.1, prior_weight=10),
        np.random.default_rng(0),
    )
    for reward in (1, 1, 0, 1):
        policy.update(policy.select(1, rng), reward)
    draws = [policy.sampler.draws[policy.select(5, rng)] for _ in range(3000)]
    assert stats.kstest(draws, law.cdf).pvalue > 0.001


def test_default_windows_and_discounts_do_not_depend_on_the_unit_of_rewards():
    problems = [
        Piecewise(10_000, unit * np.array([[-1, 2], [3, 0]]), rewards="gaussian", noise=unit).problem
        for unit in (2**-10, 1, 2**10)
    ]
    assert len({(SlidingWindowUcb(each).window, DiscountedUcb(each).discount) for each in problems}) == 1
