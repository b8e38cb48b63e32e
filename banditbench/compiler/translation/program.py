"""What all functions of a translation share: the types of fields and of lists, and the functions written so far.

A type may turn out wider than it seemed, as when a field that starts as 0 is later given a float. So the whole
program is written again and again, until a pass changes no type. Only that last pass counts.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import TypeAlias

from banditbench.compiler.layout import is_token
from banditbench.compiler.plain import Function
from banditbench.compiler.translation.obstacles import Obstacle
from banditbench.compiler.translation.sources import Definition, definition_of
from banditbench.compiler.translation.types import (
    NEVER,
    NONE,
    NUMBERS,
    UNKNOWN,
    Array,
    Bound,
    Conflict,
    Constant,
    Contents,
    Instance,
    List,
    Number,
    Optional,
    Record,
    Token,
    Tuple,
    Type,
    contains,
)

NOTHING_LEFT_TO_LEARN = "a pass has changed no type, so a list that has no items by now may never get any"
_DEEPEST_CALLS = 60
Call: TypeAlias = tuple[Definition, tuple[Type, ...]]


@dataclass(frozen=True)
class Translated:
    """A function for some types of arguments. Its obstacles include those of the functions that it calls."""

    function: Function
    result: Type
    obstacles: tuple[str, ...]


@dataclass
class Program:
    """One translation.

    Attributes:
        texts: Sources by file name; see `definition_of`.
        used: The names of the fields that the layout holds, if the objects have them.
        write: Translates one function.
        changed: Whether this pass has learned anything.
        place: Where in the plugin's code the translation stands.
        facts: What has been found out about the whole program, apart from types.
    """

    texts: Mapping[str, str]
    used: frozenset[str]
    write: Callable[["Program", Definition, tuple[Type, ...]], Translated]
    changed: bool = False
    place: Hashable = None
    facts: set[Hashable] = field(default_factory=set)
    records: dict[Hashable, Record] = field(default_factory=dict)
    contents: dict[Hashable, Contents] = field(default_factory=dict)
    definitions: dict[Hashable, Definition] = field(default_factory=dict)
    _translated: dict[Hashable, Translated] = field(default_factory=dict)
    _settled: dict[Hashable, Translated] = field(default_factory=dict)
    _calls: list[Call] = field(default_factory=list)
    _lists_made: int = 0

    def begin_pass(self) -> None:
        self.changed, self._translated = False, dict(self._settled)

    def learn(self, fact: Hashable) -> None:
        if fact not in self.facts:
            self.facts.add(fact)
            self.changed, self._settled = True, {}

    def knows(self, fact: Hashable) -> bool:
        self.facts.add(("asked", fact))
        return fact in self.facts

    def learn_if_asked(self, fact: Hashable) -> None:
        if ("asked", fact) in self.facts:
            self.learn(fact)

    def definition(self, function: FunctionType, takes_its_cells: bool = False) -> Definition:
        if function not in self.definitions:
            captured = function.__code__.co_freevars if takes_its_cells else None
            self.definitions[function] = replace(definition_of(function, self.texts), captured=captured)
        return self.definitions[function]

    def translated(self, definition: Definition, types: tuple[Type, ...]) -> Translated:
        call = definition, types
        if call in self._translated:
            return self._translated[call]
        if (self.place, call) in self._translated:
            self._lists_made += 1
            return self._translated[self.place, call]
        if call in self._calls or len(self._calls) > _DEEPEST_CALLS:
            raise Obstacle(f"{definition.name} calls itself, and recursion does not compile; write it as a loop")
        place, lists_before = self.place, self._lists_made
        self._calls.append(call)
        try:
            translated = self.write(self, definition, types)
        finally:
            self._calls.pop()
            self.place = place
        if definition.is_operation and self._lists_made > lists_before:
            self._translated[place, call] = translated  # each caller of `sorted`, say, has a list of its own
        else:
            self._translated[call] = translated
            if definition.is_operation and not any(contains(each, _may_change) for each in types):
                self._settled[call] = translated
        return translated

    def new_list(self, cls: type, key: Hashable = None) -> List:
        self._lists_made += 1
        key = (self.place, self._calls[-1] if self._calls else None, cls, key)
        return List(cls, self.contents.setdefault(key, Contents(len(self.contents))).current)

    def record(self, cls: type, nesting: int = 0) -> Record:
        """An object that lies inside another of its class has a record of its own."""
        return self.records.setdefault((cls, nesting), Record(cls, len(self.records)))

    def widen_field(self, record: Record, name: str, given: Type) -> Type:
        before = record.fields.get(name, NEVER)
        record.fields[name] = self.join(before, stored(given))
        self.changed |= record.fields[name] != before
        return record.fields[name]

    def widen_items(self, items: List, given: Type) -> Type:
        joined = self.join(items.item, stored(given))
        self.changed |= joined != items.item
        items.contents.current.item = joined
        return joined

    def join(self, first: Type, second: Type) -> Type:
        """The type of what may be either."""
        if first == second or second == NEVER:
            return first
        if first == NEVER:
            return second
        if isinstance(first, Conflict) or isinstance(second, Conflict):
            return first if isinstance(first, Conflict) else second
        match stored(first), stored(second):
            case (a, b) if a == b:
                return a
            case (a, b) if any(each == NONE or isinstance(each, Optional) for each in (a, b)):
                inner = self.join(_without_none(a), _without_none(b))
                if isinstance(inner, Constant):  # a function, which has no room in which to be None instead
                    return Conflict(a, b)
                return inner if isinstance(inner, Conflict) else Optional(inner)
            case (a, b) if UNKNOWN in (a, b):
                return b if a == UNKNOWN else a  # so that what follows is still looked at
            case Number(a), Number(b):
                return Number(a | b)
            case Instance(a), Instance(b):
                return Instance(a | b)
            case Array() as a, Array() as b if a.ndim == b.ndim:
                item = Number(a.item.options | b.item.options)
                return Array(item, a.ndim, a.contiguous and b.contiguous, a.writable and b.writable)
            case List() as a, List() as b if a.cls is b.cls:
                return List(a.cls, self._merged(a.contents.current, b.contents.current))
            case Tuple() as a, Tuple() as b if a.cls is b.cls and len(a.members) == len(b.members):
                members = tuple(map(self.join, a.members, b.members))
                return next((each for each in members if isinstance(each, Conflict)), Tuple(members, a.cls))
            case Bound() as a, Bound() as b if a.function == b.function:
                return Bound(a.function, self.join(a.first, b.first))
        return Conflict(stored(first), stored(second))

    def _merged(self, first: Contents, second: Contents) -> Contents:
        older, newer = sorted((first, second), key=lambda each: each.age)
        if older is not newer:
            self.changed, newer.merged_into = True, older
            older.frozen |= newer.frozen
            older.current.item = self.join(older.item, newer.item)
        return older.current


def stored(given: Type) -> Type:
    """The type of a variable that can hold this value and others like it."""
    match given:
        case Constant(value) if type(value) in NUMBERS:
            return Number.of(type(value))
        case Constant(value) if is_token(value):
            return Token(type(value))
        case Tuple(members):
            return replace(given, members=tuple(map(stored, members)))
    return given


def _without_none(given: Type) -> Type:
    return NEVER if given == NONE else given.inner if isinstance(given, Optional) else given


def _may_change(given: Type) -> bool:
    return isinstance(given, List | Instance | Bound) or (isinstance(given, Constant) and callable(given.value))
