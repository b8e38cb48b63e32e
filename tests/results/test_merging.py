"""Merging results, and playing them again."""

import shutil

import numpy as np
import pytest
from support import SWITCH, UNIT_ROOT, assert_same_numbers, cli, run, write, write_plugin, write_suite

import banditbench
from banditbench import InputError, merge

LONG = {**UNIT_ROOT, "name": "a scenario with a far longer name", "horizon": 1000, "labels": {"kind": "unit root"}}


def test_other_policies_and_scenarios_give_what_one_run_of_all_would():
    together = run([SWITCH, LONG], ["ucb1", "exp3[rate=0.1]"], trace=[1])
    run(SWITCH, ["ucb1"], output="a.nc", trace=[1])
    run(SWITCH, ["ucb1", "exp3[rate=0.1]"], output="b.nc", trace=[1])
    run(LONG, ["exp3[rate=0.1]", "ucb1"], output="c.nc", trace=[1])
    cli("results", "merge", "a.nc", "b.nc", "c.nc", "-o", "all.nc")
    merged = banditbench.load("all.nc")
    assert_same_numbers(merged, together)
    for name in ("trace_arm", "trace_reward", "status", "parameters", "kind", "rate", "horizon", "oracle", "scenario"):
        np.testing.assert_array_equal(merged[name], together[name])
    assert banditbench.rerun(merged).differences == []


def test_a_pair_that_no_part_has_is_skipped():
    merged = merge(run(SWITCH, ["ucb1"]), run(UNIT_ROOT, ["exp3"]))
    assert merged.status.values.tolist() == [["ok", "skipped"], ["skipped", "ok"]]


def test_other_seeds_are_more_runs():
    parts = [run(SWITCH, ["ucb1"], runs=runs, seed=seed) for seed, runs in ((5, 2), (1, 3), (5, 4))]
    merged = merge(merge(parts[:2]), parts[2])
    assert merged.seed.values.tolist() == [5] * 4 + [1] * 3 and merged.run.values.tolist() == list(range(7))
    np.testing.assert_array_equal(
        merged.final_regret, np.concatenate([parts[2].final_regret, parts[1].final_regret], axis=2)
    )
    outcome = banditbench.rerun(merged)
    assert (outcome.runs, outcome.differences) == (7, [])


def fixed_on(arm):
    return write_plugin("my.py", f"class Mine(Policy):\n name = 'mine'\n def select(self, t, rng): return {arm}")


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: run(SWITCH, ["ucb1"]), "adds no run.*count twice"),
        (lambda: run(SWITCH, ["exp3"], horizon=200), "'switch' differs .* in its horizon: 300 and 200"),
        (lambda: run({**SWITCH, "query_cost": 1}, ["exp3"]), "'switch' differs .* in `query_cost`"),
        (lambda: run(SWITCH, ["exp3"], seed=1), "share no run"),
        (
            lambda: (more := run(SWITCH, ["ucb1"], runs=5)).assign(regret=more.regret + 1),
            "other numbers for the same run",
        ),
    ],
)
def test_what_differs_or_repeats_is_refused(other, message):
    with pytest.raises(InputError, match=message):
        merge(run(SWITCH, ["ucb1"]), other())


def test_two_policies_of_one_name_are_refused():
    with pytest.raises(InputError, match=r"the policy 'mine' differs .* in its code"):
        merge(run(SWITCH, ["mine"], plugins=fixed_on(0)), run(UNIT_ROOT, ["mine"], plugins=fixed_on(1)))


def test_fixed_noise_under_two_seeds_is_not_counted_twice():
    with pytest.raises(InputError, match="count twice"):
        merge([run({**UNIT_ROOT, "mt19937_seed": 17}, ["ar-ucb[ties=first]"], seed=seed) for seed in (0, 1)])


