"""Ridge regression that stays exact when its inputs are huge and almost collinear."""

import math

import numpy as np

from banditbench.api.parameters import Floats


class LeastSquares:
    """One ridge regression per arm: V = ridge·I + Σ zzᵀ and b = Σ z·y.

    V is kept as UᵀDU, with U unit upper triangular, and updated by Givens rotations without square roots
    (Gentleman, 1973). Inverting V, or updating its inverse, loses every digit at a unit root.
    A `z` with fewer features uses only the first ones.

    Attributes:
        means: zᵀV⁻¹b for each arm, as of the last `predict`.
        variances: zᵀV⁻¹z for each arm, as of the last `predict`.
        upper, inverse_diagonal, solved: U, 1/D and U⁻ᵀz, with the arm as the last index.
        log_det: ln(det V) less its value at the start, for each arm.
    """

    def __init__(self, arms: int, features: int, ridge: float | Floats) -> None:
        # Arms come last, padded to whole vector registers, so one instruction serves several arms.
        lanes = arms if arms <= 2 else -(-arms // 4) * 4
        self.upper = np.zeros((features, features + 1, lanes))  # the last column is the response's
        self.inverse_diagonal = np.ones((features, lanes)) / np.reshape(ridge, (-1, 1))
        self.solved = np.zeros((features, lanes))
        self.row = np.zeros(features)
        self.means = np.zeros(lanes)
        self.variances = np.zeros(lanes)
        self.log_det = np.zeros(arms)

    def predict(self, z: Floats) -> None:
        """Set `means` and `variances` at the features `z`."""
        features, (response, lanes) = len(z), self.solved.shape
        for arm in range(lanes):
            self.means[arm] = self.variances[arm] = 0.0
        for i in range(features):
            for arm in range(lanes):
                self.solved[i, arm] = z[i]
            for j in range(i):
                for arm in range(lanes):
                    self.solved[i, arm] -= self.upper[j, i, arm] * self.solved[j, arm]
            for arm in range(lanes):
                solved = self.solved[i, arm]
                self.means[arm] += solved * self.upper[i, response, arm]
                self.variances[arm] += solved * solved * self.inverse_diagonal[i, arm]

    def update(self, arm: int, z: Floats, y: float) -> float:
        """Add the observation `y` at the features `z` to one arm's regression.

        Returns the squared error of its forecast over 1 + zᵀV⁻¹z, whose mean is the noise's variance.
        """
        features, response, row = len(z), len(self.solved), self.row
        for i in range(features):
            row[i] = z[i]
        growth = 1.0
        for i in range(features):
            pivot, inverse = row[i], self.inverse_diagonal[i, arm]
            grown = growth + pivot * pivot * inverse
            shrunk = inverse / grown
            self.inverse_diagonal[i, arm] = shrunk * growth
            growth = grown
            for j in range(i + 1, features):
                row[j] -= pivot * self.upper[i, j, arm]
                self.upper[i, j, arm] += pivot * shrunk * row[j]
            y -= pivot * self.upper[i, response, arm]
            self.upper[i, response, arm] += pivot * shrunk * y
        self.log_det[arm] += math.log(growth)
        return y * y / growth
