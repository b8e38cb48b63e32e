"""Verdicts on claims whose truth is known by hand."""

import pytest
from support import run

import banditbench
from banditbench import InputError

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
    return run(SCENARIOS, POLICIES, 100, 30, {"claims": [{"text": "it", **claim}]}, **options)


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
        ({"policy": ONE, "between": [9, 41]}, "supported"),
        ({"policy": ONE, "between": [9, 39]}, "contradicted"),
        ({"policy": ONE, "equals": {"gap-0.1": 10.1}, "tolerance": 0.02}, "supported"),
        ({"policy": ONE, "equals": {"gap-0.1": 11}, "tolerance": 0.02}, "contradicted"),
        ({"policy": ONE, "equals": {"gap-0.1": 11}, "spread": 1.5}, "supported"),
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
