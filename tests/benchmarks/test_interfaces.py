"""The commands and the Python functions, on small and large inputs."""

import shutil
import subprocess
import sys
from functools import cache

import pytest
from support import cli, run, write_suite
from timing import FIGURES, bernoulli, least_seconds

import banditbench
from banditbench.analysis.figures import render
from banditbench.execution.reporting import report_of
from banditbench.results.files import save
from banditbench.system import cache as cache_folder

SIZES = {"small": (1, 10), "many runs": (2, 10_000), "many scenarios": (1000, 10)}
POLICIES = ["ucb1", "exp3", "uniform"]


@cache
def result(size, seed=0):
    scenarios, runs = SIZES[size]
    return run([bernoulli(seed=i) for i in range(scenarios)], POLICIES, horizon=200, runs=runs, seed=seed)


@pytest.mark.parametrize("words", ["--help", "list", "suite list", "describe ucb1", "suite show stability"])
def test_command(timed, words):
    FIGURES[f"s: banditbench {words}"] = timed(lambda: cli(*words.split()), rounds=5)


def test_stability(timed, tmp_path):
    def afresh():
        shutil.rmtree(cache_folder.directory() / "units", ignore_errors=True)
        cli("suite", "run", "stability")

    first = least_seconds(
        lambda: cli("suite", "run", "stability", env={"BANDITBENCH_CACHE_DIR": str(tmp_path / "new")}), 1
    )
    FIGURES["s: stability, the first time ever (goal: 12)"] = first
    FIGURES["s: stability, compiled but not cached (goal: 3.5)"] = saving = timed(afresh, rounds=5)
    FIGURES["s: stability, fully cached (goal: 2)"] = least_seconds(lambda: cli("suite", "run", "stability"))
    FIGURES["s: its report (goal: 3)"] = least_seconds(lambda: cli("report", "results/stability.nc"), 2)
    unsaved = least_seconds(lambda: cli("suite", "run", "stability", "--no-cache"), 5)
    FIGURES["saving units ÷ not saving them (goal: at most 1.1)"] = saving / unsaved


@pytest.mark.parametrize(("horizon", "runs"), [(100, 1), (10**7, 1), (10_000, 100), (100, 10_000)])
def test_run(timed, horizon, runs):
    FIGURES[f"ms: run of ucb1, {runs:,} × {horizon:,} rounds"] = 1e3 * timed(
        lambda: run(bernoulli(), ["ucb1"], horizon, runs, jobs=1)
    )


def test_many_short_runs_against_few_long_ones(benchmark):
    def seconds(horizon, runs):
        return least_seconds(lambda: run(bernoulli(), ["ucb1"], horizon, runs, jobs=1), 7)

    FIGURES["10,000 × 100 rounds ÷ 100 × 10,000 (goal: at most 3)"] = benchmark.pedantic(
        seconds, (100, 10_000)
    ) / seconds(10_000, 100)


@pytest.mark.parametrize("what", ["runs", "scenarios"])
def test_ten_times_the_work(benchmark, what):
    def seconds(factor):
        scenarios, runs = (100 * factor, 5) if what == "scenarios" else (1, 1000 * factor)
        return least_seconds(lambda: run([bernoulli(seed=i) for i in range(scenarios)], ["ucb1"], 10_000, runs))

    FIGURES[f"ten times the {what} ÷ once (goal: about 10 at most)"] = benchmark.pedantic(seconds, (10,)) / seconds(1)


def test_two_cores(benchmark):
    def seconds(jobs):
        return least_seconds(lambda: banditbench.run("stability", runs=300, jobs=jobs, cache=False))

    FIGURES["one core ÷ two (goal: at least 1.8)"] = seconds(1) / benchmark.pedantic(seconds, (2,))


def test_memory(benchmark):
    def megabytes(suite, horizon):
        code = (
            f"import banditbench as b, resource as r; b.run({suite!r}, horizon={horizon}, cache=False, output='a.nc'); "
        )
        code += "print(r.getrusage(r.RUSAGE_SELF).ru_maxrss)"
        return int(subprocess.check_output([sys.executable, "-c", code])) / (1e6 if sys.platform == "darwin" else 1e3)

    suite = str(write_suite(runs=1))
    FIGURES["peak memory at 1e8 rounds ÷ at 1e6 (goal: 1)"] = benchmark.pedantic(megabytes, (suite, 10**8)) / megabytes(
        suite, 10**6
    )
    FIGURES["MB: peak memory of stability (goal: 500)"] = megabytes("stability", 10_000)


ANALYSES = {
    "writing": lambda size, path: save(result(size), path),
    "loading": lambda size, path: banditbench.load(path),
    "merging": lambda size, path: banditbench.merge(result(size), result(size, seed=1)),
    "summary": lambda size, path: result(size).bandit.summary(),
    "growth": lambda size, path: result(size).bandit.growth(),
    "export": lambda size, path: result(size).bandit.table("csv"),
    "figure": lambda size, path: render(result(size).isel(scenario=slice(9)).bandit.plot(), "png"),
    "report": lambda size, path: report_of(path),
}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", ANALYSES)
def test_results(timed, tmp_path, name, size):
    save(result(size), path := tmp_path / "a.nc")
    FIGURES[f"ms: {name}, {size}"] = 1e3 * timed(lambda: ANALYSES[name](size, path), rounds=1)
