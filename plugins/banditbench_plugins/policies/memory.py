"""Two ways to forget: discounting, and a sliding window. Both keep each arm's count, sum and mean."""

import math
from collections import deque

import numpy as np

from banditbench import Problem, Unsuitable

_LONGEST_WINDOW, _ENDLESS = 10**8, 2**62


def reward_width(problem: Problem) -> float:
    return problem.reward_range[1] - problem.reward_range[0]


def relative_width(problem: Problem) -> float:
    """B in the papers' defaults, which take means to lie in [0, 1]. For others it is in units of their range."""
    lowest, highest = problem.hints.get("mean_range", (0, 1))
    return float(reward_width(problem) / (highest - lowest or 1))


def noise_of(problem: Problem) -> float:
    """The declared deviation of rewards, or else the largest that their range allows."""
    return reward_width(problem) / 2 if problem.noise is None else problem.noise


class Discounted:
    """Each reward multiplies the weight of every earlier one, of every arm, by `discount`."""

    def __init__(self, arms: int, discount: float) -> None:
        self.discount = discount
        self.counts, self.sums, self.means = np.zeros(arms), np.zeros(arms), np.zeros(arms)
        self.total = 0.0

    def note_play(self) -> None:
        pass

    def add(self, arm: int, reward: float) -> None:
        for each in range(len(self.counts)):
            self.counts[each] = self.discount * self.counts[each] + (1.0 if each == arm else 0.0)
            self.sums[each] = self.discount * self.sums[each] + (reward if each == arm else 0.0)
        self.means[arm] = self.sums[arm] / self.counts[arm]
        self.total = self.discount * self.total + 1


def default_window(problem: Problem, width: float) -> int | None:
    """2B·√(T·ln T / changes), for rewards of the width B. Without a change there is no need to forget."""
    changes = problem.hint("changes", "window")
    if not changes:
        return None
    horizon = problem.horizon
    return max(1, min(horizon, round(2 * width * math.sqrt(horizon * math.log(horizon) / changes))))


class Window:
    """Only the last `length` rewards count, or all if that is None.

    A longer batch counts whole, or an arm that was tried at its start would be forgotten before any choice saw it.
    """

    def __init__(self, problem: Problem, length: int | None) -> None:
        if length is not None and length > _LONGEST_WINDOW and length < problem.horizon:
            raise Unsuitable(f"needs a window of at most {_LONGEST_WINDOW:,} rounds")
        self.forgets = length is not None and length <= _LONGEST_WINDOW
        self.length = length or _ENDLESS
        self.counts, self.sums, self.means = np.zeros(problem.arms), np.zeros(problem.arms), np.zeros(problem.arms)
        self.past: deque[tuple[int, float]] = deque()
        self.plays = self.batch = 0  # since the last reward; and before the rewards that are arriving

    def note_play(self) -> None:
        self.plays += 1

    def add(self, arm: int, reward: float) -> None:
        if self.forgets:
            self.batch, self.plays = self.plays or self.batch, 0
            while len(self.past) >= max(self.length, self.batch):
                self.drop_oldest()
            self.past.append((arm, reward))
        self.tally(arm, 1, reward)

    def drop_oldest(self) -> None:
        arm, reward = self.past.popleft()
        self.tally(arm, -1, reward)

    def tally(self, arm: int, sign: int, reward: float) -> None:
        self.counts[arm] += sign
        self.sums[arm] = self.sums[arm] + sign * reward if self.counts[arm] > 0 else 0.0
        self.means[arm] = self.sums[arm] / max(1.0, self.counts[arm])
