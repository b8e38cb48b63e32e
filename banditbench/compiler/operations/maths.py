"""The module `math`. It calls the C library as Python does, and stops where Python would raise."""

import math
from functools import partial

import numpy as np

from banditbench.compiler.operations.steps import Real, answer, c_maths, is_whole, number_of
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.table import implements, rule
from banditbench.compiler.translation.types import BOOL, Value

_IN_LLVM = ("sqrt", "exp", "log2", "log10", "sin", "cos", "fabs")
_IN_C = (
    "expm1",
    "log1p",
    "exp2",
    "cbrt",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "atanh",
    "erf",
    "erfc",
)


def _call(symbol: str, count: int, code: Code, *arguments: Value) -> Value:
    if len(arguments) != count:
        raise Unlisted
    floats = [apply(code, float, each) for each in arguments if number_of(each)]
    result: Value = c_maths(code, answer(symbol), *floats)
    is_rare = code.primitive("unlikely", BOOL, code.let(BOOL, f"{result} - {result} != 0"))
    with code.block(f"if {is_rare}:"):
        from_infinity = " | ".join(f"({each} == inf) | ({each} == -inf)" for each in map(code.at_run_time, floats))
        code.require(f"({result} == {result}) & ({from_infinity})", "a function of `math` had no finite result")
    return result


for _name in _IN_LLVM:
    rule(getattr(math, _name))(partial(_call, f"llvm.{_name}.f64", 1))
for _name in _IN_C:
    rule(getattr(math, _name))(partial(_call, f"c {_name}", 1))
rule(math.log)(partial(_call, "llvm.log.f64", 1))
rule(math.copysign)(partial(_call, "llvm.copysign.f64", 2))
rule(math.pow)(partial(_call, "c pow", 2))
rule(math.atan2)(partial(_call, "c atan2", 2))


@implements(math.log)
def _log_to_base(x: Real, base: Real, /) -> float:
    return math.log(x) / math.log(base)


def _test(ufunc: np.ufunc, code: Code, number: Value, /) -> Value:
    number_of(number)
    return apply(code, ufunc, number).as_type(BOOL)


for _test_of_math, _ufunc in ((math.isnan, np.isnan), (math.isinf, np.isinf), (math.isfinite, np.isfinite)):
    rule(_test_of_math)(partial(_test, _ufunc))


@implements(math.floor)
def _floor(x: Real, /) -> int:
    return _exactly(x) if is_whole(x) else int(np.floor(float(x)))


@implements(math.ceil)
def _ceil(x: Real, /) -> int:
    return _exactly(x) if is_whole(x) else int(np.ceil(float(x)))


def _exactly(x: int) -> int:
    if x != float(x):  # NumPy's integers may go by way of a float
        raise ValueError("a whole number was too large to mix with floats")
    return int(x)


@implements(math.isclose)
def _isclose(a: Real, b: Real, *, rel_tol: Real = 1e-9, abs_tol: Real = 0.0) -> bool:
    a, b = float(a), float(b)
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("a tolerance was negative")
    if a == b or math.isinf(a) or math.isinf(b):
        return bool(a == b)
    gap = abs(b - a)
    return bool(gap <= abs(rel_tol * b) or gap <= abs(rel_tol * a) or gap <= abs_tol)
