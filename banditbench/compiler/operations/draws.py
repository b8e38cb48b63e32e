"""The methods of `rng`. Each draws exactly what NumPy does, and stops at the parameters that NumPy refuses."""

import math
from functools import partial
from inspect import Parameter, Signature
from typing import Any

import numpy as np
from numpy.random import Generator

from banditbench.compiler.operations import bits
from banditbench.compiler.operations.arrays import item_of
from banditbench.compiler.operations.delegating import in_the_interpreter
from banditbench.compiler.operations.elements import as_arrays, has_arrays, joint_shape, new_array, result_of, visit
from banditbench.compiler.operations.linear_algebra import singular_values_and_vectors
from banditbench.compiler.operations.steps import (
    Function,
    Items,
    NDArray,
    Numbers,
    Real,
    Shape,
    answer,
    in_numpy,
    is_number,
    scratch,
    whole,
)
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Unlisted
from banditbench.compiler.translation.table import Known, implements, rule, step
from banditbench.compiler.translation.types import Instance, List, Value

_REFUSED = "a draw was given parameters that NumPy refuses, or that are not finite"
_TOLERANCE = math.sqrt(np.finfo(float).eps)  # NumPy's, for probabilities that must sum to 1
_LARGEST_RATE = 1e18
_BINOMIAL_WORDS = 24  # room for NumPy's `binomial_t`
REQUIRED = Parameter.empty


def distribution(method: Any, is_valid: Function, draw: Function, **defaults: Any) -> None:
    """List a method, from its parameters, a test of them, and how to draw one number."""
    kind = Parameter.POSITIONAL_OR_KEYWORD
    signature = Signature([Parameter(name, kind, default=each) for name, each in (defaults | {"size": None}).items()])

    @rule(method)
    def call(code: Code, rng: Value, *arguments: Value, **keywords: Value) -> Value:
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError:
            raise Unlisted from None
        bound.apply_defaults()
        *parameters, size = bound.arguments.values()
        return apply(code, _drawn, is_valid, draw, size, rng, *parameters)


def _drawn(is_valid: Function, draw: Function, size: Shape, rng: Generator, *parameters: Numbers) -> Numbers:
    def check(*numbers: Real) -> None:
        if not is_valid(*numbers):
            raise ValueError(_REFUSED)

    parameters = as_arrays(parameters)
    if has_arrays(parameters):
        if len(parameters) > 1 and 0 in joint_shape(parameters):
            raise ValueError("a draw was given an empty array")  # which hides the other parameters from the check
        visit(joint_shape(parameters), check, parameters)
    else:
        check(*parameters)
        if size is None:
            return draw(rng, *parameters)
    out = new_array(joint_shape(parameters) if size is None else size, result_of(draw, (rng, *parameters)))
    visit(out.shape, draw, (rng, *parameters), out)
    return out


def _by_numpy(name: str, result: type = float) -> Function:
    return partial(_with_floats, name, result)


@step
def _with_floats(code: Code, name: Value, result: Value, rng: Value, *parameters: Value) -> Value:
    return apply(code, bits.by_numpy, name, result, rng, *(apply(code, float, each) for each in parameters))


def _always() -> bool:
    return True


def _is_scale(scale: Real) -> bool:
    """NumPy refuses -0.0 too."""
    return bool(0 < scale < np.inf or (scale == 0 and math.copysign(1, scale) > 0))


def _has_scale(location: Real, scale: Real) -> bool:
    return _is_scale(scale)


def _is_positive(a: Real) -> bool:
    return bool(0 < a < np.inf)


def _beta(rng: Generator, a: Real, b: Real) -> Real:
    if a <= 1 and b <= 1:
        return bits.by_numpy("random_beta", float, rng, float(a), float(b))
    first = bits.gamma(rng, float(a))
    return float(np.divide(first, first + bits.gamma(rng, float(b))))


def _binomial(rng: Generator, n: int, p: Real) -> Real:
    return bits.by_numpy("random_binomial", int, rng, float(p), whole(n), scratch(_BINOMIAL_WORDS))


distribution(Generator.random, _always, bits.unit)
distribution(Generator.standard_normal, _always, bits.normal)
distribution(
    Generator.uniform,
    lambda low, high: _is_scale(float(high) - float(low)),
    lambda rng, low, high: float(low) + (float(high) - float(low)) * bits.unit(rng),
    low=0.0,
    high=1.0,
)
distribution(
    Generator.normal,
    _has_scale,
    lambda rng, loc, scale: float(loc) + float(scale) * bits.normal(rng),
    loc=0.0,
    scale=1.0,
)
distribution(Generator.standard_gamma, _is_scale, lambda rng, shape: bits.gamma(rng, float(shape)), shape=REQUIRED)
distribution(
    Generator.gamma,
    lambda shape, scale: _is_scale(shape) and _is_scale(scale),
    lambda rng, shape, scale: float(scale) * bits.gamma(rng, float(shape)),
    shape=REQUIRED,
    scale=1.0,
)
distribution(Generator.beta, lambda a, b: a > 0 and b > 0, _beta, a=REQUIRED, b=REQUIRED)
distribution(Generator.binomial, lambda n, p: n >= 0 and 0 <= p <= 1, _binomial, n=REQUIRED, p=REQUIRED)
distribution(
    Generator.poisson, lambda lam: _is_scale(lam) and lam < _LARGEST_RATE, _by_numpy("random_poisson", int), lam=1.0
)
distribution(Generator.geometric, lambda p: 0 < p <= 1, _by_numpy("random_geometric", int), p=REQUIRED)
distribution(Generator.exponential, _is_scale, _by_numpy("random_exponential"), scale=1.0)
distribution(Generator.standard_exponential, _always, _by_numpy("random_standard_exponential"))
distribution(Generator.standard_cauchy, _always, _by_numpy("random_standard_cauchy"))
distribution(Generator.standard_t, _is_positive, _by_numpy("random_standard_t"), df=REQUIRED)
distribution(Generator.chisquare, _is_positive, _by_numpy("random_chisquare"), df=REQUIRED)
distribution(Generator.pareto, _is_positive, _by_numpy("random_pareto"), a=REQUIRED)
distribution(Generator.weibull, _is_scale, _by_numpy("random_weibull"), a=REQUIRED)
distribution(
    Generator.triangular,
    lambda left, mode, right: left <= mode <= right and left < right,
    _by_numpy("random_triangular"),
    left=REQUIRED,
    mode=REQUIRED,
    right=REQUIRED,
)
distribution(Generator.lognormal, _has_scale, _by_numpy("random_lognormal"), mean=0.0, sigma=1.0)
distribution(Generator.gumbel, _has_scale, _by_numpy("random_gumbel"), loc=0.0, scale=1.0)
distribution(Generator.laplace, _has_scale, _by_numpy("random_laplace"), loc=0.0, scale=1.0)
distribution(Generator.logistic, _has_scale, _by_numpy("random_logistic"), loc=0.0, scale=1.0)


