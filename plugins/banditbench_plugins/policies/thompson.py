"""Thompson sampling, with all of its past or a fading one."""

from typing import Annotated, TypeAlias

import numpy as np
from numpy.random import Generator

from banditbench import Chooser, Policy, Positive, Problem, Tune
from banditbench_plugins.knobs import Discount, Rounds
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.memory import Discounted, Window, default_window
from banditbench_plugins.policies.posteriors import Model, sampler_for

PriorMean: TypeAlias = Annotated[float, Tune(0.002, 0.998, log=True)]
PriorWeight: TypeAlias = Annotated[Positive, Tune(0.1, 1000, log=True)]


class Sampling(Policy):
    """What all kinds of Thompson sampling share.

    Args:
        model: The law that rewards are taken to have. If the problem declares no noise, the Gaussian σ is half the
            reward range. Default: "gaussian" if it declares noise, else "bernoulli".
        prior_mean: p, what an arm's mean is expected to be.
        prior_weight: w, the rewards that the prior is worth. Default: 2 for the Bernoulli model, and 0 for the
            Gaussian.
    """

    compiled = True
    idle_arms_stay = False  # whether an arm's posterior changes only when it is played

    def __init__(self, problem: Problem, model: Model | None, prior_mean: float, prior_weight: float | None) -> None:
        self.model = model or ("bernoulli" if problem.noise is None else "gaussian")
        self.sampler = sampler_for(problem, self.model, prior_mean, prior_weight, self.idle_arms_stay)
        self.prior_weight, self.chooser = self.sampler.prior_weight, Chooser(problem)


class Thompson(Sampling):
    """Draw a mean for each arm from its posterior, and play the largest.

    The prior counts as w rewards of mean p. For rewards in [0, 1] the posterior is Beta(w·p + successes,
    w·(1 - p) + failures), and a fractional reward is a success with that probability. For Gaussian rewards it is
    N((w·p + sum)/(w + pulls), σ²/(w + pulls)); with w = 0 each arm is first pulled once.

    Source: Thompson, 1933; Agrawal and Goyal, "Analysis of Thompson Sampling for the Multi-armed Bandit
        Problem", COLT 2012.
    Assumes: Fixed means.
    Applies to: Any environment; the Bernoulli model needs rewards in [0, 1].
    Costs: K draws a round; of 12 or more Bernoulli arms, it draws only those that can win.
    Checked against: Its posteriors at each step, and the regrets of Besson (2019).
    """

    name = "thompson"
    bibtex = cite("thompson1933likelihood", "agrawal2012analysis")
    idle_arms_stay = True

    def __init__(
        self,
        problem: Problem,
        model: Model | None = None,
        prior_mean: PriorMean = 0.5,
        prior_weight: PriorWeight | None = None,
    ) -> None:
        super().__init__(problem, model, prior_mean, prior_weight)
        self.counts, self.sums = np.zeros(problem.arms), np.zeros(problem.arms)

    def select(self, t: int, rng: Generator) -> int:
        return self.chooser.best(self.sampler.draw(self.counts, self.sums, rng), rng)

    def update(self, arm: int, reward: float) -> None:
        self.counts[arm] += 1
        self.sums[arm] += self.sampler.counted(reward)

    def forget(self, arm: int) -> None:
        self.counts[arm] = self.sums[arm] = 0.0


class ForgetfulThompson(Sampling):
    """Thompson sampling on whatever `memory` has kept."""

    memory: Discounted | Window

    def select(self, t: int, rng: Generator) -> int:
        self.memory.note_play()
        return self.chooser.best(self.sampler.draw(self.memory.counts, self.memory.sums, rng), rng)

    def update(self, arm: int, reward: float) -> None:
        self.memory.add(arm, self.sampler.counted(reward))


class DiscountedThompson(ForgetfulThompson):
    """Thompson sampling on discounted counts and sums.

    Each round multiplies every arm's count and sum of rewards by γ; the prior is not discounted. The posteriors are
    those of thompson.

    Args:
        discount: γ, the share of its weight that a reward keeps in a round. The authors suggest 0.75; the default
            is Besson's (2019).

    Source: Raj and Kalyani, "Taming Non-stationary Bandits: A Bayesian Approach", 2017. The Gaussian form is our
        choice.
    Assumes: Changes or drift.
    Applies to: Any environment; the Bernoulli model needs rewards in [0, 1].
    Costs: K draws a round.
    Checked against: Its posteriors at each step, and an independent simulation of three problems.
    """

    name = "d-thompson"
    bibtex = cite("raj2017taming")

    def __init__(
        self,
        problem: Problem,
        discount: Discount = 0.95,
        prior_mean: PriorMean = 0.5,
        prior_weight: PriorWeight | None = None,
        model: Model | None = None,
    ) -> None:
        super().__init__(problem, model, prior_mean, prior_weight)
        self.memory = Discounted(problem.arms, discount)


class SlidingWindowThompson(ForgetfulThompson):
    """Thompson sampling on the last τ rounds.

    The posteriors are those of thompson.

    Args:
        window: τ, the rounds that it remembers. The default is our choice. Default: 2·√(T·ln T/changes), from the
            hint `changes`.

    Source: Trovò, Paladino, Restelli and Gatti, "Sliding-Window Thompson Sampling for Non-Stationary
        Settings", JAIR 2020. The Gaussian form is our choice.
    Assumes: Changes or drift.
    Applies to: Any environment; the Bernoulli model needs rewards in [0, 1].
    Costs: K draws a round; keeps τ rewards.
    Checked against: Its posteriors at each step.
    """

    name = "sw-thompson"
    bibtex = cite("trovo2020sliding")

    def __init__(
        self,
        problem: Problem,
        window: Rounds | None = None,
        prior_mean: PriorMean = 0.5,
        prior_weight: PriorWeight | None = None,
        model: Model | None = None,
    ) -> None:
        super().__init__(problem, model, prior_mean, prior_weight)
        window = window or default_window(problem, 1.0)
        self.memory, self.window = Window(problem, window), window or problem.horizon
