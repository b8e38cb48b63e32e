"""One hidden autoregressive state behind all arms."""

import numpy as np
from numpy.random import Generator

from banditbench import NonNegative, Problem
from banditbench_plugins.environments.moving_means import MovingMeans
from banditbench_plugins.lags import context_of, push
from banditbench_plugins.papers import cite
from banditbench_plugins.ranges import MARGIN

_LONGEST_ECHO = 2_000  # rounds over which the state's spread is summed


class Latent(MovingMeans):
    """All arms' means are lines in one hidden autoregression, which play does not affect.

    z[t] = g0 + g1·z[t-1] + ... + gk·z[t-k] + N(0, σz²), from k states drawn from N(0, start²). Arm i has the
    mean c(i) + β(i)·z[t], and its reward adds N(0, σ²). Regret is against an oracle that sees z.

    Args:
        lags: g1, ..., gk, for a process that is not explosive.
        loadings: Each arm's β, the slope of its mean in the state.
        offsets: Each arm's c, its mean when the state is 0. Default: zeros.
        intercept: g0, the state's intercept.
        state_noise: σz, the deviation of the state's noise.
        noise: σ, the deviation of a reward around its mean.
        start: The deviation of the first k states.

    Source: Trella, Dempsey, Doshi-Velez and Murphy, "Non-Stationary Latent Auto-Regressive Bandits", 2024.
    Checked against: The expected regret of a fixed arm, by hand.
    """

    name = "latent"
    bibtex = cite("trella2024non")
    examples = ({"lags": [0.9], "loadings": [-1, 1]}, {"lags": [0.5, -0.2], "loadings": [1]})

    def __init__(
        self,
        horizon: int,
        lags: list[float],
        loadings: list[float],
        offsets: list[float] | None = None,
        intercept: float = 0.0,
        state_noise: NonNegative = 1.0,
        noise: NonNegative = 1.0,
        start: NonNegative = 10.0,
    ) -> None:
        super().__init__(arms := len(loadings))
        self.loadings, self.offsets = np.array(loadings, float), np.array(offsets or [0] * arms, float)
        if len(self.offsets) != arms:
            raise ValueError(f"offsets: it has {len(self.offsets)} values, and there are {arms} loadings")
        self.chosen_defaults = {"offsets": self.offsets.tolist()}
        if np.abs(np.roots([1, *(-g for g in lags)])).max(initial=0) > 1 + 1e-6:
            raise ValueError("lags: the process is explosive")
        self.terms, self.context = np.array([intercept, *lags]), context_of((), len(lags))
        self.state_noise, self.noise, self.start_spread = state_noise, noise, start

        echoes = [1.0]
        for _ in range(min(horizon, _LONGEST_ECHO) - 1):
            echoes.append(sum(g * echo for g, echo in zip(lags, reversed(echoes), strict=False)))
        later = max(0, horizon - _LONGEST_ECHO)  # a unit root's echo never fades
        centre = intercept * (sum(echoes) + later * echoes[-1])
        spread = MARGIN * state_noise * (sum(each**2 for each in echoes) + later * echoes[-1] ** 2) ** 0.5
        ends = self.offsets + np.outer([min(0, centre) - spread, max(0, centre) + spread], self.loadings)
        low, high = float(ends.min(initial=0)) - MARGIN * noise, float(ends.max(initial=0)) + MARGIN * noise
        reach = low, high if high > low else 1  # it follows from the true lags and loadings, so it is a hint
        self.problem = Problem(
            arms=arms, horizon=horizon, reward_range=reach, noise=noise, hints={"reward_range": reach}
        )

    def start(self, run: int, rng: Generator) -> None:
        for lag in range(1, len(self.context)):
            self.context[lag] = self.start_spread * rng.standard_normal()

    def advance(self, t: int, rng: Generator) -> None:
        state = self.state_noise * rng.standard_normal()
        for i in range(len(self.terms)):
            state += self.terms[i] * self.context[i]
        push(self.context, state)
        for arm in range(len(self.means)):
            self.means[arm] = self.offsets[arm] + self.loadings[arm] * state

    def reward(self, arm: int, rng: Generator) -> float:
        return float(self.means[arm] + self.noise * rng.standard_normal())
