"""Writes random policies from the operations and the kinds of fields that compile, and plays each in both engines.

Every value that a policy works out goes into a checksum, which chooses its arm, so the last bit of any shows in the
result. There is no trial and no replay here. For a long run: python tests/compiler/fuzzer.py FIRST_SEED END_SEED
"""

import random
import re
import sys
from collections import Counter

import numpy as np
from differential import module_of

from banditbench.compiler import kernels
from banditbench.execution import compiling
from banditbench.execution.local import LocalExecutor
from banditbench.execution.parcels import Parcel
from banditbench.execution.playing import INTERPRETER, Mode, play_block
from banditbench.execution.survey import survey_of
from banditbench.execution.tasks import attempt
from banditbench.model.status import Engine
from banditbench.registry.catalogue import Registry
from banditbench.simulation.outcomes import Failure
from banditbench.simulation.progress import new_flags
from banditbench.suite.plan import SuiteOptions, make_plan

HORIZON, LATE = 320, 260

PRELUDE = """
import copy, math
from collections import deque
from dataclasses import dataclass, field
import numpy as np
from banditbench import Policy

def tame(x):
    return x if abs(x) < 50 else 0.25

class Tally:
    def __init__(self, size, start=0):
        self.total, self.sums, self.last = start, np.zeros(size), None
    def add(self, arm, x):
        self.total = tame(self.total + x)
        self.sums[arm] += 1
        self.last = x
    @property
    def level(self):
        return self.total / (1 + self.sums.sum()) if self.last is not None else 0

class Halving(Tally):
    def add(self, arm, x):
        super().add(arm, x / 2)

@dataclass
class Note:
    when: int
    value: float = 0.0
    earlier: list = field(default_factory=list)
"""

# A capital letter in angle brackets is a hole: F a real number, I a whole one, A an arm, B a truth, V a vector with
# an element for each arm, and L a list that is not empty.
EXPRESSIONS = {
    "F": """
        <F> + <F> # <F> - <I> # <F> * <F> # <I> / (1 + <A>) # <F> / (0.5 + abs(<F>)) # <F> // 0.3 # <F> % 0.7 # -<F>
        float(tame(<F>)) ** 2 # abs(float(<F>)) ** 0.3 # 2 ** -int(<A>)
        math.sqrt(abs(<F>)) # np.log(1 + abs(<F>)) # np.exp(-abs(<F>))
        math.tanh(<F>) # min(<F>, <F>) # max(<F>, 0) # np.maximum(<F>, <I>) # <F> if <B> else <I> # <F> or <F>
        float(<B>) # round(float(<F>), 2) # np.round(<F>, 1) # np.clip(<F>, 0, 1) # <V>[<A>] # <V>.sum() # <V> @ <V>
        np.mean(<V>) # <V>.max() # np.std(<V>) # <L>[-1] # sum(float(e) for e in <L>) # max(<L>) # np.mean(<L>)
        sorted(<L>)[0] # min(<L>, key=abs)
        np.median(<V>) # np.linalg.solve(np.eye(self.k) + np.diag(<V> ** 2), <V>)[0]
        rng.normal(<F>, 2) # rng.beta(0.5 + abs(<F>), 1 + <A>) # rng.choice(<V>) # rng.gamma(1 + <A>)
    """,
    "I": """
        <I> + <I> # <I> * <A> # <I> // (1 + <A>) # <I> % 7 # <I> >> 1 # <I> ^ <A> # int(<B>) + int(<B>) # int(tame(<F>))
        len(<L>) # round(tame(<F>)) # math.floor(tame(<F>)) # (<V> > <F>).sum() # sum(1 for e in <L> if e > <F>)
        2 ** <A> % 100 # rng.binomial(9, 0.4) # rng.integers(-3, 9) # np.searchsorted(np.sort(<V>), <F>) # <A>
    """,
    "A": """
        <I> % self.k # np.argmax(<V>) # <V>.argmin() # np.argsort(<V>)[-1] # rng.integers(self.k)
        max(range(self.k), key=lambda e: (e * t) % 5) # rng.choice(np.flatnonzero((w := <V>) == w.max()))
    """,
    "B": """
        <F> < <F> # <I> == <I> # 0 < <F> <= <I> # not <B> # <B> and <B> # <B> or <B> # (<V> > <F>).any() # <A> in (0, 2)
        any(e > <F> for e in <L>) # np.isclose(<F>, <F>) # rng.random() < 0.3 # (<A>, <F>) < (<A>, <F>)
    """,
    "V": """
        <V> + <V> # <V> * <F> # <F> - <V> # <V> / (1 + <V> ** 2) # np.sqrt(np.abs(<V>)) # np.tanh(<V>) # <V>[::-1]
        np.where(<V> > <F>, <V>, <F>) # np.cumsum(<V>) # np.sort(<V>) # np.roll(<V>, <I>) # np.minimum(<V>, <F>)
        np.outer(<V>, <V>).sum(axis=0) # np.outer(<V>, <V>).T.mean(axis=1) # np.append(<V>, <F>)[1:] # rng.normal(<V>)
        np.array([float(e * f) for e, f in enumerate(<V>)]) # <V>[rng.permutation(self.k)] # (<V> > <F>) * 1.0
    """,
    "L": """
        [<F>, <F>] # <L> + <L> # <L>[-3:] # [e * <F> for e in <L>] # <V>.tolist() # sorted(<L>, reverse=True)
        [e - f for e, f in zip(<L>, reversed(<L>))] # [e for e in <L> if e > <F>] + [0.5] # [<F>] * (1 + <A>)
    """,
}
LEAVES = {
    "F": "x # y # self.reward # 0.1 # 2.5 # rng.random()",
    "I": "t # n # 3 # 0",
    "A": "self.arm # 0 # t % self.k",
    "B": f"t % 3 == 0 # t > {LATE} # self.reward > 0.5 # x > y",
    "V": "v # np.arange(self.k) / 3 # rng.random(self.k)",
    "L": "[x, 0.5] # items",
}
STATEMENTS = """
    x = tame(<F>) # y = tame(y + <F>) # x, y = y, tame(<F>) # n = <I> % 1000 # n += int(<B>) # v = np.tanh(<V>)
    v[<A>] = tame(<F>) # v *= 0.5 # v[1:] += v[:-1] / 4 # v[v > <F>] = 0.1 # items = [tame(e) for e in <L>][:5]
    self.note(<F>) # self.note(<I>) # self.note(<V>[<A>]) # self.note(<L>[0]) # self.note(<A>) # self.note(<B>)
"""

