"""What several test files share."""

import csv
import io
import json
import math
import os
import signal
import subprocess
import sys
import warnings
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from textwrap import dedent
from unittest.mock import patch

import numpy as np
import pytest
import xarray as xr
from scipy.optimize import brentq
from scipy.special import rel_entr

import banditbench
from banditbench.accessor import for_users
from banditbench.cli import main
from banditbench.execution.local import LocalExecutor
from banditbench.execution.modes import ModeChooser
from banditbench.execution.survey import survey_of
from banditbench.suite.plan import SuiteOptions, make_plan

ROOT = Path(__file__).parent.parent
SWITCH = {"name": "switch", "environment": "piecewise", "means": [[0.9, 0.2, 0.5], [0.1, 0.8, 0.5]]}
UNIT_ROOT = {"name": "root", "environment": "autoregressive", "coefficients": [[1, 0.3, 0.7], [1, 0.505, 0.495]]}
HOSTILE = ["<script>alert(1)</script>", "$a_b$ & 5%", "[red]x[/red]", "=1+1", "_Γάμμα|ж"]
NUMBERS = ["regret", "final_regret", "total_reward", "pulls"]
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")
IMPORTS = "import math\nimport numpy as np\nfrom banditbench import *\n"


def run(scenarios, policies, horizon=300, runs=4, suite=(), **options):
    """Play some scenarios afresh. Failures show in the dataset, so their warnings are not needed."""
    scenarios = [scenarios] if isinstance(scenarios, dict) else scenarios
    table = {"scenarios": scenarios, "policies": policies, "horizon": horizon, "runs": runs, **dict(suite)}
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return banditbench.run(table, **{"cache": False, **options})


def results_of(regrets, policies=None, claims=(), **labels):
    """A result that holds these final regrets, which lie along scenario, policy and run."""
    regrets = np.array(regrets, float)
    scenarios, count, runs = regrets.shape
    names = np.array(policies or [chr(ord("a") + j) for j in range(count)], object)
    coordinates = {
        "scenario": np.array([f"s{i}" for i in range(scenarios)], object),
        "horizon": ("scenario", [1] * scenarios),
        "policy": names,
        "algorithm": ("policy", names),
        "oracle": ("policy", names == "oracle"),
        "run": np.arange(runs),
        **labels,
    }
    variables = {
        "final_regret": (("scenario", "policy", "run"), regrets),
        "told": (("scenario", "policy"), np.full((scenarios, count), "", object)),
    }
    return for_users(xr.Dataset(variables, coordinates, {"suite": json.dumps({"claims": list(claims)})}))


def surveyed(suite):
    with LocalExecutor(1) as executor:
        return survey_of(make_plan(suite, SuiteOptions()), executor)


def modes_of(suite):
    survey = surveyed(suite)
    with LocalExecutor(1) as executor:
        pairs = [each.pair for each in survey.playable]
        return ModeChooser(executor, survey.scenarios).modes(pairs, [0] * len(pairs))


def assert_same_numbers(one, other):
    names = [name for name, each in one.data_vars.items() if "run" in each.dims]
    assert set(NUMBERS) <= set(names)
    for name in names:
        np.testing.assert_array_equal(one[name].values, other[name].values, err_msg=name)


def command(*arguments):
    return [sys.executable, "-m", "banditbench", *map(str, arguments)]


@contextmanager
def started(arguments, **options):
    """A process that is killed when the block ends, so that a failing test does not wait for it."""
    if os.name != "nt":  # a shell's background jobs inherit an order to ignore Ctrl-C
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def cli(*arguments, status=0, env=()):
    """Run the real command, and return all that it printed."""
    if arguments[0] in ("results", "report") and not env and not {"--plugin", "rerun"} & set(arguments):
        return _in_this_process(arguments, status)
    done = subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", env={**os.environ, **dict(env)})
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def _in_this_process(arguments, status):
    """For commands that run no plugin of a user's. A new process would spend most of its time on imports."""
    printed = io.StringIO()
    with (
        patch("sys.argv", ["banditbench", *map(str, arguments)]),
        redirect_stdout(printed),
        redirect_stderr(printed),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    assert (stop.value.code or 0) == status, printed.getvalue()
    return printed.getvalue()


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text), encoding="utf-8")
    return path


def write_plugin(name, text):
    return write(name, IMPORTS + dedent(text))


def write_suite(name="small.toml", policies='["ucb1", "uniform"]', horizon=300, runs=4, top=""):
    scenario = 'name = "switch"\nenvironment = "piecewise"\nmeans = [[0.9, 0.2, 0.5], [0.1, 0.8, 0.5]]\n'
    return write(name, f"horizon = {horizon}\nruns = {runs}\npolicies = {policies}\n{top}\n[[scenarios]]\n{scenario}")


def reference(name):
    with (ROOT / "tests/data" / name).open() as file:
        return list(csv.DictReader(file))


def near_their_references(results, tolerance):
    """For each `equals` number of a suite, whether the mean is within four standard errors and `tolerance` of it."""
    found = []
    for claim in (each for each in json.loads(results.attrs["suite"])["claims"] if "equals" in each):
        [policy] = claim["policy"]
        for scenario in (each for each in claim["scenarios"] if each in results.scenario and policy in results.policy):
            values = results[claim.get("metric", "final_regret")].sel(scenario=scenario, policy=policy)
            target, spread = (claim.get(key, 0) for key in ("equals", "spread"))
            target, spread = (each[scenario] if isinstance(each, dict) else each for each in (target, spread))
            found.append(bool(abs(values.mean() - target) <= tolerance * target + 4 * spread / values.count() ** 0.5))
    return found


def script(policy, rewards, seed=0):
    """Play a policy on a table of rewards. Before each update, yield t, its arm and the history so far."""
    rng, history = np.random.default_rng(seed), []
    for t, row in enumerate(rewards, 1):
        arm = policy.select(t, rng)
        yield t, arm, history
        policy.update(arm, float(row[arm]))
        history.append((arm, float(row[arm])))


def rewards_of(history, arm):
    return [reward for played, reward in history if played == arm]


def coin_flips(means, rounds, seed=0):
    """Bernoulli rewards whose means swap halfway."""
    table = np.where(np.arange(rounds)[:, None] < rounds // 2, means, means[::-1])
    return (np.random.default_rng(seed).random(table.shape) < table).astype(float)


def kl(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def kl_index(mean, divergence):
    top = 1 - 1e-16
    return (
        1.0
        if mean >= top or kl(mean, top) <= divergence
        else brentq(lambda u: kl(mean, u) - divergence, mean, top, xtol=1e-15)
    )


def tallies(history, weights):
    arms, rewards = np.array([arm for arm, _ in history], int), np.array([reward for _, reward in history])
    return np.bincount(arms, weights, 3), np.bincount(arms, weights * rewards, 3)


def assert_highest_bound(arm, counts, sums, level, width=None):
    """`width` is that of Hoeffding's bound; None asks for the kl bound."""
    indices = [
        math.inf if n == 0 else kl_index(s / n, f / n) if width is None else s / n + width * math.sqrt(f / n)
        for n, s, f in zip(counts, sums, np.broadcast_to(level, len(counts)), strict=True)
    ]
    assert indices[arm] >= max(indices) - 1e-9
