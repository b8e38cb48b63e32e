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

    def update(self, arm: int, z: Floats, y: float, weight: float = 1.0) -> float:
        """Add the observation `y` at the features `z` to one arm's regression. A `weight` of -1 takes it out again.

        Returns the squared error of its forecast over 1 + zᵀV⁻¹z, whose mean is the noise's variance.
        """
        error, growth = self.rotate_in(arm, z, y, weight)
        self.log_det[arm] += math.log(growth * weight)
        return error * error / growth

    def rotate_in(self, arm: int, z: Floats, y: float, weight: float) -> tuple[float, float]:
        """`update`, without `log_det`. Returns the error of the forecast, and 1/weight + zᵀV⁻¹z."""
        features, response, row = len(z), len(self.solved), self.row
        for i in range(features):
            row[i] = z[i]
        growth = 1 / weight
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
        return y, growth


class SharedLeastSquares:
    """One ridge regression for all arms, each of which has a row of features.

    Attributes:
        means: zᵀV⁻¹b for each arm's row z, as of the last `predict`.
        variances: zᵀV⁻¹z for each.
    """

    def __init__(self, arms: int, features: int, ridge: float) -> None:
        self.fit, self.ridge = LeastSquares(1, features, ridge), ridge
        self.solved, self.unit = np.zeros((features, arms)), np.zeros(features)
        self.means, self.variances = np.zeros(arms), np.zeros(arms)

    def predict(self, rows: Floats) -> None:
        (features, arms), upper = self.solved.shape, self.fit.upper
        for arm in range(arms):
            self.means[arm] = self.variances[arm] = 0.0
        for i in range(features):
            for arm in range(arms):
                self.solved[i, arm] = rows[arm, i]
            for j in range(i):
                self._subtract(i, upper[j, i, 0], j)
            response, inverse = upper[i, features, 0], self.fit.inverse_diagonal[i, 0]
            for arm in range(arms):
                solved = self.solved[i, arm]
                self.means[arm] += solved * response
                self.variances[arm] += solved * solved * inverse

    def solutions(self) -> Floats:
        """V⁻¹z for each row of the last `predict`, as a column. Call it once after that."""
        features, arms = self.solved.shape
        for i in range(features - 1, -1, -1):
            inverse = self.fit.inverse_diagonal[i, 0]
            for arm in range(arms):
                self.solved[i, arm] *= inverse
            for j in range(i + 1, features):
                self._subtract(i, self.fit.upper[i, j, 0], j)
        return self.solved

    def update(self, z: Floats, y: float) -> None:
        self.fit.rotate_in(0, z, y, 1.0)

    def remove(self, z: Floats, y: float) -> bool:
        """Take an observation out again. If that would lose too many digits, do nothing and return False."""
        self.fit.predict(z)
        is_safe = bool(self.fit.variances[0] < 0.999)
        if is_safe:
            self.fit.rotate_in(0, z, y, -1.0)
        return is_safe

    def discount(self, factor: float) -> None:
        """Multiply the weight of every observation by `factor`, which is above 0. The ridge stays whole."""
        for i in range(len(self.unit)):
            self.fit.inverse_diagonal[i, 0] /= factor
        if factor == 1:
            return
        for i in range(len(self.unit)):
            self.unit[i] = 1.0
            self.fit.rotate_in(0, self.unit, 0.0, (1 - factor) * self.ridge)
            self.unit[i] = 0.0

    def clear(self) -> None:
        self.fit.upper[:] = 0.0
        self.fit.inverse_diagonal[:] = 1 / self.ridge

    def _subtract(self, target: int, factor: float, source: int) -> None:
        for arm in range(len(self.means)):
            self.solved[target, arm] -= factor * self.solved[source, arm]
