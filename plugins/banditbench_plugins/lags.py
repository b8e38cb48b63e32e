"""The context of an autoregression: z = (1, x[t-1], ..., x[t-k])."""

from collections.abc import Sequence

import numpy as np

from banditbench import Floats


def context_of(history: Sequence[float], order: int) -> Floats:
    """The context after `history`, which is oldest first. Anything earlier is zero."""
    newest_first = [*reversed(history), *[0.0] * order]
    return np.array([1.0, *newest_first[:order]])


def push(context: Floats, reward: float) -> None:
    for lag in range(len(context) - 1, 1, -1):
        context[lag] = context[lag - 1]
    if len(context) > 1:
        context[1] = reward
