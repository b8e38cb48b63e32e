"""Work is neither lost nor repeated."""

import os
import random
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from support import SWITCH, assert_same_numbers, cli, command, run, write, write_plugin, write_suite

import banditbench
from banditbench import InputError
from banditbench.system import cache as cache_folder

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A cache without finished runs, which shares the session's machine code."""
    code = cache_folder.directory() / "code"
    code.mkdir(parents=True, exist_ok=True)
    (folder := tmp_path / "cache").mkdir()
    (folder / "code").symlink_to(code)
    monkeypatch.setenv("BANDITBENCH_CACHE_DIR", str(folder))
    return folder / "units"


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


READER = """
import helper
class Reader(Policy):
    name = "reader"
    def __init__(self, problem):
        self.shift = int(np.loadtxt("shift.txt"))
    def select(self, t, rng):
        import late
        return (helper.arm() + self.shift + late.SHIFT + {}) % 3
"""


def test_editing_a_plugin_its_helpers_or_its_data_recomputes_only_what_depends_on_it(cache):
    write_plugin("my.py", READER.format(0))
    files = {"helper.py": "def arm(): return {}", "late.py": "SHIFT = {}", "shift.txt": "{}"}
    for name, text in files.items():
        write(name, text.format(0))
    suite = write_suite(policies='["reader", "ucb1"]', top='plugins = ["my.py"]')

    def outcome():
        cli("suite", "run", suite, "-o", "a.nc", env={"PYTHONDONTWRITEBYTECODE": "1"})
        results = banditbench.load("a.nc")
        return results.attrs["reused_runs"], int(results.pulls[0, 0, 0].argmax("arm"))

    assert [outcome(), outcome()] == [(0, 0), (8, 0)]
    for edits, (name, text) in enumerate(files.items(), 1):
        write(name, text.format(1))
        assert outcome() == (4, edits % 3)
    write_plugin("my.py", READER.format(1))
    assert outcome() == (4, 1)


def test_only_the_globals_that_a_class_reads_count(cache):
    notebook = {"Policy": banditbench.Policy, "__name__": "notebook", "arm": 0, "step": 1}
    source = "class Mine(Policy):\n name = 'mine'\n step = 0\n def select(self, t, rng): return arm + self.step"
    exec(source, notebook)

    def reused(**edits):
        notebook.update(edits)
        return run(SWITCH, [notebook["Mine"]], cache=True, jobs=1).attrs["reused_runs"]

    assert [reused(), reused(step=2), reused(arm=1)] == [0, 4, 0]


def test_a_failure_is_never_saved(cache):
    source = "class Bad(Policy):\n name = 'bad'\n def select(self, t, rng): return 9"
    assert run(SWITCH, ["bad"], plugins=write_plugin("my.py", source), cache=True).status == "failed"
    assert units_in(cache) == []


def test_the_cache_is_bypassed_shown_bounded_and_cleared(tmp_path, monkeypatch):
    monkeypatch.setenv("BANDITBENCH_CACHE_DIR", str(tmp_path))
    own = write("code/notes.txt", "mine")
    arguments = "suite", "run", write_suite(), "--interpret"
    cli(*arguments, "--no-cache")
    assert "finished units: 0," in cli("cache", "show")
    assert "reused" not in cli(*arguments)
    assert "reused 8 of 12 runs" in cli(*arguments, "--runs", "6")
    cli(*arguments, "--runs", "8", env={"BANDITBENCH_CACHE_GB": "1e-5"})
    assert 0 < sum(entry.size for entry in cache_folder.contents()) <= 10_000
    cli("cache", "clear")
    assert cache_folder.contents() == [] and own.exists()


def test_corrupt_entries_are_computed_again(cache):
    reused(SWITCH, ["ucb1", "exp3", "uniform", "fixed"])
    flipped, cut, swapped, kept = units_in(cache)
    flipped.write_bytes(flipped.read_bytes()[:-9] + b"\xff" + flipped.read_bytes()[-8:])
    cut.write_bytes(b"")
    swapped.write_bytes(kept.read_bytes())
    assert reused(SWITCH, ["ucb1", "exp3", "uniform", "fixed"]) == 4


def test_a_different_result_at_the_default_path_is_kept(cache):
    cli("suite", "run", write_suite(runs=9))
    assert "kept" not in cli("suite", "run", "small.toml")
    earlier = cli("suite", "run", "small.toml", "--runs", "2").split("result as ")[1].splitlines()[0]
    assert banditbench.load(earlier).sizes["run"] == 9 and banditbench.load("results/small.nc").sizes["run"] == 2


