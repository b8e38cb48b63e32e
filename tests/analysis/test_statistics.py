"""The statistics, on simulated data whose truth is known."""

import re

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import SWITCH, results_of, run

from banditbench import InputError
from banditbench.analysis.contrasts import PairedTest
from banditbench.analysis.estimates import Estimate, mean_limits
from banditbench.analysis.formatting import printed as as_printed
from banditbench.analysis.growth import growth

TRIALS = 4000  # a coverage of 95% is then measured to ±1% at three deviations

# Each with its mean.
LAWS = {
    "normal": (lambda rng, size: rng.normal(10, 1, size), 10),
    "exponential": (lambda rng, size: rng.exponential(1, size), 1),
    "lognormal": (lambda rng, size: rng.lognormal(0, 1.5, size), np.exp(1.5**2 / 2)),
    "wild lognormal": (lambda rng, size: rng.lognormal(0, 2, size), np.exp(2)),
    "pareto": (lambda rng, size: 1 + rng.pareto(2.5, size), 2.5 / 1.5),
    "rare disasters": (lambda rng, size: rng.gamma(5, 0.2, size) * np.where(rng.random(size) < 0.03, 30, 1), 1.87),
    "rare luck": (lambda rng, size: 100 - rng.lognormal(0, 1, size), 100 - np.exp(0.5)),
}


def covers(low, high, truth):
    return float(((low <= truth) & (truth <= high)).mean())


@pytest.mark.parametrize("law", LAWS)
def test_intervals_of_means_differences_and_ratios_cover_at_100_runs(law):
    (draw, truth), rng = LAWS[law], np.random.default_rng(0)
    mean, low, high = mean_limits(draw(rng, (TRIALS, 100)))
    assert covers(low, high, truth) >= 0.92
    rival = Estimate.of_mean(rng.gamma(50, 2 * truth / 50, (TRIALS, 100)))
    difference = PairedTest().difference(mean, rival)
    ratio = PairedTest().ratio(mean[:1000], rival[:1000])
    assert covers(difference.low, difference.high, -truth) >= 0.92 and covers(ratio.low, ratio.high, 0.5) >= 0.92


def test_intervals_cover_on_real_pairs():
    still = {"environment": "piecewise", "means": [[0.6, 0.5, 0.4]]}
    regrets = run(still, ["ucb1[scale=0.2]", "ucb1[scale=0.1]", "ucb1"], 1000, 10_000, {"checkpoints": 1}).final_regret
    assert stats.skew(regrets[0, 0]) > 1
    for values in regrets.values[0]:
        _, low, high = mean_limits(np.random.default_rng(0).choice(values, (TRIALS, 100)))
        assert covers(low, high, values.mean()) >= 0.92 and low.min() >= 0


def test_on_symmetric_runs_an_interval_is_hardly_wider_than_students():
    values = np.random.default_rng(0).normal(10, 1, (TRIALS, 100))
    _, low, high = mean_limits(values)
    assert np.median((high - low) / (2 * stats.t.ppf(0.975, 99) * stats.sem(values, axis=1))) < 1.05


def test_without_skew_the_test_is_scipys_paired_one_corrected_for_the_whole_table():
    half = np.random.default_rng(0).normal(0, 1, (2, 3, 50))
    regrets = 10 + np.concatenate([half, -half], axis=-1) + np.array([0, 0.4, 1])[:, None]
    expected, found = (
        stats.ttest_rel(regrets[:, 0], regrets[:, 1], axis=1),
        results_of(regrets).bandit.compare("a", "b"),
    )
    np.testing.assert_allclose(found.p_value, np.minimum(1, 6 * expected.pvalue))
    np.testing.assert_allclose(found.difference_low, expected.confidence_interval(1 - 0.05 / 6).low)


