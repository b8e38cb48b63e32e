"""The functions that machine code hands to Python. They run at the interpreter's speed, and the rest at full speed.

Each returns new values, never a view of an argument. One with an operation of its own comes here for other arguments.
"""

import pkgutil
from functools import partial

from banditbench.compiler.operations.delegating import in_the_interpreter
from banditbench.compiler.operations.steps import answer
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.table import rule
from banditbench.compiler.translation.types import Value, is_iterator

_WOULD_WRITE = {"out", "overwrite_input", "copy"}


def delegate(prefix: str, names: str) -> None:
    for name in names.split():
        rule(pkgutil.resolve_name(prefix + name), is_fallback=True)(partial(_call, prefix + name))


def _call(name: str, code: Code, /, *arguments: Value, **keywords: Value) -> Value:
    may_be_a_view = name == "numpy:einsum" and len(arguments) < 3
    if may_be_a_view or _WOULD_WRITE & keywords.keys():
        raise Unlisted
    if name.startswith(("math:", "statistics:")):
        arguments = tuple(apply(code, list, each) if is_iterator(each.type) else each for each in arguments)
    result: Value = in_the_interpreter(code, answer(name), *arguments, **keywords)
    return result


delegate("math:", "lgamma gamma hypot comb factorial isqrt gcd fsum")
delegate("statistics:", "mean fmean median stdev pstdev variance pvariance")
delegate("numpy:", "median quantile percentile average cov corrcoef histogram digitize unique isin")
delegate("numpy:", "nanmin nanmax nansum nanmean nanstd nanargmin nanargmax sum prod min max")
delegate("numpy:", "sort argsort partition argpartition lexsort searchsorted unravel_index setdiff1d")
delegate("numpy:", "insert delete repeat tile pad tril triu kron convolve interp polyfit polyval geomspace logspace")
delegate("numpy:", "einsum matmul inner take take_along_axis")
delegate("numpy.linalg:", "norm inv solve cholesky pinv lstsq eigh eigvalsh svd qr matrix_rank")
delegate("numpy.random:Generator.", "choice dirichlet multinomial multivariate_normal negative_binomial")
