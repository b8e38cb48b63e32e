"""What playing a block of runs can end in."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditbench.model.status import Engine
from banditbench.provenance.inputs import Input


@dataclass(frozen=True, kw_only=True)
class Block:
    """The results of some runs of one pair.

    Attributes:
        arrays: For each result variable, an array with a row for each run.
        note: Why a class that asked to be compiled was not, or "".
        caution: Why the runs may mislead, or "".
        inputs: What the plugins were seen to read, each with its digest at the time.
        doubt: Why the runs may depend on more than that, or "".
    """

    runs: range
    arrays: dict[str, NDArray[Any]]
    seconds: float
    engine: Engine
    note: str = ""
    caution: str = ""
    inputs: dict[Input, str] = field(default_factory=dict)
    doubt: str = ""


def joined(blocks: list[Block], variable: str) -> NDArray[Any]:
    """A variable's values in the order of the runs, so that a sum does not depend on which block came first."""
    return np.concatenate([each.arrays[variable] for each in sorted(blocks, key=lambda each: each.runs.start)])


@dataclass(frozen=True)
class Failure:
    run: int
    round: int
    cause: str

    def __str__(self) -> str:
        return f"run {self.run}, round {self.round}: {self.cause}"


class Crash(Failure):
    """The process that played it died."""


class Unexplained(Failure):
    """Machine code raised. Only the interpreter can say why, or whether Python would have."""
