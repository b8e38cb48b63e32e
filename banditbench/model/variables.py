"""The one table of result variables. The recorder, the dataset, the analysis and docs/results.md all follow it."""

import math
from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import Any

DEFAULT_METRIC = "final_regret"
COST = "cost_per_step"  # (regret + the price of queries) / horizon; it is not stored

PER_SCENARIO, PER_POLICY = ("scenario",), ("policy",)
PER_PAIR = ("scenario", "policy")
PER_RUN = (*PER_PAIR, "run")
DISPLAY_NAMES = {"scenario": "scenario_label", "policy": "policy_label"}  # coordinates, if any has one
PER_ROUND = (*PER_PAIR, "traced_run", "round")


class Content(Enum):
    """A variable's type in a result, what it holds where it has no value, and its type while it is recorded."""

    REAL = ("float64", math.nan, "float64")
    COUNT = ("float64", math.nan, "int64")
    LEAN_COUNT = ("float32", math.nan, "int64")
    ARM = ("int32", -1, "int64")
    FLAG = ("int8", 0, "bool")
    TEXT = ("object", "", "object")

    def __init__(self, dtype: str, blank: Any, recorded_dtype: str) -> None:
        self.dtype, self.blank, self.recorded_dtype = dtype, blank, recorded_dtype


class Better(StrEnum):
    LOWER = "lower"
    HIGHER = "higher"

    @property
    def sign(self) -> int:
        """The factor that turns a value into one of which less is better."""
        return -1 if self is Better.HIGHER else 1


class When(StrEnum):
    """What must hold for a variable to exist."""

    ALWAYS = ""
    QUERIES = "the environment allows queries"
    CHANGES = "the environment has change points"
    BEST_ARM = "the environment names its best arm"
    TUNED = "a policy was tuned"


@dataclass(frozen=True)
class Variable:
    """`meaning` is its `long_name` in the file, and `detail` is for the docs."""

    name: str
    dimensions: tuple[str, ...]
    meaning: str
    detail: str = ""
    content: Content = Content.REAL
    better: Better | None = None
    when: When = When.ALWAYS

    @property
    def attributes(self) -> dict[str, str]:
        """In the file."""
        return {name: str(value) for name, value in {"long_name": self.meaning, "better": self.better}.items() if value}

    @property
    def is_traced(self) -> bool:
        return "traced_run" in self.dimensions

    @property
    def is_recorded(self) -> bool:
        """Whether the loop fills it, as opposed to the plan."""
        return self.is_traced or "run" in self.dimensions


