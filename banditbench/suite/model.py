"""A suite file's content, with its keys and their types checked."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, Self

from annotated_types import Ge, Le
from pydantic import BaseModel, ConfigDict, TypeAdapter

from banditbench.engine.pair import Label
from banditbench.errors import InputError, located, spelled
from banditbench.suite.values import checked, respelled

Horizon = Annotated[int, Ge(1), Le(10**12)]
Runs = Annotated[int, Ge(1), Le(10**8)]
Seed = Annotated[int, Ge(0), Le(2**63 - 1)]
# Lists to cross, or a list of tables to take one at a time.
Sweep = dict[str, list[Any]] | list[dict[str, Any]]


class Section(BaseModel):
    """A table in a suite file. If it `passes_on` its other keys, they are a plugin's parameters."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    passes_on: ClassVar[bool] = False

    @classmethod
    def read(cls, table: Any) -> Self:
        if not isinstance(table, Mapping):
            raise InputError(f"should be a table of keys and values, not {table!r:.60}")
        own = {key: value for key, value in table.items() if not cls.passes_on or cls._owns(key)}
        values = {}
        for name, value in respelled(own, cls.model_fields, "key").items():
            with located(name):
                values[name] = checked(value, _adapter(cls, name))
        for name, field in cls.model_fields.items():
            if field.is_required() and name not in values:
                raise InputError(f"{name}: it is required")
        return cls.model_construct(**values, **{key: value for key, value in table.items() if key not in own})

    @classmethod
    def _owns(cls, key: str) -> bool:
        try:
            return bool(spelled(key, cls.model_fields, "key"))
        except InputError:
            return False

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


@cache
def _adapter(section: type[Section], name: str) -> TypeAdapter[Any]:
    return TypeAdapter(section.model_fields[name].rebuild_annotation())


class PolicySection(Section):
    passes_on = True
    name: str
    sweep: Sweep = {}
    scenarios: list[str] = ["*"]


class ScenarioSection(Section):
    passes_on = True
    name: str | None = None
    environment: str | None = None
    like: str | None = None
    labels: dict[str, Label] = {}
    horizon: Horizon | None = None
    runs: Runs | None = None
    sweep: Sweep = {}


class Suite(Section):
    title: str = ""
    description: str = ""
    horizon: Horizon = 10_000
    runs: Runs = 100
    seed: Seed = 0
    checkpoints: Annotated[int, Ge(1), Le(10**6)] | None = None
    plugins: list[str] = []
    policies: list[Any] = []
    scenarios: list[Any]
