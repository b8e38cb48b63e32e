"""The upper tails of Beta posteriors, from which an arm that can hardly win is drawn at almost no cost."""

import math

import numpy as np
from numpy.random import Generator

from banditbench_plugins.policies.bounds import kl_bound

_DROP = 3.0  # of the log-density, from its mode to the ceiling; about 1% of the draws lie beyond
_NEARLY_ONE, _HEAVIEST = 1 - 1e-9, 1e10  # beyond these, rounding would spoil a tail


def log_gamma(x: float) -> float:
    """By Stirling's series, to 1e-10. Compiled code would have to ask the interpreter for `math.lgamma`."""
    product = 1.0
    while x < 10:
        product, x = product * x, x + 1
    inverse_square = 1 / (x * x)
    series = (1 / 12 - (1 / 360 - inverse_square / 1260) * inverse_square) / x
    return (x - 0.5) * math.log(x) - x + math.log(math.sqrt(2 * math.pi) / product) + series


class BetaTails:
    """Each arm has a ceiling. If another arm has drawn more than that, only a draw above the ceiling matters.

    The density of a draw's logit is log-concave, so beyond the ceiling it lies under an exponential. A draw is
    proposed with the probability under that curve, and accepted with the ratio of the two, which is exact in law.
    """

    def __init__(self, arms: int) -> None:
        self.ceilings = np.ones(arms)
        self.hazards = np.zeros(arms)  # -ln of the probability that nothing is proposed
        self.wait = -1.0  # the hazard that is left until the next proposal, of any arm

    def fit(self, arm: int, a: float, b: float) -> None:
        ceiling = kl_bound(a / (a + b), _DROP / (a + b))
        if ceiling < _NEARLY_ONE and a + b < _HEAVIEST:
            log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b)
            density = math.exp(a * math.log(ceiling) + b * math.log1p(-ceiling) - log_beta)
            self.ceilings[arm], self.hazards[arm] = ceiling, -math.log1p(-density / ((a + b) * ceiling - a))

    def draw(self, arm: int, a: float, b: float, rng: Generator) -> float:
        """A draw from Beta(a, b) if that is above the ceiling, and else 0."""
        if self.wait < 0:
            self.wait = rng.standard_exponential()
        self.wait -= self.hazards[arm]
        if self.wait >= 0:
            return 0.0
        ceiling = float(self.ceilings[arm])
        step = rng.standard_exponential() / ((a + b) * ceiling - a)  # of the logit
        shrink = (1 - ceiling) * math.expm1(-step)
        is_accepted = rng.standard_exponential() > (a + b) * ((1 - ceiling) * step + math.log1p(shrink))
        return min(1.0, ceiling / (1 + shrink)) if is_accepted else 0.0
