"""Types for a plugin's parameters. A suite's values are checked against them before any work."""

import math
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np
from annotated_types import Ge, Gt, Le, Lt
from numpy.typing import NDArray

from banditbench.api.errors import InputError

Positive: TypeAlias = Annotated[float, Gt(0)]
NonNegative: TypeAlias = Annotated[float, Ge(0)]
Probability: TypeAlias = Annotated[float, Ge(0), Le(1)]
Fraction: TypeAlias = Annotated[float, Gt(0), Lt(1)]
Count: TypeAlias = Annotated[int, Ge(1), Le(2**62)]
Whole: TypeAlias = Annotated[int, Ge(0), Le(2**62)]

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.int64]
# Rows of numbers in the suite, or the path of a CSV file. It arrives as a read-only 2-D array.
Table: TypeAlias = Annotated[Floats, "table"]


@dataclass(frozen=True)
class Tune:
    """The range in which a search looks for a parameter's value: `Annotated[float, Tune(0.001, 1, log=True)]`.

    It does not limit the values that may be given.

    Attributes:
        log: Search evenly in the logarithm. Inside (0, 1) that is the logarithm of the odds, which resolves
            a discount near 1 as finely as a rate near 0.
        step: Try only multiples of this. It is 1 for a parameter whose type is `int`.
    """

    low: float
    high: float
    log: bool = False
    step: int | None = None

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise InputError(f"a range should go from a lower number to a higher, not from {self.low} to {self.high}")
        if self.log and self.low <= 0:
            raise InputError(f"a logarithmic range should start above 0, not at {self.low}")
        if self.step is not None and self.step <= 0:
            raise InputError(f"a range's step should be above 0, not {self.step}")
        if self.step is not None and math.ceil(self.low / self.step) * self.step > self.high:
            raise InputError(f"the range from {self.low} to {self.high} holds no multiple of {self.step}")
