"""The overall ranking, and which way a metric is better."""

import csv
import re

import numpy as np
import pytest
from support import SWITCH, cli, results_of, run, write_plugin

import banditbench
from banditbench import InputError
from banditbench.analysis.ranking import Ranking
from banditbench.analysis.standings import Standings
from banditbench.analysis.tables import commentary


def steady(means, runs=100):
    return np.array(means, float)[..., None] * np.resize([0.99, 1.01], runs)


def verdict(results):
    return Ranking(Standings(results)).verdict()


def test_the_ranking_by_hand():
    results = results_of(steady([[1, 2, 0], [30, 10, 0], [5, 60, 0]]), ["a", "b", "oracle"])
    ranking = results.bandit.ranking()
    np.testing.assert_allclose(ranking.ratio, [3 ** (1 / 3), 24 ** (1 / 3), np.nan])
    np.testing.assert_allclose(ranking.mean_rank, [4 / 3, 5 / 3, np.nan])
    np.testing.assert_allclose(ranking.worst_ratio, [3, 12, np.nan])
    assert ranking.wins.values.tolist() == [2, 1, 0] and ranking.worst_scenario.values.tolist() == ["s1", "s2", ""]
    assert verdict(results) == (
        "Overall: a wins; b has 2.00 [2.00, 2.00] times its regret, in geometric mean over 3 scenarios."
    )


@pytest.mark.parametrize(("scenarios", "factors"), [(1, [1, 2]), (5, [1, 1.1, 3]), (30, [1, 1, 1])])
def test_its_intervals_cover_even_where_the_best_is_in_doubt(scenarios, factors):
    rng, hits = np.random.default_rng(0), []
    for _ in range(60):
        regrets = rng.lognormal(0, 1, (scenarios, len(factors), 100)) * np.array(factors)[:, None]
        ranking = results_of(regrets).bandit.ranking()
        hits.append((ranking.low <= np.array(factors)) & (np.array(factors) <= ranking.high))
    assert np.mean(hits) >= 0.92


def test_a_tie_and_too_few_runs_name_no_winner():
    noise = np.random.default_rng(0).gamma(5, 2, (4, 2, 100))
    assert "cannot be told from" in verdict(results_of(noise))
    assert "too few runs to tell (20," in verdict(results_of(steady([[1, 50]], 20)))


def test_skipping_the_hard_scenario_does_not_win():
    results = results_of(steady([[1, 2, 4], [np.nan, 50, 20]]))
    np.testing.assert_array_equal(results.bandit.ranking()["rank"], [np.nan, 3 - 1, 1])
    assert verdict(results).startswith("Overall, among the 2 policies that played every contested scenario: c wins")
    assert "no winner" in verdict(results_of(steady([[1, 2, np.nan], [np.nan, 2, 1]])))


def test_a_mean_of_zero_gives_a_difference_instead_of_a_ratio():
    results = results_of(steady([[0, 6], [4, 2]]))
    assert results.bandit.ranking().ratio.values.tolist() == [pytest.approx(2**0.5), np.inf]
    assert verdict(results).startswith("Overall: a wins; b has 2.00 [2.00, 2.00] more regret, on average over 2")


def test_paid_queries_count_in_the_overall_verdict():
    results = run(
        {**SWITCH, "query_cost": 1}, ["wmd[queries=3]", "ucb1[scale=9]"], horizon=2000, runs=100, output="a.nc"
    )
    assert results.bandit.summary()["rank"].values.tolist() == [[1, 2]]
    assert results.bandit.ranking()["rank"].values.tolist() == [2, 1]
    shown, ranked = cli("results", "show", "a.nc"), cli("results", "rank", "a.nc")
    assert "Mean regret" in shown and "Mean cost per step" in shown
    assert all(
        "Overall: ucb1[scale=9] wins" in each.replace("\\", "") for each in (shown, ranked, results.bandit.table())
    )


def test_a_detector_that_misses_changes_has_no_best_delay():
    means = [[0.95, 0.05], *[[0.45, 0.7], [0.7, 0.45]] * 2, [0.45, 0.7]]
    policies = ["wmd[epsilon=0.1]", "wmd[epsilon=0.5,window=200]", "ucb1"]
    results = run({**SWITCH, "means": means}, policies, horizon=20_000, runs=30)
    assert results.missed_changes.median("run").values.tolist() == [[0, 4, 5]]
    assert (results.missed_changes + results.alarms - results.false_alarms == 5).all()
    summary = results.bandit.summary("detection_delay")
    assert summary["mean"][0, 1] < summary["mean"][0, 0] and summary.best.values.tolist() == [[True, False, False]]
    assert "misses more changes" in " ".join(commentary(Standings(results, "detection_delay")))


