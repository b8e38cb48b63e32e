"""Each operation that compiles gives Python's answer or stops, whatever it is given."""

import ast
import inspect
import re
from pathlib import Path

import fuzzer
import numpy as np
import pytest
import snippets
from differential import Snippets

import banditbench
from banditbench.compiler import operations
from banditbench.compiler.translation import calls
from banditbench.compiler.translation.obstacles import name_of
from banditbench.compiler.translation.table import OPERATIONS

GROUPS = snippets.EXACT | snippets.ROUNDED
OF_THE_LANGUAGE = ("arithmetic", "conversions and math", "iteration", "statements", "objects")


@pytest.mark.parametrize(
    "group", [pytest.param(each, marks=() if each in OF_THE_LANGUAGE else pytest.mark.slow) for each in GROUPS]
)
def test_machine_code_gives_pythons_answer_or_stops(group):
    tolerance = 1e-12 if group in snippets.ROUNDED else 0
    tallies = Snippets(GROUPS[group], snippets.PRELUDE).compared(range(120), tolerance)
    assert {snippet: each.fault for snippet, each in tallies.items() if each.fault} == {}
    # Stopping is never wrong, so an operation that always stopped would pass the test above.
    assert [snippet for snippet, each in tallies.items() if each.matched < each.answered / 4] == []
    assert {snippet for snippet, each in tallies.items() if not each.answered} <= snippets.ALWAYS_RAISE


def test_every_operation_has_a_snippet(monkeypatch):
    used, call = set(), calls._call_operation

    def noting(code, function, *rest):
        result = call(code, function, *rest)
        used.add(function)
        return result

    monkeypatch.setattr(calls, "_call_operation", noting)
    for group in GROUPS.values():
        Snippets(group, snippets.PRELUDE).translated()
    operations.list_all()
    unused = (each for each in OPERATIONS if each not in used)
    assert [
        name_of(each) for each in unused if not str(getattr(each, "__module__", "")).startswith("banditbench")
    ] == []


def test_a_wrong_operation_is_noticed(monkeypatch):
    operations.list_all()
    monkeypatch.setitem(OPERATIONS, np.argmax, OPERATIONS[np.argmin])
    [tally] = Snippets(["np.argmax(a)"]).compared(range(10)).values()
    assert "Python gives" in tally.fault


@pytest.mark.parametrize("seed", [0, *(pytest.param(each, marks=pytest.mark.slow) for each in (1, 2, 3))])
def test_a_random_policy_plays_alike_in_both_engines(seed):
    assert fuzzer.verdict(seed) == "equal"


def test_one_module_imports_numba():
    def imports_numba(path):
        nodes = (
            each for each in ast.walk(ast.parse(path.read_bytes())) if isinstance(each, ast.Import | ast.ImportFrom)
        )
        return any(re.match(r"(import|from) numba\b", ast.unparse(each)) for each in nodes)

    compiler = Path(inspect.getfile(banditbench)).with_name("compiler")
    assert [each.name for each in compiler.rglob("*.py") if imports_numba(each)] == ["machine.py"]
