"""`scipy.special`. Its ufuncs run their own inner loops."""

import numpy as np
from scipy import special

from banditbench.compiler.operations.delegated import delegate
from banditbench.compiler.operations.delegating import in_the_interpreter
from banditbench.compiler.operations.elementwise import by_its_own_loop
from banditbench.compiler.operations.steps import NDArray, Numbers
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.table import Known, implements

UFUNCS = [
    *("expit", "logit", "log_expit", "erf", "erfc", "erfinv", "ndtr", "ndtri", "log_ndtr"),
    *("gamma", "gammaln", "digamma", "gammainc", "gammaincinv", "beta", "betaln", "betainc", "betaincinv", "binom"),
    *("xlogy", "xlog1py", "entr", "rel_entr", "kl_div"),
]
for _name in UFUNCS:
    if isinstance(getattr(special, _name), np.ufunc):
        by_its_own_loop("scipy.special", getattr(special, _name))
delegate("scipy.special:", "comb logsumexp")


@implements(special.softmax)
def _softmax(x: Numbers, axis: Known = None) -> NDArray:
    x = np.asarray(x)
    weights = np.exp(x - x.max(axis, keepdims=axis is not None))
    return weights / weights.sum(axis, keepdims=axis is not None)


@implements(special.logsumexp)
def _logsumexp(a: Numbers, axis: Known = None) -> Numbers:
    """As SciPy does from 1.15 on, the largest terms are kept out of the sum."""
    if np.ndim(a) == 0:
        raise Unlisted
    a = np.asarray(a, float)
    if a.size == 0 or not np.all(np.isfinite(a.max(axis))):
        return in_the_interpreter("scipy.special:logsumexp", a, axis=axis)
    largest = a.max(axis, keepdims=axis is not None)
    count = (a == largest).sum(axis)
    rest = np.exp(np.where(a == largest, -np.inf, a) - largest).sum(axis)
    return np.log1p(rest / count) + np.log(count) + a.max(axis)
