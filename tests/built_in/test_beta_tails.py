"""Thompson sampling that skips hopeless arms has the law of one that draws them all."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from banditbench import Problem
from banditbench_plugins.policies.beta_tails import BetaTails, log_gamma
from banditbench_plugins.policies.posteriors import ThriftyBetaSampler


@given(st.floats(1e-200, 1e10))
def test_log_gamma(x):
    assert log_gamma(x) == pytest.approx(math.lgamma(x), abs=1e-10, rel=1e-14)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.02, 3), (7, 0.4), (3, 4000), (600, 300)])
def test_a_tail_is_drawn_as_often_and_as_far_as_the_beta_law_says(a, b):
    tails, rng, law, count = BetaTails(1), np.random.default_rng(0), stats.beta(a, b), 200_000
    tails.fit(0, a, b)
    draws = np.array([tails.draw(0, a, b, rng) for _ in range(count)])
    beyond, chance = draws[draws > 0], law.sf(tails.ceilings[0])
    assert 0 < chance < 0.06 and stats.binomtest(len(beyond), count, chance).pvalue > 0.001
    assert stats.kstest(law.sf(beyond) / chance, "uniform").pvalue > 0.001


@pytest.mark.parametrize("best_is_available", [True, False])
def test_each_arm_wins_with_its_probability_of_being_best(best_is_available):
    """The weak arms win only from their tails."""
    counts = np.array([900.0, 400, 0, 3, *[12] * 20])
    wins = np.array([720.0, 312, 0, 0, *[5] * 20])
    available = np.array([best_is_available, *[True] * 23])
    sampler = ThriftyBetaSampler(Problem(arms=24, horizon=9, available=available), 0.5, 2.0)
    rng, law = np.random.default_rng(0), stats.beta(1 + wins[available], 1 + (counts - wins)[available])
    winners = [sampler.draw(counts, wins, rng)[available].argmax() for _ in range(20_000)]
    chances = integrate.quad_vec(lambda x: law.pdf(x) * law.cdf(x).prod() / law.cdf(x), 0.6, 1, points=[0.8])[0]
    seen = np.bincount(winners, minlength=len(chances))
    assert stats.chisquare(seen, chances / chances.sum() * 20_000).pvalue > 0.001
    assert stats.binomtest(seen[-20:].sum(), 20_000, chances[-20:].sum()).pvalue > 0.001
