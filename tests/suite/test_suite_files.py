"""What a suite may say, and what is refused before any work."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SWITCH, UNIT_ROOT, assert_same_numbers, run, write, write_plugin, write_suite

import banditbench
from banditbench import InputError
from banditbench.model.labels import parse, spell
from banditbench.suite.expand import checkpoints
from banditbench.suite.plan import SuiteOptions, make_plan


@pytest.mark.parametrize(
    ("scenario", "policies", "message"),
    [
        (SWITCH, ["ucb"], "unknown policy 'ucb'; did you mean 'ucb1'"),
        (SWITCH, ["ucb1[scael=2]"], "policy 'ucb1': unknown parameter 'scael'; did you mean 'scale'"),
        (SWITCH, ["ucb1[scale=-1]"], "scale: should be greater than or equal to 0, not -1"),
        (SWITCH, ["ucb1[scale=true]"], "scale: should be a number"),
        (SWITCH, ["ucb1[scale=nan]"], "scale: should be .*nan"),
        (SWITCH, ["ucb1[ties=last]"], "ties: should be 'random' or 'first'"),
        (SWITCH, ["ucb1[scale]"], "write it as key=value"),
        (SWITCH, [{"name": "ucb1", "scale": 1, "sweep": {"scale": [2]}}], "scale: it is given twice"),
        (SWITCH, [{"name": "ucb1", "sweep": {"scale": []}}], "lists no values"),
        (SWITCH, [{"name": "ucb1", "scenarios": ["other"]}], "'ucb1': scenarios: unknown scenario 'other'"),
        (SWITCH, [], "policies: there are none"),
        ({**SWITCH, "environment": "piecewize"}, ["ucb1"], "did you mean 'piecewise'"),
        ({"enviroment": "piecewise"}, ["ucb1"], "unknown key 'enviroment'; did you mean 'environment'"),
        ({**SWITCH, "horizn": 5}, ["ucb1"], "scenario 'switch': unknown key 'horizn'; did you mean 'horizon'"),
        ({"environment": "piecewise"}, ["ucb1"], "means: it is required"),
        ({**SWITCH, "means": [[0.1, 0.2], [0.3]]}, ["ucb1"], "means: the table is ragged: row 2"),
        ({**SWITCH, "means": 0.5}, ["ucb1"], "means: should be a list of rows"),
        ({**SWITCH, "means": [[0.1, 1.2]]}, ["ucb1"], r"means: row 1 has the mean 1.2, outside \[0, 1\]"),
        ({**SWITCH, "means": [[0.1, math.nan]]}, ["ucb1"], "means: row 1 holds NaN"),
        ({**SWITCH, "segments": 3, "changes": [200, 100]}, ["ucb1"], "changes: they must be sorted"),
        ({**SWITCH, "changes": [100, 200]}, ["ucb1"], "2 segments need 1"),
        ({**SWITCH, "changes": [301]}, ["ucb1"], "round 301, after the horizon"),
        ({**SWITCH, "noise": 1}, ["ucb1"], "noise: it applies only"),
        ({**SWITCH, "runs": 0}, ["ucb1"], "runs: should be greater"),
        ({**SWITCH, "labels": {"a/b": 1}}, ["ucb1"], "cannot name a coordinate"),
        ([SWITCH, SWITCH], ["ucb1"], "2 scenarios are called 'switch'"),
        ({"like": "stability:Z*"}, ["ucb1"], "no scenario of 'stability' matches"),
        ({**UNIT_ROOT, "coefficients": [[1, -0.2]]}, ["ucb1"], "negative coefficient -0.2 at lag 1"),
        ({**UNIT_ROOT, "noise": math.nan}, ["ucb1"], "noise: should be a finite number, not NaN"),
        ({**UNIT_ROOT, "history": [1]}, ["ucb1"], "history: it has 1 values"),
        ({**UNIT_ROOT, "coefficients": [[1, 1.2]], "horizon": 10_000}, ["ucb1"], "explosive .* would overflow"),
        ({**UNIT_ROOT, "coefficients": [[0, 1.2]], "horizon": 10_000}, ["ucb1"], "explosive .* would overflow"),
        (UNIT_ROOT, ["ucb1", "wmd"], "'wmd' fits no scenario: it needs an environment that allows queries"),
    ],
)
def test_bad_input_is_refused_with_its_cause(scenario, policies, message):
    with pytest.raises(InputError, match=message):
        run(scenario, policies)


def test_errors_name_the_file():
    with pytest.raises(InputError, match=r"small\.toml: unknown key 'sed'; did you mean 'seed'"):
        banditbench.run(write_suite(top="sed = 1"))
    with pytest.raises(InputError, match=r"bad\.toml: it is not valid TOML.*line 1"):
        banditbench.run(write("bad.toml", "runs = = 1"))
    with pytest.raises(InputError, match=r"absent\.toml: cannot read it"):
        banditbench.run("absent.toml")


def test_a_process_may_pass_the_unit_root_while_it_stays_finite():
    results = run({**UNIT_ROOT, "coefficients": [[1, 1.01], [2, 1.005]]}, ["ar-ucb", "exp3", "ar2"], horizon=10_000)
    assert np.isfinite(results.final_regret).all()


def test_a_pair_that_cannot_work_is_skipped_in_a_mixed_suite():
    pair = run([SWITCH, UNIT_ROOT], ["wmd", "ucb1"]).sel(scenario="root", policy="wmd")
    assert pair.status == "skipped" and "queries" in pair.reason.item() and pair.regret.isnull().all()


def test_sweeps_and_labels_become_coordinates():
    scenario = {**SWITCH, "labels": {"kind": "x"}, "sweep": {"query_cost": [0, 0.5], "horizon": [100, 3000]}}
    results = run(scenario, ["ucb1", {"name": "wmd", "ties": "first", "sweep": {"queries": [0.5, 2.0]}}])
    assert list(results.policy.values) == ["ucb1", "wmd[queries=0.5,ties=first]", "wmd[queries=2,ties=first]"]
    assert list(results.ties.values) == ["random", "first", "first"]
    pair = results.sel(kind="x", scenario_query_cost=0.5, horizon=100, policy_queries=2)
    assert pair.scenario == "switch[horizon=100,query_cost=0.5]" and (pair.query_cost == 100).all()
    assert pair.regret.dropna("t").t.max() == 100
    assert json.loads(pair.parameters.item())["epsilon"] == pytest.approx(0.4)


def test_a_scenario_may_have_its_own_runs():
    results = run([{**SWITCH, "runs": 2}, UNIT_ROOT], ["ucb1"])
    assert results.final_regret.count("run").values.ravel().tolist() == [2, 4]


def test_options_choose_and_add():
    suite = write_suite(policies='["uniform", { name = "ucb1", sweep = { scale = [1, 2] } }]')
    results = banditbench.run(suite, policies="ucb1", add=["ucb1[ scale = 1.0 ]", "fixed"])
    assert list(results.policy.values) == ["ucb1[scale=1]", "ucb1[scale=2]", "fixed"]
    chosen = banditbench.run("stability", scenarios=["A-0.9?", "C-1"], policies="fixed", runs=1, horizon=9)
    assert list(chosen.scenario.values) == ["A-0.95", "A-0.98", "C-1"]


def test_a_shorter_horizon_just_ends_the_run_early():
    assert (
        banditbench.run("queries", horizon=500, runs=1, policies="wmd[queries=1]").status.values.tolist()
        == [["ok"]] * 2
    )


def test_a_suite_as_an_editor_saves_it_gives_the_same_result():
    clean = write_suite()
    text = (
        clean.read_text()
        .replace("horizon = 300", "Horizon = 3e2")
        .replace("ucb1", "UCB1")
        .replace("piecewise", "Piecewise")
    )
    write("typed.toml", "").write_bytes(
        b"\xef\xbb\xbf" + f"\n\n{text}Rewards = 'Bernoulli'".replace("\n", "\r\n").encode()
    )
    assert_same_numbers(banditbench.run("typed.toml"), banditbench.run(clean))


VALUES = st.booleans() | st.integers(-9, 10**9) | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=8)


@given(st.dictionaries(st.sampled_from(["a", "b_c", "d"]), VALUES | st.lists(VALUES, max_size=3)))
def test_a_spelling_reads_back(parameters):
    assert parse(spell("name", parameters)) == ("name", parameters)


@given(st.integers(1, 10**12), st.none() | st.integers(1, 500))
def test_checkpoints_rise_to_the_horizon(horizon, count):
    rounds = checkpoints(horizon, count)
    assert rounds[0] >= 1 and rounds[-1] == horizon and list(rounds) == sorted(set(rounds))
    assert len(rounds) == min(count, horizon) if count else min(horizon, 140) <= len(rounds) <= 285


@pytest.mark.parametrize("spelling", ["SW-UCB", "sw_ucb", "sw-ucb[xi=1,window=50]", "SW-UCB[window=50, xi=1]"])
def test_any_spelling_picks_the_suites_own_variant(spelling):
    suite = {"scenarios": [SWITCH], "policies": [{"name": "sw-ucb[window=50,xi=1]", "label": "Mine"}, "ucb1"]}
    [entrant] = make_plan(suite, SuiteOptions(policies=[spelling])).entrants
    assert entrant.display_name == "Mine"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"policies": [{"name": "ucb1", "scenarios": ["switch", "swatch"]}]}, "policy 'ucb1': scenarios: .*'swatch'"),
        ({"policies": [{"name": "ucb1", "ties": "Last"}]}, "not 'Last'"),
        ({"scenarios": [{**SWITCH, "horizon": 7, "sweep": {"horizon": [8]}}]}, "horizon: it is given twice"),
        ({"claims": [{"text": "", "policy": "ucb1", "equals": 1, "same_runs": {"Zz": 5}}]}, "unknown scenario 'Zz'"),
    ],
)
def test_no_slip_passes_in_silence(changes, message):
    suite = {"scenarios": [SWITCH], "policies": [{"name": "ucb1", "scenarios": "switch"}]}
    make_plan(suite, SuiteOptions())
    with pytest.raises(InputError, match=message):
        make_plan(suite | changes, SuiteOptions())


def test_a_borrowed_scenario_brings_its_plugin():
    write_plugin("lender/mine.py", "class Mine(Environment):\n name = 'mine'\n def __init__(self, horizon): pass")
    write("lender/s.toml", 'plugins = ["mine.py"]\n[[scenarios]]\nenvironment = "mine"')
    plan = make_plan({"scenarios": [{"like": "lender/s.toml:*"}], "policies": ["ucb1"]}, SuiteOptions())
    assert plan.scenarios[0].cls.name == "mine"
