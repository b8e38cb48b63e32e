"""The operations that compile, each written once and checked against Python's own answer in the tests.

Most are ordinary Python under `@implements`, which is translated as a plugin's is. There `raise ValueError("why")`
stops the run, `raise Unlisted` declines the arguments, and a test of a type costs nothing when the code runs.
A `@rule` or a `@step` writes plain Python itself, for what Python cannot say.
"""

from banditbench.compiler.operations import (
    arithmetic,
    arrays,
    bits,
    comparing,
    copying,
    delegated,
    draws,
    engine,
    indexing,
    iterators,
    joining,
    linear_algebra,
    lists,
    maths,
    numbers,
    ordering,
    reductions,
    reflection,
    tuples,
)

# Modules that list the operations of a library which is slow to import, by the name of that library.
LATE = {"scipy.special": "special", "scipy.stats": "distributions"}

__all__ = [
    *("arithmetic", "arrays", "bits", "comparing", "copying", "delegated", "draws", "engine", "indexing", "iterators"),
    *("joining", "linear_algebra", "lists", "maths", "numbers", "ordering", "reductions", "reflection", "tuples"),
]