@given(st.integers(0, 10**6), st.floats(0, 2), st.floats(0.7, 1.4), st.sampled_from([20, 100, 150]))
def test_marks_differences_ratios_and_p_values_always_agree(seed, skew, factor, runs):
    regrets = np.random.default_rng(seed).lognormal(0, 0.1 + skew, (3, 2, runs)) * np.array([1, factor])[:, None]
    results = results_of(regrets)
    summary, found = results.bandit.summary(), results.bandit.compare("a", "b")
    apart = (found.difference_low > 0) | (found.difference_high < 0)
    assert (apart == ((found.ratio_low > 1) | (found.ratio_high < 1))).all()
    told = apart & (runs >= 100)
    assert (told == (found.p_value < 0.05)).all() and (told == ~summary.tied.all("policy")).all()
    assert (found.better.where(told, "") == summary["mean"].idxmin("policy").where(told, "")).all()
    assert (summary["rank"] == 1 + regrets.mean(axis=-1).argsort().argsort()).all()


def test_identical_policies_are_rarely_told_apart_and_different_ones_are():
    rng = np.random.default_rng(0)
    tables = [results_of(rng.gamma(5, 2, (2, 4, 100))).bandit.summary().tied.all() for _ in range(300)]
    assert np.mean(tables) >= 0.95
    apart = results_of(rng.gamma(5, 2, (1, 4, 100)) + np.array([0, 0, 4, 8])[:, None]).bandit.summary()
    assert apart.tied.values.tolist() == [[True, True, False, False]]


def test_being_erratic_earns_no_rank():
    summary = results_of(
        [[[20] * 96 + [4000] * 4, [94, 96] * 50, [0] * 100]], ["erratic", "steady", "oracle"]
    ).bandit.summary()
    erratic = summary.sel(scenario="s0", policy="erratic")
    np.testing.assert_array_equal(summary["rank"], [[2, 1, np.nan]])
    assert (erratic["median"], erratic["tail"], erratic.carried) == (20, (4 * 4000 + 20) / 5, True)
    assert erratic.high - erratic["mean"] > 2 * (erratic["mean"] - erratic.low) and not summary.carried[0, 1]


def test_how_often_one_policy_wins():
    found = results_of([[[1, 1, 5, 2], [2, 2, 2, 2]]]).bandit.compare("a", "b").squeeze()
    assert (found.wins, found.losses, found.better) == (0.5, 0.25, "too few runs")


def test_a_pair_with_more_runs_than_its_rival_uses_them_all():
    rng = np.random.default_rng(0)
    shared = rng.normal(0, 1, (TRIALS, 400))
    ours, theirs = shared + rng.normal(5, 1, shared.shape), np.where(np.arange(400) < 100, shared + 5, np.nan)
    difference = Estimate.of_mean(ours) - Estimate.of_mean(theirs)
    assert covers(*difference.limits(), 0) == pytest.approx(0.955, abs=0.015)
    assert difference.error.mean() == pytest.approx((2 / 400 + 1 / 100 - 2 / 400) ** 0.5, rel=0.02)


def test_a_label_may_have_the_name_of_a_statistic():
    summary = results_of([[[1, 2, 6]]], median=("scenario", ["x"])).bandit.summary()
    assert summary["median"].item() == 2 and summary.scenario_median.item() == "x"


@given(st.lists(st.floats(0, 1e6).map(lambda value: round(value, 3)), min_size=2, max_size=6))
def test_a_printed_interval_stays_above_zero(values):
    mean, low, high = mean_limits(np.array(values))
    printed = as_printed(float(mean.value), float(low), float(high)).text("").replace(",", "")
    shown, below = re.match(r"(\S+)(?: [±-]([\d.]+(?:e-?\d+)?))?", printed).groups("0")
    assert float(below) <= 1.06 * float(shown)  # both are rounded


@pytest.mark.parametrize("dimension", ["scenario", "policy", "run"])
def test_an_empty_selection_is_refused(dimension):
    with pytest.raises(InputError, match="holds no run"):
        results_of([[[1, 2]]]).isel({dimension: []}).bandit.summary()


