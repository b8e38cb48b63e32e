"""Each feature at a usual size and at ten times that, through Python and through the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, cli, write
from timing import FIGURES, bernoulli, least_seconds

import banditbench
from banditbench.execution.reporting import report_of
from banditbench.suite.writing import as_toml


def suite_file(scenarios, policies, **keys):
    return str(write("suite.toml", as_toml({**keys, "policies": policies, "scenarios": scenarios}, "#", [], Path())))


def playing(*suite, **keys):
    file = suite_file(*suite, **keys)
    return lambda: banditbench.run(file, cache=False), ["suite", "run", file, "--no-cache", "-o", "r.nc"]


def tuning(factor):
    scenarios = [bernoulli(segments=4, seed=seed) for seed in range(factor)]
    return playing(scenarios, ["sw-ucb", "exp3s"], horizon=5000, tune=True)


def challenge(factor):
    file, budget = suite_file([bernoulli(segments=4)], [], horizon=2000), 600 * factor
    words = ["suite", "challenge", file, "sw-ucb", "--against", "ucb1", "--budget", budget, "--no-cache"]
    return lambda: banditbench.challenge(file, "sw-ucb", "ucb1", budget=budget, cache=False), words


def delay(factor):
    return playing([{**bernoulli(), "delay": {"mean": 100}}], ["ucb1", "exp3"], runs=100 * factor)


def contexts(factor):
    return playing([{"environment": "linear"}], ["lin-ucb"], runs=100 * factor)


def table(factor):
    rows, rng = 10_000 * factor, np.random.default_rng(0)
    times = pd.date_range("2020-01-01", periods=rows, freq="h", name="time")
    pd.DataFrame(rng.random((rows, 10)).round(4), times, list("abcdefghij")).to_csv("table.csv")
    return playing([{"environment": "table", "values": "table.csv"}], ["ucb1", "exp3"])


def fitting(factor):
    rows, rng = 20_000 * factor, np.random.default_rng(0)
    arms = rng.integers(5, size=rows)
    means = bernoulli(segments=4)["means"][np.arange(rows) * 4 // rows, arms]
    pd.DataFrame({"arm": arms, "reward": (rng.random(rows) < means).astype(int)}).to_csv("log.csv", index=False)
    return lambda: banditbench.fit("log.csv"), ["fit", "log.csv", "-o", "mine.toml"]


def online(factor):
    def loop():
        bandit = banditbench.online("thompson", arms=5, seed=0)
        for t in range(10_000 * factor):
            bandit.update(bandit.select(), t % 2)

    return loop, None


def plugin(factor):
    plugins = [str(ROOT / "tests/data/drafts/tsallis.py")]
    return playing([bernoulli()], ["tsallis-inf"], runs=100 * factor, plugins=plugins)


def report(factor):
    scenarios = [bernoulli(seed=seed) for seed in range(15 * factor)]
    banditbench.run(suite_file(scenarios, ["ucb1", "exp3", "uniform"], horizon=1000), output="r.nc")
    return lambda: report_of(Path("r.nc")), ["report", "r.nc"]


def drawn(factor):
    return playing([{"environment": "random-piecewise"}], ["ucb1", "exp3"], runs=100 * factor)


@pytest.mark.parametrize("feature", [tuning, challenge, delay, contexts, table, fitting, online, plugin, report, drawn])
@pytest.mark.parametrize("factor", [1, 10])
def test_feature(benchmark, feature, factor):
    function, words = feature(factor)
    benchmark.pedantic(function, warmup_rounds=int(factor == 1))  # the first call compiles
    FIGURES[f"s: {feature.__name__} × {factor}, in Python"] = benchmark.stats.stats.min
    if words:
        FIGURES[f"s: {feature.__name__} × {factor}, as a command"] = least_seconds(lambda: cli(*words), 1)
