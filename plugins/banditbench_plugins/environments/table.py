"""A user's own rewards, played again."""

import math
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator

from banditbench import About, Count, Environment, Fit, Flags, History, Problem
from banditbench_plugins.environments.logged import LoggedRewards
from banditbench_plugins.environments.resampled import ResampledRows
from banditbench_plugins.fits import shortlists
from banditbench_plugins.papers import cite

_SHORTEST_HALF = 100  # rows
_EXAMPLE = np.arange(30_000.0).reshape(-1, 3) ** 2 % 7 / 6


class Replay(Environment):
    """Rewards that were really seen, of any sign and size: a table of every arm's, or a log of one arm in each row.

    A table's run is made of blocks of rows, each taken from up to one block's length earlier or later. That keeps
    trends, and each arm's expected total. A gap makes its arm unavailable. In a log, a pull draws one of that arm's
    logged rewards near that round, and regret is in the means of those. Policies are told the range of the rewards
    and, unless they lie in [0, 1], their deviation.

    Args:
        values: A file, a file for each arm, an array or a DataFrame. The horizon defaults to its rows.
        columns: The titles of `time`, and for a long table or a log of `arm` and `reward`. Default: as the titles
            and the cells suggest.
        period: Average each arm's rewards within periods of this length, such as "1h". Default: rows stay apart.
        resample: "local" varies the runs as above; "none" replays the one history.
        against: Regret is against the "best-arm" over all rounds, in hindsight, or against the best of "each-round".
        block: The rows in a table's block, or the logged rewards that a pull draws from. Default: the cube root of
            the rows; in a log, the number that best predicts each of the arm's rewards from the others.
        first_row: The row that round 1 plays, to hold out those before it.

    Source: The local block bootstrap of Paparoditis and Politis, 2002. Regret against the best arm is Equation 2 of
        Yu and Mannor's slides, 2009.
    Checked against: Regrets by hand, and each arm's expected total.
    """

    name = "table"
    bibtex = cite("paparoditis2002local")
    compiled = True
    gives_way = True
    has_lucky_ties = True
    examples: ClassVar[tuple[dict[str, Any], ...]] = (
        {"values": _EXAMPLE},
        {"values": np.where((_EXAMPLE == 0) & (np.arange(3) > 0), np.nan, _EXAMPLE - 2), "against": "each-round"},
        {"values": History("ab", _EXAMPLE[:, 0], np.arange(10_000) // 3 % 2)},
    )

    def __init__(
        self,
        horizon: int,
        values: History,
        columns: dict[str, Any] | None = None,
        period: str | None = None,
        resample: Literal["local", "none"] = "local",
        against: Literal["best-arm", "each-round"] = "best-arm",
        block: Count | None = None,
        first_row: Count = 1,
    ) -> None:
        if first_row > len(values):
            raise ValueError(f"first_row: the table has only {len(values):,} rows")
        if first_row - 1 + horizon > len(values):
            raise ValueError(
                f"{horizon:,} rounds from row {first_row:,} need more than the table's {len(values):,} rows; "
                "leave `horizon` out to play them all"
            )
        if block and resample == "none":
            raise ValueError('block: it applies only to resample = "local"')
        rows = slice(first_row - 1, first_row - 1 + horizon)
        part = History(values.arm_names, values.rewards[rows], None if values.played is None else values.played[rows])
        kind = ResampledRows if values.played is None else LoggedRewards
        self.rewards: ResampledRows | LoggedRewards = kind(part, block, resample == "local")
        self.available = np.ones(values.arms, bool) if np.isnan(part.rewards).any() else None
        self.ranking = self.rewards.arms_from_best()
        self.each_round, self.best = against == "each-round", 0
        self.problem = Problem(arms=values.arms, horizon=horizon, available=self.available, **_declared(part))
        played = "" if horizon == len(values) else f", of which {first_row:,} to {rows.stop:,} are played"
        self.about = About(
            summary=_summary_of(values) + played,
            arm_names=values.arm_names,
            notice=self.rewards.bias(),
            # A table that is replayed as it was is the whole truth about itself.
            doubt="" if values.played is None and resample == "none" else part.why_too_thin(),
        )

    def advance(self, t: int, rng: Generator) -> None:
        self.rewards.advance(t, rng)
        if self.available is not None:
            for arm in range(len(self.available)):
                self.available[arm] = not np.isnan(self.rewards.mean(arm))
        self.best = self.best_of_round() if self.each_round else self.best_in_hindsight()

    def reward(self, arm: int, rng: Generator) -> float:
        return self.rewards.draw(arm, rng)

    def regret(self, arm: int, reward: float) -> float:
        return self.rewards.mean(self.best) - self.rewards.mean(arm)

    def best_arm(self) -> int:
        return self.best

    def best_of_round(self) -> int:
        best, highest = 0, -np.inf
        for arm in self.ranking:
            if self.rewards.mean(arm) > highest:
                best, highest = arm, self.rewards.mean(arm)
        return int(best)

    def best_in_hindsight(self) -> int:
        """The best arm or, where that has a gap, the next best."""
        place = 0
        while self.available is not None and not self.available[self.ranking[place]]:
            place += 1
        return int(self.ranking[place])

    @classmethod
    def natural_horizon(cls, parameters: dict[str, Any]) -> int:
        return max(1, int(len(parameters["values"]) - parameters.get("first_row", 1) + 1))

    @classmethod
    def fit_to(cls, history: History, seen: Flags) -> list[Fit]:
        parts: dict[str, dict[str, int]] = {"replay": {}}
        if history.played is None and (half := len(history) // 2) >= _SHORTEST_HALF:
            # Runs of one history cannot show how a ranking changes from one period to the next, but its halves can.
            parts["first-half"] = {"horizon": half}
            parts["second-half"] = {"first_row": half + 1, "horizon": len(history) - half}
        summary, policies = "the rewards themselves, resampled in time", shortlists.CHANGING
        return [
            Fit(name=name, summary=summary, parameters={"values": history, **rows}, policies=policies)
            for name, rows in parts.items()
        ]


def _summary_of(history: History) -> str:
    names = ", ".join(history.arm_names[:10]) + (", ..." if history.arms > 10 else "")
    rows = f"{len(history):,} rows" if history.played is None else f"a log of {len(history):,} rows"
    gaps = int(np.isnan(history.rewards).sum())
    return f"{history.arms:,} arms ({names}), {rows}" + (f" with {gaps:,} gap{'s' if gaps > 1 else ''}" if gaps else "")


def _declared(history: History) -> dict[str, Any]:
    """What a Problem says of the rewards: what their owner would know before deploying a policy."""
    rewards = history.rewards
    low, high = float(np.nanmin(rewards)), float(np.nanmax(rewards))
    if low >= 0 and high <= 1:
        return {}
    if history.played is None:
        by_arm = (column[~np.isnan(column)] for column in rewards.T)
        squares = sum(len(each) * each.var() for each in by_arm if len(each))
    else:
        means = np.bincount(history.played, rewards) / np.maximum(1, np.bincount(history.played))
        squares = ((rewards - means[history.played]) ** 2).sum()
    noise = math.sqrt(squares / np.count_nonzero(~np.isnan(rewards)))
    return {"reward_range": (low, high if high > low else low + 1), "noise": noise}
