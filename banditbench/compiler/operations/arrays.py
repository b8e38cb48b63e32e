"""Making arrays, and asking what they are like."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from banditbench.compiler import plain
from banditbench.compiler.operations.elements import MISFIT, new_array, new_like, same, sizes_of, visit
from banditbench.compiler.operations.steps import (
    Items,
    NDArray,
    Numbers,
    Real,
    Shape,
    answer,
    array_of,
    cast,
    dtype_of,
    in_python,
    is_number,
    is_whole,
    known,
    whole,
)
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.program import NOTHING_LEFT_TO_LEARN, stored
from banditbench.compiler.translation.table import Known, implements, rule, step
from banditbench.compiler.translation.types import (
    INT,
    NEVER,
    Array,
    List,
    Number,
    Optional,
    Tuple,
    Type,
    Value,
    is_iterator,
)

# What an array is like


def _described(code: Code, given: Type) -> tuple[Number, int]:
    """The dtype and the number of axes of the array that NumPy would make."""
    match stored(given):
        case Number() as number:
            return number.in_numpy, 0
        case Array(item, ndim):
            return item, ndim
        case Optional(inner):
            return _described(code, inner)
        case Tuple(_, cls) if cls is range:
            return Number.of(np.int64), 1
        case Tuple(members, cls) if issubclass(cls, tuple) and not is_iterator(given):
            items, depths = zip(*(_described(code, each) for each in members or [Number.of(float)]), strict=True)
            if len(set(depths)) == 1:
                return promoted(items), depths[0] + 1
        case List() as items if items.item != NEVER:
            item, depth = _described(code, items.item)
            return item, depth + 1
        case List():
            if code.program.knows(NOTHING_LEFT_TO_LEARN):
                return Number.of(np.float64), 1
            raise code.stop("the type of a list's items is not known yet")
    raise Unlisted


def promoted(items: Sequence[Number]) -> Number:
    classes = itertools.product(*(each.options for each in set(items)))
    return Number(frozenset(np.result_type(*each).type for each in classes))


@step
def item_of(code: Code, values: Value) -> Value:
    return answer(_described(code, values.type)[0])


@step
def joint_item(code: Code, parts: Value) -> Value:
    """The dtype that holds all of a tuple's or a list's parts, whatever their shapes."""
    types = parts.type.members if isinstance(parts.type, Tuple) else [parts.type]
    return answer(promoted([_described(code, each)[0] for each in types]))


@rule(np.ndim, np.ndarray.ndim)
def _ndim(code: Code, values: Value) -> Value:
    return answer(_described(code, values.type)[1])


@rule(np.ndarray.dtype)
def _dtype(code: Code, array: Value) -> Value:
    if len(array_of(array).item.options) > 1:
        raise Unlisted
    return answer(np.dtype(array_of(array).item.plain))


@rule(np.ndarray.size)
def _size(code: Code, array: Value) -> Value:
    return code.let(INT, " * ".join(map(str, sizes_of(code, array))))


@rule(len)
def _length(code: Code, array: Value) -> Value:
    return sizes_of(code, array)[0]


@implements(np.size)
def _size_of(a: Numbers) -> int:
    return 1 if is_number(a) else int(np.asarray(a).size)


@implements(np.shape)
def _shape(values: Numbers) -> Shape:
    if is_number(values):
        return ()
    if isinstance(values, np.ndarray):
        return values.shape
    return (len(values),) if np.ndim(values) == 1 else (len(values), *np.shape(values[0]))


# Making


@implements(np.zeros, np.empty)
def _zeros(shape: Shape, dtype: Known = float) -> NDArray:
    return np.full(shape, 0, dtype or float)


@implements(np.ones)
def _ones(shape: Shape, dtype: Known = float) -> NDArray:
    return np.full(shape, 1, dtype or float)


@implements(np.full)
def _full(shape: Shape, fill_value: Numbers, dtype: Known = None) -> NDArray:
    out = new_array(shape, item_of(fill_value) if dtype is None else dtype)
    visit(out.shape, same, (fill_value if is_number(fill_value) else np.asarray(fill_value),), out)
    return out


@implements(np.zeros_like, np.empty_like)
def _zeros_like(a: Numbers, dtype: Known = None) -> NDArray:
    return np.full_like(a, 0, dtype)


@implements(np.ones_like)
def _ones_like(a: Numbers, dtype: Known = None) -> NDArray:
    return np.full_like(a, 1, dtype)


@implements(np.full_like)
def _full_like(a: Numbers, fill_value: Real, dtype: Known = None) -> NDArray:
    a = np.asarray(a)
    out = new_like(a.shape, item_of(a) if dtype is None else dtype, (a,))
    out[...] = fill_value
    return out


@implements(np.array)
def _array(values: Numbers, /, dtype: Known = None) -> NDArray:
    if isinstance(values, np.ndarray):
        return values.astype(item_of(values) if dtype is None else dtype)
    if dtype is None and np.ndim(values) > 0 and len(values) == 0 and not _may_be_float(item_of(values)):
        raise ValueError("an empty list became an array of floats, where others give whole numbers; pass a dtype")
    out = new_array(np.shape(values), item_of(values) if dtype is None else dtype)
    position = 0
    for each in values:
        if out.ndim > 1:
            row = np.asarray(each, dtype)
            if row.shape != out.shape[1:]:
                raise ValueError(MISFIT)
            visit(row.shape, same, (row,), out[position])
        else:
            _put(out, position, each)
        position += 1  # noqa: SIM113 - the loop over a tuple is unrolled
    return out


@step
def _put(code: Code, out: Value, position: Value, number: Value) -> Value:
    code.emit(f"{out}[{code.at_run_time(position)}] = {cast(code, number, answer(array_of(out).item))}")
    return out


@step
def _may_be_float(code: Code, dtype: Value) -> Value:
    return answer(dtype_of(dtype).plain == plain.FLOAT)


@rule(np.asarray)
def _asarray(code: Code, a: Value, dtype: Value = answer(None)) -> Value:  # noqa: B008
    if isinstance(a.type, Array) and (known(dtype) is None or dtype_of(dtype) == a.type.item):
        return a
    if isinstance(a.type, Array) and dtype_of(dtype).options < a.type.item.options:  # the same array, or a copy
        copy = apply(code, np.array, a, dtype)
        return copy.as_type(Array(dtype_of(dtype), a.type.ndim, array_of(copy).contiguous, writable=False))
    return apply(code, np.array, a, dtype)


@implements(np.fromiter)
def _fromiter(items: Items, /, dtype: Known) -> NDArray:
    return np.array(list(items), dtype)


@implements(np.ndarray.astype)
def _astype(a: NDArray, dtype: Known) -> NDArray:
    out = new_like(a.shape, dtype, (a,))
    visit(a.shape, same, (a,), out)
    return out


@implements(np.copy)
def _copy_in_its_order(a: Numbers) -> NDArray:
    return np.array(a)


@implements(np.ndarray.copy)
def _copy(a: NDArray) -> NDArray:
    return np.full(a.shape, a)


@implements(np.arange)
def _arange(start: Real, stop: Real = None, step: Real = 1, dtype: Known = None) -> NDArray:
    first, end = (0, start) if stop is None else (start, stop)
    if is_whole(first) and is_whole(end) and is_whole(step):
        numbers = range(first, end, step)
        out = new_array(len(numbers), int if dtype is None else dtype)
        for position, number in enumerate(numbers):
            out[position] = number
        return out
    if dtype is not None and not _may_be_float(dtype):
        raise Unlisted
    # NumPy takes the step from its first two values.
    count, stride = int(np.ceil((end - first) / step)), first + step - first
    out = new_array(max(count, 0), item_of((first, end, step)) if dtype is None else dtype)
    for position in range(count):
        _put(out, position, first + step if position == 1 else first + position * stride)
    return out


@implements(np.linspace)
def _linspace(start: Real, stop: Real, num: int = 50, endpoint: Known = True) -> NDArray:
    start, stop, gaps = float(start), float(stop), num - 1 if endpoint else num
    stride = (stop - start) / max(gaps, 1)
    if whole(num) < 0 or (stride == 0 and stop != start):
        raise ValueError("np.linspace was given a negative count or a vanishing step")
    out = np.arange(num) * stride + start
    if endpoint and num > 1:
        out[-1] = stop
    return out


@implements(np.eye)
def _eye(N: int, M: Any = None, *, dtype: Known = float) -> NDArray:
    out = np.zeros((N, N if M is None else M), dtype)
    np.fill_diagonal(out, 1)
    return out


@implements(np.identity)
def _identity(n: int, dtype: Known = float) -> NDArray:
    return np.eye(n, dtype=dtype)


@implements(np.ndarray.tolist)
def _tolist(a: NDArray) -> Items:
    return [in_python(each) if a.ndim == 1 else each.tolist() for each in a]


@implements(np.ndarray.item)
def _item(a: NDArray) -> Real:
    if a.size != 1:
        raise ValueError("an array of several elements, or of none, was used as one number")
    return in_python(a.ravel()[0])
