"""The three ways in, and what happens when a plugin goes wrong."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import SWITCH, UNIT_ROOT, assert_same_numbers, cli, run, write, write_plugin, write_suite

import banditbench
from banditbench import Environment, InputError, Policy, Problem
from banditbench.registry.catalogue import Registry
from banditbench.testing import check, check_plugin

GREEDY = """
class Greedy(Policy):
    name = "{name}"
    def __init__(self, problem, optimism: float = 1.0):
        self.seen = {{arm: [optimism] for arm in range(problem.arms)}}
    def select(self, t, rng):
        return max(self.seen, key=lambda arm: sum(self.seen[arm]) / len(self.seen[arm]))
    def update(self, arm, reward):
        self.seen[arm].append(reward)
"""


def installed(name, source):
    """The environment of a process in which a package with a banditbench entry point is installed."""
    write_plugin(f"site/{name}.py", source)
    write(f"site/{name}-1.2.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
    write(f"site/{name}-1.2.dist-info/entry_points.txt", f"[banditbench]\n{name} = {name}\n")
    return {"PYTHONPATH": str(Path("site").resolve())}


def test_a_loose_file_by_option_and_from_a_suite():
    write_plugin("work/my.py", GREEDY.format(name="mine"))
    printed = cli("suite", "run", write_suite(), "--plugin", "work/my.py", "--add", "mine[optimism=2]")
    assert "ran interpreted: mine[optimism=2]" in printed
    named = banditbench.run(write_suite("work/s.toml", '["mine[optimism=2]"]', top='plugins = ["my.py"]'))
    assert_same_numbers(named, banditbench.load("results/small.nc").sel(policy=named.policy))


@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_a_class_in_a_script_without_a_main_guard_uses_worker_processes(method):
    script = f"""
import multiprocessing, os, pathlib, time, banditbench
multiprocessing.set_start_method("{method}")
class Marker(Policy):
    name = "marker"
    def select(self, t, rng):
        if t == 1:
            pathlib.Path(f"{{os.getpid()}}.pid").touch()
            time.sleep(0.1)
        return 1
results = banditbench.run("{write_suite(runs=16)}", policies=[Marker, "fixed[arm=1]"], jobs=2, cache=False)
assert (results.total_reward[0, 0] == results.total_reward[0, 1]).all()
assert not pathlib.Path(f"{{os.getpid()}}.pid").exists()
"""
    subprocess.run([sys.executable, write_plugin("script.py", script)], check=True)
    assert len(list(Path().glob("*.pid"))) == 2


def test_a_compiled_class_in_a_script_may_unpickle_an_object_of_that_script():
    script = f"""
import pathlib, pickle, banditbench
class Model:
    arm = 2
pathlib.Path("model.pickle").write_bytes(pickle.dumps(Model()))
class Loaded(Policy):
    name = "loaded"
    compiled = True
    def __init__(self, problem):
        self.arm = pickle.loads(pathlib.Path("model.pickle").read_bytes()).arm
    def select(self, t, rng):
        return self.arm
results = banditbench.run("{write_suite()}", policies=[Loaded])
assert results.engine == "compiled" and (results.pulls.sel(arm=2) == 300).all()
"""
    subprocess.run([sys.executable, write_plugin("script.py", script)], check=True)


def test_a_class_with_no_source_plays_interpreted_and_says_why():
    cell = {"__name__": "__main__"}
    source = "class Cell(Policy):\n name='cell'\n compiled=True\n def select(self, t, rng): return t % 3"
    exec(f"from banditbench import Policy\n{source}", cell)
    results = run(SWITCH, [cell["Cell"]])
    assert "define it in a file or a notebook" in results.reason.item() and (results.pulls == 100).all()


@pytest.mark.slow
@pytest.mark.parametrize("kind", [[], ["--environment"]])
def test_a_new_package_installs_and_passes_its_own_tests(kind):
    cli("plugin", "new", "my-idea", *kind)
    assert "already exists" in cli("plugin", "new", "my-idea", status=2)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", "site", "./my-idea"]
    subprocess.run(pip, check=True, capture_output=True)
    env = {"PYTHONPATH": str(Path("site").resolve())}
    subprocess.run([sys.executable, "-m", "pytest", "-q", "my-idea"], check=True, env={**os.environ, **env})
    target = ["my-idea"] if kind else [write_suite(), "--add", "my-idea"]
    printed = cli("suite", "run", *target, "--runs", "2", "-o", "a.nc", env=env)
    assert "my-idea" in printed and "interpreted" not in printed
    assert "banditbench-my-idea" in banditbench.load("a.nc").attrs["versions"]


def test_a_broken_plugin_is_listed_and_breaks_nothing_else():
    env = installed("broken", "import a_module_that_is_absent")
    assert "the plugin broken is broken: ModuleNotFoundError" in cli("list", env=env)
    cli("suite", "run", write_suite(), env=env)
    assert "a_module_that_is_absent" in cli("suite", "run", "small.toml", "--add", "its-policy", status=2, env=env)
    write("typo.py", "class Mine(:")
    assert "typo.py: it failed on import: SyntaxError" in cli(
        "suite", "run", "small.toml", "--plugin", "typo.py", status=2
    )


def test_two_plugins_that_claim_one_name_are_refused():
    env = installed("rival", GREEDY.format(name="ucb1"))
    assert "claimed by both banditbench (Ucb1) and rival (Greedy)" in cli(
        "suite", "run", write_suite(), status=2, env=env
    )
    files = [write_plugin(name, GREEDY.format(name="mine")) for name in ("a.py", "b.py")]
    with pytest.raises(InputError, match=r"both a\.py .* and b\.py"):
        run(SWITCH, ["mine"], plugins=files)


FAULTY = """
class Faulty(Policy):
    name = "faulty"
    compiled = {compiled}
    def __init__(self, problem):
        self.t, self.values = 0, np.zeros(3)
    def select(self, t, rng):
        self.t = t
        if t == 270:
            {fault}
        return np.argmax(self.values)
