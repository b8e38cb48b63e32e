"""What all the arms together tell of a world: its unit, its noise, and where its means lie."""

import math

import numpy as np

from banditbench import Floats

_OUT_OF_SCALE = 1e6  # units
_OWN_WEIGHT = 5.0  # after so many rewards, an arm's own noise counts as much as all arms'
_FADING = 0.88  # of all that was estimated, at each review
# Before any data, means spread by these shares of a Gaussian's deviation, or of a coin's variance.
_GAUSSIAN_SPREAD, _COIN_SPREAD = 0.9, 0.7
_FIRST_WEIGHT = 1.5  # of that, in arms
_REACH = 0.3  # the share of the best mean's squared lead that is added, since another arm may get there
_HEAVIEST_PRIOR = 30.0  # in rewards


class Gauge:
    """Measures rewards from the first one, in units of its distance to the next that differs.

    So nothing changes if all rewards are shifted and scaled. While they take only two values, arms are coins.

    Attributes:
        is_ready: Whether there is a unit, and about a reward for each arm.
        low: The lower side of the coins, -1 or 0.
        centre, spread: The mean and the deviation of the mean that an arm gets in a change.
        noises: The variance of each arm's rewards, unless they are coins.
    """

    def __init__(self, arms: int) -> None:
        self.origin = self.unit = self.low = 0.0
        self.is_coin, self.is_ready, self.rewards = True, False, 0
        self.counts, self.sums, self.latest = np.zeros(arms), np.zeros(arms), np.zeros(arms)
        self.lowest, self.highest = math.inf, -math.inf
        # The noise is read from the steps between an arm's rewards, which a change hardly touches.
        self.steps, self.squares = np.zeros(arms), np.zeros(arms)
        self.centre, self.spread, self.noises = 0.0, 1.0, np.ones(arms)
        # Fading averages over the reviews, of the means, their squares, and the best one's squared lead.
        self.reviews = self.mean = self.square = self.lead = 0.0

    @property
    def is_stale(self) -> bool:
        return self.reviews == 0

    def tamed(self, reward: float) -> float:
        """A reward may at most double the range of all so far, or one freak would swamp the noise and the spread."""
        if self.is_ready:
            reach = self.highest - self.lowest
            reward = min(max(reward, self.lowest - reach), self.highest + reach)
        self.lowest, self.highest = min(self.lowest, reward), max(self.highest, reward)
        return reward

    def make_room_for(self, reward: float) -> float:
        """Adapt the unit and the law to a reward. Returns the factor by which earlier measurements shrink."""
        if self.rewards == 0:
            self.origin = reward
        distance = reward - self.origin
        if self.unit == 0:
            self.unit, self.low = abs(distance), -1.0 if distance < 0 else 0.0
        elif self.is_coin and distance != self.low * self.unit and distance != (self.low + 1) * self.unit:
            self.is_coin, self.reviews = False, 0.0
        if abs(distance) <= _OUT_OF_SCALE * self.unit:
            return 1.0
        factor, self.unit, self.reviews = self.unit / abs(distance), abs(distance), 0.0
        for arm in range(len(self.sums)):
            self.sums[arm], self.latest[arm] = factor * self.sums[arm], factor * self.latest[arm]
            self.squares[arm] *= factor * factor
        return factor

    def measure(self, arm: int, reward: float) -> float:
        measured = (reward - self.origin) / self.unit if self.unit else 0.0
        if self.counts[arm]:
            step = measured - self.latest[arm]
            self.steps[arm] += 1
            self.squares[arm] += step * step / 2
        self.counts[arm] += 1
        self.sums[arm] += measured
        self.latest[arm] = measured
        self.rewards += 1
        self.is_ready = self.unit > 0 and self.rewards > len(self.counts)
        return measured

    def noise(self, arm: int, mean: float) -> float:
        """The variance of the arm's rewards, if that is their mean."""
        return (mean - self.low) * (self.low + 1 - mean) if self.is_coin else float(self.noises[arm])

    def prior_count(self, arm: int) -> float:
        """How many rewards `centre` counts for, as a guess at a new mean. A far jump must soon outweigh it."""
        return min(self.rewards_per_spread(arm), _HEAVIEST_PRIOR)

    def rewards_per_spread(self, arm: int) -> float:
        """How many it takes to know a mean as well as `centre` and `spread` tell it."""
        worth = self.noise(arm, self.centre) / (self.spread * self.spread)
        return max(1.0, worth - 1) if self.is_coin else worth

    def review(self, means: Floats, deviations: Floats) -> None:
        """Estimate all anew from the arms' posteriors, or at first from their plain averages."""
        seen, total, squares, best = 0, 0.0, 0.0, -math.inf
        for arm in range(len(means)):
            if self.counts[arm]:
                mean = self.sums[arm] / self.counts[arm] if self.is_stale else means[arm]
                seen, total, best = seen + 1, total + mean, max(best, mean)
                squares += mean * mean + (0.0 if self.is_stale else deviations[arm] * deviations[arm])
        self.reviews = _FADING * self.reviews + 1
        self.mean += (total / seen - self.mean) / self.reviews
        self.square += (squares / seen - self.square) / self.reviews
        lead = (best - self.mean) * (best - self.mean)
        self.lead = max(lead, self.lead + (lead - self.lead) / self.reviews)  # one arm's leap shows what another may do
        between = max(self.square - self.mean * self.mean, 1e-12)
        if self.is_coin:
            self.centre = (self.rewards * self.mean + self.low + 0.5) / (self.rewards + 1)
            first = _COIN_SPREAD * self.noise(0, self.centre)
        else:
            self.centre, first = self.mean, _GAUSSIAN_SPREAD * math.sqrt(self.review_noises(between))
        variance = (_FIRST_WEIGHT * first * first + seen * between) / (_FIRST_WEIGHT + seen)
        self.spread = math.sqrt(variance + _REACH * self.lead)

    def review_noises(self, between: float) -> float:
        """Returns the typical arm's, which the most played arm cannot dominate."""
        squares = steps = 0.0
        for arm in range(len(self.noises)):
            share = _OWN_WEIGHT / (_OWN_WEIGHT + self.steps[arm])
            squares, steps = squares + share * self.squares[arm], steps + share * self.steps[arm]
        typical = (squares + 0.5 * between / (1 + steps)) / (steps + 0.5)
        for arm in range(len(self.noises)):
            self.noises[arm] = (self.squares[arm] + _OWN_WEIGHT * typical) / (self.steps[arm] + _OWN_WEIGHT)
            self.squares[arm], self.steps[arm] = _FADING * self.squares[arm], _FADING * self.steps[arm]
        return typical
