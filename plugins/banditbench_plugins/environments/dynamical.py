"""Actions that drive a hidden linear system."""

from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from banditbench import Floats, NonNegative, Probability, Problem, Table
from banditbench_plugins.environments.moving_means import MovingMeans
from banditbench_plugins.papers import cite
from banditbench_plugins.ranges import MARGIN

_ROUNDING = 1e-9
_SYSTEM = {"transition": [[0.5, 0.1], [0, 0.2]], "control": [[1, 0], [0, 1]], "direct": [0, 0.5], "output": [1, 0]}


class Dynamical(MovingMeans):
    """An action pays now, and also through a hidden state that remembers it.

    The reward is ωᵀz + θᵀu + N(0, σ²), and then z ← A·z + B·u + noise, from z = 0. Regret is Σ(max hᵀu - hᵀu[t]).
    In the "steady" regret of the source, h = θ + Bᵀ(I - A)⁻ᵀω is what holding an action earns in the end. In the
    "horizon" regret, h counts only the effects that arrive within the horizon, which makes it the exact expected
    shortfall from the best sequence of actions, and keeps it finite at a spectral radius of 1.

    Args:
        transition: A, how the state carries over, with a spectral radius of at most 1.
        control: B, how an action moves the state.
        direct: θ, what each part of an action pays at once.
        output: ω, what each part of the state pays.
        actions: A row u for each arm.
        radius: Rescale A to this spectral radius. Default: its own.
        noise: σ, the deviation of a reward's noise.
        state_noise: The deviation of each coordinate of the state's noise.
        regret: Which regret to count. Default: "steady" below a radius of 1, and "horizon" at 1.

    Source: Mussi, Metelli and Restelli, "Dynamical Linear Bandits", ICML 2023.
    Checked against: The exact values of their synthetic system, and a search of all action sequences.
    """

    name = "dynamical"
    bibtex = cite("mussi2023dynamical")
    examples = (
        {**_SYSTEM, "actions": [[1, 0], [0, 1], [0.5, 0.5]]},
        {**_SYSTEM, "actions": [[1, 0], [0, 1]], "radius": 1},
        {**_SYSTEM, "actions": [[1, 0]]},
    )

    def __init__(
        self,
        horizon: int,
        transition: Table,
        control: Table,
        direct: list[float],
        output: list[float],
        actions: Table,
        radius: Probability | None = None,
        noise: NonNegative = 0.01,
        state_noise: NonNegative = 0.01,
        regret: Literal["steady", "horizon"] | None = None,
    ) -> None:
        super().__init__(len(actions))
        size, width = len(output), actions.shape[1]
        shapes: dict[str, Any] = {
            "transition": (transition, (size, size)),
            "control": (control, (size, width)),
            "direct": (direct, (width,)),
        }
        for name, (given, shape) in shapes.items():
            if np.shape(given) != shape:
                raise ValueError(f"{name}: its shape is {np.shape(given)}, but `output` and `actions` need {shape}")
        self.transition, self.radius = _with_radius(transition, radius)
        if regret == "steady" and self.radius == 1:
            raise ValueError('regret: "steady" does not exist at a spectral radius of 1')
        self.counts_to_horizon = regret == "horizon" or self.radius == 1
        self.chosen_defaults = {"regret": "horizon" if self.counts_to_horizon else "steady"}
        self.horizon, self.noise, self.state_noise = horizon, noise, state_noise
        self.output, self.pushes, self.direct = np.array(output), actions @ control.T, actions @ np.array(direct)
        self.state, self.scratch, self.echo = np.zeros(size), np.zeros(size), np.zeros(size)

        # For n = 1, 2, 4, ...: (Aᵀ)^n, and the output's echo over n rounds, Σ_{j<n} (Aᵀ)^j·ω.
        powers, echoes, spread = [self.transition.T], [self.output], np.eye(size)
        for _ in range(horizon.bit_length() - 1):
            spread = spread + powers[-1].T @ spread @ powers[-1]
            echoes.append(echoes[-1] + powers[-1] @ echoes[-1])
            powers.append(powers[-1] @ powers[-1])
        self.powers, self.echoes = np.array(powers), np.array(echoes)
        if not self.counts_to_horizon:
            self.means[:] = self.direct + self.pushes @ np.linalg.solve(np.eye(size) - self.transition.T, self.output)

        held = self.direct + np.array([0 * self.output, *echoes, echoes[-1] + powers[-1] @ echoes[-1]]) @ self.pushes.T
        margin = MARGIN * (noise**2 + state_noise**2 * self.output @ spread @ self.output) ** 0.5
        low, high = float(min(0, held.min()) - margin), float(max(0, held.max()) + margin)
        reach = low, high if high > low else 1  # it follows from the true system, so it is a hint
        norms: dict[str, Any] = {"direct": direct, "output": output, "input": control}
        norms = {name: float(np.linalg.norm(each, 2)) for name, each in norms.items()}
        norms |= {"powers": _power_bound(self.transition, self.radius), "state_noise": state_noise}
        self.problem = Problem(
            arms=len(actions),
            horizon=horizon,
            reward_range=reach,
            noise=noise,
            features=actions,
            hints={"radius": self.radius, "norms": norms, "reward_range": reach},
        )

    def advance(self, t: int, rng: Generator) -> None:
        if t > 1:
            for i in range(len(self.state)):
                self.state[i] += self.state_noise * rng.standard_normal()
        if self.counts_to_horizon:
            self.set_echo(self.horizon - t)
            for arm in range(len(self.means)):
                self.means[arm] = self.direct[arm] + _dot(self.pushes[arm], self.echo)

    def set_echo(self, rounds: int) -> None:
        """Put it together from the binary digits of `rounds`."""
        self.echo[:] = 0.0
        for digit in range(len(self.powers)):
            if rounds >> digit & 1:
                self.apply(self.powers[digit], self.echo, self.echoes[digit])

    def apply(self, matrix: Floats, vector: Floats, shift: Floats) -> None:
        """vector ← matrix·vector + shift"""
        for i in range(len(vector)):
            self.scratch[i] = shift[i] + _dot(matrix[i], vector)
        for i in range(len(vector)):
            vector[i] = self.scratch[i]

    def reward(self, arm: int, rng: Generator) -> float:
        return float(self.direct[arm] + _dot(self.output, self.state) + self.noise * rng.standard_normal())

    def update(self, arm: int, reward: float) -> None:
        self.apply(self.transition, self.state, self.pushes[arm])


def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


def _with_radius(transition: Floats, wanted: float | None) -> tuple[Floats, float]:
    radius = float(np.abs(np.linalg.eigvals(transition)).max())
    if wanted is not None:
        if radius == 0:
            raise ValueError("radius: `transition` has the spectral radius 0, and cannot be rescaled")
        return transition * (wanted / radius), wanted
    if radius > 1 + _ROUNDING:
        raise ValueError(f"transition: its spectral radius is {radius:g}, above 1")
    return transition.copy(), 1.0 if radius > 1 - _ROUNDING else radius


def _power_bound(transition: Floats, radius: float) -> float:
    """The largest ‖A^j‖/radius^j among the first powers."""
    step = transition / (radius or 1)
    return max(float(np.linalg.norm(np.linalg.matrix_power(step, j), 2)) for j in range(100))