def test_a_result_file_is_enough_to_run_again():
    write("work/means.csv", "0.9,0.2\n0.1,0.8\n")
    write("work/helper.py", "ARM = 1")
    plugin = write_plugin(
        "work/my.py", "import helper\nclass Mine(Policy):\n name='mine'\n def select(s, t, r): return helper.ARM"
    )
    suite = write_suite("work/s.toml", '["mine", "wmd"]', top='plugins = ["my.py"]')
    write(suite, suite.read_text().split("means =")[0] + 'means = "means.csv"\nsweep = { query_cost = [0, 1] }')
    cli("suite", "run", suite, "-o", "a.nc", "--seed", "3")
    assert "All 16 runs are identical" in cli("results", "rerun", "a.nc")
    write(plugin.with_name("helper.py"), "ARM = 0")
    printed = cli("results", "rerun", "a.nc", status=1)
    assert (
        "changed: the code of mine" in printed and "mean regret was 105 and is 105" in printed and "wmd" not in printed
    )
    shutil.rmtree("work")
    assert "--stored-plugins" in cli("results", "rerun", "a.nc", status=2)
    assert "identical" in cli("results", "rerun", "a.nc", "--stored-plugins")


def test_rounding_in_the_last_bit_is_no_difference():
    results = run(UNIT_ROOT, ["exp3"])
    for name in ("regret", "final_regret", "total_reward"):
        results[name].values[0, 0, 1] = np.nextafter(results[name].values[0, 0, 1], np.inf)
    results.attrs["processor"] = "another"
    outcome = banditbench.rerun(results)
    assert (outcome.differences, outcome.rounded) == ([], 1) and "the processor was another" in outcome.changes[0]


def test_seeds_of_a_drawn_environment_merge():
    parts = [run({"environment": "random-piecewise"}, ["wmd"], seed=seed) for seed in (0, 1)]
    assert parts[0].parameters != parts[1].parameters and merge(parts).final_regret.count() == 8


def test_a_comment_a_neighbour_or_another_folder_does_not_make_other_code():
    source = "class Mine(Policy):\n name = 'mine'\n def select(self, t, rng):\n{}  return 1\n{}"
    plugins = (
        write_plugin("a/my.py", source.format("", "")),
        write_plugin("b/my.py", source.format("  # why\n", "X = 1")),
    )
    assert merge([run(SWITCH, ["mine"], plugins=each, seed=i) for i, each in enumerate(plugins)]).sizes["run"] == 8


def test_a_changed_number_is_reported():
    results = run(SWITCH, ["ucb1", "exp3"])
    results.regret.values[0, 1, 2, 50] += 1e-9
    [difference] = banditbench.rerun(results).differences
    assert difference.startswith("exp3 in switch, in 1 of 4 runs")


@pytest.mark.parametrize("name", ["trace_reward", "trace_arm"])
def test_a_changed_trace_is_reported_under_any_seed(name):
    results = merge([run(SWITCH, ["ucb1"], seed=seed, trace=[1]) for seed in (0, 1)])
    assert not banditbench.rerun(results).differences
    results[name].values[0, 0, 1, 50] += 1
    [difference] = banditbench.rerun(results).differences
    assert "in 1 of 4 runs" in difference and difference.endswith(f"see {name}")


def test_a_selection_of_variables_cannot_be_repeated_or_merged():
    results = run(SWITCH, ["ucb1"])
    with pytest.raises(banditbench.InputError, match=r"all its variables.*status"):
        banditbench.rerun(results[["final_regret", "regret"]])
    with pytest.raises(banditbench.InputError, match=r"dataset 2.*all its variables"):
        merge(results, results[["final_regret", "regret"]])


def test_what_one_part_knows_survives_in_either_order():
    doubted = run(SWITCH, ["epsilon-greedy"], suite={"doubt": "too thin"})
    swept = run(SWITCH, ["epsilon-greedy[epsilon=0.5]"])
    for parts in ([doubted, swept], [swept, doubted]):
        merged = banditbench.merge(parts)
        assert merged.scenario_doubt.item() == "too thin" and merged.scenario_notice.item() == ""
        assert sorted(merged.epsilon.values) == [0.1, 0.5]


def test_parts_must_agree_on_a_scenarios_labels():
    parts = [run({**SWITCH, "labels": {"size": size}}, [policy]) for size, policy in [(1, "ucb1"), (2, "uniform")]]
    with pytest.raises(InputError, match="its size: 1 and 2"):
        banditbench.merge(parts)
