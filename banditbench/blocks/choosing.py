"""Choosing the best of the arms that may be played."""

import math
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from banditbench.api.parameters import Floats
from banditbench.api.problem import Problem

Ties: TypeAlias = Literal["random", "first"]
_LOWEST = -1e200  # an index counts as at least this, which leaves room below it for the arms that wait
_PATIENCE = 10


def argmax(values: Floats, rng: Generator, random_ties: bool = True) -> int:
    """The position of the largest value. Tied ones are equally likely, and NaN is an error."""
    largest = values[0]
    for i in range(1, len(values)):
        largest = values[i] if values[i] > largest else largest
    rivals = 0
    for i in range(len(values)):
        rivals += not values[i] < largest  # a tie or NaN
    if rivals > 1 or math.isnan(largest):
        return _break_tie(values, largest, int(rng.random() * rivals) if random_ties else 0)
    best = 0
    while values[best] < largest:  # a branch, so the processor starts on the likely arm before it is known
        best += 1
    return best


def _break_tie(values: Floats, largest: float, rank: int) -> int:
    best = 0
    for i in range(len(values)):
        if math.isnan(values[i]):
            raise ValueError("an arm's index is NaN")
        if values[i] == largest:
            if rank == 0:
                best = i
            rank -= 1
    return best


class Chooser:
    """`argmax` for a policy that is to be right when arms are unavailable, or rewards are late.

    An infinite index means that nothing is known of an arm. Once such an arm has been played, it waits behind all
    that have a finite index, and among those that wait the least played goes first. Its reward may never come, so
    after n plays and 10·arms·n² more rounds it is played again.
    """

    def __init__(self, problem: Problem, ties: Ties = "random") -> None:
        self.arms, self.available, self.random_ties = problem.arms, problem.available, ties == "random"
        # None where they are not needed, so that no code is compiled for them.
        self.scores = np.zeros(self.arms) if problem.is_late or self.available is not None else None
        self.waiting = _Waiting(self.arms) if problem.is_late else None

    def allows(self, arm: int) -> bool:
        return self.available is None or bool(self.available[arm])

    def best(self, indices: Floats, rng: Generator) -> int:
        if self.scores is None:
            return argmax(indices, rng, self.random_ties)
        for arm in range(len(self.scores)):
            self.scores[arm] = self.score(arm, indices[arm])
        best = argmax(self.scores, rng, self.random_ties)
        self.note_play(best, indices[best])
        return best

    def score(self, arm: int, index: float) -> float:
        """What the arm competes with in this round."""
        score = self.highest_score(arm, index)
        if self.waiting is not None:
            score = self.waiting.score(arm, score)
        return score if self.allows(arm) else -math.inf

    def highest_score(self, arm: int, index: float) -> float:
        """What it would compete with if it were available and did not wait. A finite index ends its wait."""
        if self.waiting is not None and index != math.inf:
            self.waiting.end(arm)
        return _LOWEST if self.scores is not None and index < _LOWEST else index

    def keeps_ties(self, index: float) -> bool:
        """Whether arms that share this index will also share their scores in later rounds."""
        return self.available is None and (self.waiting is None or index != math.inf)

    def note_play(self, arm: int, index: float) -> None:
        if self.waiting is not None:
            self.waiting.note_play(arm, index)

    def random(self, rng: Generator) -> int:
        """Any available arm, each as likely."""
        if self.available is None:
            return int(rng.random() * self.arms)
        rank, arm = int(rng.random() * self.available.sum()), -1
        while rank >= 0:
            arm += 1
            rank -= int(self.available[arm])
        return arm


class _Waiting:
    """Counts each arm's plays since its index was last finite."""

    def __init__(self, arms: int) -> None:
        self.plays, self.ends = np.zeros(arms), np.zeros(arms)
        self.rounds = 0

    def end(self, arm: int) -> None:
        self.plays[arm] = self.ends[arm] = 0.0

    def score(self, arm: int, index: float) -> float:
        return float(_LOWEST * (1 + self.plays[arm])) if self.rounds < self.ends[arm] else index

    def note_play(self, arm: int, index: float) -> None:
        self.rounds += 1
        if index == math.inf:
            self.plays[arm] += 1
            self.ends[arm] = self.rounds + _PATIENCE * len(self.plays) * self.plays[arm] * self.plays[arm]