@implements(Generator.integers)
def _integers(
    rng: Generator, low: Numbers, high: Numbers = None, size: Shape = None, *, endpoint: bool = False
) -> Numbers:
    first, end = (0, low) if high is None else (low, high)
    return _drawn(
        lambda low, high: whole(low) < whole(high) + bool(endpoint),
        lambda rng, low, high: in_numpy(low + bits.below(rng, whole(high - low + bool(endpoint)))),
        size,
        rng,
        first,
        end,
    )


@implements(Generator.choice)
def _choice(rng: Generator, a: Numbers, size: Shape = None, replace: Known = True, p: Numbers = None) -> Numbers:
    if replace is not True:
        raise Unlisted
    if _holds_objects(a) and size is None:
        return a[rng.choice(len(a), p=p)]
    if np.ndim(a) > 1:
        raise Unlisted
    count = whole(a) if is_number(a) else len(a)
    if count <= 0:
        raise ValueError("rng.choice was given nothing to choose from")
    if p is None:
        positions = _drawn(_always, lambda rng: bits.below(rng, count), size, rng)
    else:
        chances = np.asarray(p, float)
        total = _checked_total(chances, count)
        positions = _drawn(_always, lambda rng: _position_of(bits.unit(rng), chances, total), size, rng)
    return positions if is_number(a) else np.asarray(a)[positions]


@step
def _holds_objects(code: Code, items: Value) -> Value:
    item = items.type.item if isinstance(items.type, List) else None
    return answer(isinstance(item, Instance) and not any(hasattr(cls, "__getitem__") for cls in item.classes))


def _checked_total(chances: NDArray, count: int) -> Real:
    if chances.ndim != 1:
        raise Unlisted
    total = in_numpy(0.0)
    for each in chances:
        total += each if each >= 0 else np.nan
    if len(chances) != count or not abs(total - 1) <= 0.99 * _TOLERANCE:  # at the limit, NumPy's own sum decides
        raise ValueError("the probabilities of rng.choice were not a distribution")
    return total


def _position_of(point: float, chances: NDArray, total: Real) -> int:
    so_far = 0.0
    for position in range(len(chances) - 1):
        so_far += chances[position]
        if so_far / total > point:
            return position
    return len(chances) - 1


@implements(Generator.shuffle)
def _shuffle(rng: Generator, x: Items) -> None:
    if not isinstance(x, list) and np.ndim(x) != 1:
        raise Unlisted
    for last in range(len(x) - 1, 0, -1):
        other = bits.by_numpy("random_interval", int, rng, last)
        x[last], x[other] = x[other], x[last]


@implements(Generator.permutation)
def _permutation(rng: Generator, x: Numbers) -> NDArray:
    shuffled = np.arange(whole(x)) if is_number(x) else np.array(x)
    rng.shuffle(shuffled)
    return shuffled


@implements(Generator.dirichlet)
def _dirichlet(rng: Generator, alpha: Numbers) -> NDArray:
    if np.ndim(alpha) != 1:
        raise Unlisted
    alpha = np.asarray(alpha, item_of(0.0))
    if not (len(alpha) and alpha.min() > 0 and 0.1 <= alpha.max() < np.inf):  # NumPy has another way for these
        return in_the_interpreter("numpy.random:Generator.dirichlet", rng, alpha)
    draws: NDArray = rng.standard_gamma(alpha)
    draws *= 1 / sum(draws)
    return draws


@implements(Generator.multivariate_normal)
def _multivariate_normal(rng: Generator, mean: Numbers, cov: Numbers) -> NDArray:
    if np.ndim(mean) != 1 or np.ndim(cov) != 2:
        raise Unlisted
    mean, cov = np.asarray(mean, float), np.array(cov, float)
    if len(mean) > 0 and cov.shape == (len(mean), len(mean)) and np.isfinite(cov).all():
        u, s, vh = singular_values_and_vectors(cov)
        if np.allclose((vh.T * s) @ vh, cov, 1e-8, 1e-8):
            return mean + (rng.standard_normal((1, len(mean))) @ (u * np.sqrt(s)).T)[0]
    return in_the_interpreter("numpy.random:Generator.multivariate_normal", rng, mean, cov)  # which warns or raises
