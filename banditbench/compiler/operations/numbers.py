"""Python's own functions of numbers: conversions, truth and rounding."""

from typing import Any

import numpy as np

from banditbench.compiler.operations.delegating import in_the_interpreter
from banditbench.compiler.operations.elements import combined
from banditbench.compiler.operations.steps import (
    Numbers,
    Real,
    answer,
    c_maths,
    cast,
    in_numpy,
    in_python,
    is_number,
    is_sequence,
    is_whole,
    number_of,
    whole,
)
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.table import implements, rule, step
from banditbench.compiler.translation.types import BOOL, NUMBERS, Array, Bound, Constant, Number, Optional, Token, Value


def _conversion(cls: type) -> None:
    @rule(cls)
    def convert(code: Code, value: Value) -> Value:
        number_of(value)
        converted: Value = cast(code, value, answer(cls))
        return converted.as_type(Number.of(cls))


for _cls in NUMBERS:
    _conversion(_cls)


@rule(bool, takes_none=True)
def _truth(code: Code, value: Value) -> Value:
    match value.type:
        case Constant(known) if not isinstance(known, np.ndarray):
            return answer(bool(known))
        case Optional():
            is_none = code.let(BOOL, f"{value} is None")
            return code.branch(is_none, lambda: answer(False), lambda: apply(code, bool, code.present(value)))
        case Bound():
            return answer(True)
        case Token(cls):
            return apply(code, lambda text: text != "", value) if cls is str else answer(True)
        case Array():
            return apply(code, lambda array: bool(array.item()), value)
    if not is_sequence(value):
        raise Unlisted
    return apply(code, bool, apply(code, len, value))


@implements(np.generic.item)
def _item(number: Real) -> Real:
    return in_python(number)


@implements(float.is_integer, np.float64.is_integer)
def _is_integer(number: float) -> bool:
    return bool(abs(number) < np.inf and np.floor(number) == number)


@implements(int.bit_length)
def _bit_length(number: int) -> int:
    rest, length = abs(whole(number)), 0
    while rest:
        rest, length = rest >> 1, length + 1
    return length


@implements(divmod)
def _divmod(a: Real, b: Real) -> tuple[Real, Real]:
    return a // b, a % b


@implements(round)
def _round(number: Real, ndigits: Any = None) -> Real:
    if not is_number(number):
        raise Unlisted
    if ndigits is None:
        return int(number) if is_whole(number) else int(c_maths("llvm.rint.f64", float(number)))
    if _is_numpys(number):
        return np.round(number, ndigits)
    exact = in_the_interpreter("builtins:round", in_python(number), ndigits)
    if not _is_pythons(number) and exact != np.round(number, ndigits):
        raise ValueError("round() met a number that may be Python's or NumPy's, which round differently; use float()")
    return cast(exact, _class_of(number))


@implements(np.round, np.around, np.ndarray.round)
def _round_as_numpy(a: Numbers, decimals: int = 0) -> Numbers:
    if not 0 <= whole(decimals) <= 22:
        raise ValueError("np.round was given a negative or a large number of decimals")
    scale = 10.0**decimals

    def rounded(number: Real) -> Real:
        return (
            in_numpy(number) if is_whole(number) else cast(np.rint(number * scale) / scale, _class_of(in_numpy(number)))
        )

    if isinstance(a, np.ndarray) and is_whole(a):
        raise Unlisted  # some versions return the same array, and others a copy
    return rounded(a) if is_number(a) else combined(rounded, a)


@step
def _is_numpys(code: Code, number: Value) -> Value:
    return answer(number_of(number) == number_of(number).in_numpy)


@step
def _is_pythons(code: Code, number: Value) -> Value:
    return answer(number_of(number) == number_of(number).in_python)


@step
def _class_of(code: Code, number: Value) -> Value:
    return answer(number_of(number))
