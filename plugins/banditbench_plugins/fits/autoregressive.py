"""Fits each arm's autoregression on the log's own rewards, and finds the order."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import nnls

from banditbench import Fit, Flags, Floats, History, Ints
from banditbench_plugins.fits import shortlists
from banditbench_plugins.fits.noise import is_binary, rounded, why_not_gaussian

_HIGHEST_ORDER, _ROWS_A_COEFFICIENT = 24, 10
_CHUNK = 4096  # rows that are factored at a time
_LAG_SPREAD = 0.3  # by which an arm's lag is expected to differ from the average arm's
_SURELY, _CLEARLY = 3, 4  # standard errors
_MOST_GROWTH = 10  # e-folds of an explosive world's rewards, over the log's length
_DIGITS = 9  # near a unit root, rewards are large and coefficients nearly cancel


def fit_autoregression(log: History, seen: Flags) -> list[Fit]:
    assert log.played is not None
    highest = min(_HIGHEST_ORDER, len(log) // (_ROWS_A_COEFFICIENT * log.arms) - 1)
    if highest < 1 or is_binary(log.rewards):  # the model's noise is Gaussian, which 0s and 1s are not
        return []
    rows = highest + np.flatnonzero(seen[highest:])
    counts = np.bincount(log.played[rows], minlength=log.arms)
    by_arm = np.split(rows[np.argsort(log.played[rows], kind="stable")], np.cumsum(counts)[:-1])
    factors = np.array([_factor(log.rewards, each, highest) for each in by_arm])

    # The last column of R holds what each further lag explains, so one factor serves every order.
    unexplained = np.cumsum((factors[:, ::-1, -1] ** 2).sum(axis=0))[::-1][1:]
    unexplained = np.maximum(unexplained, 1e-24 * (log.rewards @ log.rewards) + 1e-300)  # rounding explains nothing
    price_of_a_lag = np.log(np.maximum(counts, math.e**2)).sum()
    order = int((len(rows) * np.log(unexplained) + price_of_a_lag * np.arange(highest + 1)).argmin())  # BIC
    noise = math.sqrt(unexplained[order] / max(1, len(rows) - np.minimum(counts, order + 1).sum()))

    coefficients, roots = _posteriors(factors[:, : order + 1][..., [*range(order + 1), -1]], log.rewards, noise)
    order = int(np.flatnonzero(coefficients.any(axis=0)).max(initial=0))
    coefficients, roots = coefficients[:, : order + 1], roots[:, : order + 1, : order + 1]
    predictions, unknown = coefficients[log.played, 0], np.zeros(order)
    for lag in range(1, order + 1):
        predictions[lag:] += coefficients[log.played[lag:], lag] * log.rewards[:-lag]
        unknown[:lag] += coefficients[log.played[:lag], lag]
    level = _level_before(log.rewards, (log.rewards - predictions)[:order], unknown * seen[:order], noise)
    predictions[:order] += unknown * level
    if not order:
        return [Fit(name="autoregressive", summary="no lag found", parameters=None, predictions=predictions)]
    residuals = (log.rewards - predictions)[rows]
    parameters = {
        "arm_names": list(log.arm_names),
        "coefficients": [[rounded(each, _DIGITS) for each in row] for row in coefficients],
        "noise": rounded(math.sqrt(np.mean(residuals**2))),
        "history": [rounded(level, 6)] * order,
        "coefficient_errors": [[rounded(each, _DIGITS) for each in root[np.tril_indices(order + 1)]] for root in roots],
    }
    arm = int(coefficients[:, 1:].sum(axis=1).argmax())
    stability, error = coefficients[arm, 1:].sum(), np.linalg.norm(roots[arm, 1:].sum(axis=0))
    objection = _why_not_carried_over(log, coefficients, predictions) or why_not_gaussian(residuals)
    if (stability - 1) * len(log) > _MOST_GROWTH * order:
        objection = "its best arm would explode within the log's length"
    # The size of regret then rests on digits of Γ that the log does not show.
    warning = ", perhaps a unit root" if 1 - stability < _SURELY * error and error * len(log) > 1 else ""
    fit = Fit(
        name="autoregressive",
        summary=f"order {order}, Γ = {stability:.3f} ± {2 * error:.3f}{warning}",
        parameters=parameters,
        predictions=predictions,
        policies=shortlists.AUTOREGRESSIVE,
        objection=objection,
    )
    return [fit]


def _why_not_carried_over(log: History, coefficients: Floats, predictions: Floats) -> str:
    """A season that all arms share also makes rewards follow each other. But then a good play lifts no later one."""
    assert log.played is not None
    errors, carried = log.rewards - predictions, np.zeros(len(log))
    lifts = (coefficients[:, 0] + coefficients[:, 1:].sum(axis=1) * log.rewards.mean())[log.played]
    lifts -= lifts.mean()
    for lag in range(1, coefficients.shape[1]):
        carried[lag:] += coefficients[log.played[lag:], lag] * lifts[:-lag]
    products = errors * carried
    if errors.std() < 1e-6 * log.rewards.std() or products.sum() >= -_CLEARLY * np.linalg.norm(products):
        return ""
    return "a good play does not lift later rewards as it says, so they follow something outside, such as a season"


def _level_before(rewards: Floats, unexplained: Floats, weights: Floats, noise: float) -> float:
    """The rewards before the log, as one number that enters its first rows with those weights. It is 0 if that fits.

    Whether a world starts cold matters: while rewards still rise, a policy may take the wrong arm for the best.
    """
    if not (size := math.sqrt(weights @ weights)):
        return float(rewards[0])
    level = float(weights @ unexplained / size**2)
    return 0.0 if abs(level) < _SURELY * noise / size else float(np.clip(level, rewards.min(), rewards.max()))


def _factor(rewards: Floats, rows: Ints, order: int) -> Floats:
    """The triangular factor R of the rows (1, x[t-1], ..., x[t-order], x[t]). Sums of squares would lose digits."""
    windows, factor = sliding_window_view(rewards, order + 1), np.zeros((order + 2, order + 2))
    for start in range(0, len(rows), _CHUNK):
        chunk = windows[rows[start : start + _CHUNK] - order]
        terms = np.column_stack([np.ones(len(chunk)), chunk[:, -2::-1], chunk[:, -1]])
        factor = _triangular(np.vstack([factor, terms]))
    return factor


def _posteriors(factors: Floats, rewards: Floats, noise: float) -> tuple[Floats, Floats]:
    """Each arm's coefficients, with no lag below 0, and a lower triangular root of their covariance.

    A weak prior around the fit of all arms together keeps a rarely played arm's within reason.
    """
    size = factors.shape[1]
    pooled = _triangular(np.vstack(list(factors)))[:size, :-1]
    centre = _least_squares(np.vstack(list(factors)))
    spread = 2 * (rewards.std() + noise)  # by which its mean is expected to differ, in the log's usual contexts
    prior = noise * np.vstack([pooled / math.sqrt(len(rewards)) / spread, np.eye(size)[1:] / _LAG_SPREAD])
    coefficients, roots = [], []
    for factor in factors:
        system = np.vstack([factor, np.column_stack([prior, prior @ centre])])
        found = _least_squares(system)
        free = np.flatnonzero([True, *(found[1:] > 0)])
        # With the columns reversed, the inverse of R is lower triangular in their own order.
        root = np.zeros((size, size))
        root[np.ix_(free, free)] = noise * np.linalg.inv(_triangular(system[:, free[::-1]]))[::-1, ::-1]
        coefficients.append(_at_most_a_unit_root(found, root))
        roots.append(root)
    return np.array(coefficients), np.array(roots)


def _at_most_a_unit_root(coefficients: Floats, root: Floats) -> Floats:
    """The likeliest coefficients whose lags sum to 1, if they exceed that only by chance: a world would explode."""
    excess, loadings = coefficients[1:].sum() - 1, root[1:].sum(axis=0)
    if not 0 < excess < _SURELY * np.linalg.norm(loadings):
        return coefficients
    intercept, *moved = coefficients - root @ loadings * excess / (loadings @ loadings)
    lags = np.maximum(moved, 0)
    return np.array([intercept, *(lags / lags.sum())])


def _least_squares(system: Floats) -> Floats:
    """The last column on the others, of which only the first may have a negative coefficient."""
    factor = _triangular(system)
    terms, target = factor[1:, 1:-1], factor[1:, -1]
    scale = np.abs(terms).max(initial=0) or 1.0
    lags = nnls(terms / scale, target / scale, maxiter=1000)[0] if terms.size else np.zeros(0)
    return np.array([(factor[0, -1] - factor[0, 1:-1] @ lags) / factor[0, 0], *lags])


def _triangular(rows: Floats) -> Floats:
    """R in their QR factorisation: fewer rows, with the same least squares."""
    return np.asarray(np.linalg.qr(rows, mode="r"))
