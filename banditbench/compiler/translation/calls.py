"""Calls: of a listed operation, of a plugin's own function, or of its class. Operators are calls too."""

import dataclasses
import inspect
import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from banditbench.compiler.layout import LONGEST_TUPLE
from banditbench.compiler.plain import USED_NONE
from banditbench.compiler.reach import is_translated, why_not_as_its_base
from banditbench.compiler.translation import objects
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import (
    Obstacle,
    Reported,
    Unlisted,
    name_of,
    unfit_arguments,
    unknown_function,
)
from banditbench.compiler.translation.sources import Definition
from banditbench.compiler.translation.stand_ins import Starred, as_it_is, frozen_list
from banditbench.compiler.translation.table import Operation, operations_for
from banditbench.compiler.translation.types import (
    NEVER,
    NONE,
    NUMBERS,
    UNKNOWN,
    Array,
    Bound,
    Closed,
    Constant,
    Instance,
    Number,
    Value,
    contains,
    is_iterator,
)

Keywords = dict[str, Value]
_LONGEST_GLOBAL_LIST = 256
_signature = cache(inspect.signature)

# With arguments that are all known, Python itself works these out, once.
_FOLDED: set[Any] = {
    *(getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "neg", "pos", "or_")),
    *(getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge", "pow", "and_")),
    *(bool, int, float, min, max, math.log, math.sqrt, np.finfo, np.iinfo, np.dtype),
}


def constant(code: Code, value: Any) -> Value:
    """A value that is there before the run: a literal, a default, a global, an attribute of a class."""
    if isinstance(value, Value):
        return value
    _refuse_own_operators(type(value))
    if isinstance(value, tuple) and (type(value) is tuple or hasattr(value, "_fields")) and len(value) <= LONGEST_TUPLE:
        return code.pack([constant(code, each) for each in value], type(value))
    if type(value) is range:
        return apply(code, range, value.start, value.stop, value.step)
    if type(value) is np.ndarray:
        if value.ndim == 0:
            raise Obstacle("an array with no axis does not compile; make it a number, with .item()")
        if value.dtype.type not in NUMBERS:
            raise Obstacle(f"a {value.ndim}-D array of {value.dtype} does not compile; use float, int or bool")
        array = Array(Number.of(value.dtype.type), value.ndim, writable=False)
        return code.primitive("constant_array", array, settings=(value.tobytes(), value.shape))
    if type(value) in (list, tuple):
        if len(value) > _LONGEST_GLOBAL_LIST:
            raise Obstacle(f"a global {type(value).__name__} this long does not compile; make it an array")
        return apply(code, frozen_list, type(value), *value)
    return Value(Constant(value))


def _refuse_own_operators(cls: type) -> None:
    if reason := why_not_as_its_base(cls):
        raise Obstacle(f"this {reason}")


def apply(code: Code, function: Any, /, *arguments: Any, **keywords: Any) -> Value:
    """`call`, where any of the three may be given as it is instead of as a Value."""
    given = [constant(code, each) for each in arguments]
    return call(code, constant(code, function), given, {name: constant(code, each) for name, each in keywords.items()})


