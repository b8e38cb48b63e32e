"""A plugin that crashes or hangs fails only its own pair, and no run is touched by another."""

import logging
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import SWITCH, assert_same_numbers, cli, command, posix, run, started, write, write_plugin, write_suite

import banditbench
from banditbench import InputError, Policy
from banditbench.execution import watchdog
from banditbench.testing import check

FAULTY = """
import ctypes, os, re, time
def down(n): return 1 + down(n + 1)
def onward(n): return onward(n + 1) if n >= 0 else 0
def forever(n):
    while n >= 0: n = (n + 1) % 7
    return n
class Faulty(Policy):
    name = "faulty"
    compiled = {compiled}
    def __init__(self, problem):
        self.counts = np.zeros(2, np.int64)
        {init}
    def select(self, t, rng):
        if t == {round}:
            {fault}
        return 0
"""
TIMEOUT = 5  # seconds; the pairs that must pass take microseconds


def beside_ucb1(compiled=False, init="pass", fault="pass", round=270, **options):
    """The reason for which a faulty plugin failed, once it is known that nothing else did."""
    plugin = write_plugin("my.py", FAULTY.format(compiled=compiled, init=init, fault=fault, round=round))
    results = run(SWITCH, ["faulty", "ucb1"], runs=1, plugins=plugin, **options)
    assert results.status.values.tolist() == [["failed", "ok"]], results.reason.values
    assert_same_numbers(results.sel(policy=["ucb1"]), run(SWITCH, ["ucb1"], runs=1))
    return results.reason.values[0, 0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"fault": "return down(t)"}, "round 270: RecursionError"),
        ({"fault": "return down(t)", "compiled": True}, "round 270: RecursionError"),
        ({"fault": "return down(t)", "compiled": True, "round": 9, "jobs": 1}, "round 9: RecursionError"),
        ({"fault": "return onward(t)", "compiled": True}, "round 270: RecursionError"),
        ({"fault": "self.counts[0] = np.nan; return self.counts[0] % (269 - t)", "compiled": True}, "ValueError"),
        ({"fault": "os.abort()"}, "round 270: its worker process died"),
        ({"fault": "raise KeyboardInterrupt"}, "round 270: KeyboardInterrupt"),
        ({"init": "os.abort()"}, "in __init__: its worker process died"),
        ({"init": "down(0)", "compiled": True}, "in __init__: RecursionError"),
    ],
)
def test_a_crash_fails_only_its_own_pair(fault, cause):
    assert cause in beside_ucb1(**fault)


@posix
def test_a_process_that_a_plugin_started_ends_with_its_worker():
    fault = "child = os.fork() or time.sleep(1e6); open(f'{child}.pid', 'w').close(); os.abort()"
    assert "its worker process died" in beside_ucb1(fault=fault)
    children = [int(path.stem) for path in Path().glob("*.pid")]
    assert children
    for child in children:
        with suppress(psutil.NoSuchProcess):
            while psutil.Process(child).status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.05)


@pytest.mark.parametrize(
    "fault",
    [
        {"fault": "forever(t)"},
        {"fault": "time.sleep(1e6)", "jobs": 1},
        {"fault": "re.match('(a+)+b', 'a' * 99)"},  # it never lets go of Python's lock
        {"fault": "return forever(t)", "compiled": True},
        {"init": "forever(0)"},
        {"init": "self.database = DATABASE", "fault": "forever(t)"},
    ],
    ids=["Python", "one job", "inside C", "compiled", "__init__", "in this process"],
)
def test_a_hang_fails_only_its_own_pair_at_the_timeout(fault, monkeypatch):
    monkeypatch.setitem(globals(), "FAULTY", f"import sqlite3\nDATABASE = sqlite3.connect(':memory:')\n{FAULTY}")
    before = set(psutil.Process().children())
    reason = beside_ucb1(**fault, timeout=TIMEOUT)
    assert f"timeout of {TIMEOUT} s" in reason and ("round 270" in reason or "__init__" in reason)
    assert set(psutil.Process().children()) <= before


def test_the_timeout_is_for_built_ins_too_and_gives_the_status_1():
    printed = cli(
        "suite", "run", write_suite(policies='["ucb1"]', horizon=10**12, runs=1), "--timeout", "0.2", status=1
    )
    assert "failed: ucb1 in switch, run 0" in printed and "timeout of 0.2 s" in " ".join(printed.split())


