"""Runs snippets of Python both ways, as machine code and in the interpreter, on the same awkward values.

A snippet is some statements and a last expression, with `;` or a new line between them. Its free names are `INPUTS`.
"""

import ast
import copy
import gc
import linecache
import math
import sys
import warnings
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from types import ModuleType

import numpy as np

from banditbench.compiler import backend, frontend, machine, plain
from banditbench.compiler.layout import UNPINNED, Layout, token_of
from banditbench.compiler.operations import bits
from banditbench.compiler.operations.delegating import in_the_interpreter
from banditbench.compiler.reach import reach_from, reach_of
from banditbench.compiler.translation import objects, types
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.iteration import for_each
from banditbench.compiler.translation.loading import Loader
from banditbench.compiler.translation.obstacles import Unreachable
from banditbench.compiler.translation.program import Program
from banditbench.compiler.translation.statements import translate_function
from banditbench.simulation import streams

AWKWARD_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 0.1, 2.5, 2.675, -1.5, 1e-300, 1e300, 2.0**53, 1e19, 710.0, 0.001]
AWKWARD_FLOATS += [math.inf, -math.inf, math.nan]
AWKWARD_INTEGERS = [0, 1, -1, 2, -2, 63, 64, 2**31, 2**32, 2**32 + 1, 2**53 + 1, 2**62, 2**63 - 1, -(2**63)]


class Sampler:
    """One set of values. Half of the sets are tame, so that every snippet also gets as far as an answer."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.wildness = [0, 0, 0.15, 0.6][seed % 4]
        self.has_ties = seed % 3 == 0
        self.size = int(self.rng.choice([1, 2, 3, 3, 4, 5, 9, 20, 150 if seed % 5 == 0 else 4]))

    def is_wild(self):
        return self.rng.random() < self.wildness

    def pick(self, values):
        return values[self.rng.integers(len(values))]

    def real(self):
        if self.is_wild():
            return self.pick(AWKWARD_FLOATS)
        return self.pick([0.1, 0.5, 1.0]) if self.has_ties else float(self.rng.uniform(-self.wildness, 1.2))

    def integer(self):
        return self.pick(AWKWARD_INTEGERS) if self.is_wild() else int(self.rng.integers(1, 6))

    def small(self):
        return int(self.rng.integers(-7, 8) if self.is_wild() else self.rng.integers(min(self.size, 4)))

    def flag(self):
        return bool(self.rng.integers(2))

    def length(self):
        return self.pick([0, 0, 1, 2]) if self.is_wild() else self.size

    def many(self, one):
        return [one() for _ in range(self.length())]

    def matrix(self):
        shape = min(self.length(), 20), min(self.length(), 20)
        return np.array([self.real() for _ in range(math.prod(shape))]).reshape(shape)


INPUTS = {
    "x y z": Sampler.real,
    "u v": lambda s: np.float64(s.real()),
    "big huge": Sampler.integer,
    "long": lambda s: np.int64(s.integer()),
    "i j": Sampler.small,
    "k": lambda s: np.int64(s.small()),
    "p q": Sampler.flag,
    "yes no": lambda s: np.bool_(s.flag()),
    "a b": lambda s: np.array(s.many(s.real), float),
    "counts": lambda s: np.array(s.many(s.integer), np.int64),
    "at": lambda s: np.array(s.many(s.small), np.int64),
    "mask other": lambda s: np.array(s.many(s.flag), bool),
    "M N": Sampler.matrix,
    "xs ys": lambda s: s.many(s.real),
    "ns": lambda s: s.many(s.small),
    "pairs": lambda s: s.many(lambda: (s.real(), s.small())),
    "window": lambda s: deque(s.many(s.real), maxlen=s.pick([None, 0, 3, 200])),
    "word": lambda s: s.pick(["mean", "max", ""]),
}
MAKERS = {name: make for names, make in INPUTS.items() for name in names.split()}
IMPORTS = """
import bisect, copy, heapq, itertools, math, operator, statistics
from collections import deque
import numpy as np
from scipy import special, stats
"""


class Inputs:
    def __init__(self, seed):
        sampler = Sampler(seed)
        vars(self).update({name: make(sampler) for name, make in MAKERS.items()})


class NoRecorder:
    arms = 0


def module_of(source):
    """A module that has a source, as the compiler needs."""
    name = f"snippets_{len(linecache.cache)}_{abs(hash(source))}"
    module = sys.modules[name] = ModuleType(name)
    linecache.cache[f"<{name}>"] = len(source), None, source.splitlines(keepends=True), f"<{name}>"
    exec(compile(source, f"<{name}>", "exec"), vars(module))
    return module


def _function(number, snippet):
    *statements, last = (tree := ast.parse(snippet)).body
    names = {each.id for each in ast.walk(tree) if isinstance(each, ast.Name)}
    lines = [line for each in [*statements, ast.Return(last.value)] for line in ast.unparse(each).splitlines()]
    return f"def case_{number}({', '.join(sorted(names & {*MAKERS, 'rng'}))}):\n    " + "\n    ".join(lines)


received = []


def receive(classes, value):
    received.append((classes, np.array(value)))
    return 0


def _export(code, value):
    """Sends the numbers in a value to `receive`, in the order of `_flattened`."""
    value = code.at_run_time(value)
    match value.type:
        case types.Optional():
            is_none = code.let(types.BOOL, f"{value} is None")
            code.branch(is_none, lambda: _export(code, types.NO_VALUE), lambda: _export(code, code.present(value)))
        case types.Tuple():
            for each in code.members(value):
                _export(code, each)
        case types.List():
            _export(code, apply(code, len, value))
            for_each(code, value, lambda item: _export(code, item), ())
        case types.Constant(None):
            apply(code, in_the_interpreter, "differential:receive", "NoneType", 0)
        case _:
            held = value.type.item if isinstance(value.type, types.Array) else value.type
            classes = " ".join(_name(each) for each in held.classes)
            value = value.as_type(types.INT) if isinstance(held, types.Token) else value
            apply(code, in_the_interpreter, "differential:receive", classes, value)
    return types.NO_VALUE


def _name(cls):
    return f"np.{cls.__name__}" if issubclass(cls, np.generic) else cls.__name__


def _flattened(value):
    if isinstance(value, list | deque):
        yield "int", len(value)
    if isinstance(value, list | deque | tuple):
        yield from (part for each in value for part in _flattened(each))
    elif value is None or isinstance(value, str | Enum):
        yield _name(type(value)), 0 if value is None else token_of(value)
    else:
        yield _name(value.dtype.type if isinstance(value, np.ndarray) else type(value)), value


@dataclass
class Tally:
    """Of one snippet's inputs: how often Python answered, how often machine code did too, and what went wrong."""

    answered: int = 0
    matched: int = 0
    fault: str = ""


