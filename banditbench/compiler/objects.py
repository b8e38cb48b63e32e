"""Teaches numba the objects of a layout: their types, their fields, and how a run rebuilds them."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.errors import TypingError
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, lower_setattr_generic, models, register_model
from numba.np.arrayobj import populate_array

from banditbench.compiler.layout import UNPINNED, Array, Constant, Group, Number, Object, Shape

WORD = ir.IntType(64)
BYTE = ir.IntType(8)


class Instance(types.Type):  # type: ignore[misc]
    """A plugin object: a bare pointer to its fields, which LLVM turns into registers.

    Each class gets a subclass of this type to hang its methods on.
    """

    def __init__(self, name: str, cls: type, fields: dict[str, Any], unsupported: dict[str, str]) -> None:
        self.cls, self.fields, self.unsupported = cls, fields, unsupported
        super().__init__(name)

    @classmethod
    def subtype(cls, name: str) -> Any:
        subtype = type(name, (cls,), {})
        register_model(subtype)(models.OpaqueModel)
        return subtype

    def struct(self, context: Any) -> Any:
        return ir.LiteralStructType([context.get_value_type(each) for each in self.fields.values()])

    def address(self, context: Any, builder: Any, instance: Any, field: str) -> Any:
        pointer = builder.bitcast(instance, self.struct(context).as_pointer())
        return cgutils.gep_inbounds(builder, pointer, 0, list(self.fields).index(field))


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Instance

    def generic_resolve(self, instance: Instance, field: str) -> Any:
        if field in instance.unsupported:
            raise TypingError(f"the field '{field}' {instance.unsupported[field]}")
        if field not in instance.fields and not hasattr(instance.cls, field):
            raise TypingError(f"the field '{field}' is not set in {instance.cls.__name__}.__init__")
        return instance.fields.get(field)


@lower_getattr_generic(Instance)  # type: ignore[untyped-decorator]
def _get_field(context: Any, builder: Any, kind: Instance, instance: Any, field: str) -> Any:
    value = builder.load(kind.address(context, builder, instance, field))
    return imputils.impl_ret_borrowed(context, builder, kind.fields[field], value)


@lower_setattr_generic(Instance)  # type: ignore[untyped-decorator]
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, field: str) -> None:
    (kind, value_type), (instance, value) = signature.args, arguments
    address = kind.address(context, builder, instance, field)
    context.nrt.incref(builder, value_type, value)
    context.nrt.decref(builder, value_type, builder.load(address))
    builder.store(value, address)


def leaves(context: Any, builder: Any, kind: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    """The type and the address of every field of an object and of the objects in it."""
    for field, field_type in kind.fields.items():
        address = kind.address(context, builder, value, field)
        if isinstance(field_type, Instance):
            yield from leaves(context, builder, field_type, builder.load(address))
        else:
            yield field_type, address


class Rebuilder:
    """Emits the code that makes a fresh copy of an object from the slots."""

    def __init__(self, context: Any, builder: Any, slots: Any) -> None:
        self.context, self.builder, self.slots = context, builder, slots
        # The backend replaces this table, so one program serves every size.
        self.pins = builder.module.globals.get("pins") or ir.GlobalVariable(builder.module, WORD, "pins")
        self.pins.linkage, self.pins.initializer = "weak", WORD(0)

    def build(self, shape: Shape, kind: Any) -> Any:
        context, builder = self.context, self.builder
        match shape:
            case Number("float64", slot):
                return builder.bitcast(self._slot(slot), ir.DoubleType())
            case Number(_, slot):
                return context.cast(builder, self._slot(slot), types.int64, kind)
            case Constant(value):
                return context.get_constant_generic(builder, kind, value)
            case Array():
                return self._array(shape, kind)
            case Group(members):
                return context.make_tuple(builder, kind, list(map(self.build, members, kind)))
            case Object(_, fields):
                instance = builder.bitcast(cgutils.alloca_once(builder, kind.struct(context)), cgutils.voidptr_t)
                for name, field in fields:
                    if name in kind.fields:
                        value = self.build(field, kind.fields[name])
                        builder.store(value, kind.address(context, builder, instance, name))
                return instance

    def _pinned(self, slot: int, otherwise: Any) -> Any:
        pin = self.builder.load(self.builder.gep(self.pins, [WORD(slot)]))
        return self.builder.select(self.builder.icmp_signed("==", pin, WORD(UNPINNED)), otherwise, pin)

    def _slot(self, slot: int) -> Any:
        return self._pinned(slot, self.builder.load(self.builder.gep(self.slots, [WORD(slot)])))

    def _array(self, shape: Array, kind: Any) -> Any:
        context, builder = self.context, self.builder
        data = builder.inttoptr(self._slot(shape.slot), cgutils.voidptr_t)
        if shape.copied:
            # On the stack LLVM can see that no two arrays overlap, which lets it use vector instructions.
            with builder.goto_entry_block():
                stack_size = self._pinned(shape.slot + 2, WORD(0))
                stack = builder.alloca(BYTE, stack_size)
                stack.align = 64
            heap = builder.inttoptr(self._slot(shape.slot + 1), cgutils.voidptr_t)
            copy = builder.select(builder.icmp_signed(">", stack_size, WORD(0)), stack, heap)
            cgutils.raw_memcpy(builder, copy, data, self._slot(shape.slot + 2), 1)
            data = copy
        sizes = [self._slot(shape.slot + 3 + axis) for axis in range(shape.ndim)]
        element = context.get_data_type(kind.dtype)
        strides = [WORD(context.get_abi_sizeof(element))]
        for size in reversed(sizes[1:]):
            strides.insert(0, builder.mul(strides[0], size))
        array = context.make_array(kind)(context, builder)
        data = builder.bitcast(data, element.as_pointer())
        populate_array(array, data=data, shape=sizes, strides=strides, itemsize=strides[-1], meminfo=None)
        return array._getvalue()
