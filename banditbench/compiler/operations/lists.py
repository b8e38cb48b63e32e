"""Lists and deques. Both keep their items in a buffer with room at either end."""

import operator
from collections import deque
from typing import Any

import numpy as np

from banditbench.compiler import plain
from banditbench.compiler.operations.comparing import matches
from banditbench.compiler.operations.steps import Item, Items, answer, known, set_word, whole, word
from banditbench.compiler.operations.tuples import position_in, python_index, span
from banditbench.compiler.translation import objects
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Obstacle, Unlisted, in_conflict
from banditbench.compiler.translation.stand_ins import changes_of, empty_list, frozen_list, put_last
from banditbench.compiler.translation.table import Known, implements, rule, step
from banditbench.compiler.translation.types import (
    INT,
    MEMORY,
    NEVER,
    NO_VALUE,
    NONE,
    Conflict,
    List,
    Value,
    is_iterator,
)

# The words of a list. The buffer takes two.
_LENGTH, _START, _CAPACITY, _LIMIT, _CHANGES, _BUFFER, _WORDS = 0, 1, 2, 3, 4, 5, 7
_NO_LIMIT = -1
_SMALLEST_BUFFER = 8


def _list_of(value: Value) -> List:
    if not isinstance(value.type, List):
        raise Unlisted
    return value.type


@rule(empty_list)
def _empty(code: Code, cls: Value, limit: Value, key: Value = NO_VALUE) -> Value:
    type = code.program.new_list(known(cls), known(key))
    items = code.primitive("allocate", type, Value(INT, "1"), settings=(_WORDS, ((_BUFFER, plain.REFERENCE),)))
    set_word(code, items, answer(_LIMIT), limit)
    return items


@rule(frozen_list, takes_none=True)
def _frozen(code: Code, cls: Value, *members: Value) -> Value:
    items = _empty(code, cls, answer(_NO_LIMIT), answer(tuple(each.type for each in members)))
    _list_of(items).contents.current.frozen = True
    for each in members:
        apply(code, _put_last, items, each)
    return items


@step
def _class_of(code: Code, items: Value) -> Value:
    return answer(_list_of(items).cls)


@step
def _changing(code: Code, items: Value, *classes: Value) -> Value:
    """Comes before each change."""
    if _list_of(items).cls not in (list(map(known, classes)) or [list, deque]):
        raise Unlisted
    if _list_of(items).contents.current.frozen:
        raise Obstacle("this changes a list that is a global or a class's; give a field a copy of it")
    if _list_of(items).cls is deque:
        set_word(code, items, answer(_CHANGES), code.let(INT, f"{word(code, items, answer(_CHANGES))} + 1"))
    return NO_VALUE


def _place(code: Code, items: Value, position: Value) -> tuple[Value, Value]:
    start, width = word(code, items, answer(_START)), plain.words_of(_list_of(items).item.plain)
    return objects.load(code, items, _BUFFER, MEMORY), Value(INT, f"({start} + {code.at_run_time(position)}) * {width}")


@step
def _at(code: Code, items: Value, position: Value) -> Value:
    """Unchecked."""
    item = _list_of(items).item
    if item == NEVER:
        raise code.stop(plain.OUT_OF_RANGE)
    if isinstance(item, Conflict):
        raise in_conflict("this list's item", item)
    return objects.load(code, *_place(code, items, position), item)


@step
def _set(code: Code, items: Value, position: Value, item: Value) -> Value:
    objects.check_lasting(item.type)
    type = code.program.widen_items(_list_of(items), item.type)
    if isinstance(type, Conflict):
        raise in_conflict("this list's item", type)
    objects.store(code, *_place(code, items, position), code.convert(item, type))
    return NO_VALUE


@step
def _erase(code: Code, items: Value, position: Value) -> Value:
    """So that what was there can be freed."""
    if (item := _list_of(items).item).plain != NONE.plain:
        objects.store(code, *_place(code, items, position), code.primitive("blank", item))
    return NO_VALUE


@step
def holders_of_item(code: Code, items: Value, position: Value) -> Value:
    return code.primitive("holders", INT, *_place(code, items, position), settings=(_list_of(items).item.plain,))


