"""`scipy.stats`. The functions that policies call in every round are worked out here, as SciPy does it."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from banditbench.compiler.operations.delegated import delegate
from banditbench.compiler.operations.delegating import in_the_interpreter
from banditbench.compiler.operations.elements import as_arrays, combined, has_arrays
from banditbench.compiler.operations.steps import Function, Numbers, Real
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.table import implements, rule
from banditbench.compiler.translation.types import Value

_ROOT_OF_TWO_PI = math.sqrt(2 * math.pi)
_FAR_TAIL = 1e-12

_METHODS = {
    **dict.fromkeys(("norm", "beta", "gamma", "t", "chi2"), "pdf logpdf cdf sf ppf"),
    **dict.fromkeys(("binom", "poisson"), "pmf logpmf cdf sf ppf"),
}


class _Frozen(NamedTuple):
    """What `stats.beta(a, b)` returns."""

    law: Any
    parameters: tuple[Numbers, ...]

    def pdf(self, x: Numbers) -> Numbers:
        return self.law.pdf(x, *self.parameters)

    def cdf(self, x: Numbers) -> Numbers:
        return self.law.cdf(x, *self.parameters)

    def ppf(self, q: Numbers) -> Numbers:
        return self.law.ppf(q, *self.parameters)


def _freeze(law: Any, code: Code, *parameters: Value) -> Value:
    return apply(code, _Frozen, law, code.pack(list(map(code.held, parameters))))


for _law, _names in _METHODS.items():
    delegate(f"scipy.stats:{_law}.", _names)
    rule(getattr(stats, _law))(partial(_freeze, getattr(stats, _law)))
delegate("scipy.stats:", "entropy")


def _of_each(function: Function, *operands: Numbers) -> Numbers:
    return combined(function, *operands) if has_arrays(as_arrays(operands)) else function(*operands)


def _standard(x: Real, loc: Real, scale: Real) -> Real:
    return np.divide(x - loc, scale) if scale > 0 else np.float64(np.nan)


@implements(stats.norm.cdf)
def _normal_cdf(x: Numbers, loc: Numbers = 0, scale: Numbers = 1) -> Numbers:
    return _of_each(lambda *given: special.ndtr(_standard(*given)), x, loc, scale)


@implements(stats.norm.sf)
def _normal_sf(x: Numbers, loc: Numbers = 0, scale: Numbers = 1) -> Numbers:
    return _of_each(lambda *given: special.ndtr(-_standard(*given)), x, loc, scale)


@implements(stats.norm.pdf)
def _normal_pdf(x: Numbers, loc: Numbers = 0, scale: Numbers = 1) -> Numbers:
    def density(x: Real, loc: Real, scale: Real) -> Real:
        return np.exp(-np.square(_standard(x, loc, scale)) / 2) / _ROOT_OF_TWO_PI / scale

    return _of_each(density, x, loc, scale)


@implements(stats.norm.ppf)
def _normal_ppf(q: Numbers, loc: Numbers = 0, scale: Numbers = 1) -> Numbers:
    def quantile(q: Real, loc: Real, scale: Real) -> Real:
        return special.ndtri(float(q)) * scale + loc if scale > 0 else np.float64(np.nan)

    return _of_each(quantile, q, loc, scale)


@implements(stats.beta.ppf)
def _beta_ppf(q: Numbers, a: Numbers, b: Numbers) -> Numbers:
    def quantile(q: Real, a: Real, b: Real) -> Real:
        if not (0 < a < np.inf and 0 < b < np.inf and _FAR_TAIL < q < 1):
            return in_the_interpreter("scipy.stats:beta.ppf", q, a, b)
        return special.betaincinv(float(a), float(b), float(q))

    return _of_each(quantile, q, a, b)
