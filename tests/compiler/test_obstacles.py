"""What does not compile is named, with advice that works."""

import subprocess
import sys
from textwrap import dedent

import pytest
from differential import Snippets
from support import SWITCH, assert_same_numbers, cli, run, write, write_plugin

from banditbench.compiler import Uncompilable
from banditbench.compiler.translation.obstacles import Obstacle
from banditbench.compiler.translation.sources import definition_of

PRELUDE = """
import enum, functools, numba, random, typing
SHARED, TABLE = [1.0], np.ones(2)
def down(n):
    return 0 if n == 0 else down(n - 1)
@functools.cache
def remembered(x):
    return x
@numba.njit
def jitted(x):
    return x
class Node:
    def __init__(self, parent):
        self.parent = parent
class Count:
    total = 0
class Scored(typing.NamedTuple):
    arm: int
    score: float
    def __lt__(self, other):
        return self.score < other.score
class Pair(typing.NamedTuple):
    first: float
    second: float = 5.0
    def __repr__(self):
        return "a pair"
class Switch(enum.Enum):
    OFF = 0
    def __bool__(self):
        return False
def second(first, then=5.0):
    return then
"""


# Each is a snippet, some words of its message, and the snippet after following that advice.
@pytest.mark.parametrize(
    ("before", "advice", "after"),
    [
        ("{i: x}[i]", "use a list or an array", "[x][i]"),
        ("len({i, j})", "use a list", "len([i, j])"),
        ("print(x)", "remove it", "x"),
        ("f'{x}'", "strings can only be compared", "word == 'mean'"),
        ("np.float32(x)", "np.float32 does not compile", "np.float64(x)"),
        ("np.zeros(2, dtype=np.int32)", "use the dtype float, int or bool", "np.zeros(2, dtype=int)"),
        ("np.random.rand()", "draw from `rng`", "rng.random()"),
        ("random.choice(xs)", "draw from `rng`", "rng.choice(xs)"),
        ("down(i)", "write it as a loop", "while i: i -= 1\ni"),
        ("remembered(x)", "remove it", "x"),
        ("jitted(x)", "remove it", "x"),
        ("SHARED.append(x)", "a copy of it", "SHARED.copy().append(x)"),
        ("TABLE[0] = x; x", "a copy of it", "TABLE.copy()[0] = x; x"),
        ("Count.total += 1; x", "keep 'total' in a field", "c = Count(); c.total += 1; x"),
        ("Node(Node(None)).parent is None", "hold positions", "[Node(-1), Node(0)][1].parent"),
        ("w = zip(xs, ys); list(w)", "make a list of it", "w = list(zip(xs, ys)); list(w)"),
        ("a[i if p else x]", "put it in int()", "a[int(i if p else x)]"),
        ("w = a if p else x; w", "give it one type, or None", "w = a if p else None; w"),
        ("w = [a]; w.append(at); w", "one dtype", "w = [a]; w.append(at.astype(float)); w"),
        (
            "w = np.array([i if p else x for _ in xs]); w /= 2; w",
            "dtype=float",
            "w = np.array([i], dtype=float); w /= 2; w",
        ),
        ("(p if q else yes) + q", "put each in int()", "int(p if q else yes) + int(q)"),
        ("xs += a; xs", "extend()", "xs.extend(a); xs"),
        ("np.where(p, x, y)", "`x if condition else y`", "x if p else y"),
        ("f = min if p else max; f(x, y)", "choose with `if`", "min(x, y) if p else max(x, y)"),
        ("np.all(e > 0 for e in xs)", "np.all(generator) does not compile", "all(e > 0 for e in xs)"),
        ("min(Scored(i, x), Scored(j, y))", "defines __lt__", "min(Pair(x, y), Pair(y, x))"),
        ("x if Switch.OFF else y", "defines __bool__", "x if p else y"),
        ("second(*xs)", "pass the list itself", "second(xs)"),
        ("Pair(*xs)", "pass the list itself", "Pair(xs[0], xs[1])"),
        (
            "c = x\ndef f(v): return v * c\nfor e in map(f, xs): c += e\nc",
            "make a list of it",
            "c = x\ndef f(v): return v * c\nfor e in list(map(f, xs)): c += e\nc",
        ),
        ("super(Node, Count()).total", "name the base class", "Count.total"),
        ("min(x, 10**30)", "such as 1e30", "min(x, 1e30)"),
        ("np.sum(a, dtype=float, initial=p, where=word)", "with these arguments", "np.sum(a)"),
    ],
)
def test_the_advice_works(before, advice, after):
    with pytest.raises(Uncompilable) as refusal:
        Snippets([before], PRELUDE).translated()
    assert [advice in each for each in refusal.value.args] == [True], refusal.value
    Snippets([after], PRELUDE).translated()