# How __init__ sets a kind of field; the leaves that read it; and the statements that change it.
FIELDS = [
    ("self.total = 0", {"F": "self.total"}, "self.total = tame(self.total + <F>) # self.total = <I> % 9"),
    ("self.count, self.flag = 0, False", {"I": "self.count", "B": "self.flag"}, "self.count += 1 # self.flag = <B>"),
    ("self.mode = 'calm'", {"B": "self.mode == 'calm'"}, "self.mode = 'wild' if <B> else 'calm'"),
    ("self.w = np.ones(k)", {"V": "self.w"}, "self.w = np.tanh(<V>) # self.w *= 0.9 # self.w[<A>] += 1 # v = self.w"),
    ("self.p = None", {"V": "(v if self.p is None else self.p)"}, "self.p = np.tanh(<V>) # self.p = None"),
    ("self.hits = np.zeros(k, int)", {"I": "self.hits[self.arm]"}, "self.hits[<A>] += 1 # self.hits //= 2"),
    (
        "self.m = np.eye(k).T * 2",
        {"V": "self.m[0] # self.m[:, -1]"},
        "self.m += self.m.T; self.m /= 3 # self.m[<A>] = v",
    ),
    ("self.both = (np.zeros(k), np.ones(k))", {"V": "self.both[t % 2]"}, "self.both[0][<A>] += 0.5"),
    ("self.grown = np.array([])", {"F": "self.grown.sum()"}, "self.grown = np.append(self.grown, tame(<F>))[-40:]"),
    ("self.seen = [0]", {"L": "self.seen[-4:]"}, "self.seen.append(tame(<F>)) # self.seen = self.seen[-9:]"),
    ("self.recent = deque([0.5], maxlen=6)", {"L": "list(self.recent)"}, "self.recent.append(tame(<F>))"),
    (
        "self.rows = [[] for _ in range(k)]",
        {"I": "len(self.rows[self.arm])", "L": "(self.rows[0][-3:] or [1.0])"},
        "self.rows[<A>].append(tame(<F>)) # self.rows[<A>] = [] # self.rows.reverse()",
    ),
    (
        "self.one = Tally(k)",
        {"F": "self.one.level", "V": "self.one.sums"},
        "self.one.add(<A>, <F>) # self.one = Halving(self.k, tame(<F>)) # self.one.total = 1",
    ),
    (
        "self.many = [Tally(k, e) for e in range(k)]",
        {"F": "max(self.many, key=lambda e: e.level).total # self.many[self.arm].level"},
        "self.many[<A>].add(<A>, <F>) # self.many[<A>] = Tally(self.k) # self.many.append(self.many.pop(0))",
    ),
    (
        "self.notes = []",
        {"F": "sum(float(e.value) for e in self.notes)", "I": "sum(len(e.earlier) for e in self.notes)"},
        "self.notes.append(Note(t, tame(<F>))) # self.notes = [e for e in self.notes if e.when > t - 9]"
        " # self.notes and self.notes[-1].earlier.append(x)",
    ),
    ("pass", {"F": "getattr(self, 'later', 0.5)"}, "self.later = tame(<F>)"),
    # Compiled code stops if it is to restore what is shared, so these two come last and are drawn less often.
    ("self.first = self.second = np.zeros(k)", {"V": "self.second"}, "self.first[<A>] += 1"),
    ("self.table = np.ones((2, k)); self.row = self.table[1, ::-1]", {"V": "self.table[1]"}, "self.row[<A>] += 1"),
]


