"""Reading and writing the parts of an array that an index picks."""

import operator
from dataclasses import dataclass

import numpy as np

from banditbench.compiler import plain
from banditbench.compiler.operations.arrays import item_of
from banditbench.compiler.operations.elements import (
    MISFIT,
    apart,
    as_arrays,
    combined,
    joint_shape,
    new_array,
    overlap,
    same,
    sizes_of,
    strides_of,
    view,
    visit,
    writable,
)
from banditbench.compiler.operations.shapes import permuted
from banditbench.compiler.operations.steps import (
    NDArray,
    Numbers,
    Real,
    answer,
    array_of,
    cast,
    is_number,
    is_sequence,
    known,
    whole,
)
from banditbench.compiler.operations.tuples import position_in, span
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Obstacle, Unlisted
from banditbench.compiler.translation.table import implements, rule
from banditbench.compiler.translation.types import INT, NO_VALUE, NONE, Array, Constant, Tuple, Value

_ALL = Value(Tuple((NONE,) * 3, slice), "(None, None, None)", (NO_VALUE,) * 3)


@dataclass(frozen=True)
class _Picked:
    """A view after the numbers and the slices of an index, and the arrays of positions that remain.

    Those index the view's first axes. `place` is where their axes stand in the result.
    """

    view: Value
    positions: list[Value]
    place: int


@rule(operator.getitem)
def _get(code: Code, array: Value, index: Value) -> Value:
    parts = _parts(code, array, index)
    if element := _element(code, array, parts):
        return code.let(array_of(array).item, element)
    picked = _pick(code, array, parts)
    if not picked.positions:
        return picked.view
    result = apply(code, _gathered, picked.view, code.pack(picked.positions))
    return _moved_back(code, result, picked)


@rule(operator.setitem)
def _set(code: Code, array: Value, index: Value, value: Value) -> Value:
    parts, item = _parts(code, writable(code, array), index), array_of(array).item
    if len(item.widths) > 1 and plain.BOOL in item.widths:
        raise Obstacle("this changes an array that may hold booleans or numbers; make it with a dtype")
    if len(item.widths) > 1:
        apply(code, _require_whole, value)
    if element := _element(code, array, parts):
        code.emit(f"{element} = {cast(code, value, answer(item))}")
        return NO_VALUE
    for each in (*parts, value):
        if isinstance(each.type, Array) and any(isinstance(part.type, Array) for part in parts):
            apply(code, _require_apart, each, array)
    picked = _pick(code, array, parts)
    if not picked.positions:
        return apply(code, _assign, picked.view, value)
    if picked.place and not known(is_number(code, value)):
        if picked.place > 1 or array_of(picked.view).ndim != 2 or len(picked.positions) > 1:
            raise Unlisted
        value = apply(code, lambda rows: np.asarray(rows).reshape(-1, np.shape(rows)[-1]).T, value)
    return apply(code, _scatter, picked.view, code.pack(picked.positions), value)


def _require_apart(used: NDArray, target: NDArray) -> None:
    """NumPy copies such an array first in some cases and some versions, and reads what it has written in others."""
    if overlap(used, target):
        raise ValueError("an array was assigned to, through or from a part of itself; copy that part")


def _require_whole(value: Numbers) -> None:
    if not np.all(np.floor(np.multiply(value, 1.0)) == value) or not np.all(np.isfinite(value)):
        raise ValueError("a fraction was put into an array that may hold whole numbers; make it with dtype=float")


def _parts(code: Code, array: Value, index: Value) -> list[Value]:
    """The members of an index, with sequences made arrays, and with a slice for each axis that it leaves out."""
    ndim = array_of(array).ndim
    given = code.members(index) if isinstance(index.type, Tuple) and index.type.cls is tuple else [index]
    parts = [_as_index(code, each) if is_sequence(each) else code.present(each) for each in given]
    rest = [place for place, each in enumerate(parts) if each.type == Constant(Ellipsis)]
    missing = ndim - sum(map(_axes_taken, parts))
    if missing < 0 or len(rest) > 1 or (rest and not missing and len(parts) > 1):
        raise Unlisted
    place = rest[0] if rest else len(parts)
    return [*parts[:place], *[_ALL] * missing, *parts[place + 1 :]]


