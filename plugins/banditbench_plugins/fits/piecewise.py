"""Fits means that are constant, or constant between change points."""

from typing import Any

import numpy as np
from scipy.special import betaln

from banditbench import Fit, Flags, Floats, History, Ints
from banditbench_plugins.fits import shortlists
from banditbench_plugins.fits.change_points import Change, change_points
from banditbench_plugins.fits.evidence import Evidence
from banditbench_plugins.fits.noise import is_binary, rounded, rounded_to, variances_by_arm, why_not_gaussian

_ALIKE = 1.25  # the ratio up to which arms' deviations count as one
_MOST_LISTED = 6


def fit_means(log: History, seen: Flags) -> list[Fit]:
    assert log.played is not None
    found = change_points(Evidence(log.played[seen], log.rewards[seen], log.arms))
    rows = np.flatnonzero(seen)
    changes = [Change(int(rows[each.row - 1] + rows[each.row] + 1) // 2, each.error, each.moves) for each in found]

    parameters, predictions, objection = _fitted(log, seen, [])
    constant = Fit(
        name="constant",
        summary="one mean for each arm",
        parameters=parameters,
        predictions=predictions,
        policies=shortlists.STILL,
        objection=objection,
    )
    if not changes:
        return [constant, Fit(name="piecewise", summary="no change found", parameters=None, predictions=predictions)]
    parameters, predictions, objection = _fitted(log, seen, changes)
    rounds = [each.row + 1 for each in changes]
    listed = f", at {', '.join(map(str, rounds))}" if len(rounds) <= _MOST_LISTED else ""
    piecewise = Fit(
        name="piecewise",
        summary=f"{len(rounds)} change{'s' if len(rounds) > 1 else ''}{listed}",
        parameters={"changes": rounds, "change_errors": [rounded(each.error, 2) for each in changes], **parameters},
        predictions=predictions,
        policies=shortlists.CHANGING,
        objection=objection,
    )
    return [constant, piecewise]


def _fitted(log: History, seen: Flags, changes: list[Change]) -> tuple[dict[str, Any], Floats, str]:
    """The parameters, the predictions, and any objection. A cell is a stretch in which one arm has one mean."""
    assert log.played is not None
    is_new = np.array([np.ones(log.arms, bool), *(each.moves for each in changes)])
    cell_of = np.cumsum(is_new.T).reshape(log.arms, -1).T - 1
    arm_of = np.repeat(np.arange(log.arms), is_new.sum(axis=0))
    cells = cell_of[np.searchsorted([each.row for each in changes], np.arange(len(log)), "right"), log.played]
    played, rewards, seen_cells = log.played[seen], log.rewards[seen], cells[seen]

    counts = np.bincount(seen_cells, minlength=len(arm_of))
    averages = np.bincount(seen_cells, rewards, len(arm_of)) / np.maximum(1, counts)
    freedom = len(rewards) / max(1, len(rewards) - int(np.count_nonzero(counts)))
    variances = freedom * variances_by_arm(played, (rewards - averages[seen_cells]) ** 2, log.arms)
    means, errors = _shrunk(averages, counts, variances[arm_of], is_binary(log.rewards))

    law, objection = _law(played, rewards, means[seen_cells], variances)
    if law["rewards"] != "gaussian":
        means = means.clip(1e-9, 1 - 1e-9)
        errors = np.minimum(errors, 0.8 * np.sqrt(means * (1 - means)))
    precision = np.minimum(errors, np.minimum(means, 1 - means)) if law["rewards"] != "gaussian" else errors
    tables = {
        "means": np.array(list(map(rounded_to, means, precision)))[cell_of].tolist(),
        "mean_errors": np.array([rounded(each, 2) for each in errors])[cell_of].tolist(),
    }
    return {"arm_names": list(log.arm_names), **tables, **law, "max_queries": 0}, means[cells], objection


def _shrunk(averages: Floats, counts: Ints, variances: Floats, binary: bool) -> tuple[Floats, Floats]:
    """Each cell's posterior mean and its error, under a prior that all the cells show (empirical Bayes).

    The prior's variance is at least a quarter of the averages', since a few cells can agree by chance.
    """
    known = counts > 0
    noise = variances[known] / counts[known]
    spread = max(float(averages[known].var()), float(noise.min()))
    if not noise.any():
        return np.where(known, averages, averages[known].mean()), np.where(known, 0, np.sqrt(spread))
    candidates = spread * np.geomspace(0.25, 2, 10)[:, None]
    precisions = 1 / (candidates + noise)
    centres = precisions @ averages[known] / precisions.sum(axis=1)
    best = (np.log(precisions) - precisions * (averages[known] - centres[:, None]) ** 2).sum(axis=1).argmax()
    centre, prior_variance = centres[best], candidates[best, 0]
    weights = max(1, centre * (1 - centre) / prior_variance - 1) if binary else variances / prior_variance
    means = (counts * averages + weights * centre) / (counts + weights)
    return means, np.sqrt(means * (1 - means) / (counts + weights + 1) if binary else variances / (counts + weights))


def _law(played: Ints, rewards: Floats, means: Floats, variances: Floats) -> tuple[dict[str, Any], str]:
    """The parameters of the likeliest law around the means, and any objection to it."""
    if is_binary(rewards):
        return {"rewards": "bernoulli"}, ""
    deviations, residuals = np.sqrt(variances), rewards - means
    if not deviations.any():
        return {"rewards": "gaussian", "noise": 0.0}, ""
    if rewards.min() >= 0 and rewards.max() <= 1:
        inside, centres = rewards.clip(1e-9, 1 - 1e-9), means.clip(1e-6, 1 - 1e-6)
        concentration = max(0.01, np.mean(centres * (1 - centres)) / np.mean(residuals**2) - 1)
        a, b = concentration * centres, concentration * (1 - centres)
        as_beta = (a - 1) * np.log(inside) + (b - 1) * np.log1p(-inside) - betaln(a, b)
        as_gaussian = -(residuals**2 / variances[played] + np.log(2 * np.pi * variances[played])) / 2
        if as_beta.sum() > as_gaussian.sum():
            return {"rewards": "beta", "concentration": rounded(concentration)}, ""
    are_alike = deviations.max() < _ALIKE * deviations.min()
    noise = rounded(np.sqrt(variances[played].mean())) if are_alike else list(map(rounded, deviations))
    return {"rewards": "gaussian", "noise": noise}, why_not_gaussian(residuals / deviations[played])
