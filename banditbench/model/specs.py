"""The claims and the figures that a suite asks for. They are stored with the results, and met from those."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from annotated_types import Ge, Le

from banditbench.api.errors import InputError, located
from banditbench.api.parameters import Count, NonNegative, Positive
from banditbench.model.labels import select
from banditbench.model.names import proper_name, unknown
from banditbench.model.section import Section
from banditbench.model.variables import DEFAULT_METRIC

Names = str | list[str]
Range = tuple[float, float]


class ClaimKind(StrEnum):
    """Each is called after the key that makes a claim one of its kind."""

    BEATS = "beats"
    RATIO_TO = "ratio_to"
    EQUALS = "equals"
    EXPONENT = "exponent"
    GROWTH = "growth"
    RISES_WITH = "rises_with"
    BETWEEN = "between"  # only alone: it also goes with `ratio_to`


class FigureSpec(Section):
    noun: ClassVar[str] = "figure"
    kind: Literal["regret", "best-arm", "sweep", "heatmap", "profile", "distribution", "arms", "cost", "run"] = "regret"
    name: str = ""
    title: str = ""
    scenarios: Names = "*"
    policies: Names = "*"
    panels: str | None = None
    rows: str | None = None
    x: str | None = None
    y: str | None = None
    metric: str = DEFAULT_METRIC
    log: bool = False
    logx: bool = False
    width: Annotated[float, Ge(1.5), Le(100)] | None = None
    highlight: Names = []  # noqa: RUF012

    @property
    def coordinates(self) -> list[str]:
        return [name for name in (self.x, self.y, self.panels, self.rows) if name is not None]

    def resolved(self, runs: Mapping[str, int], policies: Sequence[str]) -> Self:
        """Itself, once its patterns are known to match."""
        select(list(runs), self.scenarios, "scenario")
        select(policies, self.policies, "policy")
        select(policies, self.highlight, "policy")
        self.require_axes()
        return self

    def require_axes(self) -> None:
        for key in {"sweep": "x", "heatmap": "xy"}.get(self.kind, ""):
            if getattr(self, key) is None:
                raise InputError(f"{key}: it is required in a {self.kind} figure, as the coordinate to draw along")


class ClaimSpec(Section):
    noun: ClassVar[str] = "claim"
    text: str
    source: str = ""
    policy: Names
    scenarios: Names = "*"
    metric: str = DEFAULT_METRIC
    beats: Names | dict[str, Positive] | None = None
    by: Positive = 1
    pooled: bool = False
    ratio_to: Names | None = None
    between: Range | None = None
    trifle: dict[str, Positive] = {}  # noqa: RUF012
    equals: float | dict[str, float] | None = None
    tolerance: NonNegative = 0
    spread: NonNegative | dict[str, NonNegative] = 0
    runs: Count = 100
    same_runs: bool | dict[str, Count] = False
    exponent: Range | None = None
    growth: Literal["logarithmic", "power", "exponential", "bounded"] | None = None
    along: str = "t"
    rises_with: str | None = None

    @property
    def kind(self) -> ClaimKind:
        others = [kind for kind in ClaimKind if kind is not ClaimKind.BETWEEN]
        given = [kind for kind in others if getattr(self, kind) is not None]
        if len(given) > 1 or not (given or self.between):
            raise InputError(f"give exactly one of {', '.join(others)}, or `between` alone")
        return given[0] if given else ClaimKind.BETWEEN

    @property
    def coordinates(self) -> list[str]:
        return [name for name in (self.along, self.rises_with) if name is not None]

    def resolved(self, runs: Mapping[str, int], policies: Sequence[str]) -> Self:
        """With each pattern replaced by its names, so that results which lack one cannot support the claim."""
        self._check_keys()
        scenarios = list(runs)
        changes: dict[str, Any] = {"policy": select(policies, self.policy, "policy")}
        values = next((each for each in (self.beats, self.equals) if isinstance(each, dict)), None)
        changes["scenarios"] = select(scenarios, self.scenarios, "scenario")
        tables = (each for each in (values, self.spread, self.same_runs) if isinstance(each, dict))
        for name in (name for table in tables for name in table):
            if name not in scenarios:
                raise unknown("scenario", name, scenarios)
        if values is not None:
            changes["scenarios"] = select([name for name in scenarios if name in values], self.scenarios, "scenario")
        if self.same_runs:
            stated = self.same_runs if isinstance(self.same_runs, dict) else {}
            changes["same_runs"] = {name: stated.get(name, runs[name]) for name in changes["scenarios"]}
        for key in ("beats", "ratio_to"):
            if isinstance(rivals := getattr(self, key), str | list):
                changes[key] = select([each for each in policies if each not in changes["policy"]], rivals, "rival")
        if self.trifle:
            changes["trifle"] = {
                name: share for pattern, share in self.trifle.items() for name in select(policies, pattern, "policy")
            }
        return self.model_copy(update=changes)

    def renamed(self, scenarios: Mapping[str, str], policies: Mapping[str, str]) -> Self:
        """A resolved claim, under other names of its scenarios and policies."""
        changes: dict[str, Any] = {}
        for key, value in self.given().items():
            if isinstance(value, dict):
                names = policies if key == "trifle" else scenarios
                changes[key] = {names.get(name, name): each for name, each in value.items()}
            elif isinstance(value, list):
                changes[key] = [(scenarios if key == "scenarios" else policies).get(name, name) for name in value]
        return self.model_copy(update=changes)

    def _check_keys(self) -> None:
        belongs = {
            "by": [ClaimKind.BEATS],
            "pooled": [ClaimKind.BEATS],
            "between": [ClaimKind.BETWEEN, ClaimKind.RATIO_TO],
            "trifle": [ClaimKind.RATIO_TO, ClaimKind.BEATS],
            "tolerance": [ClaimKind.EQUALS],
            "spread": [ClaimKind.EQUALS],
            "runs": [ClaimKind.EQUALS],
            "along": [ClaimKind.EXPONENT, ClaimKind.GROWTH],
        }
        for key, kinds in belongs.items():
            if key in self.model_fields_set and self.kind not in kinds:
                raise InputError(f"{key}: it goes with `{kinds[-1]}`, not with `{self.kind}`")
        if self.trifle and isinstance(self.beats, dict):
            raise InputError("trifle: it goes with rivals that are played, not with published numbers")
        if self.kind is ClaimKind.RATIO_TO and self.between is None:
            raise InputError("between: it is required with `ratio_to`")
        for key in ("between", "exponent"):
            if (limits := getattr(self, key)) and limits[0] > limits[1]:
                raise InputError(f"{key}: its first number should not be above its second")


Spec = TypeVar("Spec", ClaimSpec, FigureSpec)


def read_specs(kind: type[Spec], tables: list[Any], runs: Mapping[str, int], policies: list[str]) -> list[Spec]:
    """A suite's claims or figures, checked against its scenarios, which `runs` has, and its policies."""
    specs = []
    for position, table in enumerate(tables, 1):
        with located(f"{kind.noun} {position}"):
            specs.append(kind.read(table).resolved(runs, policies))
    return specs


def check_names(specs: Sequence[ClaimSpec | FigureSpec], metrics: list[str], coordinates: list[str]) -> None:
    """Refuse a spec that names a metric or a coordinate which the result will not have."""
    for position, spec in enumerate(specs, 1):
        with located(f"{spec.noun} {position}"):
            proper_name(spec.metric, metrics, "metric")
            for name in spec.coordinates:
                proper_name(name, [*coordinates, "t"], "coordinate")
