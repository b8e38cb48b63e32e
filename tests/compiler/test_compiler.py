"""Compiling never changes an answer silently."""

import os
import random
import traceback
from pathlib import Path

import numpy as np
import pytest
from differential import Snippets
from support import SWITCH, assert_same_numbers, cli, modes_of, run, write, write_plugin, write_suite

from banditbench import IndexPolicy, Policy

LATE = 250  # past the rounds in which compiled code is tried against the interpreter


def policy(select, update="pass", fields="pass", top="", compiled=True):
    return write_plugin(
        "mine.py",
        f"""
        {top}
        class Mine(Policy):
            name = "mine"
            compiled = {compiled}
            def __init__(self, problem):
                {fields}
            def select(self, t, rng):
                return {select}
            def update(self, arm, reward):
                {update}
        """,
    )


def played(path, **options):
    return run(SWITCH, ["mine"], plugins=[path], **options)


def assert_as_interpreted(path, engine):
    results = played(path)
    assert (results.status.item(), results.engine.item()) == ("ok", engine), results.reason.item()
    assert_same_numbers(results, played(path, compiled=False))
    return results.reason.item()


def test_a_field_that_starts_as_zero_keeps_the_floats_that_it_gains():
    fields = "self.total = 0; self.copy = 0; self.flag = False"
    update = "self.copy = self.total; self.total += 0.3 * reward; self.flag = arm"
    assert_as_interpreted(policy("int(self.copy + self.flag) % 3", update, fields), "compiled")


def test_arrays_may_be_rebound_and_allocated():
    update = "self.w[arm] += reward; self.w = self.w / self.w.sum()"
    assert_as_interpreted(policy("np.argmax(self.w * rng.random(3))", update, "self.w = np.ones(3)"), "compiled")


@pytest.mark.parametrize(
    "late",
    [
        "(t * 2**62) % 3",
        "int(4 * 2 ** (t - t - 1))",
        "int(t**8 > 0)",
        "(t << 60) % 3",
        "int(t * 1e30) % 3",
    ],
)
def test_where_machine_arithmetic_differs_pythons_answer_stands(late):
    path = policy(f"{late} if t > {LATE} else 0")
    assert f"round {LATE + 1}" in assert_as_interpreted(path, "interpreted")


@pytest.mark.parametrize(
    ("late", "cause"),
    [
        ("int(self.zeros[t])", "IndexError: index 251 is out of bounds"),
        ("int(self.zeros[-t])", "IndexError: index -251 is out of bounds"),
        ("int(1 / (t - t) > 0)", "ZeroDivisionError"),
        ("int(math.sqrt(-t) > 0)", "ValueError"),
        ("int(rng.normal(0, -1) > 0)", "ValueError"),
        ("len(self.zeros[np.ones(2, bool)])", "IndexError: boolean index"),
    ],
)
def test_what_python_refuses_is_an_error_with_its_line(late, cause):
    results = played(policy(f"{late} if t > {LATE} else 0", fields="self.zeros = np.zeros(3)"))
    assert results.status.item() == "failed"
    assert f"run 0, round 251: {cause}" in results.reason.item() and "mine.py, line 12" in results.reason.item()


@pytest.mark.parametrize(
    "late",
    [
        "int(np.argsort(self.ties)[-1]) % 3",
        "(self.ties[0] > 0) + (self.ties[1] > 0) + 0",
        "int(np.sum([0.1] * 10) == 1) + int(round(2.675 + t - t, 2) == 2.67)",
    ],
)
def test_ties_booleans_and_rounding_are_numpys_and_pythons_own(late):
    assert_as_interpreted(policy(f"{late} if t > {LATE} else 0", fields="self.ties = np.ones(40)"), "compiled")


def test_a_nan_in_an_array_of_integers_is_pythons_error():
    update = f"self.n[0] = reward if self.n[1] < {LATE} else math.nan; self.n[1] += 1"
    results = played(policy("self.n[0] % 3", update, "self.n = np.zeros(2, int)"))
    assert (
        results.status.item() == "failed" and "round 251: ValueError: cannot convert float NaN" in results.reason.item()
    )


def test_endless_recursion_is_pythons_error():
    results = played(policy(f"self.select(t, rng) if t > {LATE} else 0"))
    assert results.status.item() == "failed" and "round 251: RecursionError" in results.reason.item()


class TwoFaced(IndexPolicy):
    """Its compiled and its interpreted rule differ, as they would after a fault of the compiler."""

    name, compiled = "two-faced", True

    def __init__(self, problem):
        super().__init__(problem)
        self.sign = -1 if _is_being_interpreted() else 1

    def index(self, arm, t):
        return self.sign * self.means[arm]


def _is_being_interpreted():
    return any(frame.f_code.co_name == "_play_interpreted" for frame, _ in traceback.walk_stack(None))


@pytest.mark.parametrize("arms", [3, 100, 3000])
def test_the_trial_reaches_the_real_rule_whatever_the_number_of_arms(arms):
    scenario = {"environment": "piecewise", "means": [np.linspace(0.9, 0.1, arms).tolist()], "rewards": "beta"}
    [mode] = modes_of({"scenarios": [scenario], "policies": [TwoFaced], "horizon": 10_000})
    assert mode.engine != "compiled" and "runs differ" in mode.note


