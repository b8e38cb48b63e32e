"""Keeps Python's meaning in compiled plugins.

Where machine arithmetic would quietly give another answer, the code raises instead. The engine then
replays the run in the interpreter, whose answer or error stands.
"""

import math
import operator
import random
import re
from dataclasses import dataclass, field
from linecache import getline
from pathlib import Path
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, compiler, ir, lowering
from numba.core.compiler_machinery import register_pass
from numba.core.errors import TypingError
from numba.core.typed_passes import NativeLowering

from banditbench.compiler.objects import Instance

_CHECKED = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_WIDTH = {types.Boolean: 0, types.Integer: 1, types.Float: 2}


@dataclass
class Findings:
    """What compiling has shown. numba compiles under one global lock, so one record serves."""

    widened: dict[tuple[type, str], Any] = field(default_factory=dict)
    first_error: str | None = None


findings = Findings()


class _Lower(lowering.Lower):  # type: ignore[misc]
    def lower_inst(self, inst: Any) -> None:
        if isinstance(inst, ir.SetAttr) and isinstance(owner := self.typeof(inst.target.name), Instance):
            held, given = owner.fields[inst.attr], types.unliteral(self.typeof(inst.value.name))
            if _width(given) > _width(held) >= 0:  # such as a field that starts as 0 and gains floats
                findings.widened[owner.cls, inst.attr] = types.float64 if _width(given) == 2 else types.int64
            elif not self.context.typing_context.can_convert(given, held) or isinstance(given, types.Optional):
                advice = "; start it with a number, such as -1" if held == types.none else ""
                raise TypingError(f"the field '{inst.attr}' starts as {held} and is given {given}{advice}", self.loc)
        if isinstance(inst, ir.SetItem | ir.StaticSetItem):
            target = self.typeof(inst.target.name)
            holds_integers = isinstance(target, types.Array) and isinstance(target.dtype, types.Integer)
            if holds_integers and isinstance(self.typeof(inst.value.name), types.Float):  # NaN has no integer
                self._require(_integer_fits, self._loaded([inst.value], types.float64))
        super().lower_inst(inst)

    def lower_binop(self, result_type: Any, expression: Any, function: Any) -> Any:
        operation = expression.immutable_fn if expression.op == "inplace_binop" else function
        operands = expression.lhs, expression.rhs
        integers = all(0 <= _width(self.typeof(each.name)) <= 1 for each in operands)
        if integers and result_type == types.int64:
            if operation in _CHECKED:
                checked = getattr(self.builder, f"{_CHECKED[operation]}_with_overflow")
                pair = checked(*self._loaded(operands, types.int64))
                self._stop_if(self.builder.extract_value(pair, 1))
                return self.builder.extract_value(pair, 0)
            if operation in (operator.pow, operator.lshift):
                fits = _power_fits if operation is operator.pow else _shift_fits
                self._require(fits, self._loaded(operands, types.float64))
        elif operation is operator.pow and result_type == types.float64:
            # numba multiplies out whole powers, which rounds differently.
            arguments = self._loaded(operands, types.float64)
            power = self.context.get_function(math.pow, types.float64(types.float64, types.float64))
            return self._finite(power(self.builder, arguments), arguments)
        return super().lower_binop(result_type, expression, function)

    def lower_call(self, result_type: Any, expression: Any) -> Any:
        function = getattr(self.typeof(expression.func.name), "typing_key", None)
        owner, module = getattr(function, "__self__", None), getattr(function, "__module__", None) or ""
        if isinstance(owner, np.random.RandomState | random.Random) or module.startswith("numpy.random"):
            raise TypingError("this draws from the global random state; draw from `rng`", self.loc)
        result = super().lower_call(result_type, expression)
        if owner is math and result_type == types.float64:
            return self._finite(result, self._loaded(expression.args, types.float64))
        rounds = function in (int, round, math.floor, math.ceil) and result_type == types.int64
        if rounds and _width(self.typeof(expression.args[0].name)) == 2:
            self._require(_integer_fits, self._loaded(expression.args[:1], types.float64))
        return result

    def lower_print(self, inst: Any) -> None:
        raise TypingError("print does not compile", self.loc)

    def _loaded(self, variables: Any, kind: Any) -> list[Any]:
        cast = self.context.cast
        return [cast(self.builder, self.loadvar(v.name), self.typeof(v.name), kind) for v in variables]

    def _finite(self, result: Any, arguments: list[Any]) -> Any:
        """Python's math module raises where finite arguments have no finite result."""
        is_finite = self.context.get_function(math.isfinite, types.boolean(types.float64))
        failed = self.builder.not_(is_finite(self.builder, [result]))
        with cgutils.if_unlikely(self.builder, failed):
            for argument in arguments:
                failed = self.builder.and_(failed, self.builder.fcmp_ordered("!=", argument, argument.type(math.inf)))
            self._stop_if(failed)
        return result

    def _require(self, test: Any, arguments: list[Any]) -> None:
        signature = types.boolean(*[types.float64] * len(arguments))
        self._stop_if(self.builder.not_(self.context.compile_internal(self.builder, test, signature, arguments)))

    def _stop_if(self, condition: Any) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.call_conv.return_user_exc(self.builder, ArithmeticError)


def _power_fits(base: float, exponent: float) -> bool:
    return exponent >= 0 and math.pow(abs(base), exponent) < 2.0**63


def _shift_fits(value: float, places: float) -> bool:
    return places >= 0 and abs(value) * math.pow(2.0, places) < 2.0**63


def _integer_fits(value: float) -> bool:
    return abs(value) < 2.0**63


def _width(kind: Any) -> int:
    return next((width for base, width in _WIDTH.items() if isinstance(kind, base)), -1)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):  # type: ignore[misc]
    _name = "banditbench_lowering"
    lowering_class = _Lower


class Pipeline(compiler.Compiler):  # type: ignore[misc]
    """numba's pipeline with the lowering above. It also notes the innermost error, in plain words."""

    def define_pipelines(self) -> Any:
        [manager] = super().define_pipelines()
        manager.passes = [(_Lowering if step is NativeLowering else step, text) for step, text in manager.passes]
        manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> Any:
        try:
            return super().compile_extra(function)
        except Exception as error:
            findings.first_error = findings.first_error or _plain(error, function)
            raise


def _plain(error: Exception, function: Any) -> str:
    code = function.__code__
    mentioned = re.findall(rf'File "[^"]*{re.escape(Path(code.co_filename).name)}", line (\d+)', str(error))
    line = int(mentioned[0]) if mentioned else code.co_firstlineno
    text = re.sub(r"\x1b\[\d*m|Failed in nopython mode pipeline.*", "", str(error)).strip()
    if "'super'" in text or "LOAD_SUPER_ATTR" in text:
        reason = "this use of super() does not compile; name the base class: Base.method(self, ...)"
    elif call := re.search(r"No implementation of function (.*) found for signature:\s*>>> (.*)", text):
        reason = f"numba cannot compile the call {call[2]}"
    elif name := re.search(r"Untyped global name '(\w+)'", text):
        reason = f"numba cannot compile '{name[1]}'"
    else:
        reason = re.sub(r"Module\(<module '([\w.]+)'.*", r"module \1", text.splitlines()[0] if text else repr(error))
    source = getline(code.co_filename, line).strip()
    place = f"{Path(code.co_filename).name}, line {line}, in {function.__qualname__}"
    return f"{place}: {reason[:200]}" + (f"\n    {source}" if source else "")
