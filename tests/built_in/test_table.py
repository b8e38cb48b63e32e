"""The environment `table`, and what a run says of the tables that it read."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same_numbers, write

import banditbench
from banditbench import History, InputError
from banditbench.analysis import notes
from banditbench.analysis.ranking import Ranking
from banditbench.analysis.standings import Standings
from banditbench.results.files import save
from banditbench_plugins.environments.piecewise import Piecewise
from banditbench_plugins.environments.table import Replay

pytestmark = pytest.mark.filterwarnings("ignore:cannot tell", "ignore:caution")
CLICKS = "red,green,blue\n1,0,0\n0,1,0\n1,0,0\n0,0,1\n1,0,0\n0,0,0\n1,1,0\n0,1,0\n0,0,0\n1,0,0\n"
FIXED = ["fixed", "fixed[arm=1]"]


def played(scenario, policies=FIXED, runs=3, **suite):
    scenarios = [{"environment": "table", **each} for each in ([scenario] if isinstance(scenario, dict) else scenario)]
    return banditbench.run(
        {"scenarios": scenarios, "policies": policies, "runs": runs, **suite}, compiled=False, cache=False, jobs=1
    )


def regrets(results):
    return results.final_regret.mean("run").values.ravel().tolist()


def rounds_of(world, seed):
    rng = np.random.default_rng(seed)
    for t in range(1, world.problem.horizon + 1):
        world.advance(t, rng)
        yield [world.reward(arm, rng) for arm in range(world.problem.arms)]


def test_regret_is_against_the_best_single_arm_unless_asked_otherwise():
    clicks = {"values": write("clicks.csv", CLICKS), "resample": "none"}
    results = played(clicks)
    assert regrets(results) == [0, 2] and results.horizon.item() == 10
    assert results.pulls.sel(arm_name="green", policy="fixed[arm=1]").values.ravel().tolist() == [10] * 3
    assert regrets(played(clicks | {"against": "each-round"})) == [3, 5]
    assert regrets(played(clicks | {"first_row": 7, "horizon": 2})) == [1, 0]
    assert regrets(played(clicks | {"first_row": 9})) == [0, 1]
    with pytest.raises(InputError, match="11 rounds from row 1 need more than the table's 10 rows"):
        played(clicks, horizon=11)


def test_rewards_of_any_sign_and_size():
    results = played({"values": [[2e6, -1e6], [-3e6, 1e6], [4e6, 0]], "resample": "none"})
    assert results.total_reward.mean("run").values.ravel().tolist() == [3e6, 0] and regrets(results) == [0, 3e6]


def test_a_gap_makes_an_arm_unavailable_and_the_next_best_stands_in():
    # The first arm has the lowest total and mean, but wins wherever it meets another.
    rows = [[2, 1, 0], [3, np.nan, 1], [np.nan, 50, 60], [np.nan, 70, 40]]
    results = played({"values": rows, "resample": "none"}, ["oracle", "uniform"], 20, trace=[0])
    assert results.trace_arm.sel(policy="oracle").values.ravel().tolist() == [0, 0, 1, 1]
    assert (results.final_regret + results.total_reward == 125).all() and results.pulls.sel(arm=0).max() == 2


def test_runs_differ_but_keep_the_trend_and_each_rows_chance():
    table = History("ab", np.column_stack([np.arange(64.0), np.zeros(64)]))
    rows = np.array([[row for row, _ in rounds_of(Replay(64, table), seed)] for seed in range(400)])
    assert abs(rows - np.arange(64)).max() == 4 and rows.sum(axis=1).std() > 10
    assert (np.diff(rows) == 1).mean() > 0.7
    assert abs(np.bincount(rows.astype(int).ravel()) / 400 - 1).max() < 0.2


@given(st.lists(st.lists(st.integers(-5, 5), min_size=2, max_size=2), min_size=1, max_size=12), st.integers(1, 20))
def test_a_round_is_always_a_whole_row(rows, block):
    world = Replay(len(rows), History("ab", np.array(rows, float)), block=block)
    assert all(row in rows for row in rounds_of(world, block))


def test_a_log_draws_from_the_arms_rewards_near_that_time():
    rng, arms = np.random.default_rng(0), np.arange(4000) % 2
    rewards = np.where(arms == 0, np.where(np.arange(4000) < 1000, 10, 0), 4) + rng.normal(size=4000)
    world = Replay(4000, History("ab", rewards, arms))
    drawn = np.array(list(rounds_of(world, 1)))
    assert set(drawn[:, 0]) <= set(rewards[arms == 0]) and set(drawn[:, 1]) <= set(rewards[arms == 1])
    assert drawn[:950, 0].min() > 5 > drawn[1050:, 0].max() and world.best_arm() == 1
    assert world.rewards.windows[1] == 2000  # a still arm's noise is not taken for a drift
    assert "biased" in world.about.notice and "evenly" not in world.about.notice
    assert "evenly" in Replay(4000, History("ab", rewards, np.sort(arms))).about.notice


def test_a_log_that_is_replayed_as_it_was_gives_each_arms_latest_reward():
    log = {"values": write("log.csv", "action,reward\na,1\nb,5\nb,2\na,4\n"), "resample": "none"}
    results = played(log)
    assert results.total_reward.mean("run").values.ravel().tolist() == [1 + 1 + 1 + 4, 5 + 5 + 2 + 2]
    assert regrets(results) == [7, 0]


def test_thin_data_give_no_verdict_however_many_runs():
    log = pd.DataFrame({"action": np.arange(200) % 2, "reward": np.isin(np.arange(200), [4, 50, 120]) * 1})
    with pytest.warns(RuntimeWarning, match="cannot tell in table: the data are too thin: 3 rewards other than 0"):
        results = played({"values": log, "horizon": 130}, runs=100)
    assert results.bandit.summary().tied.all() and "cannot tell" in Ranking(Standings(results)).verdict()
    assert results.bandit.compare(*FIXED).better.item() not in FIXED


def test_a_result_holds_its_tables_and_their_arms_names():
    sales = write("sales.csv", "day,north,south\n2024-01-02,1,\n2024-01-01,2,3\n2024-01-03,0,4\n")
    scenarios = [{"name": "sales", "values": sales}, {"name": "clicks", "values": write("clicks.csv", CLICKS)}]
    parts = [played(each, ["uniform"]) for each in scenarios]
    save(banditbench.merge(parts), Path("both.nc"))
    both = banditbench.load("both.nc")
    assert_same_numbers(both, played(scenarios, ["uniform"]))
    assert both.arm_name.values.tolist() == [["north", "south", ""], ["red", "green", "blue"]]
    assert notes.summaries(both)[0] == (
        "sales: 2 arms (north, south), 3 rows with 1 gap; read from sales.csv, 2024-01-01 to 2024-01-03"
    )
    write("sales.csv", "north,south\n1,2\n3,4\n5,6\n")
    with pytest.raises(InputError, match=r"'sales' differs .* in `values`"):
        banditbench.merge(both, played(scenarios[0], ["ucb1"]))
    again = banditbench.rerun(both.sel(scenario=["sales"]))
    assert again.runs == 3 and not again.differences


def test_a_large_table_of_means_is_kept_outside_the_json(monkeypatch):
    monkeypatch.setattr("banditbench.results.stored._MOST_IN_TEXT", 3)
    results = played({"environment": "piecewise", "means": [[0.9, 0.2], [0.1, 0.8]]}, horizon=4)
    stored = json.loads(results.scenario_parameters.item())["means"]
    assert results.attrs[stored["stored"]].reshape(stored["shape"]).tolist() == [[0.9, 0.2], [0.1, 0.8]]


def test_a_run_shows_what_it_made_of_a_file_of_means():
    def means(text, horizon=10):
        return played({"environment": "piecewise", "means": write("m.csv", text)}, ["fixed"], horizon=horizon)

    assert "8 arms, 2 segments" in notes.summaries(means(".7,.7,.6,.6,.4,.3,.3,.2\n.2,.3,.4,.5,.6,.7,.7,.8\n"))[0]
    daily = means("date,a,b\n2024-01-01,0.9,0.2\n2024-01-02,0.2,0.9\n2024-01-03,0.5,0.6\n", 3)
    assert regrets(daily) == [pytest.approx(0.8)] and "2024-01-01 to 2024-01-03" in notes.summaries(daily)[0]
    with pytest.raises(InputError, match=r"means: m\.csv: with one value in each line it has one arm"):
        means("0.3\n0.7\n0.45\n")
    with pytest.raises(InputError, match="banditbench fit FILE --action action --reward reward"):
        means("action,reward,propensity\n0,1,0.5\n1,0,0.5\n")


def test_a_drift_with_a_row_for_each_round_changes_only_with_its_best_arm():
    wave = 0.5 + 0.3 * np.cos(np.linspace(0, 2 * np.pi, 1000))
    world = Piecewise(1000, np.column_stack([wave, np.full(1000, 0.5)]))
    changed = [t for t in range(1, 1001) if world.advance(t, None) or world.changed()]
    assert changed == [251, 751] and world.problem.hints["changes"] == 2
