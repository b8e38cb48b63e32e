"""The small steps that operations are built from: tests of types, raw memory, and calls of outside code."""

import pkgutil
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from banditbench.compiler import plain, runtime
from banditbench.compiler.translation import objects
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Obstacle, Unlisted
from banditbench.compiler.translation.program import stored
from banditbench.compiler.translation.table import step
from banditbench.compiler.translation.types import (
    FLOAT,
    INT,
    MEMORY,
    NO_VALUE,
    NONE,
    NUMBERS,
    Array,
    Constant,
    List,
    Number,
    Tuple,
    Value,
    is_iterator,
)

# For the annotations of operations, which take whatever the function that they stand for takes.
Real: TypeAlias = Any  # a number
Numbers: TypeAlias = Any  # a number, an array, or a sequence that NumPy would make an array of
Items: TypeAlias = Any  # anything that a loop can walk over
Item: TypeAlias = Any
Function: TypeAlias = Any
Shape: TypeAlias = Any
NDArray: TypeAlias = Any


def known(value: Value) -> Any:
    if not isinstance(value.type, Constant):
        raise Unlisted
    return value.type.value


def answer(value: object) -> Value:
    return Value(Constant(value))


def number_of(value: Value) -> Number:
    number = stored(value.type)
    if not isinstance(number, Number):
        raise Unlisted
    return number


def array_of(value: Value) -> Array:
    if not isinstance(value.type, Array):
        raise Unlisted
    return value.type


def is_sequence(value: Value) -> bool:
    """A list, a deque, a tuple or a range."""
    if isinstance(value.type, Tuple):
        return issubclass(value.type.cls, tuple | range) and not is_iterator(value.type)
    return isinstance(value.type, List)


def dtype_of(dtype: Value) -> Number:
    """From `float`, "int64" and the like; or from what `item_of` returns."""
    given = known(dtype)
    if isinstance(given, Number):
        return given
    try:
        cls = np.dtype(given).type
    except TypeError:
        raise Unlisted from None
    if cls not in NUMBERS:
        raise Obstacle(f"arrays of {cls.__name__} do not compile; use the dtype float, int or bool")
    return Number.of(cls)


def integers(code: Code, texts: Sequence[object]) -> Value:
    return code.pack([code.let(INT, each) for each in texts])


@step
def is_number(code: Code, value: Value) -> Value:
    return answer(isinstance(stored(value.type), Number))


@step
def is_whole(code: Code, value: Value) -> Value:
    """Whether it is surely an integer or a bool, or an array of them."""
    given = value.type.item if isinstance(value.type, Array) else stored(value.type)
    return answer(isinstance(given, Number) and given.plain != plain.FLOAT)


@step
def whole(code: Code, value: Value) -> Value:
    """An index or a count, as an int."""
    value = code.at_run_time(code.present(value))
    if number_of(value).widths == {plain.INT, plain.FLOAT}:
        raise Obstacle("this index or count may be a float; put it in int()")
    if not value.type.classes <= {int, np.int64}:
        raise Unlisted
    return value.as_type(INT)


@step
def present(code: Code, value: Value) -> Value:
    """What is known not to be None."""
    return code.present(value)


@step
def cast(code: Code, value: Value, dtype: Value) -> Value:
    """A number as an array of that dtype would hold it."""
    value, wanted = code.at_run_time(code.present(value)), dtype_of(dtype)
    given = number_of(value)
    if wanted.plain == plain.BOOL and given.plain != plain.BOOL:
        return code.let(wanted, f"{value} != 0")
    if wanted.plain == plain.INT and given.plain == plain.FLOAT:
        code.require(f"({value} > {-(2.0**63)}) & ({value} < {2.0**63})", "a float had no whole number of 64 bits")
    if len(wanted.widths) > 1:
        return code.convert(value, wanted)
    return value.as_type(wanted) if given.plain == wanted.plain else code.let(wanted, code.held(value))


@step
def in_python(code: Code, value: Value) -> Value:
    return code.at_run_time(value).as_type(number_of(value).in_python)


@step
def in_numpy(code: Code, value: Value) -> Value:
    return code.at_run_time(value).as_type(number_of(value).in_numpy)


@step
def word(code: Code, memory: Value, position: Value) -> Value:
    return objects.load(code, memory, code.at_run_time(position), INT)


@step
def set_word(code: Code, memory: Value, position: Value, value: Value) -> Value:
    objects.store(code, memory, code.at_run_time(position), code.at_run_time(value))
    return NO_VALUE


@step
def scratch(code: Code, words: Value) -> Value:
    """Zeroed memory that lasts until this function returns."""
    return code.primitive("on_stack", MEMORY, settings=(known(words), False))


@step
def address(code: Code, memory: Value) -> Value:
    return code.primitive("address", INT, memory)


@step
def symbol(code: Code, name: Value) -> Value:
    """The address of something that `linking.py` finds."""
    return code.primitive("address_of_symbol", INT, settings=(known(name),))


@step
def c_function(code: Code, name: Value, result: Value, *arguments: Value) -> Value:
    returned = Number.of(known(result))
    return code.primitive("external", returned, *map(code.at_run_time, arguments), settings=(known(name), False))


@step
def c_maths(code: Code, name: Value, *arguments: Value) -> Value:
    """A function of floats from LLVM or from the C library."""
    return code.primitive("external", FLOAT, *map(code.at_run_time, arguments), settings=(known(name), True))


def through_loop(name: str, code: Code, *operands: Value) -> Value:
    """NumPy's or SciPy's own inner loop, on one number from each operand."""
    ufunc = symbol(code, answer(f"ufunc {name} {'d' * len(operands)}->d"))
    padded = [*operands, *[Value(FLOAT, "0.0")] * (3 - len(operands))]
    return code.primitive(
        "external", FLOAT, ufunc, Value(INT, str(len(operands))), *padded, settings=(runtime.APPLY, True)
    )


@step
def inner_loop(code: Code, name: Value, sizes: Value, strides: Value, *arrays: Value) -> Value:
    """Runs a ufunc's inner loop on whole arrays, the outputs last, as NumPy's C API describes it."""
    chars = [np.dtype(array_of(each).item.plain).char for each in arrays]
    ufunc, outputs = known(name), pkgutil.resolve_name(known(name)).nout
    pair = symbol(code, answer(f"ufunc {ufunc} {''.join(chars[:-outputs])}->{''.join(chars[-outputs:])}"))
    pair = code.primitive("at_address", MEMORY, pair)
    tables = []
    for numbers in ([address(code, each) for each in arrays], code.members(sizes), code.members(strides)):
        tables.append(scratch(code, answer(len(numbers))))
        for position, number in enumerate(numbers):
            set_word(code, tables[-1], answer(position), number)
    code.primitive("indirect", NONE, word(code, pair, answer(0)), *tables, word(code, pair, answer(1)))
    return code.primitive("keep", NONE, *arrays)
