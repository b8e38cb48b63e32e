"""A suite file's content, with its keys and their types checked."""

from typing import Annotated, Any

from annotated_types import Ge, Le

from banditbench.api.parameters import Fraction, Whole
from banditbench.model.pairs import LabelValue
from banditbench.model.section import Section

Horizon = Annotated[int, Ge(1), Le(10**12)]
Runs = Annotated[int, Ge(1), Le(10**8)]
Seed = Annotated[int, Ge(0), Le(2**63 - 1)]
# Lists to cross, or a list of tables to take one at a time.
Sweep = dict[str, list[Any]] | list[dict[str, Any]]


class PolicySection(Section):
    passes_on = True
    name: str
    sweep: Sweep = {}
    scenarios: str | list[str] = ["*"]


class ScenarioSection(Section):
    passes_on = True
    name: str | None = None
    environment: str | None = None
    like: str | list[str] | None = None
    labels: dict[str, LabelValue] = {}
    horizon: Horizon | None = None
    runs: Runs | None = None
    sweep: Sweep = {}


class Suite(Section):
    title: str = ""
    description: str = ""
    doubt: str = ""
    bibtex: str = ""
    horizon: Horizon = 10_000
    runs: Runs = 100
    precision: Fraction | None = None
    most_runs: Runs = 25_600
    tune: bool = False
    tuning: dict[str, Any] = {}
    seed: Seed = 0
    checkpoints: Annotated[int, Ge(1), Le(10**6)] | None = None
    plugins: list[str] = []
    policies: list[Any] = []
    scenarios: list[Any]
    trace: list[Whole] = []
    figures: list[Any] = []
    claims: list[Any] = []
