"""The two functions of the simulation that are not written in Python that compiles."""

import numpy as np

from banditbench.compiler.operations.copying import field_names, has, is_object, of_each_class, read
from banditbench.compiler.operations.steps import Item, is_number, is_whole, present
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.table import Known, implements, rule
from banditbench.compiler.translation.types import INT, Value
from banditbench.simulation import bridge, loop


@rule(bridge.call)
def _call(code: Code, *address_and_arguments: Value) -> Value:
    return code.primitive("indirect", INT, *map(code.at_run_time, address_and_arguments))


@implements(loop.holds_nan, takes_none=True)
def _holds_nan(value: Item, depth: Known = 4) -> bool:
    if value is None:
        return False
    value = present(value)
    if is_number(value) or isinstance(value, np.ndarray):
        return not is_whole(value) and _any_nan(value)
    if depth > 0 and is_object(value):
        return bool(of_each_class(lambda one: _fields_hold_nan(one, depth - 1), value))
    if depth > 0 and isinstance(value, list):
        for each in value:
            if _holds_nan(each, depth - 1):
                return True
    return False


def _fields_hold_nan(instance: Item, depth: Known) -> bool:
    found = False
    for name in field_names(instance):
        if has(instance, name):
            found |= _holds_nan(read(instance, name), depth)
    return found


def _any_nan(value: Item) -> bool:
    if is_number(value):
        return bool(value != value)
    for each in value.ravel():  # noqa: SIM110 - it runs once, and a loop that LLVM cannot vectorise compiles sooner
        if each != each:
            return True
    return False
