"""The machine-code side of the few operations that cannot be spelled in plain Python."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from banditbench.api import parts
from banditbench.compiler.generator import set_state
from banditbench.compiler.objects import WORD, leaves
from banditbench.simulation import bridge, loop, streams


@intrinsic  # type: ignore[untyped-decorator]
def _wrap(typing: Any, number: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: arguments[0]


@intrinsic  # type: ignore[untyped-decorator]
def _is_integer(typing: Any, value: Any) -> Any:
    integer = isinstance(value.type if isinstance(value, types.Optional) else value, types.Integer)
    return types.boolean(value), lambda *_: ir.IntType(1)(integer)


@intrinsic  # type: ignore[untyped-decorator]
def _refuse_arm(typing: Any, arm: Any, arms: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        with builder.if_then(cgutils.true_bit):  # the interpreter's replay words the message
            context.call_conv.return_user_exc(builder, ValueError)

    return types.none(arm, arms), emit


@intrinsic  # type: ignore[untyped-decorator]
def _call(typing: Any, address: Any, integer: Any, real: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callback = ir.FunctionType(WORD, [WORD, ir.DoubleType()]).as_pointer()
        return builder.call(builder.inttoptr(arguments[0], callback), arguments[1:])

    return types.int64(types.int64, types.int64, types.float64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _holds_nan(typing: Any, instance: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        found = cgutils.alloca_once_value(builder, cgutils.false_bit)

        def look_at(address: Any) -> None:
            value = builder.load(address)
            builder.store(builder.or_(builder.load(found), builder.fcmp_unordered("uno", value, value)), found)

        for kind, address in leaves(context, builder, instance, arguments[0]):
            if kind == types.float64:
                look_at(address)
            elif isinstance(kind, types.Array) and kind.dtype == types.float64 and kind.mutable:
                array = context.make_array(kind)(context, builder, builder.load(address))
                with cgutils.for_range(builder, array.nitems) as each:
                    look_at(builder.gep(array.data, [each.index], inbounds=True))
        return builder.load(found)

    return types.boolean(instance), emit


@intrinsic  # type: ignore[untyped-decorator]
def _restore(typing: Any, target: Any, source: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        ours, theirs = (list(leaves(context, builder, target, each)) for each in arguments)
        for (kind, address), (_, origin) in zip(ours, theirs, strict=True):
            value = builder.load(origin)
            if isinstance(kind, types.Array) and kind.mutable:
                # In place, unless the run has rebound the field: then the copy is a new array, as in Python.
                held = context.make_array(kind)(context, builder, builder.load(address))
                given = context.make_array(kind)(context, builder, value)
                rebound = builder.or_(
                    cgutils.is_not_null(builder, held.meminfo), builder.icmp_signed("!=", held.nitems, given.nitems)
                )
                with builder.if_else(rebound, likely=False) as (replacing, overwriting):
                    with replacing:
                        copy = context.compile_internal(builder, lambda array: array.copy(), kind(kind), [value])
                        context.nrt.decref(builder, kind, held._getvalue())
                        builder.store(copy, address)
                    with overwriting:
                        cgutils.raw_memcpy(builder, held.data, given.data, given.nitems, given.itemsize)
            else:
                context.nrt.incref(builder, kind, value)
                context.nrt.decref(builder, kind, builder.load(address))
                builder.store(value, address)

    return (types.none(target, source), emit) if target == source else None


@intrinsic  # type: ignore[untyped-decorator]
def release(typing: Any, instance: Any) -> Any:
    """Free the arrays that a run allocated and left in an object's fields."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for kind, address in leaves(context, builder, instance, arguments[0]):
            context.nrt.decref(builder, kind, builder.load(address))

    return types.none(instance), emit


NATIVE: dict[Any, Any] = {
    streams.wrap: _wrap,
    streams.set_state: set_state,
    parts.restore: _restore,
    bridge.call: _call,
    loop.is_integer: _is_integer,
    loop.refuse_arm: _refuse_arm,
    loop.holds_nan: _holds_nan,
}
