"""How a formula for numbers becomes an operator and a function of NumPy's, for numbers and for arrays.

The class of a result is found by trying the real function on a sample of each class that the operands may have.
"""

import itertools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from banditbench.compiler import plain
from banditbench.compiler.operations.arrays import item_of
from banditbench.compiler.operations.elements import (
    apart,
    as_arrays,
    combined,
    joint_shape,
    new_like,
    result_of,
    same,
    strides_of,
    visit,
    writable,
)
from banditbench.compiler.operations.steps import (
    Function,
    NDArray,
    Numbers,
    Real,
    answer,
    array_of,
    cast,
    inner_loop,
    is_number,
    is_sequence,
    known,
    number_of,
    through_loop,
)
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Obstacle, Unlisted
from banditbench.compiler.translation.table import Known, rule, step
from banditbench.compiler.translation.types import (
    BOOL,
    FLOAT,
    INT,
    NO_VALUE,
    NONE,
    NUMBERS,
    WIDTHS,
    Array,
    Constant,
    Number,
    Value,
)
from banditbench.compiler.translation.writer import LARGEST_EXACT

ZERO_MAY_HAVE_THE_WRONG_SIGN = "a number that may be whole or a float is negated: -0 is 0, and -0.0 is not 0.0"
_OF_WIDTH = {plain.BOOL: BOOL, plain.INT: INT, plain.FLOAT: FLOAT}

# An expression for numba, such as "{} + {}"; a function of plain numbers; or a `Rule`.
Way = str | Callable[..., Any] | None


class Rule(partial[Value]):
    """A way that writes the code itself."""


@dataclass(frozen=True)
class Formula:
    """How to work a function out in each width.

    Attributes:
        strictly: The way for floats where Python's own numbers may meet, if those raise where NumPy's do not.
        is_test: Whether it works in the width of its operands, instead of that of its result.
        loop: The name of the ufunc, if its own inner loop is the way for floats.
    """

    floats: Way = None
    integers: Way = None
    booleans: Way = None
    strictly: Way = None
    is_test: bool = False
    loop: str = ""


FORMULAS: dict[Any, Formula] = {}


def elementwise(ufunc: Any, sign: Any = None, **ways: Any) -> None:
    """List a function of NumPy's; and `sign`, the operator that means it for arrays, with its form in place."""
    FORMULAS[ufunc] = Formula(**ways)
    rule(ufunc)(partial(_call_ufunc, ufunc))
    if sign:
        rule(sign)(partial(_call_operator, sign, ufunc))
    if in_place := getattr(operator, f"i{sign.__name__.rstrip('_')}", None) if sign else None:
        rule(in_place)(partial(_call_in_place, sign, ufunc))


def by_its_own_loop(module: str, *ufuncs: Any) -> None:
    for ufunc in ufuncs:
        name = f"{module}:{ufunc.__name__}"
        elementwise(ufunc, floats=Rule(through_loop, name), loop=name)


def _call_ufunc(ufunc: Any, code: Code, *operands: Value, out: Value = NO_VALUE, where: Value = NO_VALUE) -> Value:
    if len(operands) != getattr(ufunc, "nin", len(operands)) or (out.type == NONE and where.type != NONE):
        raise Unlisted
    if out.type != NONE:
        return apply(code, _into, out, True if where.type == NONE else where, apply(code, ufunc, *operands))
    if not any(isinstance(each.type, Array) or is_sequence(each) for each in operands):
        return _on_numbers(code, ufunc, FORMULAS[ufunc], operands)
    operands = code.members(as_arrays(code, code.pack(operands)))
    function, loop = _for_elements(code, ufunc, operands), FORMULAS[ufunc].loop
    if not loop or known(result_of(code, answer(function), code.pack(operands))).widths != {plain.FLOAT}:
        return apply(code, combined, function, *operands)
    if function is _power_by_one_number:
        return apply(code, _array_to_a_power, *operands)
    return apply(code, _arrays_through_loop, loop, *operands)


def _call_operator(sign: Any, ufunc: Any, code: Code, *operands: Value) -> Value:
    if not any(isinstance(each.type, Array) or is_sequence(each) for each in operands):
        return _on_numbers(code, sign, FORMULAS.get(sign) or FORMULAS[ufunc], operands)
    leaders = {np.ndarray} if sign is operator.mul else {np.ndarray, np.float64, np.int64}  # `*` repeats a list
    if not any(each.type.classes <= leaders for each in operands):
        raise Unlisted
    return apply(code, ufunc, *operands)


def _call_in_place(sign: Any, ufunc: Any, code: Code, target: Value, operand: Value) -> Value:
    if not isinstance(target.type, Array):
        number_of(target)
        return apply(code, sign, target, operand)
    return apply(code, _in_place, _for_elements(code, ufunc, (target, operand)), target, operand)


def _for_elements(code: Code, ufunc: Any, operands: tuple[Value, ...]) -> Any:
    base, *exponent = operands
    if ufunc is not np.power or not isinstance(base.type, Array):
        return ufunc
    if plain.BOOL in base.type.item.widths:
        raise Unlisted  # its dtype depends on the exponent's value
    is_by_one_number = base.type.item.widths == {plain.FLOAT} and known(is_number(code, *exponent))
    return _power_by_one_number if is_by_one_number else ufunc


