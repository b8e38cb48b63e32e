"""The numbers of the two sources, against independent simulations and the published values."""

import json
import math

import numpy as np
import pytest
from support import reference, run, surveyed, write

import banditbench
from banditbench.registry.catalogue import Registry

AUTHORS_NOISE = {"like": "stability:*", "mt19937_seed": 17}


@pytest.fixture(scope="module")
def authors():
    policies = ["ar-ucb[ties=first]", "ar-ucb[ridge=0.0001,ties=first]", "ar-ucb[bonus=last-pull]", "ucb1[ties=first]"]
    return run(AUTHORS_NOISE, policies, horizon=10_000, runs=100)


@pytest.mark.parametrize("row", reference("ar_ucb_exact.csv"), ids=lambda row: f"{row['instance']}-{row['ridge']}")
def test_ar_ucb_matches_exact_arithmetic(authors, row):
    label = "ar-ucb[ties=first]" if row["ridge"] == "1" else "ar-ucb[ridge=0.0001,ties=first]"
    pair = authors.sel(scenario=row["instance"], policy=label)
    assert float(pair.optimal_reward[0]) == pytest.approx(float(row["optimal_reward_run0"]), rel=1e-6)
    assert float(pair.final_regret[0]) == pytest.approx(float(row["regret_run0"]), rel=1e-6)
    assert float(pair.final_regret.mean()) == pytest.approx(float(row["mean_regret_100_runs"]), rel=1e-6)


def test_the_authors_rules_match_their_reproduction(authors):
    rows = [row for row in reference("ar_published.csv") if row["experiment"] == "baselines" and row["reproduced"]]
    assert len(rows) == 30
    for row in rows:
        label = {"ar-ucb": "ar-ucb[bonus=last-pull]", "ucb1": "ucb1[ties=first]"}[row["policy"]]
        regret = authors.final_regret.sel(scenario=row["instance"], policy=label)[: int(row["runs"])]
        assert float(regret.mean()) == pytest.approx(float(row["reproduced"]), rel=1e-4), row


# Mean regret, its deviation across runs, and mean alarms, from an independent simulation of 400 runs.
WMD = {
    "four-arms": {1: (1011.1, 104.3, 4.3), 2: (896.5, 80.6, 4.39), 4: (799.1, 92.8, 4.69)},
    "ten-arms": {1: (5653.1, 167.7, 10.09), 2: (5432.7, 166.6, 10.26), 5: (5292.8, 186.4, 10.54)},
}


@pytest.mark.parametrize("instance", WMD)
def test_wmd_matches_an_independent_simulation(instance):
    policies = [f"wmd[queries={queries}]" for queries in WMD[instance]]
    results = banditbench.run("queries", scenarios=instance, policies=policies, runs=200).squeeze("scenario")
    four_errors = 4 * math.sqrt(1 / 200 + 1 / 400)
    for label, (queries, (regret, deviation, alarms)) in zip(policies, WMD[instance].items(), strict=True):
        pair = results.sel(policy=label)
        assert abs(pair.final_regret.mean() - regret) < four_errors * deviation
        assert abs(pair.alarms.mean() - alarms) < four_errors * pair.alarms.std()
        np.testing.assert_allclose(pair.query_cost, 0.01 * queries * 100_000)


def published_allowance(row, stability):
    """The authors' matrix inverse loses precision as Γ nears 1: about 1%, and 6% at the unit root with m ≥ 100."""
    if stability <= 0.98:
        return 0.0002
    return 0.065 if stability == 1 and float(row["intercept"]) >= 100 else 0.011


def test_the_other_experiments_match_their_reproduction_and_the_published_values():
    rows = [row for row in reference("ar_published.csv") if row["experiment"] != "baselines"]
    assert len(rows) == 112
    for (intercept, bound, ridge), group in groups(rows, "intercept", "intercept_bound", "ridge").items():
        like = [f"stability:{row['instance']}" for row in {row["instance"]: row for row in group}.values()]
        scenarios = {"like": like, "mt19937_seed": 17, "intercept": float(intercept), "intercept_bound": float(bound)}
        regret = run(scenarios, [f"ar-ucb[bonus=last-pull,ridge={ridge}]"], 10_000, 40).final_regret.mean(
            ["run", "policy"]
        )
        for row in group:
            ours = regret.sel(scenario=row["instance"])
            assert float(ours) == pytest.approx(float(row["reproduced"]), rel=1e-4), row
            allowance = published_allowance(row, float(ours.stability))
            assert float(ours) == pytest.approx(float(row["published"]), rel=allowance), row


def groups(rows, *keys):
    grouped = {}
    for row in rows:
        grouped.setdefault(tuple(row[key] for key in keys), []).append(row)
    return grouped


def test_as_published_reproduces_the_published_regrets():
    reproductions = [each for each in banditbench.run("as-published").bandit.claims() if " gives " in each.text]
    assert sum(len(each.checks) for each in reproductions) == 4 * 15 + 5
    assert [check for each in reproductions for check in each.checks if check.verdict != "supported"] == []


# Bacchiocchi et al.'s test case 12, for which their log holds an AR-UCB regret of 2913.6.
TESTCASE = {"seed": 17, "T": 10000, "n_epochs": 100, "noise_std": 1.25, "m": 7.5, "lambda": 1, "delta": 0.01, "X0": [0]}
TESTCASE["gamma"] = [[7, 0.74], [7.2, 0.7], [7.4, 0.68], [6.6, 0.79], [6.8, 0.78]]


def test_an_input_file_of_the_authors_code_runs_as_it_is():
    regret = banditbench.run(write("testcase_12.json", json.dumps(TESTCASE))).final_regret.mean(["scenario", "run"])
    assert list(regret.algorithm) == ["ar-ucb", "ucb1", "exp3", "b-exp3", "ar2"]
    assert float(regret[0]) == pytest.approx(2913.6, abs=0.05)
    assert regret.values[2:4] == pytest.approx([33060.6, 24219.6], rel=0.15)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "case.json: it is not valid JSON"),
        (json.dumps({**TESTCASE, "sigma": 1}), "unknown key 'sigma'"),
        (json.dumps({**TESTCASE, "T": None}), "T: it is required"),
        (json.dumps({**TESTCASE, "gamma": [[1, 0.5], [1]]}), "ragged"),
    ],
)
def test_a_bad_input_file_is_refused(text, message):
    with pytest.raises(banditbench.InputError, match=message):
        banditbench.run(write("case.json", text))


SUITES = [each.name for each in Registry().entries("suite") if each.origin == "banditbench"]


@pytest.mark.parametrize("name", [name for name in SUITES if name != "real"])  # that one is tried on made-up files
def test_every_suite_is_valid_and_no_pair_of_it_fails_to_build(name):
    assert {each.status for each in surveyed(name).pairs} - {"skipped"} == {"ok"}
