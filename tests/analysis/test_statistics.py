"""The statistics, on simulated data whose truth is known."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats
from support import SWITCH, run

from banditbench import InputError
from banditbench.analysis.contrasts import paired, ranks
from banditbench.analysis.estimates import mean_interval
from banditbench.analysis.growth import growth

TRIALS = 2000  # 95% coverage then lies within ±1.5% at three deviations


def trials(shape, dims, seed=0):
    """Skewed values with mean 10, as regrets are."""
    values = np.random.default_rng(seed).gamma(5, 2, (TRIALS, *shape))
    return xr.DataArray(values, dims=("trial", *dims))


def covers(low, high, truth):
    return float(((low <= truth) & (truth <= high)).mean())


def test_intervals_of_means_differences_and_ratios_cover_95_percent():
    ours = trials([60], ["run"])
    theirs = ours + trials([60], ["run"], seed=1)
    mean, contrast = mean_interval(ours), paired(ours, theirs, comparisons=1)
    assert covers(mean.low, mean.high, 10) == pytest.approx(0.95, abs=0.015)
    assert covers(contrast.difference_low, contrast.difference_high, -10) == pytest.approx(0.95, abs=0.015)
    assert covers(contrast.ratio_low, contrast.ratio_high, 0.5) == pytest.approx(0.95, abs=0.015)


def test_a_paired_comparison_agrees_with_scipy_and_is_corrected():
    ours, theirs = trials([9], ["run"])[:4], trials([9], ["run"], seed=1)[:4] + 5
    expected, found = stats.ttest_rel(ours, theirs, axis=1), paired(ours, theirs)
    np.testing.assert_allclose(found.p_value, np.minimum(1, 4 * expected.pvalue))
    np.testing.assert_allclose(found.difference_low, expected.confidence_interval(1 - 0.05 / 4).low)


def test_identical_policies_are_rarely_told_apart_and_different_ones_are():
    values = trials([6, 30], ["policy", "run"]).assign_coords(oracle=("policy", [False] * 6))
    assert 0.01 < (ranks(values) > 1).any("policy").mean() < 0.06
    apart = ranks(values + xr.DataArray([0, 0, 30, 60, 60, 90], dims="policy"))
    assert apart.median("trial").values.tolist() == [1, 1, 3, 4, 4, 6]


def curves(shape, runs=40, count=1):
    t = np.linspace(1000, 10_000, 30)
    rng = np.random.default_rng(0)
    noise = rng.gamma(20, 1 / 20, (count, runs, 1)) * (1 + 0.1 * rng.normal(size=(count, runs, 1)) * t / 10_000)
    return xr.DataArray(shape(t) * noise, dims=("trial", "run", "t"), coords={"t": t})


@pytest.mark.parametrize("exponent", [0.5, 2])
def test_known_exponents_are_recovered_with_honest_intervals(exponent):
    fit = growth(curves(lambda t: 3 * t**exponent, count=600), "t")
    assert float(fit.exponent.mean()) == pytest.approx(exponent, abs=0.002)
    assert covers(fit.low, fit.high, exponent) == pytest.approx(0.95, abs=0.027)


@pytest.mark.parametrize(
    ("shape", "law"),
    [
        (lambda t: 40 * np.log(t) - 150, "logarithmic"),
        (np.sqrt, "power"),
        (lambda t: np.expm1(t / 1500), "exponential"),
    ],
)
def test_the_law_of_growth_is_recognised(shape, law):
    fit = growth(curves(shape), "t")
    assert fit.law.item() == law and fit.agreement.item() > 0.95


def test_random_play_at_a_unit_root_has_the_exponent_two():
    fit = run({"like": "stability:?-1"}, ["uniform"], horizon=10_000, runs=20).bandit.growth()
    np.testing.assert_allclose(fit.exponent, 2, atol=0.05)
    assert (fit.law == "power").all()


def test_one_run_gives_no_interval_rank_or_p_value():
    results = run(SWITCH, ["ucb1", "uniform"], runs=1)
    summary, contrast = results.bandit.summary(), results.bandit.compare("ucb1", "uniform")
    for missing in (summary.low, summary["rank"], contrast.p_value, contrast.ratio_low, results.bandit.growth().low):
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
