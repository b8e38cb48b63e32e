"""Means, change points and coefficients that are known only roughly, and are drawn anew for each run."""

import math

import numpy as np
from numpy.random import Generator

from banditbench import Floats, Ints


class UncertainMeans:
    """Draws are Gaussian, or beta if means lie in [0, 1]. A mean that repeats the one above it keeps its draw."""

    def __init__(self, means: Floats, errors: Floats, in_unit: bool) -> None:
        for row, arm in np.argwhere((errors < 0) | (in_unit & (errors > 0) & (errors**2 >= means * (1 - means))))[:1]:
            raise ValueError(f"mean_errors: the mean {means[row, arm]:g} cannot have the error {errors[row, arm]:g}")
        self.means, self.errors, self.in_unit = means.copy(), errors.copy(), in_unit

    def draw_into(self, drawn: Floats, rng: Generator) -> None:
        for row in range(len(drawn)):
            for arm in range(drawn.shape[1]):
                mean, error = self.means[row, arm], self.errors[row, arm]
                if row and mean == self.means[row - 1, arm] and error == self.errors[row - 1, arm]:
                    drawn[row, arm] = drawn[row - 1, arm]
                elif self.in_unit and error**2 > 0:
                    weight = mean * (1 - mean) / error**2 - 1
                    drawn[row, arm] = rng.beta(weight * mean, weight * (1 - mean))
                else:
                    drawn[row, arm] = mean + error * rng.standard_normal()


class UncertainStarts:
    """Each segment's first round moves by a Gaussian step, but less than halfway to its neighbours'."""

    def __init__(self, starts: Ints, errors: Floats, horizon: int) -> None:
        halves = (np.diff(starts, append=max(horizon, starts[-1]) + 1) - 1) // 2
        self.starts, self.errors, self.earlier, self.later = starts.copy(), errors, np.append(0, halves[:-1]), halves

    def draw_into(self, drawn: Ints, rng: Generator) -> None:
        for segment in range(1, len(self.starts)):
            step = math.floor(self.errors[segment] * rng.standard_normal() + 0.5)
            drawn[segment] = self.starts[segment] + max(-self.earlier[segment], min(step, self.later[segment]))


class UncertainCoefficients:
    """An arm's coefficients are its row plus L·z, z being standard Gaussian.

    Lags that come out negative are set to 0, and the others are scaled to the sum that was drawn. That sum is held
    to 1, or to the largest of the rows' own if that is more.
    """

    def __init__(self, rows: Floats, triangles: Floats) -> None:
        arms, size = rows.shape
        if triangles.shape != (arms, size * (size + 1) // 2):
            raise ValueError(f"coefficient_errors: should have {arms} rows of {size * (size + 1) // 2} values")
        self.rows, self.triangles, self.shocks = rows.copy(), triangles, np.zeros(size)
        self.largest_sum = max(1.0, float(rows[:, 1:].sum(axis=1).max()))

    def draw_into(self, by_term: Floats, rng: Generator) -> None:
        for arm in range(len(self.rows)):
            place, drawn_sum, kept_sum = 0, 0.0, 0.0
            for term in range(len(self.shocks)):
                self.shocks[term], value = rng.standard_normal(), self.rows[arm, term]
                for earlier in range(term + 1):
                    value += self.triangles[arm, place] * self.shocks[earlier]
                    place += 1
                by_term[term, arm] = max(0.0, value) if term else value
                if term:
                    drawn_sum, kept_sum = drawn_sum + value, kept_sum + by_term[term, arm]
            if kept_sum > 0:
                for lag in range(1, len(self.shocks)):
                    by_term[lag, arm] *= min(max(0.0, drawn_sum), self.largest_sum) / kept_sum
