"""What building each environment and each policy once shows, before any run is played."""

from dataclasses import dataclass, field
from typing import Any

from banditbench.api.history import About
from banditbench.model.pairs import Pair, Scenario
from banditbench.model.status import Status
from banditbench.model.variables import When


@dataclass(frozen=True, kw_only=True)
class Built:
    """What one environment or policy was like when built.

    Attributes:
        chosen: The values that it chose for the parameters that were left as None.
        state: A digest of its fields, and so of any data that it read. Built-ins need none.
        doubt: Why that digest may miss something, or "".
    """

    chosen: dict[str, Any] = field(default_factory=dict)
    state: str = ""
    doubt: str = ""


@dataclass(frozen=True, kw_only=True)
class PlannedScenario:
    """A scenario, and what its environment declared.

    Attributes:
        declared: The plain facts of its `Problem`, without the hints.
        offers: The conditions on result variables that it meets.
        failure: Why it could not be built, or "".
        is_refused: Whether that is the fault of its parameters, and so the user's to mend.
    """

    scenario: Scenario
    built: Built = field(default_factory=Built)
    declared: dict[str, Any] = field(default_factory=dict)
    about: About = field(default_factory=About)
    offers: frozenset[When] = frozenset({When.ALWAYS})
    failure: str = ""
    is_refused: bool = False

    @property
    def arms(self) -> int:
        return int(self.declared.get("arms", 1))


@dataclass(frozen=True, kw_only=True)
class PlannedPair:
    """A pair, and whether it is to be played.

    Attributes:
        told: The hints that its policy read.
        is_refused: Whether it failed by the fault of its parameters.
    """

    pair: Pair
    status: Status = Status.OK
    reason: str = ""
    built: Built = field(default_factory=Built)
    told: tuple[str, ...] = ()
    is_refused: bool = False


@dataclass(frozen=True)
class Survey:
    """Every scenario by its name, and every pair that the suite asks for."""

    scenarios: dict[str, PlannedScenario]
    pairs: list[PlannedPair]

    @property
    def playable(self) -> list[PlannedPair]:
        return [each for each in self.pairs if each.status is Status.OK]
