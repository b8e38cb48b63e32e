"""Two ways to forget: discounting, and a sliding window. Both keep each arm's count, sum and mean."""

import math

import numpy as np

from banditbench import Problem, Unsuitable

_LONGEST_WINDOW = 10**8


def reward_width(problem: Problem) -> float:
    return problem.reward_range[1] - problem.reward_range[0]


class Discounted:
    """Each round multiplies the weight of every earlier reward, of every arm, by `discount`."""

    def __init__(self, arms: int, discount: float) -> None:
        self.discount = discount
        self.counts, self.sums, self.means = np.zeros(arms), np.zeros(arms), np.zeros(arms)
        self.total = 0.0

    def add(self, arm: int, reward: float) -> None:
        for each in range(len(self.counts)):
            self.counts[each] = self.discount * self.counts[each] + (1.0 if each == arm else 0.0)
            self.sums[each] = self.discount * self.sums[each] + (reward if each == arm else 0.0)
        self.means[arm] = self.sums[arm] / self.counts[arm]
        self.total = self.discount * self.total + 1


class Window:
    """Only the last `length` rounds count. The default length is 2B·√(T·ln T / changes)."""

    def __init__(self, problem: Problem, length: int | None) -> None:
        horizon = problem.horizon
        if length is None:
            changes = problem.hints["changes"]
            length = (
                round(2 * reward_width(problem) * math.sqrt(horizon * math.log(horizon) / changes))
                if changes
                else horizon
            )
        self.length = max(1, min(length, horizon))
        self.forgets = self.length < horizon
        if self.forgets and self.length > _LONGEST_WINDOW:
            raise Unsuitable(f"needs a window of at most {_LONGEST_WINDOW:,} rounds")
        self.counts, self.sums, self.means = np.zeros(problem.arms), np.zeros(problem.arms), np.zeros(problem.arms)
        self.past_arms = np.zeros(self.length if self.forgets else 0, np.int64)
        self.past_rewards = np.zeros(len(self.past_arms))
        self.total = self.place = 0

    def add(self, arm: int, reward: float) -> None:
        if self.forgets:
            if self.total == self.length:
                self.tally(self.past_arms[self.place], -1, self.past_rewards[self.place])
            self.past_arms[self.place], self.past_rewards[self.place] = arm, reward
            self.place = self.place + 1 if self.place + 1 < self.length else 0
        self.tally(arm, 1, reward)

    def tally(self, arm: int, sign: int, reward: float) -> None:
        self.total += sign
        self.counts[arm] += sign
        self.sums[arm] = self.sums[arm] + sign * reward if self.counts[arm] > 0 else 0.0
        self.means[arm] = self.sums[arm] / max(1.0, self.counts[arm])
