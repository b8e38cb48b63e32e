"""Making arrays and views, and walking over their elements as NumPy's broadcasting does."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from banditbench.compiler import plain
from banditbench.compiler.operations.steps import (
    Function,
    NDArray,
    Numbers,
    address,
    answer,
    array_of,
    cast,
    dtype_of,
    integers,
    is_sequence,
    known,
    number_of,
    whole,
)
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Obstacle, Unlisted, Unreachable
from banditbench.compiler.translation.table import rule, step
from banditbench.compiler.translation.types import BOOL, INT, MEMORY, NO_VALUE, NONE, Array, Tuple, Value

MISFIT = "the shapes of arrays did not fit"


@rule(np.ndarray.shape)
def shape_of(code: Code, array: Value) -> Value:
    return code.let(Tuple((INT,) * array_of(array).ndim), f"{array}.shape")


@step
def strides_of(code: Code, array: Value) -> Value:
    return code.let(Tuple((INT,) * array_of(array).ndim), f"{array}.strides")


def sizes_of(code: Code, array: Value) -> tuple[Value, ...]:
    return code.members(shape_of(code, array))


def _numbers_in(code: Code, shape: Value) -> list[Value]:
    """A shape may be a tuple or one number."""
    is_tuple = isinstance(shape.type, Tuple) and shape.type.cls is tuple
    numbers = [whole(code, each) for each in (code.members(shape) if is_tuple else [shape])]
    if not numbers:
        raise Unlisted
    return numbers


@step
def new_array(code: Code, shape: Value, dtype: Value) -> Value:
    """Its elements have no values yet."""
    sizes, item = _numbers_in(code, shape), dtype_of(dtype)
    count = sizes[0]
    for size in sizes:
        code.require(f"{size} >= 0", "an array was given a negative size")
    for size in sizes[1:]:
        count = code.primitive("checked", INT, count, size, settings=("mul", plain.status_of(MISFIT)))
    words = code.let(INT, f"({count} >> 3) + 1") if item.plain == plain.BOOL else count
    memory = code.primitive("allocate_uncleared", MEMORY, words)
    return code.primitive("view", Array(item, len(sizes)), memory, Value(INT, "0"), *sizes)


@step
def view(code: Code, array: Value, offset: Value, shape: Value, strides: Value = NO_VALUE) -> Value:
    """Another array in the same memory, from an offset in bytes. Without strides it is contiguous."""
    sizes = _numbers_in(code, shape)
    steps = [] if strides.type == NONE else _numbers_in(code, strides)
    type = replace(array_of(array), ndim=len(sizes), contiguous=not steps)
    return code.primitive("view", type, array, code.at_run_time(offset), *sizes, *steps)


@step
def is_contiguous(code: Code, array: Value) -> Value:
    if array_of(array).contiguous:
        return answer(True)
    tests, expected = [], f"{np.dtype(array_of(array).item.plain).itemsize}"
    for size, stride in reversed(list(zip(sizes_of(code, array), code.members(strides_of(code, array)), strict=True))):
        tests.append(f"(({size} == 1) | ({stride} == {expected}))")
        expected += f" * {size}"
    return code.let(BOOL, " & ".join(tests))


@step
def writable(code: Code, array: Value) -> Value:
    if not array_of(array).writable:
        raise Obstacle(
            "this changes an array that is read-only, or is a global or a class's; give a field a copy of it"
        )
    return array


@step
def as_arrays(code: Code, operands: Value) -> Value:
    """A tuple with its sequences made arrays."""
    members = code.members(operands)
    return code.pack([apply(code, np.asarray, each) if is_sequence(each) else each for each in members])


def _arrays_among(code: Code, operands: Value) -> list[Value]:
    return [each for each in code.members(operands) if isinstance(each.type, Array)]


@step
def has_arrays(code: Code, operands: Value) -> Value:
    return answer(bool(_arrays_among(code, operands)))


@step
def joint_shape(code: Code, operands: Value) -> Value:
    """What the arrays among them broadcast to. `visit` checks that they do."""
    sizes: list[object] = []
    for array in _arrays_among(code, operands):
        for axis, size in enumerate(reversed(sizes_of(code, array))):
            sizes[axis : axis + 1] = [
                code.let(INT, f"{size} if {sizes[axis]} == 1 else {sizes[axis]}") if sizes[axis:] else size
            ]
    return integers(code, sizes[::-1])


@step
def result_of(code: Code, function: Value, operands: Value) -> Value:
    """The dtype of what `function` makes of elements of the operands."""
    take_back = code.checkpoint()
    elements = [code.fresh(each.type.item) if isinstance(each.type, Array) else each for each in code.members(operands)]
    try:
        result = apply(code, function, *elements)
    except Unreachable:
        take_back()
        raise code.stop("a function failed for every element") from None
    take_back()
    return answer(number_of(result).in_numpy)


@step
def visit(code: Code, shape: Value, function: Value, operands: Value, out: Value = NO_VALUE) -> Value:
    """Calls `function` with the operands' elements at each place of `shape`, in order. `out` gets the results."""
    sizes, given = _numbers_in(code, shape), [*code.members(operands), out]
    strides = [_stretched(code, each, sizes) if isinstance(each.type, Array) else None for each in given]

    def at(positions: list[Value]) -> None:
        offsets = [Value(INT, " + ".join(map("{} * {}".format, positions, each))) if each else None for each in strides]
        *elements, _ = (
            code.primitive("element", array_of(each).item, each, offset) if offset and each is not out else each
            for each, offset in zip(given, offsets, strict=True)
        )
        result = apply(code, function, *elements)
        if offsets[-1]:
            code.primitive("set_element", NONE, out, offsets[-1], cast(code, result, answer(array_of(out).item)))

    _nested_loops(code, sizes, [], at)
    return NO_VALUE


