"""Means that drift within a variation budget."""

import math
from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Le
from numpy.random import Generator

from banditbench import NonNegative, Positive, Probability, Problem, Table, Whole
from banditbench_plugins.environments.moving_means import MovingMeans
from banditbench_plugins.environments.queries import Price, query_terms
from banditbench_plugins.environments.reward_law import Noise, RewardLaw, Rewards
from banditbench_plugins.papers import cite


class Drifting(MovingMeans):
    """Means that drift smoothly, by V in all.

    With φ = V·π·t/(2·amplitude·T), the first of two arms has the mean ½ + amplitude·sin φ in the shape "sine",
    and ½ + amplitude·cos 3φ in "front-loaded", where it stops at T/3; the second has 1 minus that. In "periodic"
    it is ½ + amplitude·cos φ against a constant ½. The papers could not be consulted, so these curves are our
    choice. Given `means`, any number of arms move in straight lines instead.

    Args:
        shape: The curve that the two means follow.
        variation: V, the total movement of a mean, before `growth`.
        growth: V is multiplied by T to this power.
        amplitude: How far the first arm's mean goes from ½.
        means: Evenly spaced rows, from round 1 to the horizon, to move between. Default: the curve `shape`.
        rewards: The law of a reward around its mean.
        noise: The deviation of Gaussian rewards, for all arms or for each. Default: 0.5.
        concentration: The sum of the two shapes of beta rewards. Default: 4.
        query_cost: The price of one query; or a list of the total prices of 1, 2, ... queries in one round.
        query_failure: The chance that a query is paid for and shows nothing.
        max_queries: The budget of queries in one round. Default: the number of arms, or of prices.

    Source: After Besbes, Gur and Zeevi, NeurIPS 2014, and Garivier and Moulines, ALT 2011.
    Checked against: The total variation of each curve.
    """

    name = "drifting"
    bibtex = cite("besbes2014stochastic", "garivier2011upper")
    examples = ({}, {"means": [[0.1], [0.9]]})

    def __init__(
        self,
        horizon: int,
        shape: Literal["sine", "front-loaded", "periodic"] = "sine",
        variation: NonNegative = 3.0,
        growth: Probability = 0.0,
        amplitude: Annotated[float, Gt(0), Le(0.5)] = 0.5,
        means: Table | None = None,
        rewards: Rewards = "bernoulli",
        noise: Noise | None = None,
        concentration: Positive | None = None,
        query_cost: Price = 0.0,
        query_failure: Probability = 0.0,
        max_queries: Whole | None = None,
    ) -> None:
        self.straight, self.knots = means is not None, np.zeros((1, 2)) if means is None else np.asarray(means, float)
        super().__init__(arms := self.knots.shape[1])
        budget = np.abs(np.diff(self.knots, axis=0)).max(axis=1).sum() if self.straight else variation * horizon**growth
        self.knots_per_round = (len(self.knots) - 1) / max(1, horizon - 1)
        self.speed = budget * math.pi / (2 * amplitude * horizon) * (3 if shape == "front-loaded" else 1)
        self.last_move = horizon / 3 if shape == "front-loaded" else float(horizon)
        self.amplitude, self.rising, self.mirrored = amplitude, shape == "sine", shape != "periodic"
        self.law = RewardLaw(self.knots, rewards, noise, concentration)
        self.chosen_defaults = self.law.parameters()
        terms = query_terms(arms, query_cost, query_failure, max_queries)
        self.max_queries = terms["max_queries"]
        self.problem = Problem(arms=arms, horizon=horizon, **terms, **self.law.declared({"variation": float(budget)}))

    def advance(self, t: int, rng: Generator) -> None:
        if self.straight:
            place = (t - 1) * self.knots_per_round
            knot = int(place)
            following = min(knot + 1, len(self.knots) - 1)
            for arm in range(len(self.means)):
                self.means[arm] = self.knots[knot, arm] + (place - knot) * (
                    self.knots[following, arm] - self.knots[knot, arm]
                )
        else:
            phase = self.speed * min(float(t), self.last_move)
            self.means[0] = 0.5 + self.amplitude * (math.sin(phase) if self.rising else math.cos(phase))
            self.means[1] = 1 - self.means[0] if self.mirrored else 0.5

    def reward(self, arm: int, rng: Generator) -> float:
        return self.law.draw(arm, self.means[arm], rng)