@step
def _move_to_new_buffer(code: Code, items: Value, start: Value, capacity: Value) -> Value:
    item, start = _list_of(items).item, code.at_run_time(start)
    width = plain.words_of(item.plain)
    buffer = code.primitive("allocate", MEMORY, capacity, settings=(width, ((0, item.plain),)))
    with code.counting(word(code, items, answer(_LENGTH))) as position:
        objects.store(code, buffer, Value(INT, f"({start} + {position}) * {width}"), _at(code, items, position))
    objects.store(code, items, _BUFFER, buffer)
    set_word(code, items, answer(_START), start)
    return set_word(code, items, answer(_CAPACITY), capacity)  # type: ignore[no-any-return]


@rule(len)
def _length(code: Code, items: Value) -> Value:
    _list_of(items)
    return objects.load(code, items, _LENGTH, INT)


@rule(changes_of)
def _changes(code: Code, items: Value) -> Value:
    return objects.load(code, items, _CHANGES, INT)


@implements(deque.maxlen)
def _maxlen(items: Items) -> int | None:
    return None if word(items, _LIMIT) == _NO_LIMIT else int(word(items, _LIMIT))


# Making


@rule(list)
def _new_list(code: Code, source: Value = NO_VALUE, /) -> Value:
    if source is NO_VALUE:
        return _empty(code, answer(list), answer(_NO_LIMIT))
    return apply(code, collected, list, source)


@rule(tuple)
def _new_tuple(code: Code, source: Value, /) -> Value:
    return source if source.type.classes == {tuple} else apply(code, collected, tuple, source)


@implements(deque, takes_none=True)
def _new_deque(iterable: Items = (), maxlen: Any = None) -> Items:
    if maxlen is not None and maxlen < 0:
        raise ValueError("a deque had a negative maxlen")
    if maxlen is not None and not isinstance(maxlen, int):
        raise ValueError("a deque's maxlen was not an int of Python's")
    items = empty_list(deque, _NO_LIMIT if maxlen is None else whole(maxlen), None)
    for each in iterable:
        _append(items, each)
    return items


def collected(cls: Known, source: Items) -> Items:
    items = empty_list(cls, _NO_LIMIT, None)
    for each in source:
        _put_last(items, each)
    return items


@implements(list.copy, deque.copy)
def shallow_copy(items: Items) -> Items:
    copy = collected(_class_of(items), items)
    set_word(copy, _LIMIT, word(items, _LIMIT))
    return copy


@implements(operator.add)
def _joined(first: Items, second: Items) -> Items:
    if _class_of(first) is not list or _class_of(second) is not list:
        raise Unlisted
    items = list(first)
    items.extend(second)
    return items


@implements(operator.mul)
def _repeated(first: Items, second: Items) -> Items:
    items, count = (second, first) if isinstance(second, list) and isinstance(first, int) else (first, second)
    if _class_of(items) is not list:
        raise Unlisted
    return [each for _ in range(count) for each in items]


# Reading


@rule(operator.getitem)
def _get(code: Code, items: Value, index: Value) -> Value:
    _list_of(items)
    if slice in index.type.classes:
        return apply(code, _sliced, items, index)
    item: Value = _at(code, items, position_in(code, python_index(code, index), _length(code, items)))
    return item


def _sliced(items: Items, part: slice) -> Items:
    if _class_of(items) is deque:
        raise Unlisted
    first, count, stride = span(part, len(items))
    result = empty_list(_class_of(items), _NO_LIMIT, None)
    _move_to_new_buffer(result, 0, count)
    for position in range(count):
        _put_last(result, _at(items, first + position * stride))
    return result


@implements(list.index, deque.index, tuple.index, takes_none=True)
def _index(items: Items, wanted: Item, /) -> int:
    for position, each in enumerate(items):
        if matches(each, wanted):
            return position
    raise ValueError("an item was not in its list")


@implements(list.count, deque.count, tuple.count, takes_none=True)
def _count(items: Items, wanted: Item, /) -> int:
    return sum(1 for each in items if matches(each, wanted))


# Changing


@implements(put_last, takes_none=True)
def _put_last(items: Items, item: Item) -> None:
    length = len(items)
    if word(items, _START) + length == word(items, _CAPACITY):
        _move_to_new_buffer(items, 0, 2 * length + _SMALLEST_BUFFER)
    _set(items, length, item)
    set_word(items, _LENGTH, length + 1)


