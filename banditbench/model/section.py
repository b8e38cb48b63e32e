"""A table in a suite file, read with errors that name the key and the cause."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, TypeAdapter

from banditbench.api.errors import InputError, located
from banditbench.model.checking import checked
from banditbench.model.names import matching, with_proper_keys


class Section(BaseModel):
    """A table in a suite file. If it `passes_on` its other keys, they are a plugin's parameters."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    passes_on: ClassVar[bool] = False

    @classmethod
    def read(cls, table: Any) -> Self:
        if not isinstance(table, Mapping):
            raise InputError(f"should be a table of keys and values, not {table!r:.60}")
        own = {key: value for key, value in table.items() if not cls.passes_on or matching(str(key), cls.model_fields)}
        values = {}
        for name, value in with_proper_keys(own, cls.model_fields, "key").items():
            with located(name):
                values[name] = checked(value, _adapter(cls, name))
        for name, field in cls.model_fields.items():
            if field.is_required() and name not in values:
                raise InputError(f"{name}: it is required")
        return cls.model_construct(**values, **{key: value for key, value in table.items() if key not in own})

    def given(self) -> dict[str, Any]:
        """The table that this was read from, under the proper names of its keys."""
        return {name: value for name, value in self if name in self.model_fields_set}

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


@cache
def _adapter(section: type[Section], name: str) -> TypeAdapter[Any]:
    return TypeAdapter(section.model_fields[name].rebuild_annotation())
