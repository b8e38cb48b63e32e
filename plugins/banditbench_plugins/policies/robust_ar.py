"""Learning autoregressions of any shape, up to a unit root."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from banditbench import Chooser, NonNegative, Policy, Problem, Tune
from banditbench_plugins.lags import context_of, push
from banditbench_plugins.policies.ar_ucb import Order
from banditbench_plugins.policies.lag_posterior import LagPosterior

_GUESSED_ORDER = 4
_FIRST_NOISE, _LEAST_NOISE = 0.1, 1e-4  # in intercept bounds
_FEWEST_RESIDUALS = 20  # that can overrule a declared noise
_FADING = 0.8  # of the residuals so far, at each review

_GUESS = 3.0  # the variance, in units of σ², at which a forecast counts as half a guess
# With fewer plays than coefficients the true posterior has longer tails than a Gaussian, so a guess counts more.
_TAILS = 2.0
# These divide the optimism that comes with neglect: its logarithm serves most runs, and its size frees the unlucky few.
_PATIENCE, _LONG_PATIENCE = 10.0, 20000.0
_HEAD_START = 300.0  # of neglect under the logarithm, or a few unlucky plays would bench a good arm for long
_DEAR = 1.5  # the deviation, in intercept bounds, at which neglect counts half, since a trial is dear


class RobustAr(Policy):
    """Bayesian regression per arm, which knows the model's limits and does not let its prior rule an arm out.

    The prior says that lags are not negative and often 0, and that their sum is at most 1.
    It plays the highest forecast plus some deviations. They are many while a forecast rests on the prior, and grow
    while an arm is neglected, though slowly where rewards have grown so far that a trial is dear.

    Args:
        intercept_bound: m, the size of the intercepts at most; "unknown" takes the largest of the first rewards.
            Default: the problem's, or else "unknown".
        order: k, the number of lags; "unknown" is 4. Default: the problem's, or else "unknown".
        noise: σ, the deviation of the noise. The residuals' takes its place if it is "unknown", or wrong by a factor
            of 2. Default: the problem's, or else "unknown".
        width: The deviations of optimism for a forecast that the rewards leave wide open.
        pool: Let the arms' sums of lags inform each other. That gains a little on average, and can hide the best arm.
        cap: Believe that the lags sum to at most 1, unless the data refute it.

    Source: Our own; see the page on robust-ar.
    Assumes: An autoregression of order k, up to a unit root.
    Applies to: Any environment with prompt rewards.
    Costs: K·k² a round.
    Checked against: Direct Bayesian regression at each step, and numerical integration of its prior.
    """

    name = "robust-ar"
    bibtex = ""  # banditbench itself is always cited
    compiled = True
    learns_scale = True

    def __init__(
        self,
        problem: Problem,
        intercept_bound: NonNegative | Literal["unknown"] | None = None,
        order: Order | Literal["unknown"] | None = None,
        noise: NonNegative | Literal["unknown"] | None = None,
        width: Annotated[NonNegative, Tune(0.5, 30, log=True)] = 2.6,
        pool: bool = False,
        cap: bool = True,
    ) -> None:
        problem.require_prompt_rewards()
        facts = {"order": order, "noise": noise, "intercept_bound": intercept_bound}
        facts = {name: getattr(problem, name) if given is None else given for name, given in facts.items()}
        self.chosen_defaults = {name: "unknown" if value is None else value for name, value in facts.items()}
        known = {name: float(value) for name, value in self.chosen_defaults.items() if value != "unknown"}
        lags = int(known.get("order", _GUESSED_ORDER))
        self.told_noise, self.guesses_noise = known.get("noise", 0.0), "noise" not in known
        self.bound = known.get("intercept_bound", 0.0)
        self.guesses_bound, self.width = self.bound == 0, width

        self.z, self.posterior = context_of(problem.history, lags), LagPosterior(problem.arms, lags, pool, cap)
        self.chooser, self.indices, self.idle = Chooser(problem), np.zeros(problem.arms), np.zeros(problem.arms)
        self.unsettled = np.ones(problem.arms)  # the share of each arm's coefficients that outnumber its plays
        self.unit = 0.0  # of all the other fields, once a reward has shown the scale
        self.rounds, self.next_review, self.squares, self.residuals = 0, 1, 0.0, 0.0

    def select(self, t: int, rng: Generator) -> int:
        if self.unit == 0:
            return self.chooser.random(rng)
        fit, noise = self.posterior.fit, self.posterior.noise
        fit.predict(self.z)
        dear = _DEAR * _DEAR * (1 + self.bound * self.bound / (noise * noise))
        for arm in range(len(self.indices)):
            self.idle[arm] += 1
            variance = fit.variances[arm]  # in units of σ², so about 1 over the arm's plays in such a context
            guessing = (1 + _TAILS * self.unsettled[arm]) * variance / (_GUESS + variance)
            neglect = self.idle[arm] * variance / ((1 + variance) * (1 + variance / dear))
            squared_deviations = guessing + math.log(_HEAD_START + neglect) / _PATIENCE + neglect / _LONG_PATIENCE
            self.indices[arm] = fit.means[arm] + self.width * noise * math.sqrt(squared_deviations * variance)
        return self.chooser.best(self.indices, rng)

    def update(self, arm: int, reward: float) -> None:
        if self.unit == 0 and not self.begin(reward):
            push(self.z, reward)
            return
        reward /= self.unit
        self.squares += self.posterior.update(arm, self.z, reward)
        push(self.z, reward)
        self.unsettled[arm] = max(0.0, self.unsettled[arm] - 1 / len(self.z))
        self.idle[arm] /= 2  # not to 0, since a play in an unusual context says little of the usual one
        self.rounds, self.residuals = self.rounds + 1, self.residuals + 1
        if self.guesses_bound and self.rounds <= 2 * len(self.idle):
            self.bound = max(self.bound, abs(reward))
        if self.rounds == self.next_review:
            self.review()

    def begin(self, reward: float) -> bool:
        """Take the scale from the bound or from this reward, whichever is larger. False if there is none yet."""
        self.unit = max(self.bound, abs(reward) - 3 * self.told_noise, self.told_noise / 10)
        if self.unit > 0:
            self.z[1:] /= self.unit
            self.bound, self.told_noise = 1.0, self.told_noise / self.unit
            self.posterior.begin(_FIRST_NOISE if self.guesses_noise else max(self.told_noise, _LEAST_NOISE), self.bound)
        return self.unit > 0

    def review(self) -> None:
        """It is costly, so it comes ever more rarely."""
        noise, seen = self.posterior.noise, math.sqrt(self.squares / self.residuals)
        if self.rounds >= _FEWEST_RESIDUALS:
            noise = max(self.told_noise if seen / 2 < self.told_noise < 2 * seen else seen, _LEAST_NOISE * self.bound)
        if self.guesses_bound:
            self.bound = max(self.bound, noise)
        self.posterior.revise(noise, self.bound)
        self.squares, self.residuals = _FADING * self.squares, _FADING * self.residuals
        self.next_review += 1 + self.rounds // 4