@posix
def test_twenty_kills_lose_nothing(cache):
    suite = write_suite(policies='["ucb1", "exp3"]', horizon=100_000, runs=1000, top="checkpoints = 20")
    expected = banditbench.run(suite, cache=False)
    cli("suite", "run", suite, "--runs", "3", "--no-cache")
    arguments, moments = command("suite", "run", suite, "--jobs", "1"), random.Random(0)
    for _ in range(20):
        before = len(units_in(cache))
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
            deadline = time.monotonic() + 1.0  # so that kills land in the work, or in the writing after it
            while len(units_in(cache)) == before and time.monotonic() < deadline:
                time.sleep(0.005)
            time.sleep(moments.uniform(0, 0.25))
            process.kill()
        assert {banditbench.load(path).sizes["run"] for path in Path("results").glob("*.nc")} - {1000} == {3}
    assert "reused" in cli("suite", "run", suite)
    assert_same_numbers(banditbench.load("results/small.nc"), expected)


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
    processes = [
        subprocess.Popen(command("suite", "run", suite, "--jobs", jobs), stdout=subprocess.DEVNULL) for jobs in (1, 3)
    ]
    assert [process.wait() for process in processes] == [0, 0]
    expected = banditbench.run(suite, cache=False)
    for results in (banditbench.load("results/small.nc"), banditbench.run(suite)):
        assert_same_numbers(results, expected)


@posix
@pytest.mark.parametrize("policy", ["ucb1", "stuck"])
def test_ctrl_c_stops_a_run_that_would_take_hours(cache, policy):
    write_plugin("my.py", "class Stuck(Policy):\n name = 'stuck'\n def select(self, t, rng):\n  while True: pass")
    suite = write_suite(policies=f'["{policy}"]', horizon=10**12, runs=2, top='plugins = ["my.py"]')
    with subprocess.Popen(command("suite", "run", suite), stderr=subprocess.PIPE, text=True) as process:
        watched = psutil.Process(process.pid)
        while sum(each.cpu_times().user for each in (watched, *watched.children())) < 2:
            time.sleep(0.05)
        children = watched.children()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].strip() == "interrupted" and process.returncode == 130
    assert not psutil.wait_procs(children, timeout=30)[1]


@pytest.mark.parametrize(
    ("scenario", "policy", "size"),
    [
        ({"environment": "piecewise", "means": [[0.25, 0.75]]}, "fixed", {"horizon": 10**9, "runs": 1}),
        (SWITCH, "ucb1", {"horizon": 2, "runs": 10**6}),
        ({"environment": "piecewise", "means": [[0.5] * 10_000]}, "ucb1", {"horizon": 10_001, "runs": 1}),
        ({"environment": "autoregressive", "coefficients": [[1] + [1 / 64] * 64] * 2}, "ar-ucb", {"runs": 1}),
    ],
)
def test_the_sizes_that_users_bring_are_legal(scenario, policy, size):
    results = run(scenario, [policy], **size)
    assert (results.pulls.sum("arm") == results.horizon).all() and results.engine == "compiled"


@pytest.mark.parametrize(
    ("size", "message"),
    [({"horizon": 10**13}, "horizon: should be less"), ({"runs": 10**8}, "needs .* GB of memory.*lower `checkpoints`")],
)
def test_what_is_too_large_is_refused_at_once(size, message):
    with pytest.raises(InputError, match=message):
        run(SWITCH, ["ucb1", "exp3", "uniform"], **size)


def test_ten_times_the_horizon_leaves_the_result_the_same_size():
    short, long = (run(SWITCH, ["sw-ucb[window=50]"], horizon) for horizon in (10_000, 100_000))
    assert short.nbytes == long.nbytes


ORDINARY = """
import collections, functools, logging, threading
from scipy import stats
import helper
log, choose = logging.getLogger("mine"), functools.partial(helper.arm, 0)
class Ordinary(Policy):
    name = "ordinary"
    def __init__(self, problem):
        self.law, self.seen = stats.norm(0, 1), collections.defaultdict(collections.deque)
    @functools.cached_property
    def arm(self):
        log.debug("choosing")
        return choose()
    def select(self, t, rng):
        return self.arm
"""


@pytest.mark.parametrize("more", ["", "Ordinary.lock = threading.Lock()  # no worker process can be sent this"])
def test_ordinary_python_objects_neither_break_the_cache_nor_hide_an_edit(cache, more):
    plugin = write_plugin("my.py", ORDINARY + more)
    for arm, expected in [(1, 0), (1, 4), (2, 0)]:
        write("helper.py", f"def arm(shift): return {arm} + shift")
        results = run(SWITCH, ["ordinary"], plugins=plugin, cache=True)
        assert results.attrs["reused_runs"] == expected and (results.pulls.sel(arm=arm) == 300).all()
