"""NumPy's Generator on an SFC64 whose step is inlined, instead of called through a pointer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr, models, overload, register_model
from numba.np.random.generator_core import next_double, next_uint32, next_uint64

from banditbench.compiler.objects import WORD

# The state, as NumPy keeps it: three words, a counter, and a spare 32-bit draw with its flag.
_WORDS = 6
_HAS_SPARE, _SPARE = 4, 5


class _Bits(types.Type):  # type: ignore[misc]
    pass


class PlainGenerator(types.NumPyRandomGeneratorType):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


register_model(_Bits)(models.OpaqueModel)
register_model(PlainGenerator)(models.OpaqueModel)
BITS, PLAIN = _Bits("SFC64"), PlainGenerator("plain rng")


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = PlainGenerator

    def resolve_bit_generator(self, generator: Any) -> Any:
        return BITS


lower_getattr(PlainGenerator, "bit_generator")(lambda context, builder, kind, generator: generator)


def _words(builder: Any, state: Any) -> list[Any]:
    first = builder.bitcast(state, WORD.as_pointer())
    return [builder.gep(first, [WORD(i)], inbounds=True) for i in range(_WORDS)]


def allocate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(cgutils.alloca_once(builder, ir.ArrayType(WORD, _WORDS)), cgutils.voidptr_t)


@intrinsic  # type: ignore[untyped-decorator]
def set_state(typing: Any, generator: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = [*arguments[1:], WORD(1), WORD(0), WORD(0)]
        for value, word in zip(values, _words(builder, arguments[0]), strict=True):
            builder.store(value, word)

    return types.none(generator, types.int64, types.int64, types.int64), emit


def _emit_uint64(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    words = _words(builder, arguments[0])[:4]
    a, b, c, counter = map(builder.load, words)
    draw = builder.add(builder.add(a, b), counter)
    rotated = builder.or_(builder.shl(c, WORD(24)), builder.lshr(c, WORD(40)))
    following = (
        builder.xor(b, builder.lshr(b, WORD(11))),
        builder.mul(c, WORD(9)),
        builder.add(rotated, draw),
        builder.add(counter, WORD(1)),
    )
    for value, word in zip(following, words, strict=True):
        builder.store(value, word)
    return draw


def _emit_double(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    top = builder.lshr(_emit_uint64(context, builder, signature, arguments), WORD(11))
    return builder.fmul(builder.sitofp(top, ir.DoubleType()), ir.DoubleType()(2.0**-53))


def _emit_uint32(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    words = _words(builder, arguments[0])
    has_spare = builder.load(words[_HAS_SPARE])
    with builder.if_then(cgutils.is_null(builder, has_spare)):
        builder.store(_emit_uint64(context, builder, signature, arguments), words[_SPARE])
    builder.store(builder.xor(has_spare, WORD(1)), words[_HAS_SPARE])
    half = builder.lshr(builder.load(words[_SPARE]), builder.mul(has_spare, WORD(32)))
    return builder.trunc(half, ir.IntType(32))


def _provide(function: Any, result: Any, emit: Any) -> None:
    draw = intrinsic(lambda typing, bitgen: (result(bitgen), emit))
    overload(function)(lambda bitgen: (lambda bitgen: draw(bitgen)) if bitgen == BITS else None)


_provide(next_uint64, types.uint64, _emit_uint64)
_provide(next_uint32, types.uint32, _emit_uint32)
_provide(next_double, types.float64, _emit_double)
