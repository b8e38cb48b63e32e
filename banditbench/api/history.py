"""A user's own rewards, and what an environment makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from banditbench.api.parameters import Floats, Ints

_FEWEST = 10  # rows, or outcomes of the rarer kind, for each arm on average


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """Rewards that were really seen, earliest first. As a parameter's type, it makes a suite read the user's table.

    The plugin's parameters `columns` and `period`, if it has them, say how that is read.

    Attributes:
        rewards: In a table, a row for each time and a column for each arm, with NaN for a gap. In a log, a reward
            for each row.
        played: In a log, the arm of each row. None in a table.
    """

    arm_names: Sequence[str]
    rewards: Floats
    played: Ints | None = None

    def __post_init__(self) -> None:
        for array in (self.rewards, self.played):
            if array is not None:
                array.flags.writeable = False  # so that runs share it

    def __len__(self) -> int:
        return len(self.rewards)

    def __repr__(self) -> str:
        return f"History({len(self)} rows of {self.arms} arms)"

    @property
    def arms(self) -> int:
        return len(self.arm_names)

    def why_too_thin(self) -> str:
        """Why so few rewards cannot show which arm is better, or ""."""
        low, high, needed = np.nanmin(self.rewards), np.nanmax(self.rewards), _FEWEST * self.arms
        seen, lows, highs = (
            int(each.sum()) for each in (~np.isnan(self.rewards), self.rewards == low, self.rewards == high)
        )
        if seen < needed:
            found = f"{seen:,} rewards"
        elif low < high and seen - max(lows, highs) < needed and max(lows, highs) > seen / 2:
            found = f"{seen - max(lows, highs):,} rewards other than {low if lows > highs else high:g}"
        else:
            return ""
        return f"the data are too thin: {found} for {self.arms:,} arms, which take at least {needed:,}"


@dataclass(frozen=True, kw_only=True)
class About:
    """What an environment tells the reader of its results. Policies see none of it.

    Attributes:
        summary: What it made of its tables, such as "8 arms, 2 segments".
        arm_names: They become the coordinate `arm_name`.
        notice: What could mislead.
        doubt: Why no policy can be called the best here.
    """

    summary: str = ""
    arm_names: Sequence[str] = ()
    notice: str = ""
    doubt: str = ""


@dataclass(frozen=True, kw_only=True)
class Fit:
    """A model of a history, as `Environment.fit_to` offers it.

    Attributes:
        name: The model's, which its scenario takes too.
        summary: What it found, in a few words.
        parameters: The environment's, for that world. None if it found nothing that a simpler model lacks.
        predictions: The expected reward of each row of a log, given its arm and the rows before it. None for a
            replay, which is no model, and is used only if none fits.
        policies: Those worth trying there.
        objection: Why its world is unlike the data, however well it predicts their means.
    """

    name: str
    summary: str
    parameters: dict[str, Any] | None
    predictions: Floats | None = None
    policies: Sequence[str] = ()
    objection: str = ""
