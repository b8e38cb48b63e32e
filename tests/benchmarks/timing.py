"""Instances and measures that the benchmarks share."""

import timeit

import numpy as np
from support import run

FIGURES = {}


def bernoulli(arms=5, segments=1, seed=0):
    means = np.random.default_rng([seed, arms]).uniform(0.05, 0.95, (segments, arms))
    return {"name": f"bernoulli-{arms}-{seed}", "environment": "piecewise", "means": means, "query_cost": 0.001}


def autoregressive(arms=7, order=4, seed=0):
    rng = np.random.default_rng([seed, arms, order])
    lags = 0.9 * rng.dirichlet(np.ones(order), arms) if order else np.zeros((arms, 0))
    coefficients = np.column_stack([rng.uniform(1, 2, arms), lags])
    return {"name": f"ar-{arms}-{order}", "environment": "autoregressive", "coefficients": coefficients}


def least_seconds(function, repeats=3):
    return min(timeit.repeat(function, number=1, repeat=repeats))


def per_round(scenario, policy, horizon=10_000, runs=100, repeats=3, **options):
    """The least CPU nanoseconds per round, with the drawing of rewards and the recording."""
    results = [run(scenario, [policy], horizon, runs, jobs=1, **options) for _ in range(repeats)]
    assert results[0].status.item() == "ok", results[0].reason.item()
    return min(each.seconds.item() for each in results) / (horizon * runs) * 1e9
