"""NumPy's SFC64 generator, and the draws that are worth having in line. Integers wrap around in this module.

A generator's state is as NumPy keeps it: three words, a counter, and a spare 32-bit draw beside its flag.
"""

import math

from numpy.random import Generator

from banditbench.compiler.machine import ZIGGURAT, ZIGGURAT_EDGE
from banditbench.compiler.operations.steps import Real, address, c_function, c_maths, scratch, set_word, symbol, word
from banditbench.compiler.translation.table import Known, implements
from banditbench.simulation import streams

WORDS = 5
_COUNTER, _SPARE = 3, 4
_LOW_32 = 2**32 - 1
_LIMITS, _WIDTHS, _HEIGHTS = ZIGGURAT
_EDGE, _INVERSE_EDGE = ZIGGURAT_EDGE


@implements(streams.wrap)
def _wrap(number: int) -> int:
    return number


@implements(streams.set_state)
def _set_state(rng: Generator, a: int, b: int, c: int) -> None:
    for position, value in ((0, a), (1, b), (2, c), (_COUNTER, 1), (_SPARE, 0)):
        set_word(rng, position, value)


def next_64(rng: Generator) -> int:
    a, b, c, counter = word(rng, 0), word(rng, 1), word(rng, 2), word(rng, _COUNTER)
    draw: int = a + b + counter
    set_word(rng, 0, b ^ (b >> 11 & 2**53 - 1))
    set_word(rng, 1, c * 9)
    set_word(rng, 2, (c << 24 | c >> 40 & 2**24 - 1) + draw)
    set_word(rng, _COUNTER, counter + 1)
    return draw


def next_32(rng: Generator) -> int:
    spare: int = word(rng, _SPARE)
    if spare & _LOW_32:
        set_word(rng, _SPARE, 0)
        return spare >> 32 & _LOW_32
    draw = next_64(rng)
    set_word(rng, _SPARE, draw & ~_LOW_32 | 1)
    return draw & _LOW_32


def unit(rng: Generator) -> float:
    return (next_64(rng) >> 11 & 2**53 - 1) * 2.0**-53


def below(rng: Generator, count: int) -> int:
    """Lemire's method."""
    if count > _LOW_32:
        return int(by_numpy("random_bounded_uint64", int, rng, 0, count - 1, 0, 0))
    product = 0
    while count > 1:
        product = next_32(rng) * count
        if product & _LOW_32 >= count or product & _LOW_32 >= 2**32 % count:
            break
    return product >> 32 & _LOW_32


def normal(rng: Generator) -> Real:
    """Marsaglia and Tsang's ziggurat, with the bits used as NumPy uses them."""
    while True:
        draw = next_64(rng)
        layer, magnitude = draw & 0xFF, draw >> 9 & 2**52 - 1
        x = float(magnitude * _WIDTHS[layer])
        x = -x if draw & 0x100 else x
        if magnitude < _LIMITS[layer]:
            return x
        if layer == 0:
            return -_tail(rng) if magnitude & 0x100 else _tail(rng)
        if (_HEIGHTS[layer - 1] - _HEIGHTS[layer]) * unit(rng) + _HEIGHTS[layer] < c_maths(
            "llvm.exp.f64", -0.5 * x * x
        ):
            return x


def _tail(rng: Generator) -> Real:
    while True:
        x, y = -_INVERSE_EDGE * math.log1p(-unit(rng)), -math.log1p(-unit(rng))
        if y + y > x * x:
            return _EDGE + x


def gamma(rng: Generator, shape: float) -> Real:
    """Marsaglia and Tsang's squeeze."""
    if shape <= 1:
        return by_numpy("random_standard_gamma", float, rng, shape)
    d = shape - 1 / 3
    c = 1 / c_maths("llvm.sqrt.f64", 9 * d)
    while True:
        x = normal(rng)
        v = 1 + c * x
        if v > 0:
            v, u = v * v * v, unit(rng)
            if u < 1 - 0.0331 * (x * x) * (x * x) or _log(u) < 0.5 * x * x + d * (1 - v + _log(v)):
                return d * v


def _log(x: float) -> Real:
    return c_maths("llvm.log.f64", x)


def by_numpy(name: Known, result: Known, rng: Generator, *parameters: Real) -> Real:
    """A function of numpy.random's C API. It works on a copy of the state, so that ours can stay in registers."""
    state, bit_generator = scratch(WORDS), scratch(5)
    for position in (0, 1, 2, _COUNTER, _SPARE):
        set_word(state, position, word(rng, position))
    set_word(bit_generator, 0, address(state))
    for position, method in ((1, "next_uint64"), (2, "next_uint32"), (3, "next_double"), (4, "next_uint64")):
        set_word(bit_generator, position, symbol("bits " + method))
    draw = c_function("random " + name, result, bit_generator, *parameters)
    for position in (0, 1, 2, _COUNTER, _SPARE):
        set_word(rng, position, word(state, position))
    return draw
