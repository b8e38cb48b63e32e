"""The same elements in another shape or order."""

import numpy as np

from banditbench.compiler.operations.elements import MISFIT, is_contiguous, known_axis, sizes_of, strides_of, view
from banditbench.compiler.operations.steps import NDArray, Numbers, Shape, answer, array_of, is_number, known
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.table import Known, implements, rule, step
from banditbench.compiler.translation.types import Value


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
