"""Translates the loop and two plugins into plain Python, from the function that plays a block of runs downwards."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from banditbench.compiler import Uncompilable, operations
from banditbench.compiler.layout import Layout
from banditbench.compiler.operations import bits
from banditbench.compiler.plain import Function
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.loading import Loader
from banditbench.compiler.translation.obstacles import Obstacle, Unreachable
from banditbench.compiler.translation.program import NOTHING_LEFT_TO_LEARN, Program
from banditbench.compiler.translation.statements import translate_function
from banditbench.compiler.translation.types import INT, MEMORY, NONE, RNG, Contents, Instance, List, Record, Type
from banditbench.simulation import loop

_MOST_PASSES = 60


def translate(layout: Layout, texts: Mapping[str, str]) -> Function:
    """The function `kernel(address of the slots, first row, end row)`, for a layout's shapes."""

    def write(code: Code) -> None:
        address, first_row, end_row = (code.parameter(INT, name) for name in ("slots", "first", "end"))
        slots = code.primitive("at_address", MEMORY, address)
        with code.counting(f"{end_row} - {first_row}") as count:
            loader = Loader(code, slots, layout.parts)
            objects = [loader.value(each, slots) for each in layout.roots]
            generators = [code.primitive("on_stack", RNG, settings=(bits.WORDS, False)) for _ in range(3)]
            apply(code, loop.play, *objects, code.let(INT, f"{first_row} + {count}"), *generators)
            loader.release()

    return until_settled(Program(texts, frozenset(layout.reach.names), translate_function), write)


def until_settled(program: Program, write: Callable[[Code], None]) -> Function:
    """Raises Uncompilable with all the obstacles that the last pass met."""
    for _ in range(_MOST_PASSES):
        operations.list_all()
        program.begin_pass()
        code = Code(program, "kernel", is_trusted=True, is_operation=False)
        try:
            with suppress(Unreachable):
                write(code)
        except Obstacle as obstacle:
            code.obstacles.append(str(obstacle))
        if not program.changed:
            program.learn_if_asked(NOTHING_LEFT_TO_LEARN)
        if not program.changed and not operations.list_all():
            break
    else:
        raise Uncompilable("the types of its values keep changing; give each field and variable one type")
    if obstacles := list(dict.fromkeys([*code.obstacles, *_cycles(program)])):
        raise Uncompilable(*filter(None, obstacles) if any(obstacles) else ["the type of a value could not be found"])
    return code.finished("kernel", NONE)


def _cycles(program: Program) -> Iterable[str]:
    """Counting references cannot free a cycle, and freeing a long chain would overflow the stack."""

    def held(types: Iterable[Type]) -> set[Record | Contents]:
        found: set[Record | Contents] = set()
        for each in types:
            found |= {record for record in each.records if record.on_heap} if isinstance(each, Instance) else set()
            found |= {each.contents.current} if isinstance(each, List) else held(each.parts)
        return found

    def inside(holder: Record | Contents) -> set[Record | Contents]:
        return held(holder.fields.values() if isinstance(holder, Record) else [holder.item])

    holders: list[Record | Contents] = [*program.records.values(), *program.contents.values()]
    for start in holders:
        reached, waiting = set[Record | Contents](), inside(start)
        while waiting:
            reached |= waiting
            waiting = set[Record | Contents]().union(*map(inside, waiting)) - reached
        if start in reached and (isinstance(start, Record) or not any(isinstance(each, Record) for each in reached)):
            what = start.cls.__name__ if isinstance(start, Record) else "list"
            yield f"a {what} that can hold another does not compile; keep all in one list, and hold positions in it"
