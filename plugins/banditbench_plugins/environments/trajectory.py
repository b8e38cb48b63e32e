"""How far an autoregression's rewards can go within a horizon."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from banditbench import Floats
from banditbench_plugins.ranges import MARGIN


def reward_range(coefficients: Floats, context: Floats, noise: float, horizon: int) -> tuple[float, float]:
    """From the noise-free trajectories of the worst and the best play and from 0, with a margin for the noise."""
    negated = np.ones(coefficients.shape[1])
    negated[0] = -1
    lags_only, impulse = coefficients * (negated > 0), np.eye(1, len(context), 1)[0]
    with np.errstate(all="ignore"):  # an explosive process gives inf or NaN, which the caller refuses
        high = np.max([x for x, _ in _greedy(coefficients, context, horizon)])
        low = -np.max([x for x, _ in _greedy(coefficients * negated, -context * negated, horizon)])
        echoes = sum(rounds * x * x for x, rounds in _greedy(lags_only, impulse, horizon))
    margin = MARGIN * noise * math.sqrt(1 + echoes) if noise else 0.0
    return float(np.minimum(low, 0) - margin), float(np.maximum(high, 0) + margin)


def _greedy(coefficients: Floats, context: Floats, horizon: int) -> Iterator[tuple[float, int]]:
    """Rewards of the greedy policy without noise, each with the number of rounds that it stands for.

    An arm is held through each stride.
    """
    size = len(context)
    powers: dict[int, list[Floats]] = {}
    for doublings in _strides(horizon):
        means = coefficients.dot(context)
        arm = int(means.argmax())
        yield means.item(arm), 1 << doublings
        if size == 1:
            return
        if arm not in powers:
            step = np.eye(size, k=-1)
            step[0, 0], step[1] = 1, coefficients[arm]
            powers[arm] = [step]
        while len(powers[arm]) <= doublings:
            powers[arm].append(powers[arm][-1].dot(powers[arm][-1]))
        context = powers[arm][doublings].dot(context)


@lru_cache
def _strides(horizon: int) -> tuple[int, ...]:
    """The base-2 logarithm of each. Strides double as time does, so any horizon takes a few hundred."""
    strides, t = [], 0
    while t < horizon:
        strides.append(min(max(1, t // 8), max(1, horizon - t - 1)).bit_length() - 1)
        t += 1 << strides[-1]
    return tuple(strides)
