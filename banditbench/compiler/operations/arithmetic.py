"""The formulas of the operators and of NumPy's element-wise functions."""

import math
import operator
from typing import Any

import numpy as np

from banditbench.compiler import plain
from banditbench.compiler.operations.choosing import choose
from banditbench.compiler.operations.elementwise import (
    FORMULAS,
    ZERO_MAY_HAVE_THE_WRONG_SIGN,
    Formula,
    Rule,
    Way,
    by_its_own_loop,
    elementwise,
)
from banditbench.compiler.operations.steps import Real, answer, c_maths, through_loop
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.stand_ins import power_that_may_be_a_float
from banditbench.compiler.translation.table import implements, rule
from banditbench.compiler.translation.types import FLOAT, INT, Value

OVERFLOW, BY_ZERO = "a whole number passed 64 bits", "a number was divided by zero"


def _integers(instruction: str, code: Code, a: Value, b: Value) -> Value:
    if code.is_trusted:
        return code.primitive("instruction", INT, a, b, settings=(instruction,))
    return code.primitive("checked", INT, a, b, settings=(instruction, plain.status_of(OVERFLOW)))


def _dividing_as_numpy(code: Code, a: Value, b: Value) -> Value:
    if ZERO_MAY_HAVE_THE_WRONG_SIGN in code.program.facts:  # which would become the sign of an infinity
        code.require(f"({b} != 0) | ({a} == 0)", BY_ZERO)
    return code.let(FLOAT, f"{a} / {b}")


def _dividing(template: str, code: Code, a: Value, b: Value) -> Value:
    code.require(f"{b} != 0", BY_ZERO)
    if a.type == INT:
        code.require(f"({b} != -1) | ({a} != {-(2**63)})", OVERFLOW)
    return code.let(a.type, template.format(a, b))


def _shifting(template: str, code: Code, a: Value, places: Value) -> Value:
    code.require(f"({places} >= 0) & ({places} < 64)", "a shift was negative, or passed 64 bits")
    result = code.let(INT, template.format(a, places))
    if "<<" in template and not code.is_trusted:
        code.require(f"{result} >> {places} == {a}", OVERFLOW)
    return result


def _llvm(name: str) -> Rule:
    return Rule(lambda code, *operands: c_maths(code, answer(f"llvm.{name}.f64"), *operands))


def _whole_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("a whole number had a negative power; write the base as a float")
    result = 1
    while True:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent == 0:
            return result
        base *= base


def _power(base: float, exponent: float) -> Real:
    return c_maths("c pow", base, exponent)


def _strict_power(base: float, exponent: float) -> Real:
    result = c_maths("c pow", base, exponent)
    if not math.isfinite(result) and math.isfinite(base) and math.isfinite(exponent):
        raise ValueError("a power overflowed or had no real value")
    return result


@rule(power_that_may_be_a_float)
def _negative_power(code: Code, base: Value, exponent: Value) -> Value:
    if base.type.classes == exponent.type.classes == {int}:
        return apply(code, _power_of_ints, base, exponent)
    return apply(code, operator.pow, base, exponent)


def _power_of_ints(base: int, exponent: int) -> Real:
    return base**exponent if exponent >= 0 else float(base) ** exponent


def _smaller(a: Real, b: Real) -> Real:
    return a if (a < b) | (a != a) else b


def _larger(a: Real, b: Real) -> Real:
    return a if (a > b) | (a != a) else b


def _sign(a: Real) -> Real:
    return a if a != a else type(a)(int(a > 0) - int(a < 0))


def _for_all(way: Way, **more: Any) -> dict[str, Any]:
    return {"floats": way, "integers": way, "booleans": way, **more}


