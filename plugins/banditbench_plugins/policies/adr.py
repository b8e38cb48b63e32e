"""ADR-bandit."""

import math
from functools import partial

import numpy as np
from numpy.random import Generator

from banditbench import PolicyPart, Problem, argmax
from banditbench_plugins.detectors.splits import Adwin
from banditbench_plugins.knobs import Risk
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.restart import Restart
from banditbench_plugins.policies.thompson import Thompson


class Adr(Restart):
    """A base policy restarted by adaptive windowing, with one round in K spent watching its favourite arm.

    With t counted from the last restart and N = ⌈log₂(rounds left then)⌉, block l ends in round (2^l - 1)·K·N.
    The arm that the base policy chose most in block 1 is watched first: it is played when t mod K = 0. In each
    later block, that block's favourite is chosen K·N rounds before its end, is played when t mod K = 1, and is
    then watched in the next block. Those ends follow the paper's equation (20).

    Args:
        base: The policy that is restarted. Default: thompson.
        delta: δ, the chance of a false alarm at one split in the detector adwin.

    Source: Komiyama, Fouché and Honda, "Finite-time Analysis of Globally Nonstationary Multi-Armed Bandits",
        JMLR 2024.
    Assumes: All arms change together.
    Applies to: Rewards in [0, 1] whose means all change together.
    Costs: Its base's, and a search of an arm's past.
    Checked against: Its schedule at each step. The paper gives plots only.
    """

    name = "adr"
    bibtex = cite("komiyama2024finite")

    def __init__(self, problem: Problem, base: PolicyPart | None = None, delta: Risk = 0.001) -> None:
        super().__init__(problem, base or Thompson, partial(Adwin, delta=delta), exploration=0)
        self.horizon = problem.horizon
        self.chosen = np.zeros(problem.arms)  # by the base policy, in this block
        self.age = self.stretch = self.block_end = self.watched = self.next_watched = 0

    def select(self, t: int, rng: Generator) -> int:
        age = self.age = self.age + 1
        if age == 1:
            self.block_end = self.stretch = self.arms * max(1, math.ceil(math.log2(_rounds_left(t, self.horizon) + 1)))
            self.chosen[:] = 0
        first_block = self.block_end == self.stretch
        if age == (self.block_end if first_block else self.block_end - self.stretch) + 1:
            self.next_watched = argmax(self.chosen, rng)
        if age > self.block_end:
            self.watched, self.block_end, first_block = self.next_watched, 2 * self.block_end + self.stretch, False
            self.chosen[:] = 0
        if not first_block and age % self.arms == 0 and self.chooser.allows(self.watched):
            return self.watched
        is_handing_over = not first_block and age > self.block_end - self.stretch
        if is_handing_over and age % self.arms == 1 and self.chooser.allows(self.next_watched):
            return self.next_watched
        arm = self.base.select(t - self.origin, rng)
        self.chosen[arm] += 1
        return arm

    def begin_again(self, origin: int) -> None:
        super().begin_again(origin)
        self.age = 0


def _rounds_left(t: int, horizon: int) -> int:
    """Play may outlast the horizon, which then doubles."""
    while horizon < t:
        horizon *= 2
    return horizon - t
