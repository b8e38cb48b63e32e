"""Finds the rows of a log at which some arms' means change, and which arms those are.

Libraries for this need every series at every time, and a log has one arm in each row. So a dynamic programme cuts
a grid of rows for all arms at once. Then each cut in turn is placed to the row or dropped, and missing ones are
added, by the Bayes factor of a change in which only some arms move.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from banditbench import Flags, Floats, Ints
from banditbench_plugins.fits.evidence import Evidence

_MOST_CUTS, _MOST_CELLS = 1000, 2_000_000  # of the grid; and of the programme's table, over all arms
_SHORTEST = 10  # rows between two cuts of the grid
_MOST_REFINED = 150  # more changes than this are another model's dynamics, and stay on the grid
_SWEEPS, _TRIED = 4, 64  # and the rows that are tried at a time
_ODDS_OF_ANY = 0.02  # of a log having a change at all, beforehand
_MARGIN = 1.5  # by which the log odds must favour a change


@dataclass(frozen=True)
class Change:
    """The first row of a new segment, the standard error of that row, and the arms that move."""

    row: int
    error: float
    moves: Flags


def change_points(evidence: Evidence) -> list[Change]:
    changes = _cuts_of_grid(evidence)
    if len(changes) > _MOST_REFINED:
        return changes
    for _ in range(_SWEEPS):
        before, place = len(changes), 0
        while place < len(changes):
            del changes[place]
            place += _insert_best(evidence, changes, place)
        kept = len(changes)
        for place in reversed(range(kept + 1)):
            _insert_best(evidence, changes, place)
        if before == kept == len(changes):
            break
    return changes


def _cuts_of_grid(evidence: Evidence) -> list[Change]:
    """Optimal partitioning (Jackson et al., 2005), with every arm's mean new in each segment."""
    cuts = min(_MOST_CUTS, math.isqrt(2 * _MOST_CELLS // evidence.arms), max(1, evidence.rows // _SHORTEST))
    rows = np.arange(cuts + 1) * evidence.rows // cuts
    places = evidence.places(rows[:, None])
    best, last_cut = np.zeros(cuts + 1), np.zeros(cuts + 1, int)
    for end in range(1, cuts + 1):
        scores = best[:end] + evidence.between(places[:end], places[end]).sum(axis=1) - math.log(cuts) / 2
        last_cut[end], best[end] = scores.argmax(), scores.max()
    changes, cut = [], last_cut[-1]
    while cut:
        changes.append(Change(int(rows[cut]), evidence.rows / cuts / 2, np.ones(evidence.arms, bool)))
        cut = last_cut[cut]
    return changes[::-1]


def _insert_best(evidence: Evidence, changes: list[Change], place: int) -> bool:
    """Put the likeliest change between those on either side of `place`, if the odds favour one there."""
    first = changes[place - 1].row + 1 if place else 1
    last = changes[place].row - 1 if place < len(changes) else evidence.rows - 1
    if first > last:
        return False
    starts, ends = np.zeros(evidence.arms, np.int64), np.full(evidence.arms, evidence.rows)
    for change in changes[:place]:
        starts[change.moves] = change.row
    for change in reversed(changes[place:]):
        ends[change.moves] = change.row
    starts, ends = evidence.places(starts), evidence.places(ends)

    def log_factors(rows: Ints) -> Floats:
        cuts = evidence.places(rows[:, None])
        return evidence.between(starts, cuts) + evidence.between(cuts, ends) - evidence.between(starts, ends)

    rows = _spread(first, last)
    while True:  # try more rows around the best, until its neighbours have been tried
        factors = log_factors(rows)
        by_share = _of_some_arms(factors)
        share, best = divmod(int(by_share.argmax()), len(rows))
        closer = np.union1d(rows, _spread(rows[max(0, best - 2)], rows[min(best + 2, len(rows) - 1)]))
        if len(closer) == len(rows):
            break
        rows = closer

    widths = np.gradient(rows) if len(rows) > 1 else 1
    log_weights = logsumexp(by_share, axis=0) + np.log(widths / len(by_share))
    total = logsumexp(log_weights)
    if total + math.log((len(changes) + _ODDS_OF_ANY) / evidence.rows) < _MARGIN:
        return False
    weights = np.exp(log_weights - total)
    middle = int(np.searchsorted(np.cumsum(weights), 0.5))
    moves = factors[best] + _log_odds_of_moving(evidence.arms)[share] > 0
    moves[factors[best].argmax()] = True
    changes.insert(place, Change(int(rows[middle]), math.sqrt(weights @ (rows - rows[middle]) ** 2), moves))
    return True


def _spread(first: int, last: int) -> Ints:
    return np.unique(np.linspace(first, last, _TRIED).round().astype(np.int64))


def _log_odds_of_moving(arms: int) -> Floats:
    """For an arm, in three kinds of change: of about one arm, of half of them, and of nearly all."""
    return np.log([1 / arms, 1, 9])


def _of_some_arms(log_factors: Floats) -> Floats:
    """From each row's log Bayes factor for each arm: for each kind of change, that of at least one arm moving."""
    arms = log_factors.shape[1]
    log_odds = _log_odds_of_moving(arms)[:, None]

    def without_one(log_product: Floats) -> Floats:
        return log_product + np.log(-np.expm1(-np.maximum(log_product, 1e-300)))

    found = np.logaddexp(0, log_odds[..., None] + log_factors).sum(axis=-1)
    return without_one(found) - without_one(arms * np.logaddexp(0, log_odds))
