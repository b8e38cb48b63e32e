"""`is`, `in`, and the comparisons of whatever is not a number."""

import dataclasses
import operator
from functools import partial
from typing import Any

import numpy as np

from banditbench.compiler.operations.steps import Function, Item, Items, address, answer, known
from banditbench.compiler.reach import overrides_object
from banditbench.compiler.translation import objects
from banditbench.compiler.translation.calls import apply, constant, is_generated_method
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.program import stored
from banditbench.compiler.translation.table import implements, rule, step
from banditbench.compiler.translation.types import (
    BOOL,
    NONE,
    Array,
    Constant,
    Instance,
    List,
    Number,
    Optional,
    Token,
    Tuple,
    Value,
)


def _is_none(code: Code, value: Value) -> Value:
    return code.let(BOOL, f"{value} is None") if isinstance(value.type, Optional) else answer(value.type == NONE)


def _with_none(code: Code, compare: Any, a: Value, b: Value) -> Value | None:
    """The answer of `is` or `==`, if either side may be None."""
    if NONE in (a.type, b.type):
        return _is_none(code, b if a.type == NONE else a)
    for one, other in ((a, b), (b, a)):
        if isinstance(one.type, Optional):
            given = partial(lambda one, other: apply(code, compare, code.present(one), other), one, other)
            return code.branch(_is_none(code, one), partial(_is_none, code, other), given)
    return None


@rule(operator.is_, takes_none=True)
def _is(code: Code, a: Value, b: Value) -> Value:
    if found := _with_none(code, operator.is_, a, b):
        return found
    if isinstance(a.type, Constant) and isinstance(b.type, Constant):
        return answer(a.type == b.type)
    if a.type.classes and b.type.classes and a.type.classes.isdisjoint(b.type.classes):
        return answer(False)
    match stored(a.type), stored(b.type):
        case Instance() | List(), Instance() | List() if not any(map(_is_made_anew, (a, b))):
            return code.let(BOOL, f"{address(code, a)} == {address(code, b)}")
        case (Token(cls), Token()) if cls is not str:
            return apply(code, operator.eq, a, b)
        case Number() as first, Number() as second if first == second == BOOL:
            return apply(code, operator.eq, a, b)
    raise Unlisted


def _is_made_anew(value: Value) -> bool:
    return isinstance(value.type, List) and value.type.contents.current.frozen


@rule(operator.eq, takes_none=True)
def _equal(code: Code, a: Value, b: Value) -> Value:
    if any(np.ndarray in each.type.classes for each in (a, b)):
        raise Unlisted
    if found := _with_none(code, operator.eq, a, b):
        return found
    match stored(a.type), stored(b.type):
        case Token(), Token():
            return code.let(BOOL, f"{code.at_run_time(a)} == {code.at_run_time(b)}")
        case (Token(), Number()) | (Number(), Token()):
            return answer(False)
        case Tuple(_, first), Tuple(_, second) if issubclass(first, tuple) and issubclass(second, tuple):
            return apply(code, _in_order, operator.eq, a, b)
        case List(first), List(second) if first is second:
            return apply(code, _in_order, operator.eq, a, b)
        case Instance(), Instance() if not any(
            overrides_object(cls, "__eq__") for cls in a.type.classes | b.type.classes
        ):
            return apply(code, operator.is_, a, b)
    raise Unlisted


@rule(operator.ne, takes_none=True)
def _unequal(code: Code, a: Value, b: Value) -> Value:
    if all(isinstance(stored(each.type), Number) for each in (a, b)) or np.ndarray in a.type.classes | b.type.classes:
        raise Unlisted
    if isinstance(a.type, Instance) and any(overrides_object(cls, "__ne__") for cls in a.type.classes):
        raise Unlisted
    equal = apply(code, operator.eq, a, b)
    return code.let(stored(equal.type), f"not {code.at_run_time(equal)}")


def _ordered(compare: Any, code: Code, a: Value, b: Value) -> Value:
    if not any(all(issubclass(cls, kind) for cls in a.type.classes | b.type.classes) for kind in (tuple, list)):
        raise Unlisted
    return apply(code, _in_order, compare, a, b)


def _of_dataclasses(compare: Any, code: Code, a: Value, b: Value) -> Value:
    """What the methods that `dataclass` wrote do."""
    if not isinstance(a.type, Instance) or len(a.type.classes | b.type.classes) > 1:
        raise Unlisted
    [cls] = a.type.classes
    if not is_generated_method(getattr(cls, f"__{compare.__name__}__")):
        raise Unlisted
    names = [each.name for each in dataclasses.fields(cls) if each.compare]
    fields = (
        code.pack([objects.attribute(code, each, name, partial(apply, code)) for name in names]) for each in (a, b)
    )
    return apply(code, _in_order, compare, *fields)


for _compare in (operator.lt, operator.le, operator.gt, operator.ge):
    rule(_compare)(partial(_ordered, _compare))
for _compare in (operator.eq, operator.lt, operator.le, operator.gt, operator.ge):
    rule(_compare)(partial(_of_dataclasses, _compare))


def _in_order(compare: Function, first: Items, second: Items) -> Any:
    """The first items that differ decide."""
    for a, b in _pairs(first, second):
        if not matches(a, b):
            return False if compare is operator.eq else compare(a, b)
    return compare(len(first), len(second))


@step
def _pairs(code: Code, first: Value, second: Value) -> Value:
    if isinstance(first.type, Tuple) and isinstance(second.type, Tuple):
        return code.pack([code.pack(each) for each in zip(code.members(first), code.members(second), strict=False)])
    return apply(code, zip, first, second)


def matches(a: Item, b: Item) -> bool:
    """How containers compare their items: an object is equal to itself, whatever its `==` says."""
    if _are(Instance, a, b) and a is b:
        return True
    if _are(Number, a, b) and a != a and b != b:
        raise ValueError("a NaN was compared inside a list or a tuple")
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        raise ValueError("arrays were compared inside a list or a tuple")
    return bool(a == b)


@step
def _are(code: Code, kind: Value, *values: Value) -> Value:
    types = (each.type.inner if isinstance(each.type, Optional) else stored(each.type) for each in values)
    return answer(all(isinstance(each, known(kind)) for each in types))


@rule(operator.contains, takes_none=True)
def _contains_constant(code: Code, items: Value, wanted: Value) -> Value:
    if not isinstance(items.type, Tuple) or items.type.cls is not tuple:
        raise Unlisted
    return answer(known(wanted) in [known(Value(each)) for each in items.type.members])


@implements(operator.contains, takes_none=True)
def _contains(items: Items, wanted: Item) -> bool:
    if isinstance(items, np.ndarray):
        return bool(np.any(items == wanted))
    for each in _searched(items):  # noqa: SIM110 - a tuple's members may be of any types
        if matches(each, wanted):
            return True
    return False


@step
def _searched(code: Code, items: Value) -> Value:
    if isinstance(items.type, Constant) and isinstance(known(items), set | frozenset):
        return constant(code, tuple(sorted(known(items), key=repr)))
    if isinstance(items.type, Instance | Array):
        raise Unlisted
    return items