def _in_place(function: Function, target: NDArray, operand: Numbers) -> NDArray:
    operands = (target, apart(as_arrays((operand,))[0], target))
    _check_fit(result_of(function, operands), target)
    visit(target.shape, function, operands, target)
    return target


def _into(out: NDArray, wanted: Numbers, result: Numbers) -> NDArray:
    _check_fit(result_of(np.maximum, (result, result)), out)
    visit(out.shape, lambda new, old, flag: new if flag else old, (result, out, apart(wanted, out)), out)
    return out


@step
def _check_fit(code: Code, dtype: Value, target: Value) -> Value:
    held = array_of(writable(code, target)).item
    if len(held.widths) > 1:
        raise Obstacle("this changes an array that may hold whole numbers or floats; make it with dtype=float")
    if WIDTHS.index(known(dtype).plain) > WIDTHS.index(held.plain):
        raise code.stop("a result did not fit the dtype of its array")
    return NO_VALUE


def _arrays_through_loop(name: Known, *operands: Numbers) -> NDArray:
    out = new_like(joint_shape(operands), float, operands)
    inputs: tuple[NDArray, ...] = ()
    strides: tuple[int, ...] = ()
    for each in operands:
        inputs += (np.full(1, each, float) if is_number(each) else _laid_out_as(out, each),)
        strides += (0 if is_number(each) else plain.WORD,)
    inner_loop(name, (out.size,), (*strides, plain.WORD), *inputs, out)
    return out


def _laid_out_as(model: NDArray, values: NDArray) -> NDArray:
    if item_of(values) == item_of(model) and values.ndim == model.ndim:  # noqa: SIM102 - this is known before the run
        if values.shape == model.shape and strides_of(values) == strides_of(model):
            return values
    copy = np.empty_like(model)
    visit(copy.shape, same, (values,), copy)
    return copy


def _array_to_a_power(base: NDArray, exponent: Real) -> NDArray:
    if exponent in (2, 0.5, -1):
        return combined(_power_by_one_number, base, exponent)
    return _arrays_through_loop("numpy:power", base, exponent)


def _power_by_one_number(base: float, exponent: Real) -> Real:
    """NumPy has short cuts for an array's square, root and reciprocal."""
    if exponent == 2:
        return base * base
    if exponent == 0.5:
        return np.sqrt(base)
    return 1 / base if exponent == -1 else np.power(base, exponent)


@cache
def _result(function: Any, operands: tuple[Number, ...]) -> Number:
    results = []
    for classes in itertools.product(*(each.options for each in operands)):
        try:
            with np.errstate(all="ignore"):
                results.append(function(*(each(1) for each in classes)))
        except (TypeError, DeprecationWarning):
            raise Unlisted from None
    if any(type(each) not in NUMBERS for each in results):
        raise Unlisted
    if len({each for each in results if each == each}) > 1 and any(type(each) is np.bool_ for each in results):
        raise Obstacle("these may be Python's booleans or NumPy's, which differ in this; put each in int() or bool()")
    return Number(frozenset(map(type, results)))


def _on_numbers(code: Code, function: Any, formula: Formula, operands: tuple[Value, ...]) -> Value:
    types = tuple(map(number_of, operands))
    result = _result(function, types)
    width = max((each.plain for each in types), key=WIDTHS.index) if formula.is_test else result.plain
    may_be_whole = width == plain.FLOAT and (plain.INT in result.widths or function is operator.truediv)
    is_exact = formula.is_test or (may_be_whole and all(plain.INT in each.widths for each in types))
    given = [_in_width(code, each, width, is_exact) for each in operands]
    way = {plain.BOOL: formula.booleans, plain.INT: formula.integers, plain.FLOAT: formula.floats}[width]
    if width == plain.FLOAT and result.options != {np.float64}:
        way = formula.strictly or way
    if function in (operator.neg, np.negative) and len(result.widths) > 1:
        code.program.learn(ZERO_MAY_HAVE_THE_WRONG_SIGN)
    if way is None:
        raise Unlisted
    if isinstance(way, str):
        value = code.let(result, way.format(*given))
    else:
        value = way(code, *given) if isinstance(way, Rule) else apply(code, way, *given)
    if width == plain.FLOAT and plain.INT in result.widths and len(given) == 2 and formula.integers:
        apply(code, _check_still_exact, value.as_type(FLOAT), *given, function in (operator.pow, np.power))
    return code.at_run_time(value).as_type(result)


def _in_width(code: Code, operand: Value, width: str, is_exact: bool) -> Value:
    is_literal = isinstance(operand.type, Constant)
    may_be_large = number_of(operand).plain == plain.INT and not (is_literal and abs(known(operand)) <= LARGEST_EXACT)
    if width == plain.FLOAT and is_exact and may_be_large:
        code.require_exact(code.at_run_time(operand))
    if is_literal:
        return code.convert(operand, _OF_WIDTH[width])
    return apply(code, cast, operand, _OF_WIDTH[width])


def _check_still_exact(result: float, a: float, b: float, is_power: Known) -> None:
    """For operands that are held as floats, and may be whole numbers."""
    is_negative_zero = result == 0 and math.copysign(1, result) < 0
    would_differ = abs(result) >= LARGEST_EXACT or is_negative_zero or (is_power and b < 0)
    if would_differ and a.is_integer() and b.is_integer() and max(abs(a), abs(b)) <= LARGEST_EXACT:
        raise ValueError("the result depends on whether a number is whole or a float; start it as a float")