AWKWARD = """
    class Awkward(Policy):
        name = "awkward"
        compiled = True
        def __init__(self, problem):
            self.scores, self.small, self.best = {}, np.zeros(3, np.float32), None
        def select(self, t, rng):
            if self.best is None:
                self.best = self.scores.get(t, 0)
            print(end="")
            return self.best + int(self.small[0])
        def update(self, arm, reward):
            self.seen = {arm}
"""


def test_plugin_check_lists_all_obstacles_and_a_run_names_the_first():
    path = write_plugin("awkward.py", AWKWARD)
    printed = " ".join(cli("plugin", "check", path, status=1).split())
    for line, words in {12: "'scores' is a dict", 13: "print", 14: "float32", 16: "sets do not"}.items():
        assert words in printed.split(f"awkward.py, line {line}, in Awkward.")[1].split("awkward.py")[0]
    assert printed.count("awkward.py, line") == 4

    results = run(SWITCH, ["awkward"], plugins=[path])
    assert_same_numbers(results, run(SWITCH, ["awkward"], plugins=[path], compiled=False))
    reason, source = results.reason.item().splitlines()
    assert "line 12" in reason and "lists 3 more" in reason and source.strip() == "self.best = self.scores.get(t, 0)"


def test_a_file_that_has_changed_since_it_was_loaded_is_not_taken_for_the_code():
    path, scope = write("edited.py", text := "def f(x):\n    return x + 1\n"), {}
    exec(compile(text, str(path.resolve()), "exec"), scope)
    assert definition_of(scope["f"], {}).name == "f"
    write(path, text.replace("1", "1.0"))
    with pytest.raises(Obstacle, match="has changed since it was loaded"):
        definition_of(scope["f"], {})
    assert definition_of(scope["f"], {str(path.resolve()): text}).text == text


def test_each_of_several_lambdas_on_a_line_is_itself():
    prelude = "up, down, nested = lambda e: e + 1, lambda e: e - 1, (lambda: lambda e: 2 * e)()"
    [tally] = Snippets(["up(x), down(x), nested(x)"], prelude).compared(range(4)).values()
    assert tally.matched == 4 and not tally.fault


SCRIPT = """
import math
import banditbench
class Typed(banditbench.Policy):
    name, compiled = "typed", True
    def select(self, t, rng):
        return int(math.sqrt(t)) % 3
"""
REPORT = f"print(banditbench.run(dict(scenarios=[{SWITCH}]), policies=[Typed], runs=1, horizon=9).engine.item())"
AS_A_NOTEBOOK = dedent(f"""
    import ast, linecache
    cell = {SCRIPT.replace("% 3", "% 2")!r}
    linecache.cache["<cell-1>"] = len(cell), None, cell.splitlines(keepends=True), "<cell-1>"
    for statement in ast.parse(cell).body:
        exec(compile(ast.Module([statement], []), "<cell-1>", "exec"))
    {REPORT}
""")


@pytest.mark.parametrize(
    ("arguments", "piped"), [(["-c", SCRIPT + REPORT], ""), (["-"], AS_A_NOTEBOOK)], ids=["python -c", "a notebook"]
)
def test_a_class_without_a_file_compiles(arguments, piped):
    done = subprocess.run([sys.executable, *arguments], input=piped, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "compiled", done.stderr