def call(code: Code, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
    callee = code.present(callee)
    match callee.type:
        case Bound(Definition() as inner, captured):
            return _call_definition(code, inner, arguments, keywords, callee.as_type(captured))
        case Bound(Closed(function), captured):
            definition = code.program.definition(function, takes_its_cells=True)
            return _call_definition(code, definition, arguments, keywords, callee.as_type(captured))
        case Bound(str(name), Instance() as instance):
            return _call_method(code, callee.as_type(instance), name, arguments, keywords)
        case Bound(function, first):
            return apply(code, function, callee.as_type(first), *arguments, **keywords)
        case Instance():
            return _call_method(code, callee, "__call__", arguments, keywords)
        case Constant(None):
            raise code.stop("None was called")
        case Constant(function):
            return _call_known(code, function, arguments, keywords)
    raise Reported if callee.type == UNKNOWN else Obstacle(f"a {callee.type} cannot be called")


def _call_known(code: Code, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    if function is as_it_is:
        return arguments[0]
    if (folded := _folded(function, arguments)) and not keywords:
        return folded
    if operations := operations_for(function):
        return _call_operation(code, function, operations, arguments, keywords)
    if type(function) is partial:
        return apply(code, function.func, *function.args, *arguments, **(function.keywords | keywords))
    if isinstance(function, MethodType) and is_translated(function.__func__):
        return apply(code, function.__func__, function.__self__, *arguments, **keywords)
    if isinstance(function, FunctionType) and is_translated(function):
        return _call_definition(code, code.program.definition(function), arguments, keywords)
    if isinstance(function, type) and is_translated(function):
        return _construct(code, function, arguments, keywords)
    raise unknown_function(function)


def _folded(function: Any, arguments: Sequence[Value]) -> Value | None:
    known = [each.type.value for each in arguments if isinstance(each.type, Constant)]
    if len(known) == len(arguments) > 0 and any(function is each for each in _FOLDED):
        simple = all(isinstance(each, type | int | float | str | np.dtype | np.generic | None) for each in known)
        if simple or function in (operator.or_, operator.eq, operator.ne):
            with suppress(ArithmeticError, TypeError, ValueError), np.errstate(all="ignore"):
                return Value(Constant(function(*known)))
    return None


def _call_operation(
    code: Code, function: Any, operations: list[Operation], arguments: Sequence[Value], keywords: Keywords
) -> Value:
    if any(contains(each.type, lambda part: part == UNKNOWN) for each in (*arguments, *keywords.values())):
        raise Reported
    for operation in operations:
        take_back = code.checkpoint() if len(operations) > 1 else None
        given, named = arguments, keywords
        if not operation.takes_none:
            given, named = list(map(code.present, given)), {name: code.present(each) for name, each in named.items()}
        try:
            if not operation.is_rule:
                assert isinstance(operation.function, FunctionType)
                return _call_definition(code, code.program.definition(operation.function), given, named)
            _bound(_signature(operation.function), operation.function, [code, *given], named, Unlisted)
            result: Value = operation.function(code, *given, **named)
            return result
        except Unlisted:
            if take_back:
                take_back()
    if not code.is_operation and any(each.type == NONE for each in arguments):  # a field that is None here, say
        raise code.stop(USED_NONE)
    raise unfit_arguments(function, arguments, keywords)


def _bound(
    signature: inspect.Signature, function: Any, arguments: Sequence[Any], keywords: Keywords, error: type[Obstacle]
) -> dict[str, Any]:
    try:
        bound = signature.bind(*arguments, **keywords)
    except TypeError as cause:
        raise error(f"the call of {name_of(function)} is wrong: {cause}") from None
    bound.apply_defaults()
    return bound.arguments


def _call_definition(
    code: Code, definition: Definition, arguments: Sequence[Value], keywords: Keywords, *captured: Value
) -> Value:
    error = Unlisted if definition.is_operation else Obstacle
    if not definition.is_operation:
        _refuse_starred(arguments)
    values = list(captured)
    for name, given in _bound(definition.signature, definition.function, arguments, keywords, error).items():
        parameter = definition.signature.parameters[name]
        is_starred = parameter.kind is parameter.VAR_POSITIONAL
        value = code.pack(given) if is_starred else constant(code, given)
        if not definition.is_operation and contains(value.type, is_iterator):
            raise Obstacle("an iterator cannot be passed on; make a list of it")
        is_known = definition.is_operation and parameter.annotation == "Known"
        values.append(value if is_known else code.at_run_time(value))
    translated = code.program.translated(definition, tuple(each.type for each in values))
    code.obstacles += translated.obstacles
    result = code.invoke(translated.function, translated.result, values)
    if translated.result == NEVER:
        raise Reported if translated.obstacles else code.stop("a function that never returns did")
    return result


def _refuse_starred(arguments: Sequence[Value]) -> None:
    if any(Starred in each.type.classes for each in arguments):
        raise Obstacle("* of a list does not compile here; pass the list itself")


def _call_method(code: Code, instance: Value, name: str, arguments: Sequence[Value], keywords: Keywords) -> Value:
    def of_one_class(one: Value) -> Value:
        return call(code, objects.attribute(code, one, name, partial(apply, code)), arguments, keywords)

    return objects.by_class(code, instance, of_one_class)


def _construct(code: Code, cls: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    _refuse_starred(arguments)
    if issubclass(cls, tuple) and hasattr(cls, "_make") and cls.__base__ is tuple:  # a named tuple
        _refuse_own_operators(cls)
        given = _bound(_signature(cls), cls, arguments, keywords, Obstacle)
        return code.pack([code.held(constant(code, each)) for each in given.values()], cls)
    instance = objects.new_object(code, cls)
    if is_generated_method(cls.__init__):
        _fill_dataclass(code, instance, cls, _bound(_signature(cls), cls, arguments, keywords, Obstacle))
    else:
        apply(code, cls.__init__, instance, *arguments, **keywords)
    return instance


def is_generated_method(method: Callable[..., Any]) -> bool:
    """Whether `dataclass` wrote it."""
    return isinstance(method, FunctionType) and method.__code__.co_qualname.startswith("__create_fn__")


def _fill_dataclass(code: Code, instance: Value, cls: Any, given: dict[str, Any]) -> None:
    """What the `__init__` that `dataclass` wrote does. It has no source to translate."""
    for field in dataclasses.fields(cls):
        value = given.pop(field.name, field.default)
        if not isinstance(value, Value) and field.default_factory is not dataclasses.MISSING:
            code.program.place = (code.program.place, field.name)  # so that each field's list is its own
            value = apply(code, field.default_factory)
        if value is not dataclasses.MISSING and cls.__dataclass_params__.frozen:
            objects.write_field(code, instance, field.name, constant(code, value))
        elif value is not dataclasses.MISSING:
            objects.set_attribute(code, instance, field.name, constant(code, value), partial(apply, code))
    if "__post_init__" in cls.__init__.__code__.co_names:
        apply(code, cls.__post_init__, instance, *given.values())
