"""Arms that wear out as they are played."""

from typing import Annotated

import numpy as np
from numpy.random import Generator

from banditbench import Count, Environment, Floats, Positive, Probability, Problem, Table, Tune
from banditbench_plugins.environments.reward_law import Noise, RewardLaw, Rewards, for_each_arm
from banditbench_plugins.environments.segments import segment_starts
from banditbench_plugins.papers import cite


class Wear:
    """The arms' means after some plays."""

    def __init__(self, table: Floats, starts: np.ndarray, kept: Floats) -> None:
        self.table, self.starts, self.kept = table, starts, kept
        self.pulls, self.rows = np.zeros(len(kept), np.int64), np.zeros(len(kept), np.int64)
        self.shares, self.means = np.ones(len(kept)), table[0].copy()

    def play(self, arm: int) -> None:
        self.pulls[arm] += 1
        self.rows[arm] += self.pulls[arm] + 1 == self.starts[self.rows[arm] + 1]
        self.shares[arm] *= self.kept[arm]
        self.means[arm] = self.table[self.rows[arm], arm] * self.shares[arm]


class Rotting(Environment):
    """An arm's mean falls with its own plays, and rests while others are played.

    At its n-th play an arm has the mean of the row that has begun by then, times (1 - decay)^(n - 1). Regret is the
    loss beside the best sequence of plays, which always takes the highest mean left. One round's may be negative.

    Args:
        means: A row per stage and a column per arm. No arm's mean may rise. Default: an arm at 0.5, and one that
            falls from 0.9 to 0.1.
        changes: The play of an arm with which each row after the first begins. Default: equal stages in T/arms plays.
        decay: The share of its mean that a play wears away, for all arms or for each.
        rewards: The law of a reward around its mean.
        noise: The deviation of Gaussian rewards, for all arms or for each. Default: 0.5.
        concentration: The sum of the two shapes of beta rewards. Default: 4.

    Source: Levine, Crammer and Mannor, "Rotting Bandits", NeurIPS 2017; Seznec et al., AISTATS 2019.
    Checked against: Regrets by hand, and against the best of all sequences of plays.
    """

    name = "rotting"
    bibtex = cite("levine2017rotting", "seznec2019rotting")
    compiled = True
    gives_way = True
    examples = ({}, {"means": [[0.9]], "decay": 0.01})

    def __init__(
        self,
        horizon: int,
        means: Table | None = None,
        changes: list[Count] | None = None,
        decay: Annotated[Probability, Tune(1e-5, 0.1, log=True)] | list[Probability] = 0.0,
        rewards: Rewards = "bernoulli",
        noise: Noise | None = None,
        concentration: Positive | None = None,
    ) -> None:
        table = np.array([[0.5, 0.9], [0.5, 0.1]] if means is None else means, float)
        stages, arms = table.shape
        kept = 1 - for_each_arm("decay", decay, arms)
        for row, arm in np.argwhere(np.diff(table, axis=0) > 0)[:1]:
            raise ValueError(f"means: arm {arm} rises in row {row + 2}, and a rotting arm can only fall")
        for arm in np.flatnonzero((table[-1] < 0) & (kept < 1))[:1]:
            raise ValueError(f"decay: it would raise the mean of arm {arm}, which is below 0")
        starts = segment_starts(stages, changes, max(stages, horizon // arms), "play")
        self.law = RewardLaw(np.vstack([table, table[-1] * kept**horizon]), rewards, noise, concentration)
        self.chosen_defaults = {**self.law.parameters(), "means": table.tolist(), "changes": starts[1:].tolist()}
        starts = np.append(starts, 0)  # no play has that number
        table.flags.writeable = starts.flags.writeable = False  # so that the runs share them
        self.arms, self.ideal = Wear(table, starts, kept), Wear(table, starts, kept)
        self.problem = Problem(arms=arms, horizon=horizon, **self.law.declared({}))

    def reward(self, arm: int, rng: Generator) -> float:
        return self.law.draw(arm, self.arms.means[arm], rng)

    def regret(self, arm: int, reward: float) -> float:
        return float(self.ideal.means.max() - self.arms.means[arm])

    def update(self, arm: int, reward: float) -> None:
        self.arms.play(arm)
        self.ideal.play(int(self.ideal.means.argmax()))

    def best_arm(self) -> int:
        return int(self.arms.means.argmax())
