"""Sutton and Barto's testbed, still or walking."""

import math
from typing import Annotated

from numpy.random import Generator

from banditbench import NonNegative, Problem, Tune
from banditbench_plugins.environments.availability import Chances
from banditbench_plugins.environments.drawn import Arms
from banditbench_plugins.environments.moving_means import MovingMeans
from banditbench_plugins.environments.reward_law import Noise, for_each_arm, gaussian_terms
from banditbench_plugins.papers import cite

_USUAL_ARMS = 10
_REACH = 3  # the deviations within which a mean is taken to stay


class RandomWalk(MovingMeans):
    """Gaussian rewards whose means are drawn for each run, and then take independent Gaussian steps.

    The metric `best_arm_share` is the share of rounds in which a best arm was played.

    Args:
        arms: The number of arms. Default: the length of any list with a value for each arm, or else 10.
        means: Where the first means are centred, for all arms or for each.
        spread: The deviation of the first means around that.
        step: The deviation of a mean's step from one round to the next. 0 keeps them still.
        noise: The deviation of a reward around its mean, for all arms or for each.
        availability: The chance that an arm is available in a round, for all arms or for each. Default: always.

    Source: Sutton and Barto, "Reinforcement Learning: An Introduction", section 2.3 and exercise 2.5.
    Checked against: The moments of its steps, and the book's figures for the testbed.
    """

    name = "random-walk"
    bibtex = cite("sutton2018reinforcement")
    gives_way = True
    metric_names = {"best_arm_share": "higher"}  # noqa: RUF012
    examples = ({}, {"arms": 1})

    def __init__(
        self,
        horizon: int,
        arms: Arms | None = None,
        means: float | list[float] = 0.0,
        spread: Annotated[NonNegative, Tune(0.01, 10, log=True)] = 1.0,
        step: Annotated[NonNegative, Tune(1e-4, 0.3, log=True)] = 0.01,
        noise: Noise = 1.0,
        availability: Chances | None = None,
    ) -> None:
        lists = [each for each in (means, noise, availability) if isinstance(each, list) and each]
        arms = arms or (len(lists[0]) if lists else _USUAL_ARMS)
        super().__init__(arms, availability)
        self.centres, self.deviations = for_each_arm("means", means, arms), for_each_arm("noise", noise, arms)
        self.spread, self.step, self.horizon, self.best_plays = spread, step, horizon, 0
        self.chosen_defaults = {"arms": arms}
        reach = _REACH * math.hypot(spread, step * math.sqrt(horizon))
        variation = step * (horizon - 1) * math.sqrt(2 * math.log(2 * arms))  # a bound on its expected value
        hints = {"variation": variation} if step else {"variation": 0.0, "changes": 0}
        lowest, highest = float(self.centres.min() - reach), float(self.centres.max() + reach)
        terms = gaussian_terms(lowest, highest, float(self.deviations.max()), hints)
        available = None if self.presence is None else self.presence.available
        self.problem = Problem(arms=arms, horizon=horizon, available=available, **terms)

    def advance(self, t: int, rng: Generator) -> None:
        if t == 1:
            for arm in range(len(self.means)):
                self.means[arm] = self.centres[arm] + self.spread * rng.standard_normal()
        elif self.step:
            for arm in range(len(self.means)):
                self.means[arm] += self.step * rng.standard_normal()
        if self.presence is not None:
            self.presence.draw(rng)

    def reward(self, arm: int, rng: Generator) -> float:
        return float(self.means[arm] + self.deviations[arm] * rng.standard_normal())

    def update(self, arm: int, reward: float) -> None:
        self.best_plays += self.regret(arm, reward) == 0

    def metrics(self) -> tuple[float, ...]:
        return (self.best_plays / self.horizon,)