def test_the_timeout_is_for_each_run_and_begins_when_a_plugin_does():
    flags = np.zeros(16, np.int64)
    activity = watchdog.Activity("it", flags)
    assert [activity.look(now) for now in (0, 50)] == [(0, 0), (0, 0)]
    flags[watchdog.BUILDS] = 1
    assert [activity.look(now) for now in (60, 61)] == [(0, 0), (1, 1)]
    flags[watchdog.ROUND] = 7
    assert activity.look(62) == (2, 0)
    flags[watchdog.RUN] = 1
    assert activity.look(63) == (0, 0)


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), "soon"])
def test_a_bad_timeout_is_refused(timeout):
    with pytest.raises(InputError, match="timeout: should be"):
        run(SWITCH, ["ucb1"], timeout=timeout)


def test_a_run_that_is_stuck_is_named(monkeypatch, caplog):
    monkeypatch.setattr(watchdog, "_PATIENCE", 0.2)
    release = logging.Handler()
    release.addFilter(lambda record: "round 270" in record.getMessage() and write("go", "") and False)
    monkeypatch.setattr(watchdog.log, "handlers", [release])
    fault = "while not os.path.exists('go'): time.sleep(0.01)"
    plugin = write_plugin("my.py", FAULTY.format(compiled=False, init="pass", fault=fault, round=270))
    assert run(SWITCH, ["faulty"], runs=1, plugins=plugin).status == "ok"
    assert "still running: faulty in switch, run 0, round 270" in caplog.text and "--timeout" in caplog.text


@posix
@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stuck_worker_ends_with_the_command(stop, status):
    fault = "time.sleep(1); open('stuck', 'w').close(); forever(t)"
    write_plugin("my.py", FAULTY.format(compiled=False, init="pass", fault=fault, round=270))
    suite = write_suite(policies='["faulty"]', top='plugins = ["my.py"]')
    with started(command("suite", "run", suite), stderr=subprocess.PIPE, text=True) as process:
        while not Path("stuck").exists() and process.poll() is None:
            time.sleep(0.05)
        children = psutil.Process(process.pid).children()
        process.send_signal(getattr(signal, stop))
        printed = process.communicate()[1]  # it ends when the workers, which share the pipe, have ended
    assert process.returncode == status and children
    if stop == "SIGINT":
        assert printed.startswith("still running: faulty in switch") and printed.endswith("interrupted\n")


WORLD = """
import os
class World(Environment):
    name = "world"
    def __init__(self, horizon):
        {}
"""


@pytest.mark.parametrize("fault", ["os.abort()", "World(horizon)"])
def test_an_environment_that_cannot_be_built_fails_only_its_own_pairs(fault):
    results = run([{"environment": "world"}, SWITCH], ["ucb1"], plugins=write_plugin("my.py", WORLD.format(fault)))
    assert (
        results.status.values.tolist() == [["failed"], ["ok"]]
        and "environment's __init__" in results.reason.values[0, 0]
    )


LEAKY = """
import functools, itertools
import helper
{top}
class Leaky(Policy):
    name = "leaky"
    compiled = {compiled}
    {body}
    def __init__(self, problem): {init}
    def select(self, t, rng):
        {select}
"""
# Each plays arm 1 in the first round that it ever sees, and arm 0 from then on.
LEAKS = {
    "an array on the class": {
        "body": "seen = np.zeros(1)",
        "select": "self.seen[0] += 1; return int(self.seen[0] == 1)",
    },
    "a number on the class": {"body": "seen = 0", "select": "Leaky.seen += 1; return int(Leaky.seen == 1)"},
    "a global": {"top": "seen = 0", "select": "global seen; seen += 1; return int(seen == 1)"},
    "a helper module": {"select": "helper.bump(); return int(helper.seen == 1)"},
    "a module imported late": {"select": "import late; late.bump(); return int(late.seen == 1)"},
    "a default": {"top": "def bump(seen=[]): seen.append(1); return len(seen)", "select": "return int(bump() == 1)"},
    "a memo": {
        "top": "@functools.cache\ndef seen(): return []",
        "select": "seen().append(1); return int(len(seen()) == 1)",
    },
    "a pydantic model's class": {
        "top": "import pydantic, typing\nclass Model(pydantic.BaseModel):\n seen: typing.ClassVar[list] = []",
        "select": "Model.seen.append(1); return int(len(Model.seen) == 1)",
    },
    "a counter": {"top": "seen = itertools.count()", "select": "return int(next(seen) == 0)"},
    "a hint": {"init": "self.first = problem.hints['changes']", "select": "return int(t == self.first)"},
    "counting instances, compiled": {
        "body": "made = 0",
        "init": "Leaky.made += 1; self.first = Leaky.made",
        "select": "return int(t == self.first)",
        "compiled": True,
    },
}


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("leak", LEAKS)
def test_every_run_starts_from_the_plugin_as_it_was_loaded(leak, jobs):
    for name in ("helper.py", "late.py"):
        write(name, "seen = 0\ndef bump():\n global seen\n seen += 1")
    source = LEAKY.format_map({"top": "", "body": "", "init": "pass", "compiled": False} | LEAKS[leak])
    results = run(
        [SWITCH, {**SWITCH, "name": "other"}], ["leaky"], 5, 40, plugins=write_plugin("my.py", source), jobs=jobs
    )
    assert (results.pulls.sel(arm=1) == 1).all(), results.reason.values


