"""UCB1."""

import math
from typing import Annotated

import numpy as np

from banditbench import IndexPolicy, NonNegative, Problem, Ties, Tune
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.memory import reward_width


class Ucb1(IndexPolicy):
    """Play the arm with the highest upper confidence bound on its mean.

    Index: mean + c·√(2·ln t / pulls), t being the number of rounds played so far.

    Args:
        scale: c, the scale of the bonus. Default: σ for Gaussian noise, else the width of the reward range.
        ties: Which of several best arms to play.

    Source: Auer, Cesa-Bianchi and Fischer, "Finite-time Analysis of the Multiarmed Bandit Problem", 2002.
    Assumes: Fixed means.
    Applies to: Any environment.
    Costs: K a round, or about √K with many arms.
    Checked against: An independent reproduction of Charniauski and Zheng's 15 regrets, to 0.01%.
    """

    name = "ucb1"
    bibtex = cite("auer2002finite")
    compiled = True
    index_rises = True

    def __init__(
        self,
        problem: Problem,
        scale: Annotated[NonNegative, Tune(0.001, 100, log=True)] | None = None,
        ties: Ties = "random",
    ) -> None:
        super().__init__(problem, ties)
        if scale is None:
            scale = reward_width(problem) if problem.noise is None else problem.noise
        self.scale = scale

    def index(self, arm: int, t: int) -> float:
        return float(self.means[arm] + self.scale * np.sqrt(2 * math.log(t - 1) / self.pulls[arm]))
