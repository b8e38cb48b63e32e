"""Thompson sampling with a Kalman filter per arm (Granmo and Berg, 2010)."""

import math
from dataclasses import dataclass

from banditbench import Policy


@dataclass
class Belief:
    mean: float = 0.5
    var: float = 1.0

    @property
    def std(self) -> float:
        return math.sqrt(self.var)

    def sample(self, rng) -> float:
        return rng.normal(self.mean, self.std)

    def predict(self, process_var: float) -> None:
        self.var += process_var

    def correct(self, y: float, obs_var: float) -> None:
        gain = self.var / (self.var + obs_var)
        self.mean += gain * (y - self.mean)
        self.var *= 1 - gain


class KalmanTS(Policy):
    name = "draft-kalman-ts"
    compiled = True

    def __init__(self, problem, process_var: float = 1e-4, obs_var: float = 0.25):
        self.process_var = process_var
        self.obs_var = obs_var
        self.beliefs = [Belief() for _ in range(problem.arms)]

    def select(self, t: int, rng) -> int:
        samples = [belief.sample(rng) for belief in self.beliefs]
        return max(range(len(samples)), key=lambda i: samples[i])

    def update(self, arm: int, reward: float) -> None:
        self.beliefs[arm].correct(reward, self.obs_var)
        for belief in self.beliefs:
            belief.predict(self.process_var)
