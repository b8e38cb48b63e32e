"""Tuples, ranges and slices."""

import operator
from typing import Any

from banditbench.compiler.layout import LONGEST_TUPLE
from banditbench.compiler.operations.steps import answer, known, whole
from banditbench.compiler.plain import OUT_OF_RANGE
from banditbench.compiler.translation.calls import apply, constant
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import NO_DICTS, Obstacle, Unlisted, in_conflict
from banditbench.compiler.translation.program import stored
from banditbench.compiler.translation.table import rule, step
from banditbench.compiler.translation.types import (
    INT,
    NEVER,
    NO_VALUE,
    NONE,
    Conflict,
    Constant,
    Tuple,
    Type,
    Value,
    is_iterator,
)


def members_of(code: Code, value: Value, cls: type = tuple) -> tuple[Value, ...]:
    if not isinstance(value.type, Tuple) or not issubclass(value.type.cls, cls) or is_iterator(value.type):
        raise Unlisted
    return code.members(value)


@step
def position_in(code: Code, index: Value, length: Value) -> Value:
    """A checked index, counted from the start."""
    index, length = whole(code, index), code.at_run_time(length)
    position = code.let(INT, f"{index} + {length} * ({index} < 0)")
    code.require(f"({position} >= 0) & ({position} < {length})", OUT_OF_RANGE)
    return position


@step
def python_index(code: Code, index: Value) -> Value:
    """Lists and tuples take Python's booleans too."""
    return apply(code, int, index) if index.type.classes <= {bool, int} else index


@rule(len)
def _length(code: Code, value: Value) -> Value:
    return answer(len(members_of(code, value)))


@rule(operator.getitem)
def _member(code: Code, value: Value, index: Value) -> Value:
    members = members_of(code, value)
    if slice in index.type.classes:
        part = slice(*map(known, code.members(index)))
        if part.step == 0:
            raise code.stop("a slice had the step 0")
        return code.pack(members[part])
    if isinstance(index.type, Constant) and type(position := known(index)) is int:
        if not -len(members) <= position < len(members):
            raise code.stop(OUT_OF_RANGE)
        return members[position]
    if not members:
        raise code.stop(OUT_OF_RANGE)
    either: Type = NEVER
    for each in members:
        either = code.program.join(either, stored(each.type))
    if isinstance(either, Conflict):
        raise in_conflict("this tuple's member", either)
    position = position_in(code, python_index(code, index), answer(len(members)))
    if either.plain == NONE.plain:
        return Value(either)
    alike = code.let(Tuple((either,) * len(members)), code.pack([code.convert(each, either) for each in members]))
    return code.let(either, f"{alike}[{position}]")


@rule(operator.getitem)
def _of_global_dict(code: Code, table: Value, key: Value) -> Value:
    if type(known(table)) is not dict:
        raise Unlisted
    if not isinstance(key.type, Constant) or known(key) not in known(table):
        raise Obstacle(NO_DICTS)
    return constant(code, known(table)[known(key)])


@rule(operator.add, operator.iadd)
def _joined(code: Code, first: Value, second: Value) -> Value:
    members = members_of(code, first) + members_of(code, second)
    if len(members) > LONGEST_TUPLE:
        raise Unlisted
    return code.pack(members)


@rule(operator.mul)
def _repeated(code: Code, members: Value, count: Value) -> Value:
    if type(known(count)) is not int or known(count) > LONGEST_TUPLE:
        raise Unlisted
    return code.pack(members_of(code, members) * known(count))


@rule(slice, takes_none=True)
def _slice(code: Code, start: Value, stop: Value, step: Value = NO_VALUE) -> Value:
    return code.pack([code.held(each) for each in (start, stop, step)], slice)


@step
def span(code: Code, part: Value, length: Value) -> Value:
    """The first position, the count and the step of a slice of so many items."""
    start, stop, step = members_of(code, part, slice)
    return apply(code, _span, start, stop, 1 if step.type == NONE else step, length)


def _span(start: Any, stop: Any, step: Any, length: int) -> tuple[int, int, int]:
    step = whole(step)
    if step == 0:
        raise ValueError("a slice had the step 0")
    low, high = (0, length) if step > 0 else (-1, length - 1)
    first = (low if step > 0 else high) if start is None else _clamped(whole(start), length, low, high)
    end = (high if step > 0 else low) if stop is None else _clamped(whole(stop), length, low, high)
    return first, _count(first, end, step), step


def _clamped(index: int, length: int, low: int, high: int) -> int:
    position = index + length if index < 0 else index
    return low if position < low else high if position > high else position


def _count(start: int, stop: int, step: int = 1) -> int:
    if step > 0:
        return (stop - start - 1) // step + 1 if stop > start else 0
    return (start - stop - 1) // -step + 1 if stop < start else 0


@rule(range)
def _range(code: Code, *limits: Value) -> Value:
    if not 1 <= len(limits) <= 3:
        raise Unlisted
    numbers = [code.held(whole(code, python_index(code, each))) for each in (answer(0), *limits)[len(limits) > 1 :]]
    for step_size in numbers[2:]:
        code.require(f"{step_size} != 0", "a range had the step 0")
    return code.pack(numbers, range)


@rule(len)
def _length_of_range(code: Code, value: Value) -> Value:
    return apply(code, _count, *members_of(code, value, range))


@rule(operator.getitem)
def _member_of_range(code: Code, value: Value, index: Value) -> Value:
    start, _, *step = members_of(code, value, range)
    position = position_in(code, index, apply(code, len, value))
    return code.let(INT, f"{start} + {position} * {step[0] if step else 1}")
