"""Rewards that are linear in features which are drawn anew in each round."""

import math
from typing import Annotated

import numpy as np
from annotated_types import Le
from numpy.random import Generator

from banditbench import Count, NonNegative, Problem, Table, Tune
from banditbench_plugins.environments.availability import Chances
from banditbench_plugins.environments.moving_means import MovingMeans
from banditbench_plugins.environments.reward_law import gaussian_terms
from banditbench_plugins.environments.segments import segment_starts
from banditbench_plugins.papers import cite

_COMPASS = np.array([[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]])
_MOST_NUMBERS = 10**8  # in the features


class Linear(MovingMeans):
    """Each round draws new features for every arm, and an arm's mean is their product with a θ that moves.

    A row of features is uniform in [-1, 1]^d, and is shrunk to the length 1 if it is longer. Policies see the rows in
    `problem.features`. θ jumps at the change points, and may also turn in the plane of its first two coordinates.

    Args:
        arms: The number of arms in a round.
        theta: A row per segment, with a column for each of the d features. Default: (1, 0), (-1, 0), (0, 1) and
            (0, -1), with changes after T/6, T/3 and T/2; or only (1, 0), if θ turns.
        changes: The first round of each segment after the first. Default: equal segments.
        turn: The degrees through which θ turns, at an even pace.
        turn_rounds: The rounds that the turn takes, from the start. Default: all.
        noise: The deviation of the Gaussian noise.
        availability: The chance that an arm is available in a round, for all arms or for each. Default: always.

    Source: Russac, Vernade and Cappé, NeurIPS 2019, and their code.
    Checked against: The law of its features, its θ in each round, and the regrets of that code.
    """

    name = "linear"
    bibtex = cite("russac2019weighted")
    gives_way = True
    examples = ({"arms": 5}, {"arms": 1, "turn": 90})

    def __init__(
        self,
        horizon: int,
        arms: Annotated[Count, Le(100_000), Tune(2, 200, log=True)] = 50,
        theta: Table | None = None,
        changes: list[Count] | None = None,
        turn: float = 0.0,
        turn_rounds: Count | None = None,
        noise: Annotated[NonNegative, Tune(0.01, 10, log=True)] = 1.0,
        availability: Chances | None = None,
    ) -> None:
        super().__init__(arms, availability)
        self.thetas = np.array(_COMPASS[: 1 if turn else 4] if theta is None else theta, float)
        segments, size = self.thetas.shape
        if turn and size < 2:
            raise ValueError("turn: θ needs two features to turn in")
        if arms * size > _MOST_NUMBERS:
            raise ValueError(f"theta: {arms:,} arms of {size:,} features are beyond the limit of {_MOST_NUMBERS:,}")
        starts = segment_starts(segments, changes, 2 * horizon // 3 if theta is None else horizon)
        self.last_event = changes[-1] if changes else 0
        self.starts, self.segment, self.just_changed = np.append(starts, 2**63 - 1), 0, False
        self.turn_rounds = turn_rounds or horizon
        self.pace, self.noise = math.radians(turn) / self.turn_rounds, noise
        self.theta, self.features = np.zeros(size), np.zeros((arms, size))
        self.chosen_defaults = {"theta": self.thetas.tolist(), "changes": starts[1:].tolist()}

        longest = float(np.linalg.norm(self.thetas, axis=1).max())
        jumps = np.linalg.norm(np.diff(self.thetas, axis=0), axis=1)[starts[1:] <= horizon]
        hints = {"variation": float(jumps.sum()) + longest * abs(self.pace) * min(self.turn_rounds, horizon)}
        if not turn:
            hints["changes"] = int(np.count_nonzero(jumps))
        terms = gaussian_terms(-longest, longest, noise, hints)
        available = None if self.presence is None else self.presence.available
        self.problem = Problem(arms=arms, horizon=horizon, features=self.features, available=available, **terms)

    def advance(self, t: int, rng: Generator) -> None:
        self.move_theta(t)
        (arms, size), features = self.features.shape, self.features
        for arm in range(arms):
            for i in range(size):
                features[arm, i] = 2 * rng.random() - 1
        for arm in range(arms):
            squares = mean = 0.0
            for i in range(size):
                squares += features[arm, i] * features[arm, i]
            shrink = 1 / np.sqrt(max(1.0, squares))
            for i in range(size):
                features[arm, i] *= shrink
                mean += features[arm, i] * self.theta[i]
            self.means[arm] = mean
        if self.presence is not None:
            self.presence.draw(rng)

    def move_theta(self, t: int) -> None:
        before = self.segment
        while self.starts[self.segment + 1] <= t:
            self.segment += 1
        theta, row = self.theta, self.thetas[self.segment]
        self.just_changed = t > 1 and before != self.segment and bool((self.thetas[before] != row).any())
        for i in range(len(theta)):
            theta[i] = row[i]
        if self.pace:
            angle = self.pace * min(t - 1, self.turn_rounds)
            cos, sin = math.cos(angle), math.sin(angle)
            theta[0], theta[1] = cos * row[0] - sin * row[1], sin * row[0] + cos * row[1]

    def reward(self, arm: int, rng: Generator) -> float:
        return float(self.means[arm] + self.noise * rng.standard_normal())

    def changed(self) -> bool:
        return self.just_changed
