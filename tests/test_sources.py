"""The numbers of the two sources, against independent simulations and the published values."""

import math

import numpy as np
import pytest
from support import reference, run

import banditbench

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