elementwise(np.add, operator.add, floats="{} + {}", integers=Rule(_integers, "add"), booleans="{} | {}")
elementwise(np.subtract, operator.sub, floats="{} - {}", integers=Rule(_integers, "sub"))
elementwise(np.multiply, operator.mul, floats="{} * {}", integers=Rule(_integers, "mul"), booleans="{} & {}")
elementwise(np.divide, operator.truediv, floats=Rule(_dividing_as_numpy), strictly=Rule(_dividing, "{} / {}"))
elementwise(np.floor_divide, operator.floordiv, **_for_all(Rule(_dividing, "{} // {}"), booleans=None))
elementwise(np.remainder, operator.mod, **_for_all(Rule(_dividing, "{} % {}"), booleans=None))
elementwise(np.power, operator.pow, floats=Rule(through_loop, "numpy:power"), integers=_whole_power, loop="numpy:power")
FORMULAS[operator.pow] = Formula(floats=_power, strictly=_strict_power, integers=_whole_power)  # NumPy's scalars too
elementwise(np.negative, operator.neg, floats="-{}", integers=lambda a: 0 - a)
elementwise(np.positive, operator.pos, floats="{}", integers="{}")
elementwise(np.absolute, abs, floats=_llvm("fabs"), integers=lambda a: -a if a < 0 else a, booleans="{}")
elementwise(np.left_shift, operator.lshift, integers=Rule(_shifting, "{} << {}"))
elementwise(np.right_shift, operator.rshift, integers=Rule(_shifting, "{} >> {}"))
elementwise(np.invert, operator.invert, integers="~{}", booleans="not {}")
elementwise(np.bitwise_and, operator.and_, integers="{} & {}", booleans="{} & {}")
elementwise(np.bitwise_or, operator.or_, integers="{} | {}", booleans="{} | {}")
elementwise(np.bitwise_xor, operator.xor, integers="{} ^ {}", booleans="{} ^ {}")

elementwise(np.equal, operator.eq, **_for_all("{} == {}", is_test=True))
elementwise(np.not_equal, operator.ne, **_for_all("{} != {}", is_test=True))
elementwise(np.less, operator.lt, **_for_all("{} < {}", is_test=True))
elementwise(np.less_equal, operator.le, **_for_all("{} <= {}", is_test=True))
elementwise(np.greater, operator.gt, **_for_all("{} > {}", is_test=True))
elementwise(np.greater_equal, operator.ge, **_for_all("{} >= {}", is_test=True))
elementwise(np.logical_and, **_for_all("({} != 0) & ({} != 0)", is_test=True))
elementwise(np.logical_or, **_for_all("({} != 0) | ({} != 0)", is_test=True))
elementwise(np.logical_not, **_for_all("{} == 0", is_test=True))
elementwise(np.isnan, **_for_all("{0} != {0}", is_test=True))
elementwise(np.isinf, **_for_all("({0} == inf) | ({0} == -inf)", is_test=True))
elementwise(np.isfinite, **_for_all("({0} < inf) & ({0} > -inf)", is_test=True))

elementwise(np.minimum, **_for_all(_smaller))
elementwise(np.maximum, **_for_all(_larger))
elementwise(choose, **_for_all("{1} if {0} != 0 else {2}"))
elementwise(np.sign, floats=_sign, integers=_sign)
elementwise(np.square, floats="{0} * {0}", integers=lambda a: a * a)
elementwise(np.sqrt, floats=_llvm("sqrt"))
elementwise(np.fabs, floats=_llvm("fabs"))
elementwise(np.floor, floats=_llvm("floor"), integers="{}")
elementwise(np.ceil, floats=_llvm("ceil"), integers="{}")
elementwise(np.trunc, floats=_llvm("trunc"), integers="{}")
elementwise(np.rint, floats=_llvm("rint"))
by_its_own_loop("numpy", np.exp, np.exp2, np.expm1, np.log, np.log2, np.log10, np.log1p, np.logaddexp, np.cbrt)
by_its_own_loop("numpy", np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan, np.arctan2, np.hypot)
by_its_own_loop("numpy", np.sinh, np.cosh, np.tanh, np.arcsinh, np.arccosh, np.arctanh, np.fmax, np.fmin)


@implements(pow)
def _builtin_power(base: Real, exp: Real) -> Real:
    return base**exp
