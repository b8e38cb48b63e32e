"""Keeps a plugin's variables while its function is written: their types, and what happens where paths meet."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

from banditbench.compiler import plain
from banditbench.compiler.layout import token_of
from banditbench.compiler.translation.obstacles import Obstacle, Reported, Unreachable, in_conflict
from banditbench.compiler.translation.program import Program, stored
from banditbench.compiler.translation.types import (
    BOOL,
    NEVER,
    NO_VALUE,
    NONE,
    UNKNOWN,
    Array,
    Bound,
    Conflict,
    Constant,
    Number,
    Optional,
    Token,
    Tuple,
    Type,
    Value,
)
from banditbench.compiler.translation.writer import LARGEST_EXACT, Lines, Writer


@dataclass(frozen=True)
class Variable:
    """One of the plugin's. Unless it is `surely_set`, a flag beside it says whether it has a value."""

    type: Type
    surely_set: bool = True


Variables: TypeAlias = dict[str, Variable]


@dataclass(frozen=True)
class Exit:
    """A path that leads to where several meet. Once all are known, its `lines` get the conversions that it needs."""

    lines: Lines
    depth: int
    variables: Variables
    result: Value


@dataclass
class Loop:
    """The paths that leave a loop, and those that lead back to its start."""

    breaks: list[Exit]
    continues: list[Exit]


