"""UCB that forgets."""

import math
from typing import Annotated

from numpy.random import Generator

from banditbench import Policy, Positive, Problem, Ties, Tune
from banditbench_plugins.knobs import Discount, Rounds
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.bounds import Bounds, Index
from banditbench_plugins.policies.memory import Discounted, Window, default_window, relative_width, reward_width


class DiscountedUcb(Policy):
    """UCB on discounted counts and sums.

    Each round multiplies every arm's count N and sum S by γ. The index is S/N + 2B·√(ξ·ln(ΣN)/N), B being
    the width of the reward range; or the kl bound of S/N, with the count N and the level ln(ΣN).

    Args:
        discount: γ, the share of its weight that a reward keeps in a round. Default: 1 - √(changes/T)/(4B), from
            the hint `changes`. There B is in units of the means' range, if they leave [0, 1].
        xi: ξ, the weight of exploration.
        index: The kind of confidence bound.
        ties: Which of several best arms to play.

    Source: Kocsis and Szepesvári, 2006; Garivier and Moulines, "On Upper-Confidence Bound Policies for
        Switching Bandit Problems", ALT 2011.
    Assumes: A few changes.
    Applies to: Any environment; give `discount` where there is no such hint. The kl index needs rewards in [0, 1].
    Costs: K a round.
    Checked against: Direct sums at each step; with the kl index, the regrets of Besson et al. (2022).
    """

    name = "d-ucb"
    bibtex = cite("kocsis2006discounted", "garivier2011upper")
    compiled = True

    def __init__(
        self,
        problem: Problem,
        discount: Discount | None = None,
        xi: Annotated[Positive, Tune(1e-5, 2, log=True)] = 0.5,
        index: Index = "ucb",
        ties: Ties = "random",
    ) -> None:
        width = reward_width(problem)
        if discount is None:
            rate = problem.hint("changes", "discount") / problem.horizon
            discount = max(0.0, 1 - math.sqrt(rate) / (4 * relative_width(problem)))
        self.discount = discount
        self.memory = Discounted(problem.arms, discount)
        self.bounds = Bounds(problem, index, 2 * width * math.sqrt(xi), ties)

    def select(self, t: int, rng: Generator) -> int:
        self.bounds.level = math.log(max(1.0, self.memory.total))
        return self.bounds.best(self.memory.means, self.memory.counts, rng)

    def update(self, arm: int, reward: float) -> None:
        self.memory.add(arm, reward)


class SlidingWindowUcb(Policy):
    """UCB on the last τ rounds.

    With N and S an arm's count and sum in those rounds, the index is S/N + B·√(ξ·ln(min(t, τ))/N), B being
    the width of the reward range; or the kl bound of S/N, with the count N and the level ln(min(t, τ)).

    Args:
        window: τ, the rounds that it remembers. Default: 2B·√(T·ln T/changes), from the hint `changes`.
            There B is in units of the means' range, if they leave [0, 1].
        xi: ξ, the weight of exploration.
        index: The kind of confidence bound.
        ties: Which of several best arms to play.

    Source: Garivier and Moulines, "On Upper-Confidence Bound Policies for Switching Bandit Problems", ALT 2011.
    Assumes: A few changes.
    Applies to: Any environment; give `window` where there is no such hint. The kl index needs rewards in [0, 1].
    Costs: K a round; keeps τ rewards.
    Checked against: Direct sums at each step; with the kl index, the regrets of Besson et al. (2022).
    """

    name = "sw-ucb"
    bibtex = cite("garivier2011upper")
    compiled = True

    def __init__(
        self,
        problem: Problem,
        window: Rounds | None = None,
        xi: Annotated[Positive, Tune(1e-5, 2, log=True)] = 0.5,
        index: Index = "ucb",
        ties: Ties = "random",
    ) -> None:
        window = window or default_window(problem, relative_width(problem))
        self.memory, self.clock = Window(problem, window), 0
        self.window = window or problem.horizon
        self.bounds = Bounds(problem, index, reward_width(problem) * math.sqrt(xi), ties)

    def select(self, t: int, rng: Generator) -> int:
        self.memory.note_play()
        if self.clock < self.memory.length:
            self.clock = min(t, self.memory.length)
            self.bounds.level = math.log(self.clock)
        return self.bounds.best(self.memory.means, self.memory.counts, rng)

    def update(self, arm: int, reward: float) -> None:
        self.memory.add(arm, reward)
