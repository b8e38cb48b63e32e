"""Writes the lines of one function of plain Python."""

import hashlib
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

from banditbench.compiler import plain
from banditbench.compiler.plain import USED_NONE, Function, Plain, Primitive
from banditbench.compiler.translation.obstacles import Unlisted, Unreachable
from banditbench.compiler.translation.types import BOOL, INT, NONE, Instance, Optional, Tuple, Type, Value

Lines: TypeAlias = list["str | Lines"]  # a list within is a place that is filled in later
LARGEST_EXACT = 2**53  # a float holds every whole number up to this
_TEMPORARY = re.compile(r"v_\d+")


class Writer:
    """If it `is_trusted`, its integers wrap around and its indices go unchecked."""

    def __init__(self, is_trusted: bool, is_operation: bool) -> None:
        self.is_trusted, self.is_operation = is_trusted, is_operation
        self._all_lines: Lines = []
        self._lines, self._depth = self._all_lines, 1
        self._parameters: list[Value] = []
        self._types: dict[str, Plain] = {}
        self._names: dict[Hashable, str] = {}
        self._uses: dict[str, Function | Primitive] = {}

    def parameter(self, type: Type, name: str) -> Value:
        self._parameters.append(self.fresh(type, f"given_{name}"))
        return self._parameters[-1]

    def finished(self, name: str, result: Type) -> Function:
        body = "\n".join(_flattened(self._all_lines))
        head = f"({', '.join(map(str, self._parameters))}):\n{body}\n"
        signature = tuple(each.type.plain for each in self._parameters), result.plain
        digest = hashlib.sha256(repr((head, signature, self._types, self._uses, self.is_trusted)).encode()).hexdigest()
        name = f"{name.strip('_')}_{digest[:12]}"
        # An object on the stack that is passed to a real call can no longer be kept in registers.
        stands_alone = self.is_operation and not any(_may_be_on_stack(each.type) for each in self._parameters)
        return Function(
            name, f"def {name}{head}", *signature, self._types, self._uses, not self.is_trusted, stands_alone
        )

    def emit(self, line: str) -> None:
        self._lines.append("    " * self._depth + line)

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.emit(header)
        self._depth += 1
        self.emit("pass")
        try:
            yield
        finally:
            self._depth -= 1

    def checkpoint(self) -> Callable[[], None]:
        """Returns a function that takes back all that is written from now on."""
        lines, count = self._lines, len(self._lines)
        tables = dict(self._types), dict(self._names), dict(self._uses)

        def take_back() -> None:
            del lines[count:]
            self._types, self._names, self._uses = (dict[Any, Any](each) for each in tables)

        return take_back

    def fresh(self, type: Type, name: str = "v") -> Value:
        name = f"{name}_{len(self._types)}"
        self._types[name] = type.plain
        return Value(type, name)

    def let(self, type: Type, expression: object) -> Value:
        """A new variable with that value. numba converts it to the type."""
        value = self.fresh(type)
        self.emit(f"{value} = {expression}")
        return value

    def invoke(self, callee: Function | Primitive, result: Type, arguments: Sequence[Value]) -> Value:
        name = callee.name if isinstance(callee, Primitive) else callee.name.rpartition("_")[0]
        alias = self._names.setdefault(callee, f"{name}_f{len(self._uses)}")
        self._uses[alias] = callee
        expression = f"{alias}({', '.join(map(str, arguments))})"
        if result.plain != plain.NONE:
            return self.let(result, expression)
        self.emit(expression)
        return Value(result)

    def primitive(self, name: str, result: Type, *arguments: Value, settings: tuple[Any, ...] = ()) -> Value:
        callee = Primitive(name, settings, tuple(each.type.plain for each in arguments), result.plain)
        return self.invoke(callee, result, arguments)

    def require(self, condition: object, reason: str) -> None:
        """Unless the condition holds, the run stops, and the interpreter plays it again."""
        self.primitive("require", NONE, Value(BOOL, str(condition)), settings=(plain.status_of(reason),))

    def stop(self, reason: str) -> Unreachable:
        """Raise what this returns."""
        self.require(False, reason)
        self.emit("raise SystemError")  # never reached, but it ends the path for numba
        return Unreachable()

    @contextmanager
    def counting(self, count: object) -> Iterator[Value]:
        """A loop whose body assigns to none of the plugin's variables."""
        position = self.let(INT, 0)
        with self.block(f"while {position} < {count}:"), suppress(Unreachable):
            yield position
            self.emit(f"{position} += 1")

    def pack(self, members: Sequence[Value], cls: type = tuple) -> Value:
        text = f"({''.join(f'{each}, ' for each in members)})"
        return Value(Tuple(tuple(each.type for each in members), cls), text, tuple(members))

    def members(self, value: Value) -> tuple[Value, ...]:
        if not isinstance(value.type, Tuple):
            raise Unlisted
        if value.members is not None:
            return value.members
        members = tuple(self.fresh(each) for each in value.type.members)
        if members:
            self.emit(f"{', '.join(map(str, members))}, = {value}")
        return members

    def held(self, value: Value) -> Value:
        """The value in a form that later assignments to variables cannot change."""
        if value.members is not None or value.type.plain == plain.NONE or _TEMPORARY.fullmatch(value.text):
            return value
        return self.let(value.type, value)

    def present(self, value: Value) -> Value:
        """The run stops if it is None."""
        if not isinstance(value.type, Optional):
            return value
        self.require(f"{value} is not None", USED_NONE)
        return self.let(value.type.inner, value)

    def require_exact(self, integer: Value) -> None:
        inside = f"({integer} >= {-LARGEST_EXACT}) & ({integer} <= {LARGEST_EXACT})"
        self.require(inside, "a whole number was too large to mix with floats")


def _may_be_on_stack(type: Type) -> bool:
    return isinstance(type, Instance) and not all(each.on_heap for each in type.records)


def _flattened(lines: Lines) -> Iterator[str]:
    for each in lines:
        if isinstance(each, str):
            yield each
        else:
            yield from _flattened(each)
