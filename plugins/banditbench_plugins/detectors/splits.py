"""Detectors that try every way to split an arm's rewards into a head and a tail."""

import math

import numpy as np

from banditbench import Count, Detector, Problem
from banditbench_plugins.knobs import Risk
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.bounds import negative_entropy

_CORNERS = 64


class SplitDetector(Detector):
    """Alarms if `differs` holds for some split. That test must be convex in the head's length and sum.

    Then only the corners of the convex hull of those points can matter, and a random walk has about ln n of
    them (Romano, Eckley, Fearnhead and Rigaill, 2023). A hull that fills its room keeps every second corner.
    """

    compiled = True

    def __init__(self, problem: Problem, test_every: int, split_every: int) -> None:
        self.test_every, self.split_every = test_every, split_every
        self.counts, self.sums = np.zeros(problem.arms, np.int64), np.zeros(problem.arms)
        self.clock, self.started = 0, np.zeros(problem.arms, np.int64)
        # For each arm, the upper and the lower hull.
        self.sizes = np.zeros((problem.arms, 2), np.int64)
        self.lengths, self.heads = np.zeros((problem.arms, 2, _CORNERS)), np.zeros((problem.arms, 2, _CORNERS))

    def bar(self, count: float, total: float) -> float:
        """What the test shares between the splits of these rewards."""
        raise NotImplementedError

    def differs(self, length: float, head: float, count: float, total: float, bar: float) -> bool:
        raise NotImplementedError

    def observe(self, arm: int, reward: float) -> bool:
        if self.counts[arm] > 0 and (self.counts[arm] - 1) % self.split_every == 0:
            for side in range(2):
                self.extend(arm, side)
        self.clock += 1
        self.counts[arm] += 1
        self.sums[arm] += reward
        if (self.clock - self.started[arm] - 1) % self.test_every:
            return False
        count, total = float(self.counts[arm]), self.sums[arm]
        bar = self.bar(count, total)
        for side in range(2):
            for i in range(self.sizes[arm, side]):
                if self.differs(self.lengths[arm, side, i], self.heads[arm, side, i], count, total, bar):
                    return True
        return False

    def extend(self, arm: int, side: int) -> None:
        """Add the split after the arm's latest reward."""
        lengths, heads, size = self.lengths[arm, side], self.heads[arm, side], self.sizes[arm, side]
        length, head = float(self.counts[arm]), self.sums[arm]
        while size > 1:
            turn = (lengths[size - 1] - lengths[size - 2]) * (head - heads[size - 2])
            turn -= (heads[size - 1] - heads[size - 2]) * (length - lengths[size - 2])
            if (turn if side else -turn) > 0:
                break
            size -= 1
        if size == _CORNERS:
            size //= 2
            for i in range(size):
                lengths[i], heads[i] = lengths[2 * i], heads[2 * i]
        lengths[size], heads[size], self.sizes[arm, side] = length, head, size + 1

    def forget(self, arm: int) -> None:
        self.counts[arm] = self.sizes[arm, 0] = self.sizes[arm, 1] = 0
        self.sums[arm], self.started[arm] = 0.0, self.clock


class Glr(SplitDetector):
    """The Bernoulli generalised likelihood ratio test.

    For an arm's n rewards with average m, and a split into s with average m′ and the rest with m″, it alarms
    when s·kl(m′, m) + (n - s)·kl(m″, m) > ln(n^1.5/δ). The default spacings are those of the authors' code;
    set both to 1 for the paper's rule.

    Args:
        delta: δ, the chance of a false alarm that it allows. Default: 1/√T.
        test_every: Test only when the rewards seen, of all arms, since this arm's restart are 1 modulo this.
        split_every: Try only the splits s that are 1 modulo this.

    Source: Besson, Kaufmann, Maillard and Seznec, "Efficient Change-Point Detection for Tackling
        Piecewise-Stationary Bandits", JMLR 2022.
    Applies to: Rewards in [0, 1].
    Checked against: A search of all splits on scripted streams.
    """

    name = "glr"
    bibtex = cite("besson2022efficient")

    def __init__(
        self, problem: Problem, delta: Risk | None = None, test_every: Count = 10, split_every: Count = 5
    ) -> None:
        problem.require_unit_rewards()
        super().__init__(problem, test_every, split_every)
        self.delta = delta or problem.horizon**-0.5

    def bar(self, count: float, total: float) -> float:
        return math.log(count * math.sqrt(count) / self.delta) + count * negative_entropy(total / count)

    def differs(self, length: float, head: float, count: float, total: float, bar: float) -> bool:
        rest = count - length
        return length * negative_entropy(head / length) + rest * negative_entropy((total - head) / rest) > bar


class Adwin(SplitDetector):
    """Adaptive windowing.

    It alarms when, for a split into n′ and n″ rewards, their averages differ by at least
    √(ln(1/δ)/(2n′)) + √(ln(1/δ)/(2n″)).

    Args:
        delta: δ, the chance of a false alarm at one split.
        test_every: Test only when the rewards seen, of all arms, since this arm's restart are 1 modulo this.
        split_every: Try only the splits n′ that are 1 modulo this.

    Source: Bifet and Gavaldà, 2007; Komiyama, Fouché and Honda, "Finite-time Analysis of Globally
        Nonstationary Multi-Armed Bandits", JMLR 2024.
    Applies to: Rewards in [0, 1].
    Checked against: A search of all splits on scripted streams.
    """

    name = "adwin"
    bibtex = cite("bifet2007learning", "komiyama2024finite")

    def __init__(self, problem: Problem, delta: Risk = 0.001, test_every: Count = 1, split_every: Count = 1) -> None:
        problem.require_unit_rewards()
        super().__init__(problem, test_every, split_every)
        self.width = math.sqrt(-math.log(delta) / 2)

    def bar(self, count: float, total: float) -> float:
        return self.width

    def differs(self, length: float, head: float, count: float, total: float, bar: float) -> bool:
        rest = count - length  # the rule, times length·rest
        return bool(abs(head * count - total * length) >= bar * (rest * np.sqrt(length) + length * np.sqrt(rest)))
