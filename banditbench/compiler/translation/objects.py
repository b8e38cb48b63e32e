"""Attributes: the fields, methods and properties of a plugin's objects, and those of everything else."""

import inspect
import sys
from collections.abc import Callable
from enum import Enum
from functools import cached_property
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from banditbench.compiler.plain import USED_NONE
from banditbench.compiler.reach import is_plain, is_translated, overrides_object, why_not_plain
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import SEE_LIST, Obstacle, Reported, Unlisted, in_conflict
from banditbench.compiler.translation.sources import Definition
from banditbench.compiler.translation.stand_ins import as_it_is
from banditbench.compiler.translation.table import operations_for
from banditbench.compiler.translation.types import (
    BOOL,
    INT,
    NO_VALUE,
    NONE,
    NUMBERS,
    UNKNOWN,
    Bound,
    Conflict,
    Constant,
    Instance,
    Record,
    Tuple,
    Type,
    Value,
    contains,
    is_iterator,
)

Apply = Callable[..., Value]
_ABSENT: Any = object()
_UNCHANGING = (ModuleType, type, Enum, np.dtype, np.finfo, np.iinfo, type(sys.float_info))


def attribute(code: Code, owner: Value, name: str, apply: Apply) -> Value:
    """`apply` calls a function, such as a property's."""
    owner = code.present(owner)
    match owner.type:
        case Constant(None):
            raise code.stop(USED_NONE)
        case Constant(known) if type(known) not in NUMBERS:
            return _of_constant(code, known, name, apply)
        case Instance(records):
            if len(records) > 1 and any(callable(getattr(each.cls, name, None)) for each in records):
                return owner.as_type(Bound(name, owner.type))  # the call will look at the class
            return by_class(code, owner, lambda one: _of_instance(code, one, name, apply))
        case Tuple(_, cls) if name in getattr(cls, "_fields", ()):
            return code.members(owner)[cls._fields.index(name)]  # type: ignore[attr-defined]
        case Tuple(_, cls) if is_translated(cls) and hasattr(cls, name):
            return of_class(code, owner, cls, inspect.getattr_static(cls, name), apply)
        case given if given == UNKNOWN:
            raise Reported
    members = [getattr(cls, name, None) for cls in owner.type.classes]
    if not members or not all(map(operations_for, members)):
        raise Unlisted(f".{name} of a {owner.type} does not compile; {SEE_LIST}")
    owner = code.at_run_time(owner)
    return owner.as_type(Bound(members[0], owner.type)) if callable(members[0]) else apply(members[0], owner)


def _of_constant(code: Code, known: Any, name: str, apply: Apply) -> Value:
    member = inspect.getattr_static(known, name, None)
    if isinstance(member, property) and is_plain(known):
        return apply(member.fget, known)
    value = getattr(known, name, _ABSENT)
    if value is _ABSENT:
        raise Obstacle(f"{Constant(known)} has no attribute '{name}'")
    if not (isinstance(known, _UNCHANGING) or is_plain(known) or callable(value)):
        raise Obstacle(f"a global {type(known).__name__} does not compile; copy what you need of it to a field")
    return apply(as_it_is, value)


def _of_instance(code: Code, owner: Value, name: str, apply: Apply) -> Value:
    record = record_of(owner)
    member = inspect.getattr_static(record.cls, name, _ABSENT)
    if isinstance(member, property):
        return apply(member.fget, owner)
    if name == "__class__":
        return Value(Constant(record.cls))

    def from_class() -> Value:
        if member is _ABSENT or isinstance(member, MemberDescriptorType):
            raise code.stop(f"the field '{name}' was read before it was set")
        return of_class(code, owner, record.cls, member, apply)

    return code.branch(has_field(code, owner, name), lambda: read_field(code, owner, name), from_class)


def of_class(code: Code, owner: Value, cls: type, member: Any, apply: Apply) -> Value:
    """A member of a class, as one of its objects sees it."""
    if isinstance(member, property):
        return apply(member.fget, owner)
    if isinstance(member, staticmethod | classmethod):
        return Value(Constant(member.__get__(None, cls)))
    if isinstance(member, FunctionType) or (callable(member) and hasattr(member, "__get__")):
        return owner.as_type(Bound(member, owner.type))
    if hasattr(member, "__get__"):
        kind = "cached_property" if isinstance(member, cached_property) else type(member).__name__
        raise Obstacle(f"a {kind} does not compile; use a property, or set a field in __init__")
    return apply(as_it_is, member)


