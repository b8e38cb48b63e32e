"""Worlds of each family that `fit` knows, drawn at random, and logs of play in them."""

import numpy as np
import pandas as pd
from support import run

FAMILIES = ("constant", "piecewise", "autoregressive")
ADAPTIVE = {"constant": "thompson", "piecewise": "sw-thompson", "autoregressive": "ar-ucb"}


def world_of(family, seed, rounds=20_000, arms=4):
    rng = np.random.default_rng([FAMILIES.index(family), seed])
    if family == "autoregressive":
        order, stability = rng.integers(1, 5), rng.choice([0.5, 0.8, 0.95, 0.99, 1])
        sums = stability * rng.permutation([1, *rng.uniform(0.7, 1, arms - 1)])
        table = np.column_stack([rng.uniform(0.5, 2, arms), sums[:, None] * rng.dirichlet(np.ones(order), arms)])
        return {"environment": family, "coefficients": table.tolist(), "noise": rng.uniform(0.3, 1.5)}
    count = rng.integers(1, 8) if family == "piecewise" else 0
    changes = np.sort(rng.choice(np.arange(1, 20), count, replace=False)) * rounds // 20 + rng.integers(-99, 99, count)
    means = rng.uniform(0.1, 0.9, (count + 1, arms))
    for row in range(1, count + 1):
        stays = rng.permutation([False, *(rng.random(arms - 1) < 0.3)])
        means[row, stays] = means[row - 1, stays]
    law = {"rewards": "gaussian", "noise": 8.0} if seed % 3 == 2 else {}
    means = 20 * means - 5 if law else means / 4 if seed % 3 == 1 else means
    return {"environment": "piecewise", "means": means.tolist(), "changes": changes.tolist(), "max_queries": 0, **law}


def log_of(world, policy, rounds=20_000, seed=0):
    trace = run(world, [policy], rounds, 1, trace=[0], seed=seed)
    return pd.DataFrame({"action": trace.trace_arm.values.ravel(), "reward": trace.trace_reward.values.ravel()})