def _choices(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" # ")]


class Author:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.restarts = seed % 2 == 1
        self.fields = self.random.sample(FIELDS[:-2] if self.restarts else FIELDS, 5)
        self.leaves = {kind: _choices(text) for kind, text in LEAVES.items()}
        self.changes = [each for _, _, changes in self.fields for each in _choices(changes)]
        for _, leaves, _ in self.fields:
            for kind, text in leaves.items():
                self.leaves[kind] += _choices(text) * 2

    def filled(self, template, depth, is_nested=False):
        is_nested = is_nested or " for " in template or "lambda" in template

        def hole(match):
            options = self.leaves[match[1]]
            if self.random.random() < 0.4 * depth:
                options = [each for each in _choices(EXPRESSIONS[match[1]]) if not (is_nested and ":=" in each)]
            return f"({self.filled(self.random.choice(options), depth - 1, is_nested)})"

        return re.sub("<([A-Z])>", hole, template)

    def block(self, length, depth, in_loop=False):
        return [line for _ in range(length) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        draw = self.random.random()
        if in_loop and draw < 0.1:
            return [self.filled(f"if <B>: {self.random.choice(['break', 'continue'])}", 1)]
        if depth == 0 or draw < 0.75:
            simple = self.changes if self.random.random() < 0.45 else _choices(STATEMENTS)
            return [self.filled(self.random.choice(simple), 2)]
        head = self.random.choice(["if <B>:", f"if t > {LATE}:", "for _ in range(<A> % 3):", "for y in items[:2]:"])
        lines = [self.filled(head, 1), *_indented(self.block(2, depth - 1, in_loop or head.startswith("for")))]
        return lines + ["else:", *_indented(self.block(1, depth - 1, in_loop))] * (self.random.random() < 0.4)

    def source(self):
        reads = [f"self.note({leaf})" for _, leaves, _ in self.fields for leaf in _choices(leaves.get("F", ""))]
        select = [
            "x, y, n, v, items = 0, self.reward, 1, np.zeros(self.k), [0.25]",
            *self.block(9, 2),
            *reads,
            "self.note(x + y + n + v.sum() + items[0])",
            "return self.checksum % self.k",
        ]
        body = [
            'name, compiled = "fuzzed", True',
            "def __init__(self, problem):",
            *_indented(["k = self.k = problem.arms", "self.checksum, self.arm, self.reward = 0, 0, 0.0"]),
            *_indented([start for start, _, _ in self.fields]),
            "def note(self, number):",
            "    self.checksum = (31 * self.checksum + int(abs(float(tame(number))) * 2.0**55 % 1009)) % 1000003",
            "def update(self, arm, reward):",
            "    self.arm, self.reward = arm, reward",
            "def select(self, t, rng):",
            *_indented(select),
        ]
        return "\n".join([PRELUDE, "class Fuzzed(Policy):", *_indented(body), ""])


def _indented(lines):
    return [f"    {line}" for line in lines]


def verdict(seed):
    """ "equal", "both fail", or "stopped: " and the reason. Raises AssertionError if the engines differ."""
    author, registry = Author(seed), Registry()
    source = author.source()
    registry.add(module_of(source).Fuzzed)
    means = np.random.default_rng(seed).uniform(size=(4, [3, 5, 12][seed % 3])).tolist()
    policy = "restart-oracle[base=fuzzed]" if author.restarts else "fuzzed"
    suite = {"policies": [policy], "scenarios": [{"environment": "piecewise", "means": means}]}
    with LocalExecutor(1, in_process=True) as executor:
        [planned] = survey_of(make_plan(suite, SuiteOptions(horizon=HORIZON), registry), executor).playable
    parcel, flags = Parcel(planned.pair), new_flags()
    spec = compiling.kernel_spec(flags, parcel, Engine.COMPILED)
    spec = spec if seed % 4 < 2 else spec.for_any_size()
    built = compiling.compile_kernels(flags, parcel, Engine.COMPILED, [spec], {})
    if not isinstance(built, list):
        return f"refused: {built[0]}"
    modes = Mode(Engine.COMPILED, spec, built[0]), INTERPRETER
    fast, plain = (attempt(flags, play_block, parcel, range(2), mode) for mode in modes)
    kernels.load.cache_clear()
    if isinstance(fast, Failure):
        return "both fail" if isinstance(plain, Failure) else f"stopped: {fast.cause}"
    assert not isinstance(plain, Failure), f"seed {seed}: only Python fails, in {plain}\n{source}"
    for name, expected in plain.arrays.items():
        np.testing.assert_array_equal(fast.arrays[name], expected, f"seed {seed}: {name}\n{source}")
    return "equal"


if __name__ == "__main__":
    verdicts = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        verdicts[(found := verdict(seed)).partition(":")[0]] += 1
        print(seed, found, flush=True)
    print(dict(verdicts))