class Hoarding(Policy):
    name = "hoarding"
    seen = np.zeros(1)

    def select(self, t, rng):
        self.seen[0] += 1
        return int(self.seen[0] == 1)


def test_a_callers_class_is_left_as_it_was():
    assert (run(SWITCH, [Hoarding], jobs=1).pulls.sel(arm=1) == 1).all() and Hoarding.seen[0] == 0


def test_a_plugin_that_cannot_be_copied_may_not_change_its_class():
    top = "class Odd: pass"
    write("helper.py", "")
    for change, status in {"0": "ok", "1": "failed"}.items():
        parts = {
            "top": top,
            "body": "seen = 0",
            "init": "Odd.__subclasses__()",
            "select": f"Leaky.seen += {change}; return 0",
        }
        results = run(SWITCH, ["leaky"], plugins=write_plugin("my.py", LEAKY.format(compiled=False, **parts)))
        assert results.status == status
    assert "it changed a class or a module" in results.reason.item()


def test_a_generator_that_runs_would_share_is_refused():
    parts = {"top": "arms = (i % 3 for i in itertools.count())", "select": "return next(arms)"}
    write("helper.py", "")
    source = LEAKY.format_map({"body": "", "init": "pass", "compiled": False} | parts)
    results = run(SWITCH, ["leaky"], plugins=write_plugin("my.py", source))
    assert results.status == "failed" and "keeps a generator in `arms` on a class" in results.reason.item()


WRAPPED = """
import random
class Wrapped(Policy):
    name = "wrapped"
    def __init__(self, problem{rng}):
        self.arms, self.library = problem.arms, random.Random({seed})
    def select(self, t, rng):
        return self.library.randrange(self.arms)
class Lucky(Policy):
    name = "lucky"
    compiled = True
    def __init__(self, problem, rng):
        self.arm = int(rng.integers(problem.arms))
    def select(self, t, rng):
        return self.arm
"""


def test_a_policy_can_ask_for_a_seed():
    plugin = write_plugin("my.py", WRAPPED.format(rng=", rng", seed="int(rng.integers(2**32))"))
    policies = ["wrapped", "lucky", "restart[base=wrapped]"]
    results = run(SWITCH, policies, runs=20, plugins=plugin)
    assert (
        results.engine.values.tolist() == [["interpreted", "compiled", "interpreted"]] and (results.caution == "").all()
    )
    assert (results.pulls.sel(arm=0).std("run") > 0).all()
    assert_same_numbers(
        results.isel(run=slice(5)), run(SWITCH, policies, runs=5, plugins=plugin, compiled=False, jobs=1)
    )
    assert (results.pulls[0, 0] != run(SWITCH, ["wrapped"], runs=20, plugins=plugin, seed=1).pulls[0, 0]).any()


@pytest.mark.parametrize("seed", ["1", ""])
def test_a_generator_that_is_not_seeded_from_rng_is_pointed_out(seed):
    plugin = write_plugin("my.py", WRAPPED.format(rng="", seed=seed))
    with pytest.warns(RuntimeWarning, match="caution: wrapped in switch: .* give __init__ a parameter `rng`"):
        banditbench.run(write_suite(policies='["wrapped"]'), plugins=plugin, output="a.nc")
    assert "caution: wrapped" in cli("results", "show", "a.nc")
    assert check("wrapped", [plugin], timed=False)[0].faults["draws only from `rng`"]
