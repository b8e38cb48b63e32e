"""CUSUM-UCB (Liu, Lee and Shroff, 2018)."""

import math
from dataclasses import dataclass

from banditbench import Policy


@dataclass
class ArmState:
    pulls: int = 0
    total: float = 0.0
    reference: float | None = None
    g_up: float = 0.0
    g_down: float = 0.0

    @property
    def mean(self):
        return self.total / self.pulls

    def ucb(self, n):
        if not self.pulls:
            return math.inf
        return self.mean + math.sqrt(math.log(n) / self.pulls)


class CusumUCB(Policy):
    name = "draft-cusum-ucb"
    compiled = True

    def __init__(self, problem, warmup=30, drift=0.1, threshold=8.0, explore=0.02):
        self.warmup = warmup
        self.drift = drift
        self.threshold = threshold
        self.explore = explore
        self.states = [ArmState() for _ in range(problem.arms)]
        self._alarm = False

    def select(self, t, rng):
        if rng.random() < self.explore:
            return int(rng.integers(0, len(self.states)))
        n = sum(s.pulls for s in self.states)
        scores = [s.ucb(n) for s in self.states]
        return scores.index(max(scores))

    def update(self, arm, reward):
        state = self.states[arm]
        state.pulls += 1
        state.total += reward
        if state.reference is not None:
            state.g_up = max(0, state.g_up + reward - state.reference - self.drift)
            state.g_down = max(0, state.g_down + state.reference - reward - self.drift)
        elif state.pulls >= self.warmup:
            state.reference = state.mean
        self._alarm = max(state.g_up, state.g_down) > self.threshold
        if self._alarm:
            self.states[arm] = ArmState()

    def alarm(self):
        return self._alarm
