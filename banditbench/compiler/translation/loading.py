"""Writes the code that rebuilds a layout's objects from its slots, for each run."""

from types import FunctionType, MethodType

from banditbench.compiler.layout import Bytes, Group, Items, Known, Object, Part, Scalar, Shape, Unsupported, View
from banditbench.compiler.plain import WORD
from banditbench.compiler.translation import objects
from banditbench.compiler.translation.calls import apply
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import Obstacle
from banditbench.compiler.translation.stand_ins import empty_list, put_last
from banditbench.compiler.translation.types import (
    BOOL,
    FLOAT,
    INT,
    MEMORY,
    NO_VALUE,
    NONE,
    NUMBERS,
    Array,
    Bound,
    Closed,
    Constant,
    Instance,
    List,
    Number,
    Record,
    Token,
    Value,
)

COUNTS_HOLDERS = "some code asks whether an object has one holder"


class Loader:
    """The parts lie on the kernel's stack, where LLVM turns their fields into registers. Items lie on the heap."""

    def __init__(self, code: Code, slots: Value, parts: tuple[Shape, ...]) -> None:
        self._code, self._slots = code, slots
        self._counted = COUNTS_HOLDERS in code.program.facts
        self._parts = [self._blank(shape, slots, number) for number, shape in enumerate(parts)]
        for shape, part in zip(parts, self._parts, strict=True):  # only now, since they may hold each other
            self._fill(shape, part, slots)
        objects_among = (part for part in self._parts if isinstance(part.type, Instance))
        self._to_release = [code.primitive("uncounted", each.type, each) for each in objects_among]

    def value(self, shape: Shape, slots: Value, key: object = None) -> Value:
        code = self._code
        match shape:
            case Scalar(cls, slot):
                word = self._word(slots, slot)
                if NUMBERS.get(cls) == FLOAT.plain:
                    return code.primitive("as_float", Number.of(cls), word)
                return code.let(Number.of(cls), word) if cls in NUMBERS else word.as_type(Token(cls))
            case Known(_, known):
                return Value(Constant(known))
            case Group(cls, (Known(_, function), owner)) if cls is MethodType:
                receiver = self.value(owner, slots, key)
                return receiver.as_type(Bound(function, receiver.type))
            case Group(cls, (Known(_, function), *cells)) if cls is FunctionType:
                captured = self.value(Group(tuple, tuple(cells)), slots, key)
                return captured.as_type(Bound(Closed(function), captured.type))
            case Group(cls, members):
                return code.pack([self.value(each, slots, (key, place)) for place, each in enumerate(members)], cls)
            case View(memory, dtype, ndim, contiguous, writable, slot):
                words = [self._word(slots, slot + each) for each in range(1 + ndim * (1 if contiguous else 2))]
                array = Array(Number.of(dtype), ndim, contiguous, writable)
                return code.primitive("view", array, self.value(memory, slots), *words)
            case Part(number):
                return self._parts[number]
            case Unsupported(reason):
                raise Obstacle(f"it {reason}")
        item = self._blank(shape, slots, key)
        self._fill(shape, item, slots)
        return item

    def release(self) -> None:
        """Free what the run has left in the objects' fields."""
        for instance in self._to_release:
            self._code.primitive("release", NONE, instance, settings=(objects.record_of(instance).places(),))

    def _word(self, slots: Value, slot: int) -> Value:
        if slots is self._slots:
            return self._code.primitive("slot", INT, slots, Value(INT, str(slot)))
        return objects.load(self._code, slots, slot, INT)

    def _blank(self, shape: Shape, slots: Value, key: object) -> Value:
        code, is_part = self._code, slots is self._slots
        match shape:
            case Bytes(False, slot):
                return code.primitive("at_address", MEMORY, self._word(slots, slot))
            case Bytes(True, slot) if is_part:
                return code.primitive("copy_of_slot", MEMORY, slots, settings=(slot, self._counted))
            case Bytes(True, slot):
                size = self._word(slots, slot + 1)
                memory = code.primitive("allocate", MEMORY, Value(INT, f"{size} // {WORD} + 1"), settings=(1, ()))
                source = code.primitive("at_address", MEMORY, self._word(slots, slot))
                code.primitive("copy_bytes", NONE, memory, source, size)
                return memory
            case Items(cls, _, frozen, slot):
                items = apply(code, empty_list, cls, self._word(slots, slot + 1), Value(Constant(key)))
                assert isinstance(items.type, List)
                items.type.contents.current.frozen |= frozen
                return items
            case Object() if is_part:
                record = self._record(shape)
                settings = record.offsets()[""], self._counted
                instance = code.primitive("on_stack", Instance(frozenset([record])), settings=settings)
                objects.store(code, instance, 0, Value(INT, str(record.number)))
                return instance
            case Object():
                return objects.allocated(code, self._record(shape))
        return NO_VALUE

    def _record(self, shape: Object) -> Record:
        program = self._code.program
        record, names = program.record(shape.cls, shape.nesting), frozenset(dict(shape.fields))
        always_set = names if record.always_set is None else record.always_set & names
        program.changed |= always_set != record.always_set
        record.always_set = always_set
        record.frozen |= shape.frozen
        record.unsupported |= {name: each.reason for name, each in shape.fields if isinstance(each, Unsupported)}
        return record

    def _fill(self, shape: Shape, part: Value, slots: Value) -> None:
        if isinstance(shape, Items):
            self._fill_list(shape, part, slots)
        elif isinstance(shape, Object):
            record = objects.record_of(part)
            for name, field in shape.fields:
                try:
                    if name not in record.unsupported:
                        objects.write_field(self._code, part, name, self.value(field, slots, (record, name)))
                except Obstacle as obstacle:
                    self._code.obstacles.append(f"the field '{name}' of {record.cls.__name__}: {obstacle}")

    def _fill_list(self, shape: Items, items: Value, slots: Value) -> None:
        code = self._code
        table = code.primitive("at_address", MEMORY, self._word(slots, shape.slot + 2))
        with code.counting(self._word(slots, shape.slot)) as position:
            kind, address = (objects.load(code, table, Value(INT, f"2 * {position} + {each}"), INT) for each in (0, 1))
            own_slots = code.primitive("at_address", MEMORY, address)
            for number, each in enumerate(shape.kinds):
                with code.block(f"if {code.let(BOOL, f'{kind} == {number}')}:"):
                    apply(code, put_last, items, self.value(each, own_slots, ("item of", items.type)))
