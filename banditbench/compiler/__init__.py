"""Runs plain plugin objects as machine code. docs/compiler.md follows one class through it.

reach        finds the names that compiled methods use, and so the fields that they need
layout       flattens the objects into slots
frontend     translates their methods and the loop into plain Python, with the help of
translation/ which knows Python's grammar, and
operations/  which lists the functions and the operators that compile
machine      has numba compile plain Python into LLVM IR, and adds the `runtime`
backend      fixes the small sizes, optimises, and loads the result, with `linking` and `callbacks`
kernels      caches it
"""


class Uncompilable(Exception):
    """A class cannot run as machine code. Each argument is an obstacle, which says where and why."""

    def __str__(self) -> str:
        return "\n".join(self.args)
