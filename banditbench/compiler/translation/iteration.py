"""What `for` can walk over. No iterator exists at run time: a loop counts, and reads the item at its count."""

import itertools
import operator
from collections import deque
from collections.abc import Callable, Collection

from banditbench.compiler.plain import USED_NONE
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import NO_DICTS, Obstacle, Unlisted
from banditbench.compiler.translation.stand_ins import Flattened, Generated, changes_of
from banditbench.compiler.translation.types import (
    BOOL,
    INT,
    NO_VALUE,
    NONE,
    UNKNOWN,
    Array,
    Constant,
    List,
    Tuple,
    Value,
)

Reader = Callable[[Value], Value]


def is_generated(value: Value) -> bool:
    return isinstance(value.type, Tuple) and issubclass(value.type.cls, Generated)


def for_each(code: Code, items: Value, body: Callable[[Value], object], assigned: Collection[str]) -> None:
    """Writes the loop. `assigned` names the variables that `body` may assign to."""
    items = code.held(code.present(items))
    if is_generated(items):
        _for_each_generated(code, items, body, assigned)
        return
    read, count = _reader(code, items), code.let(INT, 0)

    def iteration() -> None:
        item = code.held(read(code.let(INT, count)))
        code.emit(f"{count} += 1")
        body(item)

    code.repeat(iteration, assigned)


def _for_each_generated(code: Code, items: Value, body: Callable[[Value], object], assigned: Collection[str]) -> None:
    source, test, function = code.members(items)

    def use(item: Value) -> Value:
        made = item if function.type == NONE else apply(code, function, item)
        if Flattened in items.type.classes:
            for_each(code, made, body, assigned)
        else:
            body(made)
        return NO_VALUE

    def consider(item: Value) -> None:
        wanted = Value(Constant(True)) if test.type == NONE else apply(code, bool, apply(code, test, item))
        code.branch(wanted, lambda: use(item), lambda: NO_VALUE)

    for_each(code, source, consider, assigned)


def _reader(code: Code, items: Value) -> Reader:
    """A function that writes the code to get the item at a position, or to leave the loop if there is none."""
    items = code.present(items)
    match items.type:
        case Tuple(_, cls) if cls in _ITERATORS:
            return _ITERATORS[cls](code, *map(code.at_run_time, code.members(items)))
        case Tuple() if is_generated(items):
            raise Obstacle("a generator expression inside another iterator does not compile; put it in [brackets]")
        case Tuple(members, cls) if issubclass(cls, tuple):
            return _sequence(code, items.as_type(Tuple(members)))
        case Array() | List():
            return _sequence(code, items)
        case Constant(None):
            raise code.stop(USED_NONE)
        case Constant(dict()):
            raise Obstacle(NO_DICTS)
        case given if given == UNKNOWN:
            return lambda position: _within(code, position, position, lambda: items)
    raise Unlisted(f"looping over a {items.type} does not compile; loop over a list, an array or a range")


def _within(code: Code, position: Value, end: object, item: Callable[[], Value]) -> Value:
    code.leave_loop_unless(code.let(BOOL, f"{position} < {end}"))
    return item()


def _length(code: Code, items: Value) -> Value:
    return code.at_run_time(apply(code, len, items))


def _sequence(code: Code, items: Value, last: Value | None = None) -> Reader:
    """From the position `last` backwards, if that is given. A list may change on the way, but a deque may not."""
    changes = apply(code, changes_of, items) if deque in items.type.classes else None

    def read(position: Value) -> Value:
        if changes:
            code.require(f"{changes} == {apply(code, changes_of, items)}", "a deque changed during a loop over it")
        if last:
            position = code.let(INT, f"{last} - {position}")
            code.leave_loop_unless(code.let(BOOL, f"{position} >= 0"))
        return _within(code, position, _length(code, items), lambda: apply(code, operator.getitem, items, position))

    return read


def _range(code: Code, start: Value, stop: Value, step: Value | None = None) -> Reader:
    if step is None:
        return lambda position: _within(code, item := code.let(INT, f"{start} + {position}"), stop, lambda: item)
    count = _length(code, code.pack([start, stop, step], range))
    return lambda position: _within(code, position, count, lambda: code.let(INT, f"{start} + {position} * {step}"))


def _reversed(code: Code, items: Value) -> Reader:
    return _sequence(code, items, code.let(INT, f"{_length(code, items)} - 1"))


def _enumerate(code: Code, items: Value, start: Value) -> Reader:
    read = _reader(code, items)
    return lambda position: code.pack([apply(code, operator.add, start, position), code.held(read(position))])


def _zip(code: Code, *sources: Value) -> Reader:
    readers = [_reader(code, each) for each in sources]
    return lambda position: code.pack([code.held(read(position)) for read in readers])


def _islice(code: Code, items: Value, start: Value, stop: Value) -> Reader:
    read = _reader(code, items)
    return lambda position: _within(code, at := code.let(INT, f"{start} + {position}"), stop, lambda: read(at))


def _count(code: Code, start: Value) -> Reader:
    return lambda position: apply(code, operator.add, start, position)


_ITERATORS: dict[type, Callable[..., Reader]] = {
    range: _range,
    reversed: _reversed,
    enumerate: _enumerate,
    zip: _zip,
    itertools.islice: _islice,
    itertools.count: _count,
}
