"""The published pairings of a detector with UCB."""

import math
from functools import partial
from typing import Literal, TypeAlias

from banditbench import Count, Fraction, Positive, Problem, Unsuitable
from banditbench_plugins.detectors.cumulative import Cusum
from banditbench_plugins.detectors.halves import Halves
from banditbench_plugins.detectors.shiryaev_roberts import ShiryaevRoberts
from banditbench_plugins.detectors.splits import Glr
from banditbench_plugins.knobs import BurnIn, EvenWindow, Odds, Rate, Risk, Slack, Threshold
from banditbench_plugins.papers import cite
from banditbench_plugins.policies.bounds import Index
from banditbench_plugins.policies.kl_ucb import Ucb
from banditbench_plugins.policies.restart import Restart, Restarts

Exploration: TypeAlias = Rate | Literal["constant"]


def constant_exploration(problem: Problem) -> float:
    """Besson et al.'s rate for a known number of changes."""
    changes = problem.hint("changes", "exploration")
    return min(1.0, math.sqrt(changes * problem.arms * math.log(problem.horizon) / problem.horizon))


class CusumUcb(Restart):
    """UCB with random exploration, whose arms are restarted one by one by CUSUM tests.

    The index is mean + √(ln(Σ pulls)/pulls), whose constant is our choice, or the kl bound at that level.

    Args:
        burn_in: M, the rewards that set an arm's baseline in the detector cusum.
        epsilon: ε, the deviation from that baseline which is ignored.
        threshold: h, the summed deviation that raises an alarm. Default: ln(T/changes), from the hint `changes`.
        exploration: The chance of a random arm. "constant" is √(changes·K·ln T/T). Default:
            √((changes/T)·ln(T/changes)).
        index: The kind of confidence bound.

    Source: Liu, Lee and Shroff, "A Change-Detection Based Framework for Piecewise-Stationary Multi-Armed
        Bandit Problem", AAAI 2018.
    Assumes: A few changes.
    Applies to: Rewards in [0, 1].
    Costs: K a round.
    Checked against: Its rule at each step; with the kl index, the regrets of Besson et al. (2022).
    """

    name = "cusum-ucb"
    bibtex = cite("liu2018change")

    def __init__(
        self,
        problem: Problem,
        burn_in: BurnIn = 200,
        epsilon: Slack = 0.1,
        threshold: Threshold | None = None,
        exploration: Exploration | None = None,
        index: Index = "ucb",
    ) -> None:
        problem.require_unit_rewards()
        if exploration is None:
            instead = ["exploration"] if threshold else ["exploration", "threshold"]
            share = max(1, problem.hint("changes", *instead)) / problem.horizon
            exploration = math.sqrt(-share * math.log(share))
        rate = constant_exploration(problem) if isinstance(exploration, str) else exploration
        detector = Cusum(problem, burn_in, epsilon, threshold)
        super().__init__(
            problem, partial(Ucb, index=index, width=1.0, clock="pulls"), lambda _: detector, "local", rate, "random"
        )
        self.threshold = detector.threshold


class MUcb(Restart):
    """UCB with periodic exploration, restarted when the two halves of an arm's latest rewards differ.

    The index is mean + √(2·ln t/pulls), whose constant is our choice, or the kl bound at the level ln t, with
    t counted from the last restart.

    Args:
        window: w, how many of an arm's latest rewards the detector halves compares.
        threshold: b, the difference of the halves' sums that raises an alarm. Default: √((w/2)·ln(2KT²)).
        exploration: The share of forced rounds. "constant" is √(changes·K·ln T/T). Default: √(changes·K·(2b +
            3√w)/(2T)), from the hint `changes`.
        index: The kind of confidence bound.

    Source: Cao, Wen, Kveton and Xie, "Nearly Optimal Adaptive Procedure with Change Detection for
        Piecewise-Stationary Bandit", AISTATS 2019.
    Assumes: A few changes.
    Applies to: Rewards in [0, 1], over a horizon long enough for its exploration.
    Costs: K a round; keeps K·w rewards.
    Checked against: Its rule at each step; with the kl index, the regrets of Besson et al. (2022).
    """

    name = "m-ucb"
    bibtex = cite("cao2019nearly")

    def __init__(
        self,
        problem: Problem,
        window: EvenWindow = 800,
        threshold: Threshold | None = None,
        exploration: Exploration | None = None,
        index: Index = "ucb",
    ) -> None:
        problem.require_unit_rewards()
        detector = Halves(problem, window, threshold)
        if exploration is None:
            delay = 2 * detector.threshold + 3 * math.sqrt(window)
            changes = problem.hint("changes", "exploration")
            exploration = math.sqrt(changes * problem.arms * delay / (2 * problem.horizon))
        rate = constant_exploration(problem) if isinstance(exploration, str) else exploration
        if rate >= 1:
            raise Unsuitable("needs a longer horizon or a shorter window, or every round would be forced")
        super().__init__(
            problem, partial(Ucb, index=index, width=2**0.5, clock="rounds"), lambda _: detector, "global", rate
        )
        self.threshold = detector.threshold


