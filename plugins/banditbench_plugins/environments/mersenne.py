"""The normal draws of `numpy.random.RandomState`, in a form that compiles and holds no list of them."""

import math

import numpy as np

_WORDS, _SHIFT = 624, 397


class MersenneTwister:
    """MT19937 (Matsumoto and Nishimura, 1998) with Marsaglia's polar method."""

    def __init__(self) -> None:
        self.words = np.zeros(_WORDS, np.int64)
        self.position = 0
        self.spare = 0.0
        self.has_spare = False

    def seed(self, seed: int) -> None:
        word = seed & 0xFFFFFFFF
        for i in range(_WORDS):
            self.words[i] = word
            word = (1812433253 * (word ^ (word >> 30)) + i + 1) & 0xFFFFFFFF

    def normal(self) -> float:
        self.has_spare = not self.has_spare
        if not self.has_spare:
            return self.spare
        x = y = radius = 0.0
        while not 0 < radius < 1:
            x, y = 2 * self._uniform() - 1, 2 * self._uniform() - 1
            radius = x * x + y * y
        scale = math.sqrt(-2 * math.log(radius) / radius)
        self.spare = scale * x
        return scale * y

    def _uniform(self) -> float:
        return ((self._word() >> 5) * 2**26 + (self._word() >> 6)) / 2**53

    def _word(self) -> int:
        words, i = self.words, self.position
        self.position = (i + 1) % _WORDS
        joined = (words[i] & 0x80000000) | (words[self.position] & 0x7FFFFFFF)
        word = words[i] = words[(i + _SHIFT) % _WORDS] ^ (joined >> 1) ^ (joined & 1) * 0x9908B0DF
        word ^= word >> 11
        word ^= (word * 2**7) & 0x9D2C5680
        word ^= (word * 2**15) & 0xEFC60000
        return int(word ^ (word >> 18))
