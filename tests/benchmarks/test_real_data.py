"""Whether the ranking on the first half of each real table holds on the second. It needs the files of `real`."""

import tomllib

import pytest
from scipy.stats import spearmanr
from support import ROOT

import banditbench
from banditbench.suite.plan import SuiteOptions, make_plan

SUITE = tomllib.loads((ROOT / "suites/real.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["tweets", "ad-prices"])
def test_the_second_half(name):
    [rows] = [each.horizon for each in make_plan("real", SuiteOptions(scenarios=[name])).scenarios]
    halves = [
        {"name": "first", "like": f"real:{name}", "horizon": rows // 2},
        {"name": "second", "like": f"real:{name}", "first_row": rows // 2 + 1},
    ]
    halves.append(halves[0] | {"name": "tuning"})
    policies = [each.partition("[")[0] for each in SUITE["policies"] if each == "uniform" or "tune=" in each]
    suite = {"scenarios": halves, "policies": policies, "runs": 400, "tune": True, "tuning": {"scenarios": "tuning"}}
    summary = banditbench.run(suite).bandit.summary()
    first, second = summary["mean"].values
    print(f"\n{summary['mean'].to_pandas().T.round(1)}")
    print(
        f"{name}: the first half's best, {policies[first.argmin()]}, is number "
        f"{summary['rank'].values[1, first.argmin()]:.0f} on the second, with {second[first.argmin()]:.4g} against "
        f"{second.min():.4g}; rank correlation {spearmanr(first, second).statistic:.2f}"
    )
    assert second[first.argmin()] < second[policies.index("uniform")]
