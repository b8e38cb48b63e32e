"""What a function's code mentions."""

import dis
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

_REMEMBERED = 4096


@dataclass(frozen=True)
class Import:
    """`from ..module import names`, which has the level 2."""

    module: str
    names: tuple[str, ...]
    level: int


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def names_in(code: CodeType) -> frozenset[str]:
    """The names of the globals and the attributes that it uses."""
    return frozenset(name for inner in codes_in(code) for name in inner.co_names)


@lru_cache(_REMEMBERED)
def globals_in(code: CodeType) -> tuple[str, ...]:
    """The names of the globals alone: `self.n` has nothing to do with a notebook's `n`."""
    steps = (step for inner in codes_in(code) for step in dis.get_instructions(inner))
    return tuple(sorted({step.argval for step in steps if "GLOBAL" in step.opname or step.opname == "LOAD_NAME"}))


def attributes_in(code: CodeType, operation: str) -> set[str]:
    """The names of the attributes that it reads, with "LOAD_ATTR", or sets, with "STORE_ATTR"."""
    return {step.argval for inner in codes_in(code) for step in dis.get_instructions(inner) if step.opname == operation}


@lru_cache(_REMEMBERED)
def imports_in(code: CodeType) -> tuple[Import, ...]:
    found = []
    for inner in codes_in(code):
        steps = [step for step in dis.get_instructions(inner) if step.opname != "EXTENDED_ARG"]
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                found.append(Import(step.argval, names.argval or (), level.argval))
    return tuple(found)