METRICS = """
class Shop(Environment):
    name = "shop"
    compiled = True
    metric_names = {{"click_rate": "higher", "visits": None}}
    def __init__(self, horizon):
        self.problem, self.clicks, self.visits = Problem(arms=2, horizon=horizon), 0.0, 0.0
    def reward(self, arm, rng): return float(arm)
    def regret(self, arm, reward): return 1 - reward
    def update(self, arm, reward):
        self.clicks += reward
        self.visits += 1
    def metrics(self): return self.clicks / self.visits, self.visits

class Fickle(Policy):
    name = "fickle"
    compiled = {compiled}
    metric_names = {names}
    def __init__(self, problem, every=2):
        self.every, self.switches, self.last = every, 0, 0
    def select(self, t, rng):
        arm = 1 if t % self.every == 0 else 0
        self.switches += arm != self.last
        self.last = arm
        return arm
    def metrics(self): return (self.switches,)
"""


@pytest.mark.parametrize(("compiled", "options"), [(True, {}), (False, {}), (False, {"compiled": False})])
def test_metrics_of_plugins_are_ranked_the_way_that_they_declare(compiled, options):
    plugin = write_plugin("my.py", METRICS.format(compiled=compiled, names={"switches": "lower"}))
    run({"environment": "shop"}, ["fickle", "fickle[every=5]"], 10, 100, plugins=plugin, output="a.nc", **options)
    results = banditbench.load("a.nc").squeeze("scenario")
    assert results.switches.mean("run").values.tolist() == [9, 3] and not any(results.reason.values)
    ranks = [results.bandit.summary(metric)["rank"].values for metric in ("click_rate", "switches", "visits")]
    np.testing.assert_array_equal(ranks, [[1, 2], [2, 1], [np.nan, np.nan]])
    assert results.bandit.compare("fickle", "fickle[every=5]", "click_rate").better == "fickle"
    assert results.bandit.ranking("click_rate").ratio.values == pytest.approx([1, 0.4])
    with pytest.raises(InputError, match="does not say whether lower or higher is better"):
        results.bandit.ranking("visits")


@pytest.mark.parametrize(
    ("names", "message"),
    [({"x": "up"}, "should be 'lower', 'higher' or None"), (("visits",), "another metric"), (("pulls",), "cannot be")],
)
def test_a_bad_metric_is_refused(names, message):
    plugin = write_plugin("my.py", METRICS.format(compiled=False, names=names))
    with pytest.raises(InputError, match=f"fickle: metric_names: .*{message}"):
        run({"environment": "shop"}, ["fickle"], plugins=plugin)


@pytest.mark.parametrize("runs", [2, 100])
def test_a_python_policy_with_metrics_and_queries_keeps_the_compiled_loop(runs):
    text = """
    class Asker(Policy):
        name, metric_names = "asker", ("last",)
        def select(self, t, rng):
            self.t = t
            return 0
        def query(self, t, rng): return None
        def metrics(self): return (self.t,)
    """
    scenario = {**SWITCH, "means": [[0.5] * 1000]}  # so many arms that 100 runs get code of their own
    results = run(scenario, ["asker"], 100, runs, plugins=write_plugin("my.py", text))
    assert results.reason.item() == "" and (results["last"] == 100).all()


def test_a_policy_that_never_alarms_does_not_win_by_false_alarms():
    results = run(SWITCH, ["ucb1", "wmd[window=30]"], runs=100)
    assert np.isnan(results.bandit.summary("false_alarms")["rank"].sel(policy="ucb1").item())


def test_every_overall_verdict_counts_the_price_of_queries():
    results = run({**SWITCH, "query_cost": 0.5}, ["ucb1", "epsilon-greedy"], runs=100, output="r.nc")
    assert results.final_regret.mean("run").idxmin("policy").item() == "epsilon-greedy"
    [overall] = [
        line for line in results.bandit.table(format="markdown", layout="wide").splitlines() if "| overall" in line
    ]
    assert overall.startswith("| overall | **1 ")
    assert re.findall(r"switch +([AB]) ", cli("results", "compare", "r.nc", "ucb1", "epsilon-greedy")) == ["B", "A"]


def test_free_queries_are_named_where_a_rival_made_none():
    assert "Free queries were made by epsilon-greedy" in run(SWITCH, ["ucb1", "epsilon-greedy"]).bandit.table()
    assert "Free queries" not in run({**SWITCH, "max_queries": 0}, ["ucb1", "epsilon-greedy"]).bandit.table()


def test_the_csv_calls_no_policy_best_in_a_doubted_scenario_and_names_no_folder():
    path = write_plugin(
        "lost.py", "class Lost(Policy):\n name = 'lost'\n def select(self, t, rng): open('/secret/w.npy')"
    )
    results = run(SWITCH, ["ucb1", "uniform", "lost"], runs=100, suite={"doubt": "too thin"}, plugins=[path])
    text = results.bandit.table("csv")
    assert [row["verdict"] for row in csv.DictReader(text.splitlines())] == ["tied", "tied", ""]
    assert "w.npy" in text and "secret" not in text