class Code(Writer):
    """A function as it is being translated. Rules write into it.

    Attributes:
        key: What is being translated, the same in every pass.
        flagged: The variables that are read where some path has not set them. Only these get a flag.
        variables: The plugin's, as they are at this point.
        obstacles: Those met so far, here and in the functions that it calls. "" stands for a consequence of one.
        returns: The paths that leave the function.
        loops: Those around this point, the innermost last.
    """

    def __init__(
        self, program: Program, key: Hashable, is_trusted: bool, is_operation: bool, flagged: Iterable[str] = ()
    ) -> None:
        super().__init__(is_trusted, is_operation)
        self.program, self.key, self.flagged = program, key, set(flagged)
        self.variables: Variables = {}
        self.obstacles: list[str] = []
        self.returns: list[Exit] = []
        self.loops: list[Loop] = []

    def checkpoint(self) -> Callable[[], None]:
        take_back_lines = super().checkpoint()
        variables, obstacles, returns = dict(self.variables), len(self.obstacles), len(self.returns)

        def take_back() -> None:
            take_back_lines()
            del self.obstacles[obstacles:], self.returns[returns:]
            self.variables = dict(variables)

        return take_back

    # Conversions

    def at_run_time(self, value: Value) -> Value:
        return self.convert(value, stored(value.type))

    def convert(self, value: Value, wanted: Type) -> Value:
        """To a type that includes the value's own."""
        match value.type, wanted:
            case given, _ if given == wanted:
                return value
            case (given, _) if UNKNOWN in (given, wanted):
                return Value(wanted)
            case given, Optional(inner):
                if isinstance(given, Optional) and given.inner.plain != inner.plain:
                    is_none = self.let(BOOL, f"{value} is None")
                    value = self.branch(is_none, lambda: NO_VALUE, lambda: self.convert(self.present(value), inner))
                elif given != NONE and not isinstance(given, Optional):
                    value = self.let(inner, self.convert(value, inner))
                return self.let(wanted, value)
            case Constant(known), Number():
                return Value(wanted, _literal(known, wanted))
            case Constant(known), Token():
                return Value(wanted, str(token_of(known)))
            case Number() as given, Number() if given.plain != wanted.plain:
                if given.plain == plain.INT:
                    self.require_exact(value)
                return self.let(wanted, self.held(value))  # numba would give a literal the type, not convert it
            case Tuple(), Tuple(members, cls):
                return self.pack(list(map(self.convert, self.members(value), members)), cls)
            case Array() as given, Array() if given.item.plain != wanted.item.plain:
                raise Obstacle(
                    f"a {given} and an array of {wanted.item.plain.removesuffix('64')} take turns in one place; "
                    "make both with one dtype, such as dtype=float"
                )
            case Bound(_, given), Bound(_, first):
                return self.convert(value.as_type(given), first).as_type(wanted)
            case _, Conflict():
                raise in_conflict("this", wanted)
        return value.as_type(wanted) if value.type.plain == wanted.plain else self.let(wanted, value)

    # The plugin's variables

    def assign(self, name: str, value: Value) -> None:
        self.variables[name] = Variable(value.type)
        if value.type.plain != plain.NONE:
            self.emit(f"{self._holder(name, value.type)} = {value}")

    def read(self, name: str) -> Value:
        reason = f"the variable '{name}' was read before it had a value"
        if name not in self.variables:
            self.flagged.add(name)
            raise self.stop(reason)
        variable = self.variables[name]
        if isinstance(variable.type, Conflict):
            raise in_conflict(f"the variable '{name}'", variable.type)
        if not variable.surely_set:
            self.require(self._holder(f"{name} is set", BOOL), reason)
        return self._holder(name, variable.type)

    def _holder(self, name: str, type: Type) -> Value:
        """A variable has one holder in plain Python for each type that it takes."""
        if type.plain == plain.NONE:
            return Value(type)
        if (name, type.plain) not in self._names:
            self._names[name, type.plain] = self.fresh(type, f"{name.replace(' ', '_')}_").text
        return Value(type, self._names[name, type.plain])

    # Paths

    def branch(self, condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        if isinstance(condition.type, Constant):
            return then() if condition.type.value else otherwise()
        before, exits = self.variables, []
        for header, path in ((f"if {condition}:", then), ("else:", otherwise)):
            self.variables = dict(before)
            with self.block(header), suppress(Unreachable):
                exits.append(self.exit(path()))
        return self.meet(exits)

    def repeat(self, iteration: Callable[[], None], assigned: Iterable[str]) -> None:
        """A loop. Its body is written again until the types at its start include those that the body leaves."""
        entry, start = self.exit(), dict(self.variables)
        for name in start.keys() & assigned:
            start[name] = Variable(stored(start[name].type), start[name].surely_set)
        while True:
            take_back, loop = self.checkpoint(), Loop([], [])
            self.variables = dict(start)
            self.loops.append(loop)
            try:
                with self.block("while True:"), suppress(Unreachable):
                    iteration()
                    loop.continues.append(self.exit())
            finally:
                self.loops.pop()
            wider = self.joined([start, *(each.variables for each in loop.continues)])
            if wider == start:
                break
            take_back()
            start = wider
        for exit in (entry, *loop.continues):
            self.lead(exit, start)
        self.meet(loop.breaks)

    def leave_loop(self) -> Value:
        self.loops[-1].breaks.append(self.exit(then="break"))
        raise Unreachable

    def leave_loop_unless(self, condition: Value) -> None:
        self.branch(condition, lambda: NO_VALUE, self.leave_loop)

    def exit(self, result: Value = NO_VALUE, then: str = "") -> Exit:
        lines: Lines = []
        self._lines.append(lines)
        if then:
            self.emit(then)
        return Exit(lines, self._depth, dict(self.variables), result)

    @contextmanager
    def at(self, exit: Exit) -> Iterator[None]:
        """Write at the end of that path."""
        outer = self._lines, self._depth, self.variables
        self._lines, self._depth, self.variables = exit.lines, exit.depth, dict(exit.variables)
        try:
            yield
        finally:
            self._lines, self._depth, self.variables = outer

    def meet(self, exits: Sequence[Exit]) -> Value:
        """Go on where these paths meet, and return the result of whichever was taken."""
        if not exits:
            raise Unreachable
        self.variables = self.joined([each.variables for each in exits])
        type = self.joined_result(exits)
        result = Value(type) if type.plain == plain.NONE else self.fresh(type)
        for exit in exits:
            self.lead(exit, self.variables)
            if type.plain != plain.NONE:
                with self.at(exit):
                    self.emit(f"{result} = {self.convert(exit.result, type)}")
        return result

    def joined_result(self, exits: Sequence[Exit]) -> Type:
        type: Type = NEVER
        for exit in exits:
            type = self.program.join(type, exit.result.type)
        if isinstance(type, Conflict):
            raise in_conflict("the result", type)
        if any(each.result.type == UNKNOWN for each in exits):
            raise Reported
        return type

    def joined(self, paths: Sequence[Variables]) -> Variables:
        joined = {}
        for name in dict.fromkeys(name for path in paths for name in path):
            known = [path[name] for path in paths if name in path]
            surely_set = len(known) == len(paths) and all(each.surely_set for each in known)
            if surely_set or name in self.flagged:
                joined[name] = Variable(self._either([each.type for each in known]), surely_set)
        return joined

    def _either(self, types: list[Type]) -> Type:
        joined = UNKNOWN if UNKNOWN in types else types[0]
        for each in types[1:] if joined != UNKNOWN else ():
            wider = self.program.join(joined, each)
            of_two_dtypes = (
                isinstance(joined, Array) and isinstance(each, Array) and joined.item.plain != each.item.plain
            )
            joined = Conflict(joined, each) if of_two_dtypes else wider
        return joined

    def lead(self, exit: Exit, wanted: Variables) -> None:
        """Convert a path's variables to the types that they have where it leads."""
        with self.at(exit):
            for name, variable in wanted.items():
                given = exit.variables.get(name)
                if not variable.surely_set and (given is None or given.surely_set):
                    self.emit(f"{self._holder(f'{name} is set', BOOL)} = {given is not None}")
                if variable.type.plain == plain.NONE or (given and given.type == variable.type):
                    continue
                value = self.convert(self._holder(name, given.type), variable.type) if given else None
                holder = self._holder(name, variable.type)
                if value is None or value.text != holder.text:
                    self.emit(f"{holder} = {value or self.primitive('blank', variable.type)}")


def _literal(number: Any, wanted: Number) -> str:
    if isinstance(number, int) and abs(number) >= (2**1023 if wanted.widths == {plain.FLOAT} else 2**63):
        raise Obstacle("whole numbers beyond 64 bits do not compile; write it as a float, such as 1e30")
    if wanted.plain != plain.FLOAT:
        return repr(bool(number)) if wanted.plain == plain.BOOL else f"({int(number)})"
    if isinstance(number, int) and abs(number) > LARGEST_EXACT and len(wanted.widths) > 1:
        raise Obstacle("this whole number is too large to take turns with floats; write it as a float, or as math.inf")
    return f"({float(number)!r})" if math.isfinite(number) else f"({float(number)})"  # `inf` and `nan` are globals