@implements(list.append, deque.append, takes_none=True)
def _append(items: Items, item: Item, /) -> None:
    _changing(items)
    _put_last(items, item)
    if isinstance(items, deque) and 0 <= word(items, _LIMIT) < len(items):
        items.popleft()


@implements(deque.appendleft, takes_none=True)
def _appendleft(items: Items, item: Item, /) -> None:
    _changing(items)
    if word(items, _START) == 0:
        room = len(items) + _SMALLEST_BUFFER
        _move_to_new_buffer(items, room, room + 2 * len(items))
    _set(items, -1, item)
    set_word(items, _START, word(items, _START) - 1)
    set_word(items, _LENGTH, len(items) + 1)
    if 0 <= word(items, _LIMIT) < len(items):
        items.pop()


@implements(list.extend, deque.extend)
def _extend(items: Items, more: Items, /) -> None:
    _changing(items)
    for each in more if _is_iterator(more) else list(more):  # an iterator sees what has been appended so far
        _append(items, each)


@step
def _is_iterator(code: Code, more: Value) -> Value:
    return answer(is_iterator(more.type))


@implements(operator.iadd)
def _extended(items: Items, more: Items) -> Items:
    _changing(items)
    if isinstance(more, np.ndarray):
        raise Obstacle("+= adds an array to a list's items, and makes an array; write extend() or np.add")
    _extend(items, more)
    return items


@implements(list.insert, takes_none=True)
def _insert(items: Items, index: int, item: Item, /) -> None:
    place = span(slice(whole(index), None), len(items))[0]
    _append(items, item)
    for position in range(len(items) - 1, place, -1):
        _set(items, position, _at(items, position - 1))
    _set(items, place, item)


@implements(list.pop)
def _pop(items: Items, index: int = -1, /) -> Item:
    item = items[index]
    _remove(items, position_in(index, len(items)), 1)
    return item


@implements(deque.pop)
def _pop_right(items: Items) -> Item:
    return _pop(items)


@implements(deque.popleft)
def _pop_left(items: Items) -> Item:
    return _pop(items, 0)


@implements(list.remove, deque.remove, takes_none=True)
def _remove_item(items: Items, item: Item, /) -> None:
    _remove(items, _index(items, item), 1)


@implements(list.clear, deque.clear)
def _clear(items: Items) -> None:
    _remove(items, 0, len(items))


@implements(operator.delitem)
def _delete(items: Items, index: Any) -> None:
    if not isinstance(index, slice):
        _remove(items, position_in(index, len(items)), 1)
        return
    _changing(items, list)
    first, count, stride = span(index, len(items))
    if stride != 1:
        raise ValueError("a slice with a step was deleted")
    _remove(items, first, count)


def _remove(items: Items, first: int, count: int) -> None:
    _changing(items)
    length = len(items) - count
    if first == 0:
        for position in range(count):
            _erase(items, position)
        set_word(items, _START, word(items, _START) + count)
    else:
        for position in range(first, length):
            _set(items, position, _at(items, position + count))
        for position in range(length, length + count):
            _erase(items, position)
    set_word(items, _LENGTH, length)


@implements(operator.setitem, takes_none=True)
def _set_item(items: Items, index: Any, item: Item) -> None:
    items = _unfrozen(items)
    if not isinstance(index, slice):
        _set(items, position_in(python_index(index), len(items)), item)
        return
    _changing(items, list)
    first, count, stride = span(index, len(items))
    if stride != 1:
        raise ValueError("a slice with a step was assigned to")
    rest = list(item) + items[first + count :]
    _remove(items, first, len(items) - first)
    items.extend(rest)


@step
def _unfrozen(code: Code, items: Value) -> Value:
    """For a change that a loop over a deque would not notice."""
    items = code.present(items)
    _changing(code, items.as_type(List(list, _list_of(items).contents)) if _list_of(items).cls is deque else items)
    return items


@implements(list.reverse)
def _reverse(items: Items) -> None:
    for low in range(len(items) // 2):
        items[low], items[-1 - low] = items[-1 - low], items[low]


@implements(deque.rotate)
def _rotate(items: Items, steps: int = 1, /) -> None:
    for _ in range(steps % len(items) if len(items) > 1 else 0):
        items.appendleft(items.pop())
