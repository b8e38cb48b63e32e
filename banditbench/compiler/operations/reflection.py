"""What Python does by looking at an object's class: `isinstance`, `getattr`, and special methods such as `__len__`."""

import operator
from functools import partial
from types import UnionType
from typing import Any

from banditbench.compiler.operations.steps import Function, Item, answer, known
from banditbench.compiler.reach import overrides_object
from banditbench.compiler.translation import objects
from banditbench.compiler.translation.calls import apply, is_generated_method
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Obstacle, Unlisted
from banditbench.compiler.translation.table import implements, rule
from banditbench.compiler.translation.types import BOOL, NO_VALUE, Bound, Constant, Instance, Optional, Tuple, Value

_SPECIAL = (len, operator.getitem, operator.setitem, operator.contains, operator.eq, operator.lt, operator.gt)


@rule(isinstance, takes_none=True)
def _isinstance(code: Code, value: Value, classes: Value) -> Value:
    wanted = tuple(map(known, code.members(classes))) if isinstance(classes.type, Tuple) else (known(classes),)
    if not all(isinstance(each, type | UnionType) for each in wanted):
        raise Unlisted
    answers = {issubclass(cls, wanted) for cls in value.type.classes}
    if len(answers) == 1:
        return answer(answers.pop())
    if isinstance(value.type, Optional):
        is_none, if_none = code.let(BOOL, f"{value} is None"), answer(isinstance(None, wanted))
        return code.branch(is_none, lambda: if_none, lambda: _isinstance(code, code.present(value), classes))
    if isinstance(value.type, Instance):
        return objects.by_class(code, value, lambda one: _isinstance(code, one, classes))
    raise Obstacle(f"this is sometimes a {value.type}, and compiled code cannot tell which; give it one type")


@rule(type)
def _type(code: Code, value: Value) -> Value:
    if len(value.type.classes) != 1:
        raise Unlisted
    return answer(*value.type.classes)


@rule(hasattr)
def _hasattr(code: Code, owner: Value, name: Value) -> Value:
    def of_one_class(one: Value) -> Value:
        member = getattr(objects.record_of(one).cls, known(name), NO_VALUE)
        if isinstance(member, property):
            raise Unlisted
        is_field = member is NO_VALUE or hasattr(member, "__set__")
        return objects.has_field(code, one, known(name)) if is_field else answer(True)

    if not isinstance(owner.type, Instance):
        raise Unlisted
    return objects.by_class(code, owner, of_one_class)


@rule(getattr, takes_none=True)
def _getattr(code: Code, owner: Value, name: Value, *default: Value) -> Value:
    read = partial(objects.attribute, code, owner, known(name), partial(apply, code))
    return code.branch(_hasattr(code, owner, name), read, lambda: default[0]) if default else read()


@rule(object.__init__)
def _init(code: Code, instance: Value) -> Value:
    return NO_VALUE


def _special(function: Any, code: Code, instance: Value, *arguments: Value) -> Value:
    name = f"__{function.__name__}__"
    if not isinstance(instance.type, Instance):
        raise Unlisted
    if function is operator.gt and not any(overrides_object(cls, name) for cls in instance.type.classes):
        return apply(code, operator.lt, *arguments, instance)
    for method in (getattr(cls, name, None) for cls in instance.type.classes):
        if not hasattr(method, "__code__") or is_generated_method(method):  # type: ignore[arg-type]
            raise Unlisted
    result = apply(code, instance.as_type(Bound(name, instance.type)), *arguments)
    if result.type == Constant(NotImplemented):
        raise Unlisted
    if function is len:
        return apply(code, _length, result)
    return apply(code, bool, result) if function is operator.contains else result


def _length(count: int) -> int:
    if count < 0:
        raise ValueError("a length was negative")
    return len(range(count))


for _function in _SPECIAL:
    rule(_function)(partial(_special, _function))


@rule(bool)
def _truth(code: Code, instance: Value) -> Value:
    def of_one_class(one: Value) -> Value:
        cls = objects.record_of(one).cls
        if hasattr(cls, "__bool__"):
            raise Unlisted
        return apply(code, bool, apply(code, len, one)) if hasattr(cls, "__len__") else answer(True)

    if not isinstance(instance.type, Instance):
        raise Unlisted
    return objects.by_class(code, instance, of_one_class)


@rule(operator.itemgetter)
def _itemgetter(code: Code, index: Value) -> Value:
    return _with_first(code, operator.itemgetter.__call__, index)


@rule(operator.attrgetter)
def _attrgetter(code: Code, name: Value) -> Value:
    return _with_first(code, operator.attrgetter.__call__, name)


def _with_first(code: Code, function: Function, first: Value) -> Value:
    known(first)
    return Value(Bound(function, first.type))


@rule(operator.itemgetter.__call__)
def _get_item(code: Code, index: Value, items: Value) -> Value:
    return apply(code, operator.getitem, items, index)


@rule(operator.attrgetter.__call__)
def _get_attribute(code: Code, name: Value, owner: Value) -> Value:
    if "." in known(name):
        raise Unlisted
    return _getattr(code, owner, name)


@implements(list.__getitem__)
def _item_of_list(items: Item, index: int) -> Item:
    return items[index]