def _stretched(code: Code, array: Value, sizes: list[Value]) -> list[object]:
    """Its strides, with 0 along each axis on which it is repeated."""
    missing = len(sizes) - array_of(array).ndim
    if missing < 0:
        raise Unlisted
    strides: list[object] = [0] * missing
    own_strides = code.members(strides_of(code, array))
    for own, size, stride in zip(sizes_of(code, array), sizes[missing:], own_strides, strict=True):
        code.require(f"({own} == {size}) | ({own} == 1)", MISFIT)
        if array_of(array).contiguous and stride is own_strides[-1]:  # a constant lets LLVM use vector instructions
            stride = Value(INT, str(np.dtype(array_of(array).item.plain).itemsize))
        strides.append(code.let(INT, f"{stride} * ({own} == {size})"))
    return strides


def _nested_loops(code: Code, sizes: Sequence[Value], outer: list[Value], body: Callable[[list[Value]], None]) -> None:
    if not sizes:
        body(outer)
        return
    with code.counting(sizes[0]) as position:
        _nested_loops(code, sizes[1:], [*outer, position], body)


@step
def new_like(code: Code, shape: Value, dtype: Value, operands: Value) -> Value:
    """A new array that lies in memory as the operands do. NumPy's would too, and the order of a sum depends on that."""
    matrices = [each for each in _arrays_among(code, operands) if array_of(each).ndim > 1]
    if all(array_of(each).contiguous for each in matrices):
        return apply(code, new_array, shape, dtype)
    return apply(code, _new_in_their_order, shape, dtype, code.pack(matrices))


def _new_in_their_order(shape: tuple[int, ...], dtype: Function, matrices: tuple[NDArray, ...]) -> NDArray:
    by_rows = by_columns = False
    for matrix in matrices:
        sizes, strides, outer = matrix.shape, strides_of(matrix), 0
        for axis in range(matrix.ndim):
            if sizes[axis] > 1 and strides[axis] != 0:
                by_rows |= outer != 0 and abs(strides[axis]) <= outer
                by_columns |= outer != 0 and abs(strides[axis]) > outer
                outer = abs(strides[axis])
    if len(shape) == 2 and by_columns and not by_rows:
        return new_array((shape[1], shape[0]), dtype).T
    if len(shape) > 2 and by_columns:
        raise ValueError("an array of three or more axes was used after a change of their order")
    return new_array(shape, dtype)


def combined(function: Function, *operands: Numbers) -> NDArray:
    """A new array of `function` of the operands' elements."""
    operands = as_arrays(operands)
    out = new_like(joint_shape(operands), result_of(function, operands), operands)
    visit(out.shape, function, operands, out)
    return out


def same(element: Numbers) -> Numbers:
    return element


def apart(value: Numbers, target: NDArray) -> Numbers:
    """The value, or a copy of it if writing to `target` element by element could change it first."""
    if not isinstance(value, np.ndarray) or not overlap(value, target) or _are_one_view(value, target):
        return value
    return value.copy()


def _are_one_view(first: NDArray, second: NDArray) -> bool:
    return (address(first), first.shape, strides_of(first)) == (address(second), second.shape, strides_of(second))


def overlap(first: NDArray, second: NDArray) -> bool:
    (low, high), (other_low, other_high) = _extent(first), _extent(second)
    return bool(low <= other_high and other_low <= high)


@step
def _extent(code: Code, array: Value) -> Value:
    """The addresses of its lowest and its highest element."""
    low = high = str(code.primitive("address", INT, array))
    for size, stride in zip(sizes_of(code, array), code.members(strides_of(code, array)), strict=True):
        span = code.let(INT, f"({size} - 1) * {stride}")
        low, high = f"{low} + {span} * ({span} < 0)", f"{high} + {span} * ({span} > 0)"
    return integers(code, [low, high])


@step
def known_axis(code: Code, axis: Value, ndim: Value) -> Value:
    position, count = known(axis), known(ndim)
    if not isinstance(position, int) or not -count <= position < count:
        raise Unlisted
    return answer(position % count)
