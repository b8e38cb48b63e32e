"""Verdicts on claims whose truth is known by hand."""

import numpy as np
import pytest
from support import SWITCH, results_of, run, write_plugin

import banditbench
from banditbench import InputError
from banditbench.analysis.contrasts import PairedTest
from banditbench.analysis.estimates import Estimate

# Over 100 rounds with gap g, arm 1 loses 100·g, arm 2 loses 200·g, and uniform play 100·g on average.
SCENARIOS = [
    {
        "name": f"gap-{gap}",
        "environment": "piecewise",
        "labels": {"gap": gap},
        "means": [[0.9, 0.9 - gap, 0.9 - 2 * gap]],
    }
    for gap in (0.1, 0.2, 0.4)
]
POLICIES = ["fixed[arm=1]", "fixed[arm=2]", "uniform"]
ONE, TWO, _ = POLICIES


def judged(claim, **options):
    return run(SCENARIOS, POLICIES, 100, 100, {"claims": [{"text": "it", **claim}]}, **options)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ({"policy": ONE, "beats": TWO}, "supported"),
        ({"policy": TWO, "beats": "*"}, "contradicted"),
        ({"policy": ONE, "beats": "*"}, "inconclusive"),
        ({"policy": ONE, "beats": TWO, "by": 2.1}, "contradicted"),
        ({"policy": ONE, "beats": TWO, "by": 1.9, "pooled": True}, "supported"),
        ({"policy": ONE, "beats": {"gap-0.1": 5, "gap-0.2": 200}}, "contradicted"),
        ({"policy": ONE, "beats": {"gap-0.1": 5, "gap-0.2": 200}, "by": 2.2, "pooled": True}, "supported"),
        ({"policy": ONE, "beats": {"gap-0.1": 5, "gap-0.2": 200}, "by": 2.3, "pooled": True}, "contradicted"),
        ({"policy": "uniform", "ratio_to": "*", "between": [0.9, 1.1]}, "supported"),
        ({"policy": "uniform", "ratio_to": TWO, "between": [0.9, 1.1]}, "contradicted"),
        ({"policy": TWO, "ratio_to": ONE, "between": [1.49, 1.51], "trifle": {TWO: 0.5}}, "supported"),
        ({"policy": ONE, "beats": TWO, "by": 1.4, "pooled": True, "trifle": {"unif*": 1}}, "supported"),
        ({"policy": ONE, "beats": TWO, "by": 1.6, "pooled": True, "trifle": {"unif*": 1}}, "contradicted"),
        ({"policy": ONE, "between": [9, 41]}, "supported"),
        ({"policy": ONE, "between": [9, 39]}, "contradicted"),
        ({"policy": ONE, "equals": {"gap-0.1": 10.1}, "tolerance": 0.02}, "supported"),
        ({"policy": ONE, "equals": {"gap-0.1": 11}, "tolerance": 0.02}, "contradicted"),
        ({"policy": ONE, "equals": {"gap-0.1": 11}, "spread": 2.6}, "supported"),
        ({"policy": ONE, "equals": {"gap-0.1": 11}, "spread": 2.4}, "contradicted"),
        ({"policy": ONE, "equals": {"gap-0.1": 11}, "spread": 2.4, "runs": 25}, "supported"),
        ({"policy": ONE, "beats": TWO, "metric": "total_reward"}, "supported"),
        ({"policy": TWO, "beats": ONE, "metric": "total_reward"}, "contradicted"),
        ({"policy": ONE, "beats": TWO, "metric": "queries"}, "inconclusive"),
        (
            {"policy": ONE, "ratio_to": "*", "between": [0.9, 1.1], "metric": "total_reward", "scenarios": "gap-0.1"},
            "supported",
        ),
        ({"policy": "*", "exponent": [0.9, 1.1]}, "supported"),
        ({"policy": ONE, "exponent": [0, 0.9]}, "contradicted"),
        ({"policy": TWO, "along": "gap", "exponent": [0.99, 1.01]}, "supported"),
        ({"policy": ONE, "growth": "power"}, "supported"),
        ({"policy": ONE, "growth": "exponential"}, "contradicted"),
        ({"policy": "*", "rises_with": "gap"}, "supported"),
        ({"policy": "*", "rises_with": "gap", "metric": "total_reward"}, "contradicted"),
        ({"policy": "fixed", "rises_with": "policy_arm"}, "supported"),
    ],
)
def test_verdicts(claim, verdict):
    [judgement] = judged(claim).bandit.claims()
    assert judgement.verdict == verdict, judgement


@pytest.mark.parametrize(
    "claim",
    [
        {"beats": TWO},
        {"beats": TWO, "pooled": True},
        {"ratio_to": TWO, "between": [0, 1]},
        {"between": [0, 1000]},
        {"equals": {"gap-0.1": 10}, "spread": 100},
        {"exponent": [0, 2]},
        {"growth": "power"},
        {"rises_with": "gap"},
    ],
    ids=str,
)
def test_every_kind_of_claim_says_when_there_are_too_few_runs(claim):
    results = judged({"policy": ONE, **claim})
    [enough], [few] = results.bandit.claims(), results.isel(run=slice(99)).bandit.claims()
    assert (enough.verdict, few.verdict) == ("supported", "inconclusive")
    assert all("too few runs to tell (99 of 100)" in check.found for check in few.checks)