class Snippets:
    def __init__(self, snippets, prelude=""):
        self.snippets = snippets
        module = module_of("\n".join([IMPORTS, prelude, *map(_function, range(len(snippets)), snippets)]))
        self.functions = [getattr(module, f"case_{number}") for number in range(len(snippets))]
        self.reach = reach_of()
        self.reach.names |= {*MAKERS}.union(*(reach_from(each).names for each in self.functions))

    def _layout(self, inputs):
        return Layout((inputs,), NoRecorder(), self.reach)

    def translated(self):
        """Raises Uncompilable."""
        typical = Inputs(0)
        typical.window = deque([1.0])
        layout = self._layout(typical)

        def write(code):
            address, wanted, seed = (code.parameter(types.INT, name) for name in ("slots", "snippet", "seed"))
            slots = code.primitive("at_address", types.MEMORY, address)
            loader = Loader(code, slots, layout.parts)
            inputs = loader.value(layout.roots[0], slots)
            rng = code.primitive("on_stack", types.RNG, settings=(bits.WORDS, False))
            apply(code, streams.seek, rng, seed, 0)
            for number, function in enumerate(self.functions):
                with code.block(f"if {wanted} == {number}:"), suppress(Unreachable):
                    names = function.__code__.co_varnames[: function.__code__.co_argcount]
                    given = [rng if name == "rng" else objects.read_field(code, inputs, name) for name in names]
                    # A list of each snippet's own, since what one appends would change the type of all.
                    code.program.place = number
                    given = [
                        apply(code, copy.copy, each) if isinstance(each.type, types.List) else each for each in given
                    ]
                    result = apply(code, function, *given)
                    if result.type != types.UNKNOWN:
                        _export(code, result)
                    if "rng" in names:
                        _export(code, apply(code, np.random.Generator.integers, rng, 1000, None, 3))
            loader.release()

        return frontend.until_settled(Program({}, frozenset(self.reach.names), translate_function), write), layout

    def compared(self, seeds, tolerance=0.0):
        entry, layout = self.translated()
        gc.disable()  # as in a compiler's process, where it saves a fifth of the time
        try:
            program = machine.to_llvm(entry)
        finally:
            gc.enable()
        (code,) = backend.generate(program, [(UNPINNED,) * len(layout.pins)], plain.reasons())
        kernel, tallies = backend.Kernel(code), [Tally() for _ in self.snippets]
        for seed in seeds:
            inputs = Inputs(seed)
            layout = self._layout(inputs)
            for number, (function, tally) in enumerate(zip(self.functions, tallies, strict=True)):
                received.clear()
                with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                    stopped = kernel.run(layout.slots.ctypes.data, range(number, seed))
                    if not stopped or seed % 4 < 2:  # Python may take for ever over what machine code refuses
                        self._judge(function, inputs, seed, stopped, tally, tolerance)
        return dict(zip(self.snippets, tallies, strict=True))

    def _judge(self, function, inputs, seed, stopped, tally, tolerance):
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        rng = streams.generator_at(seed, 0) if "rng" in names else None
        given = {name: rng if name == "rng" else copy.copy(getattr(inputs, name)) for name in names}
        try:
            result = function(**given)
        except Exception as error:
            fault = "" if stopped else f"Python raises {error!r}, and machine code gives {received}"
        else:
            expected = list(_flattened((result, rng.integers(1000, None, 3)) if rng else result))
            tally.answered += 1
            tally.matched += not stopped
            fault = (
                ""
                if stopped or _alike(expected, tolerance)
                else f"Python gives {expected}, and machine code {received}"
            )
        if fault and not tally.fault:
            tally.fault = f"{fault}, for { {name: getattr(inputs, name, seed) for name in names} }"


def _alike(expected, tolerance):
    def same(cls, wanted, classes, got):
        if cls not in classes.split() or np.shape(wanted) != got.shape:
            return False
        if type(wanted) is int:
            return wanted == got.item()
        if tolerance:
            return np.allclose(wanted, got, rtol=tolerance, atol=tolerance, equal_nan=True)
        return np.array_equal(wanted, got, equal_nan=True)

    return len(expected) == len(received) and all(
        same(*ours, *theirs) for ours, theirs in zip(expected, received, strict=True)
    )
