"""Runs plain plugin objects as machine code.

reach      finds the names that compiled methods use, and so the fields that they need
layout     flattens the objects into slots, without numba
frontend   has numba translate their methods and the loop into one LLVM program
objects    teaches numba those objects
generator  and draws give it NumPy's random numbers
semantics  makes compiled code stop wherever Python's answer would differ
backend    fixes the small sizes, optimises, and loads the result
kernels    caches it
"""


class Uncompilable(Exception):
    """A class cannot run as machine code. The message says where and why."""
