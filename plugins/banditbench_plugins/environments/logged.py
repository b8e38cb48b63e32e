"""A log with one arm in each row, from which a pull draws among that arm's rewards near its round."""

import math

import numpy as np
from numpy.random import Generator

from banditbench import Floats, History, Ints

_PARTS = 10  # of the log, whose shares of each arm are compared


class LoggedRewards:
    """All rewards lie in one array, arm after arm. Each arm has a window on its own, which follows the rounds."""

    def __init__(self, log: History, window: int | None, varies: bool) -> None:
        assert log.played is not None
        counts = np.bincount(log.played, minlength=log.arms)
        for arm in np.flatnonzero(counts == 0)[:1]:
            raise ValueError(f"values: the arm '{log.arm_names[arm]}' has no reward in the rows that are played")
        order = np.argsort(log.played, kind="stable")
        self.played, self.rewards, ends = log.played, log.rewards[order], np.cumsum(counts)
        self.starts, self.windows = np.zeros(len(order), np.int64), np.zeros(log.arms, np.int64)
        self.means, self.totals = np.zeros(len(order)), np.zeros(log.arms)  # of the window around each reward
        for arm, own in enumerate(map(slice, ends - counts, ends)):
            rewards = self.rewards[own]
            self.windows[arm] = width = min(window or _best_width(rewards), len(rewards)) if varies else 1
            starts, self.means[own] = _windows(rewards, width)
            self.starts[own] = own.start + starts
            self.totals[arm] = self.means[own] @ np.diff(order[own][1:], prepend=0, append=len(order))
        self.places = np.argsort(order)  # of each row's reward
        self.latest = ends - counts
        for array in (self.rewards, self.starts, self.means, self.places):
            array.flags.writeable = False  # so that runs share it

    def advance(self, t: int, rng: Generator) -> None:
        self.latest[self.played[t - 1]] = self.places[t - 1]

    def mean(self, arm: int) -> float:
        return float(self.means[self.latest[arm]])

    def draw(self, arm: int, rng: Generator) -> float:
        return float(self.rewards[self.starts[self.latest[arm]] + int(rng.random() * self.windows[arm])])

    def arms_from_best(self) -> Ints:
        return np.argsort(-self.totals, kind="stable")

    def bias(self) -> str:
        always = "a replayed log is biased if a reward depends on earlier plays, or on anything that chose its arm"
        if _is_even(self.played, len(self.windows)):
            return always
        return (
            f"{always}. This log is biased in time too: it does not play its arms evenly, so a neglected arm's "
            "rewards come from other times, and one that was dropped after bad luck looks worse than it is"
        )


def _windows(rewards: Floats, width: int) -> tuple[Ints, Floats]:
    """Where the window around each reward starts, and its mean."""
    starts = np.clip(np.arange(len(rewards)) - width // 2, 0, len(rewards) - width)
    if width == 1:
        return starts, rewards
    sums = np.append(0, np.cumsum(rewards - rewards.mean()))
    return starts, rewards.mean() + (sums[starts + width] - sums[starts]) / width


def _best_width(rewards: Floats) -> int:
    """The widest whose other rewards predict each one about as well as any width's.

    A narrower one would turn the log's noise into swings of the mean, which policies that forget could exploit.
    """
    widths = [len(rewards) >> halvings for halvings in range(len(rewards).bit_length()) if len(rewards) >> halvings > 3]
    best, least = len(rewards), None
    for width in widths:
        errors = ((rewards - _windows(rewards, width)[1]) * width / (width - 1)) ** 2
        if least is None or (least - errors).mean() > (least - errors).std() / math.sqrt(len(rewards)):
            best, least = width, errors
    return best


def _is_even(played: Ints, arms: int) -> bool:
    """Whether each part of the log has about the same share of each arm, by Pearson's test."""
    parts = np.arange(len(played)) * _PARTS // len(played)
    counts = np.bincount(parts * arms + played, minlength=_PARTS * arms).reshape(_PARTS, arms)
    expected, freedom = counts.mean(axis=0), (_PARTS - 1) * (arms - 1)
    return bool(((counts - expected) ** 2 / expected).sum() <= freedom + 5 * math.sqrt(2 * freedom))