def _as_index(code: Code, items: Value) -> Value:
    item = known(item_of(code, items))
    return apply(code, np.array, items, item if item.plain != plain.FLOAT else None)


def _axes_taken(part: Value) -> int:
    if isinstance(part.type, Array) and part.type.item.plain == plain.BOOL:
        return part.type.ndim
    return 0 if part.type in (NONE, Constant(Ellipsis)) else 1


def _element(code: Code, array: Value, parts: list[Value]) -> str:
    """How numba spells the one element, if the index is all numbers. It checks them, and counts from the end."""
    if not all(known(is_number(code, each)) for each in parts):
        return ""
    return f"{array}[{', '.join(str(whole(code, each)) for each in parts)}]"


def _pick(code: Code, array: Value, parts: list[Value]) -> _Picked:
    axes = iter(zip(sizes_of(code, array), code.members(strides_of(code, array)), strict=True))
    offset, kept, positions, indexed = "0", list[tuple[Value, Value]](), list[Value](), list[int]()
    for part in parts:
        if part.type == NONE:
            kept.append((Value(INT, "1"), Value(INT, "0")))
        elif isinstance(part.type, Array):
            taken = [next(axes) for _ in range(_axes_taken(part))]
            indexed += range(len(kept), len(kept) + len(taken))
            kept += taken
            positions += _positions(code, part, [size for size, _ in taken])
        elif part.type == _ALL.type:
            kept.append(next(axes))
        elif slice in part.type.classes:
            size, stride = next(axes)
            first, count, step = code.members(span(code, part, size))
            offset += f" + {first} * {stride}"
            kept.append((count, code.let(INT, f"{step} * {stride}")))
        else:
            size, stride = next(axes)
            offset += f" + {position_in(code, part, size)} * {stride}"
    sizes, strides = (code.pack(each) for each in zip(*kept, strict=True))
    is_contiguous = array_of(array).contiguous and _keeps_contiguous(code, parts)
    result = view(code, array, code.let(INT, offset), sizes, NO_VALUE if is_contiguous else strides)
    if not positions:
        return _Picked(result, [], 0)
    picking = [place for place, each in enumerate(parts) if each.type != NONE and slice not in each.type.classes]
    are_adjacent = picking == list(range(picking[0], picking[-1] + 1))
    order = (*indexed, *(axis for axis in range(len(kept)) if axis not in indexed))
    return _Picked(apply(code, permuted, result, order), positions, indexed[0] if are_adjacent else 0)


def _keeps_contiguous(code: Code, parts: list[Value]) -> bool:
    """Numbers, then perhaps one slice without a step, then whole axes."""
    rest = [each for each in parts if each.type != NONE]
    while rest and known(is_number(code, rest[0])):
        rest.pop(0)
    if rest and isinstance(rest[0].type, Tuple) and rest[0].type.members[2] == NONE:
        rest.pop(0)
    return all(each.type == _ALL.type or isinstance(each.type, Array) for each in rest)


def _positions(code: Code, index: Value, sizes: list[Value]) -> list[Value]:
    widths = array_of(index).item.widths
    if widths == {plain.INT}:
        return [index]
    if widths != {plain.BOOL}:
        raise Obstacle("this index may hold floats; make it with dtype=int")
    for own, size in zip(sizes_of(code, index), sizes, strict=True):
        code.require(f"{own} == {size}", "a mask had the wrong length")
    return list(code.members(apply(code, np.nonzero, index)))


def _moved_back(code: Code, result: Value, picked: _Picked) -> Value:
    count, ndim = max(array_of(each).ndim for each in picked.positions), array_of(result).ndim
    order = (*range(count, count + picked.place), *range(count), *range(count + picked.place, ndim))
    return apply(code, permuted, result, order)


