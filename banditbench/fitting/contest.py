"""Has each environment fit a log, and compares their models on rows that they did not see."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from banditbench.api.environment import Environment
from banditbench.api.errors import InputError
from banditbench.api.history import Fit, History
from banditbench.api.parameters import Flags, Floats
from banditbench.provenance.blame import cause_of

_FOLDS = 5
# Rows are held out in blocks. Between two neighbours, a model with many segments would beat any forecast.
_BLOCK = 20
_CLOSE = 2  # standard errors
_LEAST_GAIN = 3  # in log likelihood: odds of 20 to 1


@dataclass(frozen=True, kw_only=True)
class Model:
    """A fit to the whole history, and how it predicted held-out rows.

    Attributes:
        error: Its root mean squared error on those. NaN for a replay.
        excess: How far it is behind the best model, in standard errors.
    """

    environment: type[Environment]
    fit: Fit
    error: float = math.nan
    excess: float = math.nan

    @property
    def is_close(self) -> bool:
        return self.excess < _CLOSE


def models_of(history: History, environments: list[type[Environment]]) -> list[Model]:
    """The best first. Replays, which predict nothing, come last."""
    models, squares, replays = [], [], []
    for environment in environments:
        fits = _fits(environment, history, np.ones(len(history), bool))
        held_out = _held_out_squares(environment, history) if any(each.predictions is not None for each in fits) else {}
        for fit in fits:
            if fit.name in held_out:
                models.append(Model(environment=environment, fit=fit))
                squares.append(held_out[fit.name])
            elif fit.predictions is None and fit.parameters is not None:
                replays.append(Model(environment=environment, fit=fit))
    offered = [each for model, each in zip(models, squares, strict=True) if model.fit.parameters is not None]
    if not offered:
        return replays
    best, judged = min(offered, key=np.sum), []
    for model, own in zip(models, squares, strict=True):
        # In logarithms, so that one wild block cannot hide a steady lead.
        gaps = np.log1p((own - best) / (best + best.mean() + 1e-300))
        excess = gaps.sum() / (math.sqrt(len(gaps)) * gaps.std()) if gaps.std() else math.inf if gaps.any() else 0
        judged.append(replace(model, error=math.sqrt(own.sum() / len(history)), excess=float(excess)))
    return [*sorted(judged, key=lambda each: (each.fit.parameters is None, each.error)), *replays]


def why_arms_look_alike(log: History, best: Model) -> str:
    """If the best model predicts hardly better than it does with the arms' names taken away; else ""."""
    nameless = History(["any"], log.rewards, np.zeros(len(log), np.int64))
    squares = _held_out_squares(best.environment, nameless)
    variance = squares[best.fit.name].sum() / len(log)
    if variance > best.error**2 * math.exp(2 * _LEAST_GAIN / len(log)):
        return ""
    return "the log is too thin, or its arms are alike: knowing the arm does not help to predict a held-out reward"


def _held_out_squares(environment: type[Environment], log: History) -> dict[str, Floats]:
    """For each model that it offers in every fold, the sum of squared errors in each block."""
    blocks = np.arange(len(log)) // min(_BLOCK, max(1, len(log) // (20 * _FOLDS)))
    found: dict[str, list[Any]] = {}
    for fold in range(min(_FOLDS, len(log))):
        held_out = blocks % _FOLDS == fold
        for fit in _fits(environment, log, ~held_out):
            if fit.predictions is not None:
                errors = (log.rewards - fit.predictions)[held_out]
                found.setdefault(fit.name, []).append(np.bincount(blocks[held_out], errors**2, blocks[-1] + 1))
    return {name: np.sum(folds, axis=0) for name, folds in found.items() if len(folds) == min(_FOLDS, len(log))}


def _fits(environment: type[Environment], history: History, seen: Flags) -> list[Fit]:
    try:
        fits = [replace(each) for each in environment.fit_to(history, seen)]  # raises unless they are dataclasses
        for predictions in (np.asarray(each.predictions) for each in fits if each.predictions is not None):
            if predictions.shape != (len(history),) or not np.isfinite(predictions).all():
                raise InputError("`predictions` should hold a finite number for each row")
    except Exception as error:
        raise InputError(f"the environment '{environment.name}' cannot fit it: {cause_of(error)}") from None
    return fits
