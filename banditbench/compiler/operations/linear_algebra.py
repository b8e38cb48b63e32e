"""Products of matrices, and `np.linalg`. These run NumPy's own loops, and so its BLAS and LAPACK."""

import operator
from typing import NamedTuple

import numpy as np

from banditbench.compiler.operations.arrays import item_of, joint_item
from banditbench.compiler.operations.elements import MISFIT, new_array, strides_of, view
from banditbench.compiler.operations.steps import NDArray, Numbers, Real, answer, inner_loop, is_number, known
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.table import Known, implements, step
from banditbench.compiler.translation.types import Array, Value

_LOOPS = "numpy.linalg._umath_linalg:"
_SVD = "svd_f" if np.lib.NumpyVersion(np.__version__) >= "2.1.0" else "svd_n_f"


@implements(np.matmul)
def _matmul(first: Numbers, second: Numbers, /) -> Numbers:
    if np.ndim(first) not in (1, 2) or np.ndim(second) not in (1, 2):
        raise Unlisted
    dtype = _one_dtype(joint_item((first, second)))
    a, b = np.asarray(first, dtype), np.asarray(second, dtype)
    left, right = a[None, :] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
    if left.shape[1] != right.shape[0]:
        raise ValueError(MISFIT)
    out = new_array((left.shape[0], right.shape[1]), dtype)
    rows, columns = strides_of(out)
    strides = (
        *(0, 0, 0),
        *((0, *strides_of(a)) if a.ndim == 1 else strides_of(a)),
        *((*strides_of(b), 0) if b.ndim == 1 else strides_of(b)),
        *(0 if a.ndim == 1 else rows, 0 if b.ndim == 1 else columns),
    )
    inner_loop("numpy:matmul", (1, *left.shape, right.shape[1]), strides, a, b, out)
    if a.ndim == 1 and b.ndim == 1:
        return out[0, 0]
    return out if a.ndim == 2 and b.ndim == 2 else out.ravel()


@step
def _one_dtype(code: Code, dtype: Value) -> Value:
    if len(known(dtype).options) > 1:
        raise Unlisted
    return answer(known(dtype))


@implements(operator.matmul)
def _at_sign(a: Numbers, b: Numbers) -> Numbers:
    if not isinstance(a, np.ndarray) and not isinstance(b, np.ndarray):
        raise Unlisted
    return np.matmul(a, b)


@implements(np.dot, np.ndarray.dot)
def _dot(a: Numbers, b: Numbers) -> Numbers:
    return np.multiply(a, b) if is_number(a) or is_number(b) else np.matmul(a, b)


@implements(np.outer)
def _outer(a: Numbers, b: Numbers) -> NDArray:
    return np.ravel(a)[:, None] * np.ravel(b)[None, :]


@implements(np.diagonal, np.ndarray.diagonal)
def _diagonal(a: Numbers) -> NDArray:
    if np.ndim(a) != 2:
        raise Unlisted
    a = np.asarray(a)
    return _read_only(view(a, 0, min(a.shape), sum(strides_of(a))))


@step
def _read_only(code: Code, array: Value) -> Value:
    assert isinstance(array.type, Array)
    return array.as_type(Array(array.type.item, array.type.ndim, array.type.contiguous, writable=False))


@implements(np.diag)
def _diag(v: Numbers) -> NDArray:
    if np.ndim(v) != 1:
        return np.diagonal(v)
    out = np.zeros((len(v), len(v)), item_of(v))
    view(out, 0, len(v), sum(strides_of(out)))[:] = v
    return out


@implements(np.trace, np.ndarray.trace)
def _trace(a: Numbers) -> Real:
    return np.diagonal(a).sum()


@implements(np.linalg.norm)
def _norm(x: Numbers, *, axis: Known = None) -> Numbers:
    x = np.asarray(x, float)
    if axis is not None:
        return np.sqrt((x * x).sum(axis))
    if x.ndim > 1:
        raise Unlisted
    flat = x.ravel()
    return np.sqrt(flat @ flat)


def _square(given: Numbers) -> NDArray:
    if np.ndim(given) != 2:
        raise Unlisted
    a = np.asarray(given, float)
    if a.shape[0] != a.shape[1] or a.size == 0:
        raise ValueError("a matrix was not square, or was empty")
    return a


def _checked(result: NDArray) -> NDArray:
    """The loops fill their result with NaN where NumPy goes on to raise."""
    if np.isnan(result.ravel()[0]):
        raise ValueError("a matrix was singular, or not positive definite")
    return result


def _of_matrix(name: Known, given: Numbers) -> NDArray:
    a = _square(given)
    out = new_array(a.shape, float)
    inner_loop(_LOOPS + name, (1, len(a)), (0, 0, *strides_of(a), *strides_of(out)), a, out)
    return _checked(out)


@implements(np.linalg.inv)
def _inverse(a: Numbers) -> NDArray:
    return _of_matrix("inv", a)


@implements(np.linalg.cholesky)
def _cholesky(a: Numbers, /) -> NDArray:
    return _of_matrix("cholesky_lo", a)


@implements(np.linalg.solve)
def _solve(a: Numbers, b: Numbers) -> NDArray:
    if np.ndim(b) not in (1, 2):
        raise Unlisted
    a, b = _square(a), np.asarray(b, float)
    if len(b) != len(a) or b.size == 0:
        raise ValueError(MISFIT)
    out = new_array(b.shape, float)
    strides = (0, 0, 0, *strides_of(a), *strides_of(b), *strides_of(out))
    inner_loop(_LOOPS + ("solve1" if b.ndim == 1 else "solve"), (1, *b.shape), strides, a, b, out)
    return _checked(out)


@implements(np.linalg.det)
def _determinant(a: Numbers) -> Real:
    a, out = _square(a), np.zeros(1)
    inner_loop(_LOOPS + "det", (1, len(a)), (0, 0, *strides_of(a)), a, out)
    return out[0]


def singular_values_and_vectors(a: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """As `np.linalg.svd` gives them, for a square matrix."""
    u, s, vh = new_array(a.shape, float), new_array(len(a), float), new_array(a.shape, float)
    strides = (0, 0, 0, 0, *strides_of(a), *strides_of(u), *strides_of(s), *strides_of(vh))
    inner_loop(_LOOPS + _SVD, (1, len(a), len(a), len(a)), strides, a, u, s, vh)
    return u, _checked(s), vh


class _SignAndLogarithm(NamedTuple):
    sign: Real
    logabsdet: Real


@implements(np.linalg.slogdet)
def _log_determinant(a: Numbers) -> _SignAndLogarithm:
    a, sign, logarithm = _square(a), np.zeros(1), np.zeros(1)
    inner_loop(_LOOPS + "slogdet", (1, len(a)), (0, 0, 0, *strides_of(a)), a, sign, logarithm)
    return _SignAndLogarithm(sign[0], logarithm[0])
