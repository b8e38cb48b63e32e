"""Policies step by step against their formulas, computed from the whole history."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import rel_entr
from support import coin_flips, script

from banditbench import Problem
from banditbench_plugins.policies.bounds import kl_bound
from banditbench_plugins.policies.forgetting_ucb import DiscountedUcb, SlidingWindowUcb

PROBLEM = Problem(arms=3, horizon=200, hints={"changes": 4})
FLIPS = coin_flips([0.9, 0.5, 0.2], 200)


def kl(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def kl_index(mean, divergence):
    top = 1 - 1e-16
    return (
        1.0
        if mean >= top or kl(mean, top) <= divergence
        else brentq(lambda u: kl(mean, u) - divergence, mean, top, xtol=1e-15)
    )


def tallies(history, weights):
    arms, rewards = np.array([arm for arm, _ in history], int), np.array([reward for _, reward in history])
    return np.bincount(arms, weights, 3), np.bincount(arms, weights * rewards, 3)


def assert_highest_bound(arm, counts, sums, level, width=None):
    """`width` is that of Hoeffding's bound; None asks for the kl bound."""
    indices = [
        math.inf if n == 0 else kl_index(s / n, f / n) if width is None else s / n + width * math.sqrt(f / n)
        for n, s, f in zip(counts, sums, np.broadcast_to(level, len(counts)), strict=True)
    ]
    assert indices[arm] >= max(indices) - 1e-9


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
    short, long = (SlidingWindowUcb(Problem(arms=3, horizon=horizon), window=50) for horizon in (1000, 10**9))
    assert short.memory.past_rewards.size == long.memory.past_rewards.size == 50
