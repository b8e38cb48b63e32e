"""Any base policy, restarted by any detector or by the true changes."""

import math
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from banditbench import Chooser, DetectorPart, NonNegative, Policy, PolicyPart, Problem, Unsuitable, restore
from banditbench_plugins.detectors.splits import Glr
from banditbench_plugins.knobs import Rate
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.kl_ucb import KlUcb
from banditbench_plugins.policies.round_robin import RoundRobin

Restarts: TypeAlias = Literal["global", "local"]


def default_base(problem: Problem) -> PolicyPart:
    problem.require_unit_rewards("base")
    return KlUcb


class Episodes(Policy):
    """A base policy that can begin again, with a clock that begins again too.

    Args:
        base: The policy that is restarted. Default: kl-ucb.
    """

    compiled = True

    def __init__(self, problem: Problem, base: PolicyPart) -> None:
        self.base, self.unused = base(problem), base(problem)
        if type(self.base).query is not Policy.query or type(self.base).foresee is not Policy.foresee:
            raise Unsuitable("needs a base policy that neither queries nor is an oracle")
        needs_round = type(self.base).update_late is not Policy.update_late
        if needs_round and (problem.is_late or type(self.base).update is Policy.update):
            raise Unsuitable("needs a base policy that learns by `update` here, since some plays are not its own")
        self.origin = self.heard = 0  # the rounds that ended the last episode, and whose reward came last
        self.origins = np.zeros(problem.arms, np.int64)  # an arm's rewards up to this round no longer count

    def select(self, t: int, rng: Generator) -> int:
        return self.base.select(t - self.origin, rng)

    def update(self, arm: int, reward: float) -> None:
        self.update_late(self.heard + 1, arm, reward)

    def update_late(self, t: int, arm: int, reward: float) -> None:
        self.heard = t
        if t > self.origins[arm]:
            self.learn(arm, reward)

    def learn(self, arm: int, reward: float) -> None:
        self.base.update(arm, reward)

    def begin_again(self, origin: int) -> None:
        restore(self.base, self.unused)
        self.origins[:] = self.origin = origin


class RestartOracle(Episodes):
    """Restart the base policy at each true change.

    Source: Besson, Kaufmann, Maillard and Seznec, JMLR 2022.
    Assumes: It is told when changes come.
    Applies to: Environments with change points.
    Costs: Its base's.
    Checked against: The regrets of Besson et al. (2022).
    """

    name = "restart-oracle"
    bibtex = cite("besson2022efficient")

    def __init__(self, problem: Problem, base: PolicyPart | None = None) -> None:
        if "changes" not in problem.hints:
            raise Unsuitable("needs an environment with change points")
        super().__init__(problem, base or default_base(problem))
        self.t = 0

    def foresee(self, best_arm: int, changed: bool) -> None:
        if changed:
            self.begin_again(self.t)
        self.t += 1


class Restart(Episodes):
    """Play a base policy with some forced exploration, and restart it when a detector alarms.

    Either may be your own: restart[base=thompson,detector=cusum[threshold=20]].
    Where rewards are late, an episode begins with the play after the one whose reward raised the alarm.

    Args:
        detector: What watches the rewards. Default: glr.
        restarts: "global" restarts all arms; "local" only the one that changed.
        exploration: ρ, the share of rounds that are forced.
        schedule: "random" forces a random arm with probability ρ. "periodic" forces each arm once in every
            ⌊K/ρ⌋ rounds. "growing" is periodic, with ρ times √(restarts + 1).
        queries: With ℓ > 0, the arms are queried in turn at that rate, and the detector sees only those rewards.

    Assumes: A few changes.
    Applies to: Wherever both parts apply. Local restarts need a base policy that defines `forget`.
    Costs: Its parts'.
    Checked against: Its rule at each step, and through cusum-ucb, m-ucb and glr-ucb.
    """

    name = "restart"

    def __init__(
        self,
        problem: Problem,
        base: PolicyPart | None = None,
        detector: DetectorPart | None = None,
        restarts: Restarts = "global",
        exploration: Rate = 0.05,
        schedule: Literal["random", "periodic", "growing"] = "periodic",
        queries: NonNegative = 0.0,
    ) -> None:
        if detector is None:
            problem.require_unit_rewards("detector")
        super().__init__(problem, base or default_base(problem))
        self.detector, self.local = (detector or Glr)(problem), restarts == "local"
        if self.local and type(self.base).forget is Policy.forget:
            raise Unsuitable("needs a base policy that defines `forget`, for local restarts")
        self.arms, self.exploration, self.chooser = problem.arms, float(exploration), Chooser(problem)
        self.at_random, self.growing = schedule == "random", schedule == "growing"
        self.round_robin, self.listens_to_play = RoundRobin(problem, queries), queries == 0
        self.episode, self.alarmed, self.phase = 1, False, 0
        self.period = self.forcing_period()

    def forcing_period(self) -> int:
        share = self.exploration * (math.sqrt(self.episode) if self.growing else 1.0)
        return max(self.arms, int(min(self.arms / share, 2.0**62))) if share > 0 else 0

    def select(self, t: int, rng: Generator) -> int:
        if self.at_random:
            if rng.random() < self.exploration:
                return self.chooser.random(rng)
        elif self.period:
            self.phase = self.phase + 1 if self.phase < self.period else 1
            if self.phase <= self.arms and self.chooser.allows(self.phase - 1):
                return self.phase - 1
        return super().select(t, rng)

    def query(self, t: int, rng: Generator) -> int | None:
        return self.round_robin.next(t)

    def learn(self, arm: int, reward: float) -> None:
        super().learn(arm, reward)
        if self.listens_to_play:
            self.observe(arm, reward)

    def observe(self, arm: int, reward: float) -> None:
        if self.heard < self.origins[arm] or not self.detector.observe(arm, reward):
            return
        self.alarmed = True
        self.episode += 1
        self.period = self.forcing_period()
        if self.local:
            self.base.forget(arm)
            self.detector.forget(arm)
            self.origins[arm] = self.heard
        else:
            self.begin_again(self.heard)

    def begin_again(self, origin: int) -> None:
        super().begin_again(origin)
        self.phase = 0
        for arm in range(self.arms):
            self.detector.forget(arm)

    def alarm(self) -> bool:
        alarmed, self.alarmed = self.alarmed, False
        return alarmed
