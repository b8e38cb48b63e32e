"""The everyday draws that numba lacks or allocates for: `integers(n)` and `choice`. They draw as NumPy does."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, models, overload_method, register_jitable, register_model
from numba.np.random.generator_core import next_uint32

from banditbench.compiler.generator import PLAIN, PlainGenerator, allocate

_TOLERANCE = float(np.sqrt(np.finfo(float).eps))  # NumPy's, for probabilities that must sum to 1


class _Generator(PlainGenerator):
    pass


register_model(_Generator)(models.OpaqueModel)
_GENERATOR = _Generator("rng")


@intrinsic  # type: ignore[untyped-decorator]
def new_generator(typing: Any) -> Any:
    return _GENERATOR(), allocate


@intrinsic  # type: ignore[untyped-decorator]
def _plain(typing: Any, rng: Any) -> Any:
    return PLAIN(rng), lambda context, builder, signature, arguments: arguments[0]


def _absent(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


@register_jitable  # type: ignore[untyped-decorator]
def _below(rng: Any, count: int) -> Any:
    """Lemire's method."""
    if not 1 <= count < 2**31:
        raise ValueError  # the interpreter's replay draws it, or words the message
    product = 0
    while count > 1:
        product = np.int64(next_uint32(rng.bit_generator)) * count  # type: ignore[assignment]
        if product & 0xFFFFFFFF >= count or product & 0xFFFFFFFF >= 2**32 % count:
            break
    return product >> 32


@overload_method(_Generator, "integers", strict=False)  # type: ignore[untyped-decorator]
def _integers(rng: Any, low: Any, high: Any = None, size: Any = None) -> Any:
    if not all(isinstance(each, types.Integer) for each in (low, *([] if _absent(high) else [high]))):
        return None
    if _absent(size):
        if _absent(high):
            return lambda rng, low, high=None, size=None: _below(rng, low)
        return lambda rng, low, high=None, size=None: low + _below(rng, high - low)
    if _absent(high):
        return lambda rng, low, high=None, size=None: _plain(rng).integers(0, low, size)
    return lambda rng, low, high=None, size=None: _plain(rng).integers(low, high, size)


@register_jitable  # type: ignore[untyped-decorator]
def _position(rng: Any, count: int, p: Any) -> Any:
    if p is None:
        return _below(rng, count)
    total = 0.0
    for each in p:
        total += each if each >= 0 else np.nan
    if len(p) != count or not abs(total - 1) <= _TOLERANCE:
        raise ValueError
    point, below = rng.random(), 0.0
    for i in range(count):
        below += p[i]
        if below / total > point:
            return i
    return count - 1


@overload_method(_Generator, "choice", strict=False)  # type: ignore[untyped-decorator]
def _choice(rng: Any, a: Any, size: Any = None, p: Any = None) -> Any:
    if not _absent(size):
        return None
    if isinstance(a, types.Integer):
        return lambda rng, a, size=None, p=None: _position(rng, a, p)
    return lambda rng, a, size=None, p=None: a[_position(rng, len(a), p)]