def set_attribute(code: Code, owner: Value, name: str, value: Value, apply: Apply, is_in_place: bool = False) -> None:
    """`is_in_place` says that the value is the one just read from there, as after `+=` on an array."""

    def of_one_class(one: Value) -> Value:
        record = record_of(one)
        member = inspect.getattr_static(record.cls, name, None)
        if isinstance(member, property) and member.fset:
            apply(member.fset, one, value)
        elif isinstance(member, property) or overrides_object(record.cls, "__setattr__"):
            raise code.stop(f"the field '{name}' cannot be set")
        elif not isinstance(member, MemberDescriptorType) and (
            hasattr(member, "__set__") or not record.cls.__dictoffset__
        ):
            raise Obstacle(f"the field '{name}' is no plain field of {record.cls.__name__}; make it one")
        elif record.frozen:
            raise Obstacle(f"this {record.cls.__name__} is also a global or in a closure; give the field a copy of it")
        elif not is_in_place:
            code.program.changed |= name not in record.assigned
            record.assigned.add(name)
            write_field(code, one, name, value)
        return NO_VALUE

    owner = code.present(owner)
    match owner.type:
        case Instance():
            by_class(code, owner, of_one_class)
        case Constant(None):
            raise code.stop(USED_NONE)
        case Constant():
            raise Obstacle(f"changing a class, a module or a global does not compile; keep '{name}' in a field")
        case given:
            raise Reported if given == UNKNOWN else Obstacle(f"setting .{name} of a {given} does not compile")


def by_class(code: Code, instance: Value, then: Callable[[Value], Value]) -> Value:
    """Writes `then` for each class that the object may have."""
    assert isinstance(instance.type, Instance)
    first, *others = sorted(instance.type.records, key=lambda each: each.number)
    if not others:
        return then(instance)
    is_first = code.let(BOOL, f"{load(code, instance, 0, INT)} == {first.number}")
    return code.branch(
        is_first,
        lambda: then(instance.as_type(Instance(frozenset([first])))),
        lambda: by_class(code, instance.as_type(Instance(frozenset(others))), then),
    )


def record_of(instance: Value) -> Record:
    assert isinstance(instance.type, Instance)
    [record] = instance.type.records
    return record


def new_object(code: Code, cls: type) -> Value:
    if reason := why_not_plain(cls):
        raise Obstacle(f"making a {cls.__name__} does not compile: it {reason}")
    return new_like(code, code.program.record(cls))


def new_like(code: Code, record: Record) -> Value:
    """An object with no field set."""
    code.program.changed |= record.always_set != frozenset()
    record.always_set = frozenset()
    return allocated(code, record)


def allocated(code: Code, record: Record) -> Value:
    code.program.changed |= not record.on_heap
    record.on_heap = True
    settings = record.offsets()[""], record.places()
    instance = code.primitive("allocate", Instance(frozenset([record])), Value(INT, "1"), settings=settings)
    store(code, instance, 0, Value(INT, str(record.number)))
    return instance


def has_field(code: Code, owner: Value, name: str) -> Value:
    record = record_of(owner)
    if name in record.unsupported:
        raise Obstacle(f"the field '{name}' {record.unsupported[name]}")
    if name not in code.program.used and name not in record.fields and not name.startswith("__"):
        raise Obstacle(f"the field '{name}' is reached in a way that does not compile; name it in a method")
    if name not in record.fields or not record.may_lack(name):
        return Value(Constant(name in record.fields))
    return load(code, owner, record.offsets()[name] - 1, BOOL)


def read_field(code: Code, owner: Value, name: str) -> Value:
    record = record_of(owner)
    type = record.fields[name]
    if isinstance(type, Conflict):
        raise in_conflict(f"the field '{name}'", type)
    return load(code, owner, record.offsets()[name], type)


def write_field(code: Code, owner: Value, name: str, value: Value) -> None:
    record = record_of(owner)
    check_lasting(value.type)
    if name in record.unsupported:
        raise Obstacle(f"the field '{name}' {record.unsupported[name]}")
    type = code.program.widen_field(record, name, value.type)
    if isinstance(type, Conflict):
        raise in_conflict(f"the field '{name}'", type)
    offset = record.offsets()[name]
    store(code, owner, offset, code.convert(value, type))
    if record.may_lack(name):
        store(code, owner, offset - 1, Value(BOOL, "True"))


def check_lasting(type: Type) -> None:
    """Refuse to keep what is right only where it was made."""
    if contains(type, is_iterator):
        raise Obstacle("an iterator cannot be kept; make a list of it, or use it at once")
    if contains(type, lambda each: isinstance(each, Bound) and isinstance(each.function, Definition)):
        raise Obstacle("an inner function or a lambda cannot be kept or returned; make it a method")


def load(code: Code, memory: Value, word: int | Value, type: Type) -> Value:
    if type.plain == NONE.plain:
        return Value(type)
    return code.primitive("load", type, memory, Value(INT, str(word)))


def store(code: Code, memory: Value, word: int | Value, value: Value) -> None:
    if value.type.plain != NONE.plain:
        code.primitive("store", NONE, memory, Value(INT, str(word)), value)
