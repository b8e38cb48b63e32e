"""The claims and the figures that a suite asks for. They are stored with the results, and met from those."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from banditbench.api.parameters import NonNegative, Positive
from banditbench.errors import InputError, located, spelled, unknown
from banditbench.suite.section import Section
from banditbench.suite.spelling import select

Names = str | list[str]
Range = tuple[float, float]
_CLAIM_KINDS = ("beats", "ratio_to", "equals", "exponent", "growth", "rises_with")


class Figure(Section):
    kind: Literal["regret", "sweep", "arms", "cost", "run"] = "regret"
    name: str = ""
    title: str = ""
    scenarios: Names = "*"
    policies: Names = "*"
    panels: str | None = None
    rows: str | None = None
    x: str | None = None
    metric: str = "final_regret"
    log: bool = False


class Claim(Section):
    text: str
    policy: Names
    scenarios: Names = "*"
    metric: str = "final_regret"
    beats: Names | dict[str, Positive] | None = None
    by: Positive = 1
    pooled: bool = False
    ratio_to: Names | None = None
    between: Range | None = None
    equals: float | dict[str, float] | None = None
    tolerance: NonNegative = 0
    spread: NonNegative | dict[str, NonNegative] = 0
    exponent: Range | None = None
    growth: Literal["logarithmic", "power", "exponential"] | None = None
    along: str = "t"
    rises_with: str | None = None

    @property
    def kind(self) -> str:
        kinds = [kind for kind in _CLAIM_KINDS if getattr(self, kind) is not None]
        if len(kinds) > 1 or not (kinds or self.between):
            raise InputError(f"give exactly one of {', '.join(_CLAIM_KINDS)}, or `between` alone")
        return kinds[0] if kinds else "between"

    def resolved(self, scenarios: Sequence[str], policies: Sequence[str]) -> Self:
        """With each pattern replaced by its names, so that results which lack one cannot support the claim."""
        self._check_keys()
        changes: dict[str, Any] = {"policy": select(policies, self.policy, "policy")}
        values = next((each for each in (self.beats, self.equals) if isinstance(each, dict)), None)
        changes["scenarios"] = select(scenarios, self.scenarios, "scenario")
        for name in (*(values or ()), *(self.spread if isinstance(self.spread, dict) else ())):
            if name not in scenarios:
                raise unknown("scenario", name, scenarios)
        if values is not None:
            changes["scenarios"] = select([name for name in scenarios if name in values], self.scenarios, "scenario")
        for key in ("beats", "ratio_to"):
            if isinstance(rivals := getattr(self, key), str | list):
                changes[key] = select([each for each in policies if each not in changes["policy"]], rivals, "rival")
        return self.model_copy(update=changes)

    def _check_keys(self) -> None:
        belongs = {
            "by": ["beats"],
            "pooled": ["beats"],
            "between": ["between", "ratio_to"],
            "tolerance": ["equals"],
            "spread": ["equals"],
            "along": ["exponent", "growth"],
        }
        for key, kinds in belongs.items():
            if key in self.model_fields_set and self.kind not in kinds:
                raise InputError(f"{key}: it goes with `{kinds[-1]}`, not with `{self.kind}`")
        if self.kind == "ratio_to" and self.between is None:
            raise InputError("between: it is required with `ratio_to`")
        for key in ("between", "exponent"):
            if (limits := getattr(self, key)) and limits[0] > limits[1]:
                raise InputError(f"{key}: its first number should not be above its second")


def resolved_requests(
    claims: list[Any], figures: list[Any], scenarios: list[str], policies: list[str]
) -> dict[str, Any]:
    """A suite's claims and figures, checked against its scenarios and policies."""
    checked: dict[str, list[Any]] = {"claims": [], "figures": []}
    for position, table in enumerate(claims, 1):
        with located(f"claim {position}"):
            checked["claims"].append(Claim.read(table).resolved(scenarios, policies).given())
    for position, table in enumerate(figures, 1):
        with located(f"figure {position}"):
            figure = Figure.read(table)
            select(scenarios, figure.scenarios, "scenario")
            select(policies, figure.policies, "policy")
            if figure.kind == "sweep" and figure.x is None:
                raise InputError("x: it is required in a sweep figure")
            checked["figures"].append(figure.given())
    return checked


def check_names(claims: list[Any], figures: list[Any], metrics: list[str], coordinates: list[str]) -> None:
    """Refuse a request for a metric or a coordinate that the result will not have."""
    for kind, tables in {"claim": claims, "figure": figures}.items():
        for position, table in enumerate(tables, 1):
            with located(f"{kind} {position}"):
                spelled(table.get("metric", metrics[0]), metrics, "metric")
                for key in table.keys() & {"along", "rises_with", "x", "panels", "rows"}:
                    spelled(table[key], [*coordinates, "t"], "coordinate")