class Worded(Policy):
    name, compiled = "worded", True

    def __init__(self, problem, side="left"):
        self.side = side

    def select(self, t, rng):
        return 0 if self.side == "left" else 1 if self.side in ("middle", "centre") else 2


def test_all_values_of_a_string_share_a_program():
    policies = [{"name": Worded, "side": each} for each in ("left", "centre", "right")]
    assert len({each.spec.entry for each in modes_of({"scenarios": [SWITCH], "policies": policies})}) == 1
    assert run(SWITCH, policies).pulls.sum("run").argmax("arm").values.ravel().tolist() == [0, 1, 2]


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("draw", ["np.random.randint(3)", "int(3 * random.random())"])
def test_the_global_random_state_is_refused_and_left_alone(draw, compiled):
    before = np.random.get_state()[1:3], random.getstate()
    results = played(policy(f"{draw} if t > {LATE} else 0", top="import random", compiled=compiled), jobs=1)
    assert results.status.item() == "failed" and "global random state" in results.reason.item()
    np.testing.assert_equal((np.random.get_state()[1:3], random.getstate()), before)


def arm_played(path):
    results = played(path)
    assert results.engine.item() == "compiled", results.reason.item()
    return int(results.pulls.sum("run").argmax("arm").item())


def test_editing_the_plugin_a_helper_or_a_constant_recompiles():
    helper = "SHIFT = {}\ndef choose(arm):\n    return arm {} SHIFT\n"
    for own, shift, sign, expected in [(0, 0, "+", 0), (1, 0, "+", 1), (1, 1, "+", 2), (1, 1, "-", 0)]:
        write("helper.py", helper.format(shift, sign))
        assert arm_played(policy(f"helper.choose({own})", top="import helper")) == expected


def constant_policy(arm):
    class Same(Policy):
        name = "same"
        compiled = True

        def select(self, t, rng):
            return arm

    return Same


def test_two_classes_of_one_name_never_share_code():
    for arm in (1, 2):
        results = run(SWITCH, [constant_policy(arm)])
        assert results.engine.item() == "compiled" and (results.pulls.sel(arm=arm) == 300).all()


class Rich(IndexPolicy):
    name = "rich"
    compiled = True
    WEIGHT = 0.5

    def __init__(self, problem, mode="bold"):
        super().__init__(problem)
        self.problem, self.mode, self.notes, self.span = problem, mode, {"unused": []}, (1, 2.5)

    @property
    def bonus(self):
        return self.WEIGHT * self.problem.arms * self.span[1] if self.mode == "bold" else 0.0

    def index(self, arm, t):
        return self.means[arm] + self.bonus / self.pulls[arm] ** 3

    def update(self, arm, reward):
        super().update(arm, reward=reward / 2)
        IndexPolicy.update(self, arm, reward)


def test_inheritance_properties_constants_and_nested_objects_compile():
    results = run(SWITCH, [Rich])
    assert results.engine.item() == "compiled", results.reason.item()
    assert_same_numbers(results, run(SWITCH, [Rich], compiled=False))


@pytest.mark.slow
def test_a_corrupt_or_unwritable_code_cache_only_costs_time():
    arguments = "suite", "run", write_suite(policies='["uniform"]'), "-o", "a.nc", "--no-cache"
    expected = cli(*arguments, env={"BANDITBENCH_CACHE_DIR": "cache"})
    [entry] = Path("cache/code").iterdir()
    content = entry.read_bytes()
    entry.write_bytes(content[:300] + os.urandom(500) + content[800:])
    for folder, notice in {"cache": "is damaged", "small.toml/cache": "not cached: cannot write"}.items():
        printed = cli(*arguments, env={"BANDITBENCH_CACHE_DIR": folder})
        assert printed.startswith(expected) and notice in printed
    assert "interpreted" not in expected


@pytest.mark.parametrize("setting", ["NUMBA_BOUNDSCHECK=0", "NUMBA_DISABLE_JIT=1"])
@pytest.mark.slow
def test_the_users_settings_of_numba_do_not_reach_the_compiler(setting):
    plugin = policy(f"int(self.zeros[t] > 9) if t > {LATE} else 0", fields="self.zeros = np.zeros(299)")
    arguments = "suite", "run", write_suite(policies='["mine"]'), "--plugin", plugin, "--horizon", "298"
    env = dict([setting.split("=")], BANDITBENCH_CACHE_DIR="cache")
    assert "interpreted" not in cli(*arguments, env=env)
    assert "round 299: IndexError" in cli(*arguments[:-2], env=env, status=1)


def test_functions_that_differ_only_in_what_they_call_share_a_form():
    def forms(body):
        prelude = f"def inner(x): return {body}\ndef outer(x): return inner(x) + 1"
        functions = Snippets(["outer(x)"], prelude).translated()[0].with_callees()
        return [
            next((each.name, each.form) for each in functions if each.name.startswith(name))
            for name in ("inner_", "outer_")
        ]

    (inner, outer), (other_inner, other_outer) = forms("x + x"), forms("x * x")
    assert inner[1] != other_inner[1] and outer[1] == other_outer[1] and outer[0] != other_outer[0]
