"""Making arrays, and changing their shape."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from banditbench.compiler import plain
from banditbench.compiler.operations.elements import (
    MISFIT,
    combined,
    is_contiguous,
    known_axis,
    new_array,
    new_like,
    same,
    sizes_of,
    strides_of,
    view,
    visit,
)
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


# Shapes


@step
def permuted(code: Code, array: Value, axes: Value) -> Value:
    order = list(map(known, code.members(axes)))
    if order == sorted(order):
        return array
    numbers = sizes_of(code, array), code.members(strides_of(code, array))
    result: Value = view(code, array, answer(0), *(code.pack([each[axis] for axis in order]) for each in numbers))
    return result


@step
def moved(code: Code, array: Value, axis: Value, place: Value) -> Value:
    """The array with one axis moved to another place."""
    ndim = answer(array_of(array).ndim)
    order = list(range(known(ndim)))
    order.insert(known(known_axis(code, place, ndim)), order.pop(known(known_axis(code, axis, ndim))))
    return apply(code, permuted, array, tuple(order))


@rule(np.ndarray.T, np.ndarray.transpose, np.transpose)
def _transposed(code: Code, array: Value) -> Value:
    return apply(code, permuted, array, tuple(reversed(range(array_of(array).ndim))))


@implements(np.ndarray.reshape)
def _reshape_method(a: NDArray, *shape: Shape) -> NDArray:
    return np.reshape(a, shape[0] if len(shape) == 1 else shape)


@implements(np.reshape)
def _reshape(a: Numbers, shape: Shape, /) -> NDArray:
    a, given = np.asarray(a), (shape,) if is_number(shape) else shape
    sizes: tuple[int, ...] = ()
    product, unknown = 1, 0
    for size in given:
        product, unknown = product * (size if size >= 0 else 1), unknown + (size < 0)
    for size in given:
        sizes += (size if size >= 0 else a.size // product,)
    if unknown > 1 or (a.size % product if unknown else a.size != product):
        raise ValueError(MISFIT)
    if a.ndim == 1 and not is_contiguous(a):
        strides: tuple[int, ...] = ()
        stride = strides_of(a)[0]
        for size in sizes[::-1]:
            strides, stride = (stride, *strides), stride * size
        return view(a, 0, sizes, strides)
    if not is_contiguous(a):
        raise ValueError("reshape met an array that is not contiguous; copy it first")
    return view(a, 0, sizes)


@implements(np.ndarray.ravel, np.ravel)
def _ravel(a: Numbers) -> NDArray:
    a = np.asarray(a)
    return view(a if is_contiguous(a) else a.copy(), 0, a.size)


@implements(np.ndarray.flatten)
def _flatten(a: NDArray) -> NDArray:
    return view(a.copy(), 0, a.size)


@implements(np.expand_dims)
def _expand_dims(a: Numbers, axis: Known) -> NDArray:
    return moved(np.asarray(a)[None], 0, axis)


@implements(np.flip)
def _flip(m: Numbers) -> NDArray:
    if np.ndim(m) != 1:
        raise Unlisted
    return np.asarray(m)[::-1]


# Element by element


def choose(condition: Real, a: Real, b: Real) -> Real:
    """`np.where` for one element. `arithmetic.py` lists it."""
    chosen: NDArray = np.where(condition, a, b)
    return chosen[()]


@implements(np.where)
def _where(condition: Numbers, x: Numbers, y: Numbers, /) -> NDArray:
    if is_number(condition) and is_number(x) and is_number(y):
        raise Unlisted  # NumPy returns an array with no axis
    return combined(choose, np.not_equal(condition, 0) if is_number(condition) else np.asarray(condition, bool), x, y)


@implements(np.ndarray.clip)
def _clip_method(a: NDArray, min: Numbers = None, max: Numbers = None, out: NDArray = None) -> NDArray:
    return np.clip(a, min, max, out)


@implements(np.clip)
def _clip(a: Numbers, a_min: Numbers = None, a_max: Numbers = None, out: NDArray = None) -> Numbers:
    if a_min is None or a_max is None:
        return np.minimum(a, a_max, out=out) if a_min is None else np.maximum(a, a_min, out=out)
    return np.minimum(np.maximum(a, a_min), a_max, out=out)


@implements(np.isclose)
def _isclose(a: Numbers, b: Numbers, rtol: float = 1e-5, atol: float = 1e-8) -> Numbers:
    def close(x: Real, y: Real) -> Real:
        return (abs(np.subtract(x, float(y))) <= atol + rtol * abs(float(y))) & np.isfinite(y) | np.equal(x, y)

    return close(a, b) if is_number(a) and is_number(b) else combined(close, a, b)


@implements(np.allclose)
def _allclose(a: Numbers, b: Numbers, rtol: float = 1e-5, atol: float = 1e-8) -> bool:
    return bool(np.all(np.isclose(a, b, rtol, atol)))


@implements(np.array_equal)
def _array_equal(a1: Numbers, a2: Numbers) -> bool:
    return np.shape(a1) == np.shape(a2) and bool(np.all(np.equal(a1, a2)))


@implements(np.nan_to_num)
def _nan_to_num(x: Numbers, *, nan: Real = 0.0, posinf: Real = None, neginf: Real = None) -> Numbers:
    high = np.finfo(float).max if posinf is None else posinf
    low = np.finfo(float).min if neginf is None else neginf

    def finite(number: Real) -> Real:
        return cast(
            nan if number != number else high if number == np.inf else low if number == -np.inf else number, item_of(x)
        )

    return finite(x) if is_number(x) else combined(finite, x)
