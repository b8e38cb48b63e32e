"""Whether two results come from the same code, though from other machines, folders or versions of Python."""

import dataclasses
import enum
import functools
import inspect
import os
from collections.abc import Iterator
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

from banditbench.provenance.bytecode import codes_in
from banditbench.provenance.digests import Digest
from banditbench.provenance.namespaces import used_globals
from banditbench.provenance.origins import Origin, goes_by_name, origin_of
from banditbench.provenance.reduction import own_members


class Identity(Digest):
    """A digest that goes by source text, and leaves out what Python generates and where files lie.

    It decides whether results may merge. It is too lenient to decide whether a run may be reused.
    """

    def parts_of(self, item: Any) -> Iterator[object]:
        if isinstance(item, PurePath):
            yield item.name if item.suffix else ""
        elif goes_by_name(item):
            yield from super().parts_of(item)
        elif isinstance(item, CodeType) and (source := _source_of(item)):
            yield source
        elif isinstance(item, FunctionType):
            yield from self._function(item)
        elif isinstance(item, type):
            yield from _class(item)
        elif isinstance(item, enum.Enum):
            yield from (type(item), item.name, item.value)
        elif isinstance(item, ModuleType):
            yield _portable({name: each for name, each in vars(item).items() if _is_public(name)})
        elif isinstance(item, property | functools.cached_property | staticmethod | classmethod):
            yield tuple(getattr(item, name, None) for name in ("fget", "fset", "func", "__func__"))
        else:
            yield from super().parts_of(item)

    def _memory_of(self, array: Any) -> Iterator[object]:
        yield from ()  # whether a library returns a view differs between its versions

    def _name(self, module: str | None, item: object) -> Iterator[object]:
        return super()._name(str(module).partition(".")[0], item)  # and so do its inner modules

    def _function(self, function: FunctionType) -> Iterator[object]:
        if origin_of(function) is not Origin.PLUGIN:  # a library's wrapper, whose workings change with Python
            yield from (getattr(function, "__wrapped__", None), getattr(function, "registry", None))
            return
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__, function.__closure__)
        yield from map(_portable, (vars(function), used_globals(function)))
        yield _portable(self.reducer.imported_by(function))


def _class(cls: type) -> Iterator[object]:
    members = own_members(cls)
    if dataclasses.is_dataclass(cls):
        yield tuple((each.name, each.default, each.default_factory) for each in dataclasses.fields(cls))
    if dataclasses.is_dataclass(cls) or issubclass(cls, tuple):
        yield getattr(cls, "_fields", None), getattr(cls, "_field_defaults", None)
        generated = {*getattr(cls, "_fields", ()), "_make", "_replace", "_asdict"}
        generated |= {name for name, each in members.items() if not _is_public(name) and not _is_written(each)}
        members = {name: each for name, each in members.items() if name not in generated}
    if issubclass(cls, enum.Enum):
        members = {name: each for name, each in members.items() if _is_written(each) or not name.startswith("_")}
        members |= cls.__members__
    if fields := members.get("__pydantic_fields__"):
        yield tuple((name, each.default, each.default_factory) for name, each in fields.items())
    yield cls.__bases__
    yield _portable({name: each for name, each in members.items() if _is_public(name) or _is_own_function(each)})


def _portable(members: dict[str, Any]) -> tuple[object, ...]:
    """In the order of their names, and with any absolute path as a path, so that its folder does not count."""
    return tuple(
        (name, PurePath(each) if isinstance(each, str) and os.path.isabs(each) else each)  # noqa: PTH117
        for name, each in sorted(members.items())
    )


def _is_public(name: str) -> bool:
    return name.isidentifier() and not name.startswith("__")


def _is_own_function(member: object) -> bool:
    return isinstance(member, FunctionType) and not goes_by_name(member)


def _is_written(member: Any) -> bool:
    return _is_own_function(member) and origin_of(member) is Origin.PLUGIN and bool(_source_of(member.__code__))


def _source_of(code: CodeType) -> str:
    """A function's text without its comment lines; or "" if it has none, or its file has changed since."""
    file = Path(code.co_filename)
    if code.co_filename.startswith("<string"):
        return ""
    if os.path.isfile(file) and code not in _codes_of(file.read_bytes()):  # noqa: PTH113
        return ""
    try:
        lines = inspect.getsource(code).splitlines()
    except (OSError, SyntaxError):
        return ""
    text = "\n".join(line.rstrip() for line in lines if line.strip() and not line.lstrip().startswith("#"))
    if code.co_name == "<lambda>":  # one line may hold several
        columns = [start for _, _, start, end in code.co_positions() if start is not None and end and end > start]
        return f"{text} at {min(columns, default=0)}"
    return text


@functools.lru_cache(64)
def _codes_of(source: bytes) -> set[CodeType]:
    try:
        return set(codes_in(compile(source, "", "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return set()
