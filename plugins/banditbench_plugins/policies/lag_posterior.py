"""What is believed of each arm's autoregression, given its rewards, the other arms, and the limits of the model."""

import math

import numpy as np

from banditbench import Floats, LeastSquares, restore

# Before any data: a mean and a deviation. The intercept's are shares of its bound.
_INTERCEPT, _SUM = (0.55, 0.35), (0.9, 0.26)
_LAG_DEVIATION = 0.9  # at order 1; it falls with the order's fourth root
_SPARSITY = 0.22  # the prior mass of a lag at exactly 0, as the width of an interval that holds as much

# How alike the arms' sums may be.
_LEAST = 1e-5  # deviation between them, as a share of the one before any data
_LIKENESSES = 8  # that are weighed, from that least deviation to the full one
_SCEPTICISM = 0.43  # each step towards likeness is this much less probable, in the logarithm
_CAUTION = 1.4  # the variance between arms counts so many times, since one arm may be unlike the rest

_STEP = 0.7  # of the way to a belief's new value; whole steps can oscillate
_FAR = 4.0  # deviations, beyond which a limit is idle, or the data refute it
_FLAT = 1e-12  # a ridge that leaves the prior to its own rows


class LagPosterior:
    """A Bayesian regression for each arm, whose prior is no Gaussian. Expectation propagation approximates it.

    The prior speaks of k + 2 quantities: the intercept, each lag's coefficient, and the sum of the lags. Lags are
    not negative and often 0. Their sum is at most 1, and may be taken to be alike in all arms. For each arm
    and quantity one Gaussian belief stands in for all that, and enters the regression as a row of imaginary data.

    Attributes:
        fit: The posterior. Its variances are in units of the noise's.
    """

    def __init__(self, arms: int, order: int, pool: bool, cap: bool) -> None:
        self.order, self.pool, self.cap = order, pool, cap
        self.data, self.fit = (LeastSquares(arms, order + 1, _FLAT) for _ in range(2))
        self.quantities = np.vstack([np.eye(order + 1), *([[0.0] + [1.0] * order] if order else [])])
        # A belief is kept as its precision, and its mean times that.
        self.precisions, self.moments = (np.zeros((len(self.quantities), arms)) for _ in range(2))
        # What all else says of the quantity under revision.
        self.means, self.variances = np.zeros(arms), np.zeros(arms)
        self.is_tried = np.zeros(arms, bool)
        self.noise = self.bound = 1.0

    def begin(self, noise: float, bound: float) -> None:
        self.bound = bound
        for quantity in range(len(self.quantities)):
            mean, variance = self.first_belief(quantity)
            self.precisions[quantity, :], self.moments[quantity, :] = 1 / variance, mean / variance
        self.rebuild(noise)
        for _ in range(3):
            self.revise(noise, bound)

    def update(self, arm: int, z: Floats, reward: float) -> float:
        """Returns the squared error of the forecast, scaled so that its mean is the noise's variance."""
        self.is_tried[arm] = True
        self.data.update(arm, z, reward)
        return self.fit.update(arm, z, reward)

    def revise(self, noise: float, bound: float) -> None:
        """Move each belief towards the one that gives the posterior its true mean and variance."""
        self.bound = bound
        for quantity in range(len(self.quantities)):
            self.take_belief_out(quantity)
            is_sum = quantity > self.order
            mean, widest = self.first_belief(quantity)
            mean, narrowest = self.pooled(mean, widest) if self.pool and is_sum else (mean, widest)
            for arm in range(len(self.means)):
                # Other arms never tell more of this one than its own rewards do, or an odd arm would stay untried.
                variance = min(max(narrowest, self.variances[arm]), widest)
                precision = 1 / self.variances[arm] + 1 / variance
                centre = (self.means[arm] / self.variances[arm] + mean / variance) / precision
                new_centre, new_variance = self.within_limits(quantity, centre, 1 / precision)
                gained = max(0.0, 1 / new_variance - precision)
                moment = mean / variance + (new_centre - centre) * precision + new_centre * gained
                self.precisions[quantity, arm] += _STEP * (1 / variance + gained - self.precisions[quantity, arm])
                self.moments[quantity, arm] += _STEP * (moment - self.moments[quantity, arm])
        self.rebuild(noise)

    def first_belief(self, quantity: int) -> tuple[float, float]:
        """Its mean and its variance."""
        if quantity == 0:
            return _INTERCEPT[0] * self.bound, (_INTERCEPT[1] * self.bound) ** 2
        if quantity > self.order:
            return _SUM[0], _SUM[1] ** 2
        return 0.0, _LAG_DEVIATION**2 / math.sqrt(self.order)

    def take_belief_out(self, quantity: int) -> None:
        self.fit.predict(self.quantities[quantity])
        for arm in range(len(self.means)):
            whole = 1 / (self.fit.variances[arm] * self.noise * self.noise)
            self.variances[arm] = 1 / max(whole - self.precisions[quantity, arm], 1e-6 * whole)
            self.means[arm] = (self.fit.means[arm] * whole - self.moments[quantity, arm]) * self.variances[arm]

    def pooled(self, mean: float, variance: float) -> tuple[float, float]:
        """The mean and the variance that the tried arms suggest for any arm, averaged over how alike they may be."""
        log_weights, centres, spreads = np.zeros(_LIKENESSES), np.zeros(_LIKENESSES), np.zeros(_LIKENESSES)
        for step in range(_LIKENESSES):
            between = variance * _LEAST ** (2 * step / (_LIKENESSES - 1))
            centres[step], doubt, log_likelihood = self.common_mean(mean, variance, between)
            log_weights[step], spreads[step] = log_likelihood - _SCEPTICISM * step, _CAUTION * between + doubt
        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()
        centre = float((weights * centres).sum())
        return centre, min(variance, float((weights * (spreads + (centres - centre) ** 2)).sum()))

    def common_mean(self, mean: float, variance: float, between: float) -> tuple[float, float, float]:
        """The posterior of the arms' common mean, and the evidence for this variance between them."""
        log_likelihood = 0.0
        for arm in range(len(self.means)):
            if self.is_tried[arm]:
                error, total = self.means[arm] - mean, variance + between + self.variances[arm]
                log_likelihood -= (math.log(total) + error * error / total) / 2
                mean += variance / total * error
                variance *= (between + self.variances[arm]) / total
        return mean, variance, log_likelihood

    def within_limits(self, quantity: int, mean: float, variance: float) -> tuple[float, float]:
        if 0 < quantity <= self.order:
            return not_negative(mean, variance, _SPARSITY if self.order > 1 else 0.0)
        if quantity > self.order and self.cap:
            room, variance = not_negative(1 - mean, variance, 0.0)
            return 1 - room, variance
        return mean, variance

    def rebuild(self, noise: float) -> None:
        self.noise = noise
        restore(self.fit, self.data)
        for quantity in range(len(self.quantities)):
            for arm in range(len(self.means)):
                precision = self.precisions[quantity, arm]
                believed = self.moments[quantity, arm] / precision
                self.fit.update(arm, self.quantities[quantity], believed, noise * noise * precision)


def not_negative(mean: float, variance: float, sparsity: float) -> tuple[float, float]:
    """The mean and the variance of a Gaussian that is cut off below 0, and has `sparsity` times its density at 0."""
    deviation = math.sqrt(variance)
    x = mean / deviation
    if abs(x) > _FAR:
        return mean, variance
    hazard = math.exp(-x * x / 2) * math.sqrt(2 / math.pi) / math.erfc(-x / math.sqrt(2))
    mean, variance = mean + deviation * hazard, variance * (1 - hazard * (hazard + x))
    above = 1 / (1 + sparsity * hazard / deviation)
    return above * mean, above * (variance + (1 - above) * mean * mean)