"""


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise ValueError('oops')", "ValueError: oops (my.py, line 13)"),
        ("return 3", "chose the arm 3"),
        ("return -1", "chose the arm -1"),
        ("self.values[1] = np.nan", "a field of the policy has become NaN"),
    ],
)
def test_a_faulty_plugin_fails_its_own_pair_and_the_rest_is_saved(fault, cause, compiled):
    write_plugin("my.py", FAULTY.format(fault=fault, compiled=compiled))
    printed = cli("suite", "run", write_suite(), "--plugin", "my.py", "--add", "faulty", status=1)
    assert f"failed: faulty in switch, run 0, round 270: {cause}" in " ".join(printed.split())
    results = banditbench.load("results/small.nc").squeeze()
    assert results.status.values.tolist() == ["ok", "ok", "failed"]
    assert results.final_regret.count("run").values.tolist() == [4, 4, 0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("return math.nan", "chose the arm nan"),
        ("return 1.5", "chose the arm 1.5"),
        ("return None", "chose the arm None"),
        ("raise SystemExit", "SystemExit"),
        ("import os; os._exit(3)", "its worker process died with status 3"),
    ],
)
def test_other_faults_are_named(fault, cause):
    results = run(SWITCH, ["faulty"], plugins=write_plugin("my.py", FAULTY.format(fault=fault, compiled=False)))
    assert results.status.item() == "failed" and cause in results.reason.item()


class Ladder(Environment):
    """Arm i pays i, and regret is the squared shortfall."""

    name = "ladder"
    metric_names = ("top_plays",)

    def __init__(self, horizon, arms: int = 3, breaks_at: int = 0):
        self.problem = Problem(arms=arms, horizon=horizon, reward_range=(0, arms))
        self.log, self.breaks_at = [], breaks_at

    def reward(self, arm, rng):
        return np.nan if len(self.log) + 1 == self.breaks_at else arm

    def regret(self, arm, reward):
        return (self.problem.arms - 1 - reward) ** 2

    def update(self, arm, reward):
        self.log.append(arm)

    def metrics(self):
        return (self.log.count(self.problem.arms - 1),)


def test_a_third_party_environment_has_its_own_regret_and_metrics():
    results = run(
        [{"environment": Ladder, "arms": 4}, UNIT_ROOT], ["fixed[arm=1]", "fixed[arm=3]", "oracle"], horizon=10
    )
    ladder = results.sel(scenario="ladder", run=0)
    np.testing.assert_array_equal([ladder.final_regret, ladder.top_plays], [[40, 0, np.nan], [0, 10, np.nan]])
    assert "best arm" in ladder.reason.values[2] and results.top_plays.sel(scenario="root").isnull().all()


def test_a_nan_reward_fails_the_pair():
    assert (
        "round 7: the environment's reward is NaN"
        in run({"environment": Ladder, "breaks_at": 7}, ["ucb1"]).reason.item()
    )


class Insider(Policy):
    name = "insider"

    def __init__(self, problem, environment):
        self.arm = int(environment.means[0].argmax())

    def select(self, t, rng):
        return self.arm


def test_a_policy_that_asks_for_the_truth_is_marked_as_an_oracle():
    assert run(SWITCH, [Insider, "wmd", "ucb1"]).oracle.values.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("body", "failed"),
    [
        ("return self.arms", "runs, with arms in range and no NaN"),
        ("return np.random.randint(self.arms)", "no global random state"),
        ("return int(np.random.default_rng().integers(self.arms))", "same seed, same run"),
        ("CALLS.append(t); return len(CALLS) // 700 % self.arms", "no state shared between runs"),
        ("return t % 2", "one arm, and a horizon of 1"),
        ("return int(1 / math.log(self.horizon)) * 0", "one arm, and a horizon of 1"),
    ],
)
def test_each_check_catches_its_fault(body, failed):
    source = f"""
        CALLS = []
        class Mine(Policy):
            name = "mine"
            def __init__(self, problem):
                self.arms, self.horizon = problem.arms, problem.horizon
            def select(self, t, rng):
                {body}
    """
    [report] = check(write_plugin("my.py", source))
    assert next(title for title, fault in report.faults.items() if fault) == failed
    assert not report.passed


def test_the_check_command_says_which_line_does_not_compile():
    write_plugin("my.py", GREEDY.format(name="mine"))
    assert "ns per round, interpreted" in cli("plugin", "check", "my.py")
    write_plugin("my.py", FAULTY.format(fault="return sorted({1: 2}, key=str)[0] * 0", compiled=True))
    printed = cli("plugin", "check", "my.py", status=1)
    assert "FAIL  compiled equals interpreted" in printed and "my.py, line 13" in printed
    assert len(printed.splitlines()) < 14
    with pytest.raises(AssertionError, match="line 13"):
        check_plugin("my.py")


@pytest.mark.parametrize("name", ["lin-ucb", "d-lin-ucb", "sw-lin-ucb"])
def test_a_built_in_that_is_newer_than_a_users_plugin_leaves_it_the_name(name):
    mine = type("Mine", (Policy,), {"name": name})
    assert Registry().add(mine)[0].item is mine


def test_a_new_environment_may_not_take_the_name_of_a_suite():
    assert "the suite name 'pricing' is taken" in cli("plugin", "new", "pricing", "--environment", status=2)
