"""Types for a plugin's parameters. A suite's values are checked against them before any work."""

from typing import Annotated, TypeAlias

import numpy as np
from annotated_types import Ge, Gt, Le, Lt
from numpy.typing import NDArray

Positive: TypeAlias = Annotated[float, Gt(0)]
NonNegative: TypeAlias = Annotated[float, Ge(0)]
Probability: TypeAlias = Annotated[float, Ge(0), Le(1)]
Fraction: TypeAlias = Annotated[float, Gt(0), Lt(1)]
Count: TypeAlias = Annotated[int, Ge(1), Le(2**62)]
Whole: TypeAlias = Annotated[int, Ge(0), Le(2**62)]

Floats: TypeAlias = NDArray[np.float64]
# Rows of numbers in the suite, or the path of a CSV file. It arrives as a read-only 2-D array.
Table: TypeAlias = Annotated[Floats, "table"]