def curves(shape, runs=40, count=1):
    t = np.linspace(1000, 10_000, 30)
    rng = np.random.default_rng(0)
    noise = rng.gamma(20, 1 / 20, (count, runs, 1)) * (1 + 0.1 * rng.normal(size=(count, runs, 1)) * t / 10_000)
    return xr.DataArray(shape(t) * noise, dims=("trial", "run", "t"), coords={"t": t})


@pytest.mark.parametrize("exponent", [0.5, 2])
def test_known_exponents_are_recovered_with_honest_intervals(exponent):
    fit = growth(curves(lambda t: 3 * t**exponent, count=600), "t")
    assert float(fit.exponent.mean()) == pytest.approx(exponent, abs=0.002)
    assert covers(fit.low, fit.high, exponent) == pytest.approx(0.96, abs=0.027)


@pytest.mark.parametrize(
    ("shape", "law"),
    [
        (lambda t: 40 * np.log(t) - 150, "logarithmic"),
        (np.sqrt, "power"),
        (lambda t: np.expm1(t / 1500), "exponential"),
        (lambda t: np.where(t < 7000, 7.5, t - 6000), "none"),
        (lambda t: 100 + np.maximum(0, t - 4000), "none"),
    ],
)
def test_the_law_of_growth_is_recognised(shape, law):
    fit = growth(curves(shape), "t")
    assert fit.law.item() == law and fit.agreement.item() > 0.95


@pytest.mark.parametrize("shape", [[7, 7, 7, 7, 7], [7, 7.02, 7.03, 7.031, 7.031], [1, 6, 7, 7, 7], [0] * 5])
def test_a_regret_that_stops_growing_is_bounded(shape):
    runs = xr.DataArray(np.outer([1, 2, 3], shape), {"t": [2000, 4000, 6000, 8000, 10_000]}, ("run", "t"))
    assert growth(runs, "t").law.item() == "bounded"


def test_a_line_with_an_offset_is_not_exponential_and_a_jump_is_not_logarithmic():
    assert growth(curves(lambda t: 100 + t / 100), "t").law.item() != "exponential"
    assert growth(curves(lambda t: 1000 + t / 2000).mean("run", keepdims=True), "t").law.item() == "none"
    jump = xr.DataArray([[7.4, 7.5, 7.5, 642, 977]] * 2, {"t": [2000, 4000, 6000, 8000, 10_000]}, ("run", "t"))
    assert growth(jump, "t").law.item() == "none"


def test_random_play_at_a_unit_root_has_the_exponent_two():
    fit = run({"like": "stability:?-1"}, ["uniform"], horizon=10_000, runs=20).bandit.growth()
    np.testing.assert_allclose(fit.exponent, 2, atol=0.05)
    assert (fit.law == "power").all()


def test_one_run_gives_no_interval_or_p_value():
    results = run(SWITCH, ["ucb1", "uniform"], runs=1)
    summary, contrast = results.bandit.summary(), results.bandit.compare("ucb1", "uniform")
    for missing in (summary.low, contrast.p_value, contrast.ratio_low, results.bandit.growth().low):
        assert missing.isnull().all()
    assert summary["mean"].notnull().all()


def test_shares_and_costs_by_hand_also_on_a_selection():
    results = run({**SWITCH, "query_cost": 0.1}, ["fixed[arm=0]", "fixed[arm=2]", "oracle", "wmd"], horizon=100)
    share = results.sel(scenario="switch").bandit.share_of("fixed[arm=2]").share
    assert share.dims == ("policy",) and share.values[:3] == pytest.approx([1, 1, 0])
    wmd = results.sel(scenario="switch", policy="wmd")
    np.testing.assert_allclose(wmd.bandit.cost_per_step(), wmd.final_regret / 100 + 0.1)
    assert wmd.bandit.summary()["mean"].item() == pytest.approx(wmd.final_regret.mean().item())
    assert np.isnan(results.bandit.summary()["rank"].sel(policy="oracle")).all()
    with pytest.raises(InputError, match="--add uniform"):
        results.bandit.share_of("uniform")