@pytest.mark.parametrize("runs", [3, 20, 99, 100, 300])
def test_a_false_claim_is_rarely_supported_at_any_number_of_runs(runs):
    """Three runs in a hundred cost 100 times more, so the true ratio is 3.97/7 and "by 2" is false."""
    rng = np.random.default_rng(0)
    erratic = rng.gamma(50, 1 / 50, (2000, runs)) * np.where(rng.random((2000, runs)) < 0.03, 100, 1)
    steady = rng.gamma(50, 7 / 50, erratic.shape)
    claims = [{"text": "it", "policy": ["a"], "scenarios": ["s0"], "beats": ["b"], "by": 2}]
    ours, theirs = Estimate.of_mean(erratic), Estimate.of_mean(steady)
    passes = (PairedTest().ratio(ours, theirs).high < 0.5) & ours.has_enough_runs
    assert passes.mean() <= 0.05 + 3 * (0.05 * 0.95 / 2000) ** 0.5
    for i in (passes.argmax(), passes.argmin()):  # the claim is judged by just that
        [judgement] = results_of([[erratic[i], steady[i]]], claims=claims).bandit.claims()
        assert (judgement.verdict == "supported") == passes[i]


def test_equals_needs_its_whole_interval_inside_the_allowance():
    claims = [{"text": "it", "policy": ["a"], "scenarios": ["s0"], "equals": 10, "tolerance": 0.01}]
    verdicts = [results_of([[[9, 11] * half]], claims=claims).bandit.claims()[0].verdict for half in (50, 500)]
    assert verdicts == ["inconclusive", "supported"]  # ±0.2 and ±0.06, against 0.1


def test_a_claim_about_the_same_runs_takes_just_those():
    suite = {"scenarios": SCENARIOS[:1], "policies": ["uniform"], "horizon": 100, "runs": 7}
    mean = banditbench.run(suite).final_regret.mean().item()
    suite["claims"] = [{"text": "it", "policy": "uniform", "equals": mean, "same_runs": True, "source": "Us"}]
    found = [banditbench.run(suite, runs=runs).bandit.claims()[0] for runs in (6, 7, 20)]
    assert [each.verdict for each in found] == ["inconclusive", "supported", "supported"] and found[0].source == "Us"


def test_a_rival_without_regret_is_not_beaten():
    claims = [{"text": "it", "policy": [a], "scenarios": ["s0"], "beats": [b]} for a, b in ("ab", "ba")]
    claims += [{**claims[1], "by": 2}, {**claims[1], "beats": None, "ratio_to": ["a"], "between": [0, 1]}]
    found = results_of([[[0] * 100, [1, 2] * 50]], claims=claims).bandit.claims()
    assert [each.verdict for each in found] == ["supported", "contradicted", "contradicted", "contradicted"]


def test_a_pooled_claim_on_one_scenario_sees_the_tables_interval():
    claims = [
        {"text": "it", "policy": ["a"], "scenarios": ["s0"], "beats": ["b"], "pooled": each} for each in (False, True)
    ]
    plain, pooled = results_of(np.random.default_rng(0).gamma(5, 2, (1, 6, 100)), claims=claims).bandit.claims()
    assert plain.checks[0].found == pooled.checks[0].found


@pytest.mark.parametrize("change", [{"runs": 1}, {"scenarios": "gap-0.1"}, {"policies": [ONE]}, {"policies": [TWO]}])
def test_missing_evidence_supports_nothing(change):
    suite = {"scenarios": SCENARIOS, "policies": POLICIES, "horizon": 100}
    claims = [{"text": "it", "policy": ONE, "beats": TWO, "pooled": pooled} for pooled in (False, True)]
    results = banditbench.run({**suite, "claims": claims}, **change)
    assert [each.verdict for each in results.bandit.claims()] == ["inconclusive"] * 2


def test_published_numbers_are_not_judged_at_another_horizon():
    suite = {"scenarios": SCENARIOS, "policies": POLICIES, "claims": [{"text": "it", "policy": ONE, "equals": 10}]}
    assert banditbench.run(suite, horizon=50, runs=3).bandit.claims()[0].verdict == "inconclusive"


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"policy": "unifrom", "beats": "*"}, "claim 1: unknown policy 'unifrom'; did you mean 'uniform'"),
        ({"policy": ONE}, "give exactly one of"),
        ({"policy": ONE, "beats": TWO, "tolerance": 1}, "tolerance: it goes with `equals`"),
        ({"policy": ONE, "equals": {"gap-9": 1}}, "unknown scenario 'gap-9'"),
        ({"policy": ONE, "rises_with": "gpa"}, "claim 1: unknown coordinate 'gpa'"),
        ({"policy": ONE, "beats": TWO, "metric": "alarm"}, "claim 1: unknown metric 'alarm'; did you mean 'alarms'"),
    ],
)
def test_a_bad_claim_is_refused_before_any_work(claim, message):
    with pytest.raises(InputError, match=message):
        judged(claim)


def test_a_pair_that_failed_has_no_law_of_growth():
    path = write_plugin("broken.py", "class Broken(Policy):\n name = 'broken'\n def select(self, t, rng): return 9")
    claims = [{"text": law, "policy": "broken", "growth": law} for law in ("bounded", "logarithmic")]
    results = run(SWITCH, ["broken", "ucb1"], suite={"claims": claims}, plugins=[path])
    assert results.bandit.growth().law.sel(policy="broken").item() == ""
    assert [each.verdict for each in results.bandit.claims()] == ["inconclusive"] * 2


@pytest.mark.parametrize(("policies", "verdict"), [("abc", "supported"), ("abcd", "inconclusive")])
def test_a_claim_follows_the_numbers_of_a_coordinate_that_also_holds_words(policies, verdict):
    regrets = np.array([1, 2, 10, 5])[None, :, None] + np.random.default_rng(0).normal(0, 0.01, (1, 4, 100))
    claim = {"text": "", "policy": list(policies), "scenarios": ["s0"], "rises_with": "Max-queries"}
    results = results_of(regrets, claims=[claim], max_queries=("policy", np.array(["1", "2", "10", "auto"], object)))
    assert results.bandit.claims()[0].verdict == verdict