def _gathered(a: NDArray, positions: tuple[NDArray, ...]) -> NDArray:
    if len(positions) == a.ndim:
        return combined(lambda *at: a[at], *positions)
    if len(positions) > 1 or positions[0].ndim > 1:
        raise Unlisted
    out = new_array((len(positions[0]), *a.shape[1:]), item_of(a))
    for row, position in enumerate(positions[0]):
        visit(a.shape[1:], same, (a[position],), out[row])
    return out


def _assign(target: NDArray, value: Numbers) -> None:
    if is_number(value):
        value = cast(value, item_of(target))  # NumPy refuses a NaN even if nothing is assigned to
    source = as_arrays((value,))[0]
    if target.ndim == 1 and np.ndim(source) == 1 and overlap(source, target):
        [reading], [writing] = strides_of(source), strides_of(target)
        if reading != writing and reading * writing > 0:  # NumPy makes no copy then, and reads what it has written
            raise ValueError("part of an array was assigned to an overlapping part with another step")
    visit(target.shape, same, (apart(source, target),), target)


def _scatter(a: NDArray, positions: tuple[NDArray, ...], value: Numbers) -> None:
    value = cast(value, item_of(a)) if is_number(value) else np.asarray(value)
    if len(positions) == a.ndim:
        visit(joint_shape(positions), lambda new, *at: operator.setitem(a, at, new), (value, *positions))
        return
    if len(positions) > 1 or positions[0].ndim > 1:
        raise Unlisted
    rows = np.full((len(positions[0]), *a.shape[1:]), value)
    for row, position in enumerate(positions[0]):
        a[position] = rows[row]


@implements(np.add.at)
def _add_at(a: NDArray, indices: Numbers, b: Numbers, /) -> None:
    if a.ndim != 1 or np.ndim(indices) != 1 or item_of(np.add(a, b)) != item_of(a):
        raise Unlisted
    positions = np.array(indices)
    for position, amount in zip(positions, np.full(len(positions), b), strict=True):
        a[position] += amount


@implements(np.ndarray.fill)
def _fill(a: NDArray, value: Real) -> None:
    if not is_number(value):
        raise Unlisted
    a[...] = value


@implements(np.fill_diagonal)
def _fill_diagonal(a: NDArray, val: Numbers) -> None:
    if a.ndim != 2 or np.ndim(val) > 1:
        raise Unlisted
    if not is_number(val):
        _require_apart(np.asarray(val), a)
    view(a, 0, min(a.shape), sum(strides_of(a)))[:] = val


@implements(np.flatnonzero)
def _flatnonzero(a: Numbers) -> NDArray:
    flat = np.ravel(a)
    out, count = new_array(np.count_nonzero(flat), int), 0
    for position, each in enumerate(flat):
        if each:
            out[count] = position
            count += 1
    return out


@implements(np.nonzero, np.ndarray.nonzero, np.where)
def _nonzero(a: Numbers, /) -> tuple[NDArray, ...]:
    if np.ndim(a) not in (1, 2):
        raise Unlisted
    flat = np.flatnonzero(a)
    return (flat,) if np.ndim(a) == 1 else (flat // np.shape(a)[-1], flat % np.shape(a)[-1])


@implements(np.argwhere)
def _argwhere(a: Numbers) -> NDArray:
    return np.array(np.nonzero(a)).T


@implements(np.ix_)
def _ix(rows: Numbers, columns: Numbers, /) -> tuple[NDArray, NDArray]:
    return _line_of(rows)[:, None], _line_of(columns)[None, :]


def _line_of(index: Numbers) -> NDArray:
    if np.ndim(index) != 1:
        raise Unlisted
    if item_of(index) == item_of(True):
        return np.flatnonzero(index)
    if item_of(index) != item_of(0):
        raise ValueError(MISFIT)
    return np.asarray(index, int)