class GlrUcb(Restart):
    """kl-UCB with periodic exploration, restarted by the generalised likelihood ratio test.

    It needs neither the number nor the size of the changes. An arm's level is the logarithm of the rounds since
    its restart. The cycle of forced pulls begins again at a global restart; the paper's follows t.

    Args:
        restarts: "global" restarts all arms; "local" only the one that changed.
        exploration: The share of forced rounds. "growing" is √((restarts + 1)·K·ln T/T). "constant" is
            √(changes·K·ln T/T), from the hint `changes`.
        delta: δ, the chance of a false alarm that the detector glr allows. Default: 1/√T.
        test_every: Test only when the rewards seen, of all arms, since an arm's restart are 1 modulo this.
        split_every: Try only the splits of an arm's rewards that are 1 modulo this.
        index: The kind of bound; "ucb" is mean + √(2·level/pulls).

    Source: Besson, Kaufmann, Maillard and Seznec, "Efficient Change-Point Detection for Tackling
        Piecewise-Stationary Bandits", JMLR 2022.
    Assumes: A few changes.
    Applies to: Rewards in [0, 1].
    Costs: K a round, and a search of an arm's past.
    Checked against: Its rule at each step, and the regrets of that paper.
    """

    name = "glr-ucb"
    bibtex = cite("besson2022efficient")

    def __init__(
        self,
        problem: Problem,
        restarts: Restarts = "global",
        exploration: Rate | Literal["growing", "constant"] = "growing",
        delta: Risk | None = None,
        test_every: Count = 10,
        split_every: Count = 5,
        index: Index = "kl",
    ) -> None:
        detector = Glr(problem, delta, test_every, split_every)
        base = partial(Ucb, index=index, width=2**0.5, clock="arm" if restarts == "local" else "rounds")
        if exploration == "growing":
            rate = min(1.0, math.sqrt(problem.arms * math.log(problem.horizon) / problem.horizon))
        else:
            rate = constant_exploration(problem) if isinstance(exploration, str) else exploration
        super().__init__(
            problem, base, lambda _: detector, restarts, rate, "growing" if exploration == "growing" else "periodic"
        )
        self.delta = detector.delta


class SrUcb(Restart):
    """UCB1, restarted by the Shiryaev-Roberts procedure on queried rewards.

    The arms are queried in turn, nothing is forced, and an alarm restarts all arms.

    Args:
        queries: ℓ, the queries in a round; fractions are allowed.
        threshold: A, the value at which the detector shiryaev-roberts alarms. Default: T.
        before: θ0, the mean before a change. Default: the running average of the arm's rewards.
        after: The only candidate for the mean after a change. Default: 0.05, 0.10, ..., 0.95, without θ0.
        index: The kind of bound; "ucb" is mean + √(2·ln t/pulls).

    Source: The detect-and-react scheme of Yu and Mannor, 2009. The pairing is our choice.
    Assumes: A few changes, and queries.
    Applies to: Environments that allow queries.
    Costs: K a round.
    Checked against: Its rule at each step, and the run lengths that the source quotes.
    """

    name = "sr-ucb"
    bibtex = cite("yu2009piecewise")

    def __init__(
        self,
        problem: Problem,
        queries: Positive = 1.0,
        threshold: Odds | None = None,
        before: Fraction | None = None,
        after: Fraction | None = None,
        index: Index = "ucb",
    ) -> None:
        if problem.max_queries == 0:
            raise Unsuitable("needs an environment that allows queries")
        detector = ShiryaevRoberts(problem, threshold, before, after)
        base = partial(Ucb, index=index, width=2**0.5, clock="rounds")
        super().__init__(problem, base, lambda _: detector, exploration=0, queries=queries)
        self.threshold = detector.threshold
