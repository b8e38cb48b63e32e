"""NumPy's functions that compare elements, and choose between them."""

import numpy as np

from banditbench.compiler.operations.arrays import item_of
from banditbench.compiler.operations.elements import combined
from banditbench.compiler.operations.steps import NDArray, Numbers, Real, cast, is_number
from banditbench.compiler.translation.obstacles import Obstacle
from banditbench.compiler.translation.table import implements


def choose(condition: Real, a: Real, b: Real) -> Real:
    """`np.where` for one element. `arithmetic.py` lists it."""
    chosen: NDArray = np.where(condition, a, b)
    return chosen[()]


@implements(np.where)
def _where(condition: Numbers, x: Numbers, y: Numbers, /) -> NDArray:
    if is_number(condition) and is_number(x) and is_number(y):
        raise Obstacle("np.where of three numbers makes an array with no axis; write `x if condition else y`")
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
