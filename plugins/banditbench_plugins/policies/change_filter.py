"""A posterior over each arm's mean, in a world whose means drift and jump at a rate that is not known."""

import math

import numpy as np

from banditbench_plugins.policies.gauge import Gauge

_KEPT = 4  # hypotheses for each arm
_FIRST_ROUNDS = 5000  # in which the first guess of changes is expected
_FEWEST_CHANGES = 0.15
_LEARNING = 0.5  # the changes that each unexpected one adds to the estimate
_SPEEDUP = 0.14  # by which that grows with the estimate, so that a busy world is soon recognised
_DRIFT = 0.15  # the variance that means gain by drifting, per change and squared spread
_ALARM = 0.6  # unexpected changes in one arm
_SOON = 20  # rounds from an alarm to the next review
_FREE_ARMS = 48  # beyond these, each arm puts reviews a round further apart
_TAIL = 1.3  # how fast `excess` falls


class ChangeFilter:
    """Each arm has a few hypotheses about when it last changed, each with the count and the sum of its rewards since.

    A reward adds the hypothesis that the arm has just changed, and the two most alike neighbours then merge. An arm
    that is not looked at costs nothing: one clock, `exposure`, counts the changes that any arm is expected to have had.

    Attributes:
        means, deviations: Of each arm's posterior at its last reward, in the gauge's units.
        bar: The level to beat, which the owner sets.
        gains: Each arm's expected excess over that, as of `update_gain`.
        alarms: How often an arm was found to have changed.
    """

    def __init__(self, arms: int, changes: float, moving: float) -> None:
        self.gauge, self.changes, self.moving = Gauge(arms), changes, moving
        self.weights, self.counts, self.sums = (np.zeros((arms, _KEPT + 1)) for _ in range(3))  # the oldest first
        self.weights[:, 0] = 1.0
        self.levels, self.variances = np.zeros((arms, _KEPT + 1)), np.ones((arms, _KEPT + 1))  # of the mean under each
        self.surplus = np.zeros((arms, _KEPT + 1))  # how many more changes each implies than their average
        self.means, self.deviations, self.gains = np.zeros(arms), np.zeros(arms), np.zeros(arms)
        self.evidence = np.zeros(arms)  # unexpected changes, since the arm's last alarm
        # `calm` is the part of `exposure` that no alarm caused.
        self.exposure = self.calm = self.bar = 0.0
        self.exposure_at, self.calm_at = np.zeros(arms), np.zeros(arms)  # each arm's last reward
        self.rounds = self.next_review = self.alarms = 0
        self.alarmed_at = -math.inf

    def advance(self) -> None:
        self.rounds += 1
        rate = self.changes / ((self.rounds + _FIRST_ROUNDS) * math.sqrt(len(self.means)))
        self.exposure, self.calm = self.exposure + rate, self.calm + rate

    def chance_of_change(self, arm: int) -> float:
        """Since its last reward."""
        exposure: float = self.exposure - self.exposure_at[arm]
        return exposure / (1 + exposure)

    def add(self, arm: int, reward: float) -> None:
        reward = self.gauge.tamed(reward)
        factor = self.gauge.make_room_for(reward)
        if factor < 1:
            self.sums *= factor
        reward = self.gauge.measure(arm, reward)
        if self.gauge.is_ready:
            if self.rounds >= self.next_review or self.gauge.is_stale:
                self.review()
            chance, calm = self.chance_of_change(arm), self.calm - self.calm_at[arm]
            # A change that follows another arm's alarm is part of the same event, and is not counted again.
            own = calm * (1 - chance) / chance if chance > 0 else 0.0
            self.allow_for_change(arm, chance, own, calm)
            self.learn_rate(arm, self.weigh(arm, reward) - chance * own)
            self.merge_closest(arm)
            self.summarise(arm)
            self.update_gain(arm)
        else:
            self.counts[arm, 0] += 1
            self.sums[arm, 0] += reward
        self.exposure_at[arm], self.calm_at[arm] = self.exposure, self.calm

    def allow_for_change(self, arm: int, chance: float, own: float, calm: float) -> None:
        drift = _DRIFT * calm / self.gauge.rewards_per_spread(arm)
        for i in range(_KEPT):
            kept = 1 / (1 + drift * self.counts[arm, i])
            self.weights[arm, i] *= 1 - chance
            self.counts[arm, i] *= kept
            self.sums[arm, i] *= kept
        self.weights[arm, _KEPT], self.surplus[arm, _KEPT] = chance, own
        self.counts[arm, _KEPT] = self.sums[arm, _KEPT] = 0.0

    def weigh(self, arm: int, reward: float) -> float:
        """Bayes' rule. Returns the changes that this adds to the arm's expected number."""
        gauge, prior, total, changes = self.gauge, self.gauge.prior_count(arm), 0.0, 0.0
        for i in range(_KEPT + 1):
            count = prior + self.counts[arm, i]
            error = reward - (prior * gauge.centre + self.sums[arm, i]) / count
            if gauge.is_coin:
                self.weights[arm, i] *= 1 - abs(error)
            else:  # Student's law with 7 degrees of freedom, so that one outlier is no proof of a change
                sharpness = count / (count + 1)
                fit = 1 / (1 + error * error * sharpness / (7 * gauge.noises[arm]))
                self.weights[arm, i] *= math.sqrt(sharpness) * (fit * fit) * (fit * fit)
            total += self.weights[arm, i]
            changes += self.weights[arm, i] * self.surplus[arm, i]
            self.counts[arm, i] += 1
            self.sums[arm, i] += reward
            self.locate(arm, i, prior)
        for i in range(_KEPT + 1):
            self.weights[arm, i] = self.weights[arm, i] / total + 1e-30
            self.surplus[arm, i] -= changes / total
        return changes / total

    def learn_rate(self, arm: int, unexpected: float) -> None:
        """The unexpected changes are the slope of the log-likelihood in the rate's logarithm."""
        self.changes = max(_FEWEST_CHANGES, self.changes + _LEARNING * unexpected * (1 + _SPEEDUP * self.changes))
        self.evidence[arm] = max(0.0, self.evidence[arm] + unexpected)
        if self.evidence[arm] > _ALARM:
            self.evidence[arm] = 0.0
            self.exposure += self.moving
            self.alarms, self.alarmed_at = self.alarms + 1, self.rounds
            self.next_review = min(self.next_review, self.rounds + self.rest())

    def merge_closest(self, arm: int) -> None:
        """The merged hypothesis has the weight, the mean and the variance of the two together."""
        first, least = 0, math.inf
        for i in range(_KEPT):
            apart = self.levels[arm, i + 1] - self.levels[arm, i]
            both, wider = self.variances[arm, i + 1] + self.variances[arm, i], self.variances[arm, i + 1]
            wider -= self.variances[arm, i]
            a, b = self.weights[arm, i], self.weights[arm, i + 1]
            loss = a * b * (apart * apart * both + wider * wider / 2) / ((a + b) * both * both)
            if loss < least:
                first, least = i, loss
        weight = self.weights[arm, first] + self.weights[arm, first + 1]
        share, apart = self.weights[arm, first + 1] / weight, self.levels[arm, first + 1] - self.levels[arm, first]
        level, variance = self.levels[arm, first] + share * apart, self.variances[arm, first]
        variance += share * (self.variances[arm, first + 1] - variance + (1 - share) * apart * apart)
        gauge, prior = self.gauge, self.gauge.prior_count(arm)
        count = max(1.0, gauge.noise(arm, level) / variance - prior)
        average = level + (level - gauge.centre) * prior / count
        if gauge.is_coin:
            average = min(max(average, gauge.low), gauge.low + 1)
        self.weights[arm, first], self.counts[arm, first], self.sums[arm, first] = weight, count, count * average
        self.surplus[arm, first] += share * (self.surplus[arm, first + 1] - self.surplus[arm, first])
        self.locate(arm, first, prior)
        for i in range(first + 1, _KEPT):
            self.weights[arm, i], self.surplus[arm, i] = self.weights[arm, i + 1], self.surplus[arm, i + 1]
            self.counts[arm, i], self.sums[arm, i] = self.counts[arm, i + 1], self.sums[arm, i + 1]
            self.levels[arm, i], self.variances[arm, i] = self.levels[arm, i + 1], self.variances[arm, i + 1]

    def locate(self, arm: int, i: int, prior: float) -> None:
        share = 1 / (prior + self.counts[arm, i])
        self.levels[arm, i] = (prior * self.gauge.centre + self.sums[arm, i]) * share
        self.variances[arm, i] = self.gauge.noise(arm, self.levels[arm, i]) * share

    def summarise(self, arm: int) -> None:
        mean = variance = 0.0
        for i in range(_KEPT):
            mean += self.weights[arm, i] * self.levels[arm, i]
        for i in range(_KEPT):
            apart = self.levels[arm, i] - mean
            variance += self.weights[arm, i] * (self.variances[arm, i] + apart * apart)
        self.means[arm], self.deviations[arm] = mean, math.sqrt(variance)

    def update_gain(self, arm: int) -> None:
        gain, prior = 0.0, self.gauge.prior_count(arm)
        for i in range(_KEPT):
            level, count = self.levels[arm, i], prior + self.counts[arm, i]
            variance = self.gauge.noise(arm, (level + self.bar) / 2) / count  # half way, since a coin's law is skewed
            gain += self.weights[arm, i] * excess(level, math.sqrt(variance), self.bar)
        self.gains[arm] = gain

    def review(self) -> None:
        self.gauge.review(self.means, self.deviations)
        for arm in range(len(self.means)):
            prior = self.gauge.prior_count(arm)
            for i in range(_KEPT):
                self.locate(arm, i, prior)
            self.summarise(arm)
        self.bar = self.means.max()
        for arm in range(len(self.means)):
            self.update_gain(arm)
        self.next_review = self.rounds + self.rest()

    def rest(self) -> int:
        """A review costs as much as a reward of every arm, so it comes ever more rarely, until an alarm."""
        rounds = int(min(1 + self.rounds // 20, _SOON + self.rounds - self.alarmed_at))
        return max(rounds, len(self.means) - _FREE_ARMS)


def excess(mean: float, deviation: float, bar: float) -> float:
    """About E[(X - bar)⁺]. Its tail falls as a power, so no run of bad luck rules an arm out for good."""
    share = deviation / (deviation + _TAIL * abs(bar - mean))
    return max(0.0, mean - bar) + 0.4 * deviation * (share * share) * (share * share)
