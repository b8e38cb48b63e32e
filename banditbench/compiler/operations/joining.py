"""Arrays that grow, shrink or shift."""

import numpy as np

from banditbench.compiler.operations.arrays import item_of, joint_item
from banditbench.compiler.operations.elements import MISFIT, new_array, same, visit
from banditbench.compiler.operations.shapes import moved
from banditbench.compiler.operations.steps import Function, Items, NDArray, Numbers, is_number, known, whole
from banditbench.compiler.operations.tuples import position_in
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.table import Known, implements, step
from banditbench.compiler.translation.types import Tuple, Value


@step
def _each(code: Code, function: Value, parts: Value) -> Value:
    """`function` of each part. Those of a tuple may differ in type."""
    if isinstance(parts.type, Tuple) and parts.type.cls is tuple:
        return code.pack([apply(code, function, each) for each in code.members(parts)])
    return apply(code, _each_of_list, function, parts)


def _each_of_list(function: Function, parts: Items) -> Items:
    return [function(each) for each in parts]


@implements(np.concatenate)
def _concatenate(arrays: Items, /, axis: Known = 0) -> NDArray:
    parts = _each(lambda each: moved(np.asarray(each), axis, 0), arrays)
    length, rest = 0, parts[0].shape[1:]
    for each in parts:
        length += len(each)
        if each.shape[1:] != rest:
            raise ValueError(MISFIT)
    out = new_array(_moved_shape((length, *rest), axis), joint_item(parts))
    start = 0
    for each in parts:
        visit(each.shape, same, (each,), moved(out, axis, 0)[start : start + len(each)])
        start += len(each)
    return out


@step
def _moved_shape(code: Code, shape: Value, axis: Value) -> Value:
    """The shape with its first size moved to that axis."""
    first, *rest = code.members(shape)
    rest.insert(known(axis) % (len(rest) + 1), first)
    return code.pack(rest)


def _line(values: Numbers) -> NDArray:
    return np.full(1, values) if is_number(values) else np.asarray(values)


def _rows(values: Numbers) -> NDArray:
    return _line(values)[None] if np.ndim(values) < 2 else np.asarray(values)


def _columns(values: Numbers) -> NDArray:
    return _line(values)[:, None] if np.ndim(values) < 2 else np.asarray(values)


implements(np.atleast_1d)(_line)
implements(np.atleast_2d)(_rows)


@implements(np.append)
def _append(arr: Numbers, values: Numbers, axis: Known = None) -> NDArray:
    if axis is None:
        return np.concatenate((_line(arr).ravel(), _line(values).ravel()))
    return np.concatenate((arr, values), axis)


@implements(np.hstack)
def _hstack(parts: Items, /) -> NDArray:
    lines = _each(_line, parts)
    return np.concatenate(lines, 0 if lines[0].ndim == 1 else 1)


@implements(np.vstack)
def _vstack(parts: Items, /) -> NDArray:
    return np.concatenate(_each(_rows, parts))


@implements(np.column_stack)
def _column_stack(parts: Items, /) -> NDArray:
    return np.concatenate(_each(_columns, parts), 1)


@implements(np.stack)
def _stack(arrays: Items, axis: Known = 0) -> NDArray:
    return np.concatenate(_each(lambda each: moved(np.asarray(each)[None], 0, axis), arrays), axis)


@implements(np.delete)
def _delete(arr: Numbers, obj: int, axis: Known = None) -> NDArray:
    a = np.ravel(arr) if axis is None else moved(np.asarray(arr), axis, 0)
    position = position_in(obj, len(a))
    first, second = a[:position], a[position + 1 :]
    if axis is None:
        return np.concatenate((first, second))
    return np.concatenate((moved(first, 0, axis), moved(second, 0, axis)), axis)


@implements(np.roll)
def _roll(a: Numbers, shift: int, axis: Known = None) -> NDArray:
    if axis is None:
        return np.roll(np.ravel(a), shift, 0).reshape(np.shape(a))
    a = np.asarray(a)
    out = np.empty_like(a)
    source, target = moved(a, axis, 0), moved(out, axis, 0)
    split = whole(shift) % max(len(source), 1)
    target[split:], target[:split] = source[: len(source) - split], source[len(source) - split :]
    return out


@implements(np.diff)
def _diff(a: Numbers, *, axis: Known = -1) -> NDArray:
    lanes = moved(np.asarray(a), axis, 0)
    later, earlier = moved(lanes[1:], 0, axis), moved(lanes[:-1], 0, axis)
    return later != earlier if item_of(a) == item_of(True) else later - earlier


@implements(np.repeat)
def _repeat(a: Numbers, repeats: int) -> NDArray:
    flat = _line(a).ravel()
    return np.full((len(flat), whole(repeats)), flat[:, None]).ravel()


@implements(np.tile)
def _tile(A: Numbers, reps: int) -> NDArray:
    if np.ndim(A) > 1:
        raise Unlisted
    return np.full((whole(reps), len(_line(A))), _line(A)).ravel()
