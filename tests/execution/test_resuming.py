"""Work is neither lost nor repeated."""

import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import SWITCH, assert_same_numbers, cli, command, posix, run, started, write, write_plugin, write_suite

import banditbench
from banditbench.system import cache as cache_folder


def units_in(cache):
    return list(cache.glob("*/[0-9]*"))


def reused(*arguments, **options):
    results = run(*arguments, cache=True, **options)
    assert_same_numbers(results, run(*arguments, **options))
    return results.attrs["reused_runs"]


def test_only_what_is_new_is_computed(cache):
    assert reused(SWITCH, ["ucb1"]) == 0
    assert reused(SWITCH, ["ucb1"]) == 4
    assert reused(SWITCH, ["exp3", "ucb1"]) == 4
    assert reused([{**SWITCH, "name": "other"}, SWITCH], ["exp3", "ucb1"]) == 8
    assert reused(SWITCH, ["ucb1"], runs=10) == 4
    assert reused(SWITCH, ["ucb1"], runs=7, trace=[5]) == 7
    assert reused({**SWITCH, "labels": {"note": 1}}, ["ucb1"]) == 4


@pytest.mark.parametrize("change", [{"seed": 1}, {"horizon": 301}, {"suite": {"checkpoints": 7}}, {"compiled": False}])
def test_nothing_is_reused_for_another_question(cache, change):
    reused(SWITCH, ["ucb1"])
    assert reused(SWITCH, ["ucb1"], **change) == 0
    assert reused({**SWITCH, "means": [[0.1, 0.2]]}, ["ucb1"]) == 0


def test_a_failure_is_never_saved(cache):
    source = "class Bad(Policy):\n name = 'bad'\n def select(self, t, rng): return 9"
    assert run(SWITCH, ["bad"], plugins=write_plugin("my.py", source), cache=True).status == "failed"
    assert units_in(cache) == []


def test_the_cache_is_bypassed_shown_bounded_and_cleared(tmp_path, monkeypatch):
    monkeypatch.setenv("BANDITBENCH_CACHE_DIR", str(tmp_path))
    own = [write(name, "mine") for name in ("code/notes.txt", "code/2024-01", "units/2024/1-2")]
    arguments = "suite", "run", write_suite(), "--interpret"
    cli(*arguments, "--no-cache")
    assert "finished units: 0," in cli("cache", "show")
    assert "reused" not in cli(*arguments)
    assert "reused 8 of 12 runs" in cli(*arguments, "--runs", "6")
    cli(*arguments, "--runs", "8", env={"BANDITBENCH_CACHE_GB": "1e-5"})
    assert 0 < sum(entry.size for entry in cache_folder.contents()) <= 10_000
    cli("cache", "clear")
    assert cache_folder.contents() == [] and all(each.exists() for each in own)


def test_corrupt_entries_are_named_and_computed_again(cache, caplog):
    reused(SWITCH, ["ucb1", "exp3", "uniform", "fixed"])
    flipped, cut, swapped, kept = units_in(cache)
    flipped.write_bytes(flipped.read_bytes()[:-9] + b"\xff" + flipped.read_bytes()[-8:])
    cut.write_bytes(b"")
    swapped.write_bytes(kept.read_bytes())
    assert reused(SWITCH, ["ucb1", "exp3", "uniform", "fixed"]) == 4 and caplog.text.count("is damaged") == 3


def test_a_different_result_at_the_default_path_is_kept(cache):
    cli("suite", "run", write_suite(runs=9))
    assert "kept" not in cli("suite", "run", "small.toml")
    earlier = cli("suite", "run", "small.toml", "--runs", "2").split("result as ")[1].splitlines()[0]
    assert banditbench.load(earlier).sizes["run"] == 9 and banditbench.load("results/small.nc").sizes["run"] == 2


@posix
@pytest.mark.slow
def test_twenty_kills_lose_nothing(cache):
    suite = write_suite(policies='["ucb1", "exp3"]', horizon=100_000, runs=1000, top="checkpoints = 20")
    expected = banditbench.run(suite, cache=False)
    cli("suite", "run", suite, "--runs", "3", "--no-cache")
    arguments, moments = command("suite", "run", suite, "--jobs", "1"), random.Random(0)
    for _ in range(20):
        before = len(units_in(cache))
        with started(arguments, stdout=subprocess.DEVNULL) as process:
            # So that each kill lands in the work or in the writing after it, however slow the machine is.
            while (
                len(units_in(cache)) == before
                and not list(Path("results").glob("*.partial"))
                and process.poll() is None
            ):
                time.sleep(0.002)
            time.sleep(moments.uniform(0, 0.1))
            process.kill()
        assert {banditbench.load(path).sizes["run"] for path in Path("results").glob("*.nc")} - {1000} == {3}
    assert "reused" in cli("suite", "run", suite)
    assert_same_numbers(banditbench.load("results/small.nc"), expected)
    assert not list(Path("results").glob("*.partial"))


@posix
def test_a_full_disk_leaves_the_earlier_file_whole_and_the_run_resumes(cache):
    import resource

    cli("suite", "run", suite := write_suite(runs=200), "--runs", "2", "-o", "a.nc")
    full = subprocess.run(
        command("suite", "run", suite, "-o", "a.nc"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)),
        capture_output=True,
        text=True,
    )
    assert (full.returncode, "Traceback" in full.stderr) == (2, False) and "disk full" in full.stderr
    assert banditbench.load("a.nc").sizes["run"] == 2 and not list(Path().rglob("*.partial"))
    cli("suite", "run", suite, "-o", "a.nc")
    assert_same_numbers(banditbench.load("a.nc"), banditbench.run(suite, cache=False))


def test_a_worker_that_dies_once_costs_nothing():
    source = """
        import os
        class Mortal(Policy):
            name = "mortal"
            def select(self, t, rng):
                if t == 99 and os.path.exists("doom"):
                    os.remove("doom")
                    os.kill(os.getpid(), 9)
                return rng.integers(3)
    """
    plugin = write_plugin("my.py", source)
    expected = run(SWITCH, ["mortal"], runs=1, plugins=plugin)
    doom = write("doom", "")
    assert_same_numbers(run(SWITCH, ["mortal"], runs=1, plugins=plugin), expected)
    assert not doom.exists()


def test_two_runs_at_once_share_one_cache_and_one_path(cache):
    suite = write_suite(horizon=20_000, runs=600)
    first, second = (command("suite", "run", suite, "--jobs", jobs) for jobs in (1, 3))
    with started(first, stdout=subprocess.DEVNULL) as one, started(second, stdout=subprocess.DEVNULL) as other:
        assert (one.wait(), other.wait()) == (0, 0)
    expected = banditbench.run(suite, cache=False)
    for results in (banditbench.load("results/small.nc"), banditbench.run(suite)):
        assert_same_numbers(results, expected)


@posix
def test_ctrl_c_stops_a_run_that_would_take_hours_and_keeps_what_is_done(cache):
    suite = write_suite(policies='["ucb1"]', horizon=10**7, runs=10**4)
    with started(command("suite", "run", suite), stderr=subprocess.PIPE, text=True) as process:
        while not units_in(cache) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].endswith("interrupted\n") and process.returncode == 130
    assert banditbench.run(suite, runs=2).attrs["reused_runs"] > 0
