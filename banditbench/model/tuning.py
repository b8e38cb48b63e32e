"""What a suite asks of tuning, and what a result records of it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from annotated_types import Ge, Le

from banditbench.api.parameters import Tune
from banditbench.model.names import matching
from banditbench.model.section import Section
from banditbench.model.specs import Names
from banditbench.model.variables import COST


class TuningSection(Section):
    """A suite's `[tuning]`, which holds for every policy."""

    budget: Annotated[int, Ge(2), Le(100_000)] = 128
    runs: Annotated[int, Ge(1), Le(10**6)] = 32
    scenarios: Names = []  # noqa: RUF012
    metric: str = COST


def on_own_scenarios(tuning: Mapping[str, Any]) -> dict[str, Any]:
    """A suite's `[tuning]`, for another suite that lacks the scenarios which it holds out."""
    return {key: value for key, value in tuning.items() if not matching(key, ["scenarios"])}


@dataclass(frozen=True)
class Search:
    """The parameters of a policy that are to be tuned; a part's are called `part.parameter`.

    Attributes:
        each: Whether each scenario gets a setting of its own.
    """

    ranges: Mapping[str, Tune]
    each: bool = False


@dataclass(frozen=True, kw_only=True)
class Tuned:
    """How a pair's policy was tuned.

    Attributes:
        chosen: The values that won. It is empty if the policy's defaults did.
        scenarios: Those that it was tuned on.
        held_out: Whether those are other scenarios than the ones reported.
        budget: The settings that could be tried.
        runs: The runs that were played for it, in all.
        failed: The settings that could not play all of those scenarios.
    """

    chosen: dict[str, Any]
    ranges: dict[str, dict[str, Any]]
    each: bool
    scenarios: list[str]
    held_out: bool
    metric: str
    budget: int
    runs: int
    failed: int

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "Tuned":
        return cls(**json.loads(text))
