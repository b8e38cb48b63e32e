"""A quick slice of the suite `frontier`. Where our two policies miss a goal, it guards what they do reach."""

import numpy as np
import pytest
from support import run

QUICK = {"tuning": {"budget": 32, "runs": 4}}


def regrets(scenarios, policies, runs):
    like = [f"frontier:{each}" for each in scenarios]
    return run({"like": like}, [*policies, "uniform"], 10_000, runs, QUICK).final_regret


def gains(runs, ours, rivals, trifle):
    """The yardstick's mean regret over ours, by scenario."""
    means = runs.mean("run")
    trifles = trifle * means.sel(policy="uniform")
    return ((means.sel(policy=rivals).min("policy") + trifles) / (means.sel(policy=ours) + trifles)).to_series()


@pytest.mark.slow
def test_robust_ar_beats_its_yardstick():
    runs = regrets(["ar-fresh-*[order=8,*", "ar-weekly-7"], ["robust-ar", "ar-ucb[tune=each]"], 100)
    ratios = gains(runs, "robust-ar", ["ar-ucb[tune=each]"], 0.001)
    assert len(ratios) == 3 and np.log(ratios).mean() > np.log(1.25) and ratios.min() > 1 / 1.5


@pytest.mark.slow
def test_no_run_of_robust_ar_keeps_a_wrong_arm_where_the_best_is_unlike_the_rest():
    """A run that did would lose over half as much as uniform play."""
    runs = regrets(["ar-weekly-7", "ar-product-3", "ar-found-odd-arm"], ["robust-ar"], 400)
    assert (runs.sel(policy="robust-ar").max("run") < 0.25 * runs.sel(policy="uniform").mean("run")).all()


@pytest.mark.slow
def test_robust_ar_seldom_gives_up_on_an_arm_with_fewer_plays_than_coefficients():
    """Its yardstick loses 1.7% and 1.3% of what uniform play does."""
    scenarios = ["ar-fresh-sparse-quiet[order=12,*", "ar-found-quiet-trap"]
    means = regrets(scenarios, ["robust-ar"], 100).mean("run")
    assert (means.sel(policy="robust-ar") < 0.02 * means.sel(policy="uniform")).all()


def test_adaptive_query_soon_finds_a_leap_after_rare_clicks():
    """Uniform play loses about 2,800 here, and the best rival about 30."""
    scenario = {"like": "frontier:means-found-viral"}
    assert run(scenario, ["adaptive-query[queries=0]"], 20_000, 40).final_regret.mean() < 200


@pytest.fixture(scope="module")
def changing_means():
    ours = {"name": "adaptive-query", "sweep": {"queries": [0, 1]}}
    rivals = [{"name": "epsilon-greedy[tune=each]", "sweep": {"queries": [0, 1]}}, "sw-ucb[tune=each]"]
    return regrets(["means-fresh-*[arms=6,*"], [ours, *rivals], 60)


@pytest.mark.slow
@pytest.mark.parametrize(("queries", "gain"), [(0, 0.95), (1, 1.15)])
def test_adaptive_query_holds_its_place_beside_its_yardstick(changing_means, queries, gain):
    rivals = [f"epsilon-greedy[queries={queries},tune=each]", "sw-ucb[tune=each]"]
    ratios = gains(changing_means, f"adaptive-query[queries={queries}]", rivals, 0.01)
    assert len(ratios) == 8 and np.log(ratios).mean() > np.log(gain)
    # The known loss: every change there spares the best arm its place, so hindsight says never to look again.
    known = "means-fresh-steps[arms=6,instance=102]"
    assert ratios.pop(known) > 0.25 and ratios.min() > 1 / 1.5
