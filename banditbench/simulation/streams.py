"""Random streams that depend only on a key and a position, never on what was drawn before."""

import ctypes
import hashlib
import json

from numpy.random import SFC64, Generator

# SplitMix64's constants (Steele, Lea and Flood, 2014), as signed 64-bit numbers.
_STRIDE = 0x9E3779B97F4A7C15 - 2**64
_FIRST = 0xBF58476D1CE4E5B9 - 2**64
_SECOND = 0x94D049BB133111EB - 2**64


def key_of(*names: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(names).encode()).digest()[:8], signed=True)


def subkey(key: int, position: int) -> int:
    """SplitMix64's output at a position. The masks make the shifts logical."""
    x = wrap(key + position * _STRIDE)
    x = wrap((x ^ (x >> 30 & 0x3FFFFFFFF)) * _FIRST)
    x = wrap((x ^ (x >> 27 & 0x1FFFFFFFFF)) * _SECOND)
    return x ^ (x >> 31 & 0x1FFFFFFFF)


def seek(rng: Generator, key: int, position: int) -> None:
    """Put `rng` at the start of the stream that has this key and position."""
    set_state(rng, subkey(key, 2 * position), key, subkey(key, 2 * position + 1))


def new_generator() -> Generator:
    return Generator(SFC64(0))


def generator_at(key: int, position: int) -> Generator:
    rng = new_generator()
    seek(rng, key, position)
    return rng


def wrap(number: int) -> int:
    """A whole number as a 64-bit register holds it."""
    return ctypes.c_int64(number).value


def set_state(rng: Generator, a: int, b: int, c: int) -> None:
    words = [a % 2**64, b % 2**64, c % 2**64, 1]
    rng.bit_generator.state = {"bit_generator": "SFC64", "state": {"state": words}, "has_uint32": 0, "uinteger": 0}