_TABLE = (
    Variable("regret", (*PER_RUN, "t"), "cumulative regret", "At the checkpoints", better=Better.LOWER),
    Variable(
        "best_arm_plays",
        (*PER_RUN, "t"),
        "rounds so far in which a best arm was played",
        "At the checkpoints. From 1.1",
        content=Content.LEAN_COUNT,
        when=When.BEST_ARM,
    ),
    Variable("pulls", (*PER_RUN, "arm"), "times that the arm was played", content=Content.COUNT),
    Variable("final_regret", PER_RUN, "regret at the horizon", better=Better.LOWER),
    Variable("total_reward", PER_RUN, "total reward", better=Better.HIGHER),
    Variable("queries", PER_RUN, "queries made", content=Content.COUNT, when=When.QUERIES),
    Variable(
        "query_cost",
        PER_RUN,
        "total price of the queries",
        "It is not part of the regret",
        when=When.QUERIES,
    ),
    Variable("alarms", PER_RUN, "changes declared", content=Content.COUNT, when=When.CHANGES),
    Variable(
        "false_alarms",
        PER_RUN,
        "alarms other than the first after a change",
        content=Content.COUNT,
        better=Better.LOWER,
        when=When.CHANGES,
    ),
    Variable(
        "missed_changes",
        PER_RUN,
        "changes with no alarm before the next change or the horizon",
        "From 1.1",
        content=Content.COUNT,
        better=Better.LOWER,
        when=When.CHANGES,
    ),
    Variable(
        "detection_delay",
        PER_RUN,
        "mean rounds from a change to its first alarm",
        "0 for an alarm in the change's first round, and NaN without one",
        better=Better.LOWER,
        when=When.CHANGES,
    ),
    Variable("trace_arm", PER_ROUND, "the arm played, or -1", content=Content.ARM),
    Variable("trace_best_arm", PER_ROUND, "the arm without regret, or -1", content=Content.ARM),
    Variable("trace_reward", PER_ROUND, "the reward earned"),
    Variable("trace_alarm", PER_ROUND, "whether the policy declared a change", content=Content.FLAG),
    Variable("trace_change", PER_ROUND, "whether a change began", content=Content.FLAG),
    Variable(
        "trace_queried", (*PER_ROUND, "arm"), "whether the arm was queried", content=Content.FLAG, when=When.QUERIES
    ),
    Variable("status", PER_PAIR, "ok, skipped or failed", content=Content.TEXT),
    Variable("reason", PER_PAIR, "why the pair was skipped or failed, or was not compiled", content=Content.TEXT),
    Variable("engine", PER_PAIR, "compiled or interpreted", content=Content.TEXT),
    Variable("told", PER_PAIR, "hints that the policy read", content=Content.TEXT),
    Variable("caution", PER_PAIR, "why the pair's runs may not be independent", "From 1.1", content=Content.TEXT),
    Variable("parameters", PER_PAIR, "the policy's resolved parameters, as JSON", content=Content.TEXT),
    Variable(
        "tuning",
        PER_PAIR,
        "how the policy was tuned and what was chosen, as JSON",
        "Empty if it was not. From 1.1",
        content=Content.TEXT,
        when=When.TUNED,
    ),
    Variable("seconds", PER_PAIR, "CPU time of the simulation", "With the drawing of rewards, and without compiling"),
    Variable(
        "scenario_parameters",
        PER_SCENARIO,
        "the environment's resolved parameters, as JSON",
        "With any `delay` and `batch`. [Large tables](data.md#in-the-result) are only named",
        content=Content.TEXT,
    ),
    Variable(
        "scenario_defaults",
        PER_SCENARIO,
        "the environment's parameters that the suite did not give",
        content=Content.TEXT,
    ),
    Variable(
        "scenario_problem",
        PER_SCENARIO,
        "what the environment declared to every policy, as JSON",
        "Such as `noise` and `reward_range`. From 1.1",
        content=Content.TEXT,
    ),
    Variable(
        "scenario_summary",
        PER_SCENARIO,
        "what was made of the tables that came from outside the suite",
        "From 1.1",
        content=Content.TEXT,
    ),
    Variable("scenario_notice", PER_SCENARIO, "what could mislead in the scenario", "From 1.1", content=Content.TEXT),
    Variable("scenario_doubt", PER_SCENARIO, "why no policy is called best there", "From 1.1", content=Content.TEXT),
    Variable(
        "scenario_bibtex",
        PER_SCENARIO,
        "the works to cite for its environment and data",
        "From 1.1",
        content=Content.TEXT,
    ),
    Variable("policy_bibtex", PER_POLICY, "the works to cite for the policy", "From 1.1", content=Content.TEXT),
    Variable("scenario_code", PER_SCENARIO, "digest of the environment's code", content=Content.TEXT),
    Variable("policy_code", PER_POLICY, "digest of the policy's code", content=Content.TEXT),
)
VARIABLES = {variable.name: variable for variable in _TABLE}
RECORDED = tuple(variable for variable in _TABLE if variable.is_recorded)

# No label may take the name of a variable, a fixed coordinate, or a part of an analysis's answer.
RESERVED = {
    *VARIABLES,
    *DISPLAY_NAMES.values(),
    *(dimension for variable in _TABLE for dimension in variable.dimensions),
    *(
        "environment",
        "horizon",
        "algorithm",
        "oracle",
        "seed",
        "seed_run",
        COST,
        "marked",
        "printed",
        "abscissa",
        "arm_name",
    ),
    *("mean", "low", "high", "runs", "rank", "best", "share", "ratio", "difference", "exponent", "law", "agreement"),
}


def variable_named(name: object) -> Variable:
    """A row of the table. Any other name is a number for each run, such as a plugin's own metric."""
    return VARIABLES.get(str(name)) or Variable(str(name), PER_RUN, "", better=Better.LOWER if name == COST else None)
