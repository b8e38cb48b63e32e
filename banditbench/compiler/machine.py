"""Has numba compile plain Python into LLVM IR. No other module of the compiler imports numba.

It uses numba's API for extensions, and a few of its internals, each marked "internal". `_check` asserts that they
still do what is expected of them.
"""

import hashlib
import itertools
import math
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, compiler, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.core.funcdesc import ExternalFunctionDescriptor
from numba.core.registry import cpu_target
from numba.core.typing.templates import make_concrete_template
from numba.extending import lower_builtin, models, register_model
from numba.np.arrayobj import populate_array
from numba.np.random import _constants

from banditbench.compiler import backend, plain, runtime
from banditbench.compiler.layout import UNPINNED
from banditbench.compiler.plain import ArrayOf, Function, NoneOr, Plain, Primitive, TupleOf
from banditbench.provenance.builds import engine_build, short_hash
from banditbench.system import cache as cache_folder

WORD, BYTE, DOUBLE = ir.IntType(64), ir.IntType(8), ir.DoubleType()
POINTER = BYTE.as_pointer()

# Internal: the tables of NumPy's ziggurat for the normal distribution, which NumPy does not export.
ZIGGURAT = _constants.ki_double.astype(np.int64), _constants.wi_double, _constants.fi_double
ZIGGURAT_EDGE = float(_constants.ziggurat_nor_r), float(_constants.ziggurat_nor_inv_r)


_ITSELF = "this.function"
_OUT_OF_MEMORY = plain.status_of("it asked for too much memory")


def to_llvm(entry: Function) -> Any:
    """A module with `runtime.ENTRY` and all that it calls. It resets numba's settings for the whole process."""
    functions, module = entry.with_callees(), llvm.parse_assembly("")
    with global_compiler_lock:
        # Internal: this drops the user's settings of numba, such as one that turns bounds checks off.
        numba.config._env_reloader.process_environ({"NUMBA_OPT": "0"})
        # In an order of its own, so that processes which start together find each other's work in the cache.
        bitcodes = {each: _bitcode_of(each) for each in sorted(functions, key=hash)}
        for function in functions:
            module.link_in(_named(function, llvm.parse_bitcode(bitcodes[function])))
        module.link_in(llvm.parse_assembly(runtime.source(entry.name)))
    left_to_llvm = {*runtime.NOT_INLINED, *(each.name for each in functions if each.is_heavy)}
    for each in module.functions:
        # Inlining lets LLVM keep fields in registers, and drop the counting of references to a layout's arrays.
        if not each.is_declaration and each.name not in left_to_llvm:
            each.add_function_attribute("alwaysinline")
    _check(module)
    return module


def _bitcode_of(function: Function) -> bytes:
    """It serves every function of that form, such as the loop with any policy."""
    entry = f"{cache_folder.Section.FUNCTIONS}/{short_hash(function.form, engine_build(), backend.host())}"
    if (bitcode := cache_folder.read(entry)) is None:
        cache_folder.write(entry, bitcode := _compiled(function).as_bitcode())
    return bitcode


def _named(function: Function, module: Any) -> Any:
    """The module of its form, with its own name and those of the functions that it calls."""
    names = {_symbol_of(alias): each.name for alias, each in function.uses.items() if isinstance(each, Function)}
    names[_ITSELF] = function.name
    for each in module.functions:
        each.name = names.get(each.name, each.name)
    return module


def _symbol_of(alias: str) -> str:
    return f"callee.{alias}"


def _check(module: Any) -> None:
    needed = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
    foreign = [name for name in needed if re.match(r"_ZN|callee\.|_?(NRT|numba|Py)", name)]
    assert not foreign, f"machine code must load without numba, but needs {foreign}"
    assert numba.config.OPT == 0 and numba.config.BOUNDSCHECK is None, "numba's settings were not reset"


# Types


class _Reference(types.Type):  # type: ignore[misc]
    """An address, and the header that counts the references to its memory. Memory that is never freed has none."""


@register_model(_Reference)
class _ReferenceModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("meminfo", types.MemInfoPointer(types.byte)), ("data", types.voidptr)])


_SIMPLE = {
    plain.BOOL: types.boolean,
    plain.INT: types.int64,
    plain.FLOAT: types.float64,
    plain.NONE: types.none,
    plain.REFERENCE: _Reference("reference"),
}


@cache
def _type(kind: Plain) -> Any:
    match kind:
        case ArrayOf(dtype, ndim, contiguous):
            return types.Array(_type(dtype), ndim, "C" if contiguous else "A")
        case TupleOf(members):
            return types.Tuple(list(map(_type, members)))
        case NoneOr(inner):
            return types.Optional(_type(inner))
    return _SIMPLE[kind]


# Functions


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Internal: only the passes that plain Python needs, which takes a third of the time."""

    def define_pipelines(self) -> list[Any]:
        manager = PassManager("plain")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.GenericRewrites,
            typed_passes.NopythonTypeInference,
            typed_passes.IRLegalization,
            typed_passes.AnnotateTypes,
            typed_passes.NativeLowering,
            typed_passes.NoPythonBackend,
        ):
            manager.add_pass(step)
        manager.finalize()
        return [manager]


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Internal: keeps the IR, where numba would optimise it and make machine code of each function on its own."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.parts: list[Any] = []

    def add_llvm_module(self, module: Any) -> None:
        self.parts.append(module)

    def add_linking_library(self, library: Any) -> None:
        if library.name != "nrt":  # numba's counting of references, which `runtime` replaces
            self.parts.append(library._get_module_for_linking())


def _key(name: str, signature: Any, emit: Callable[..., Any]) -> Callable[..., None]:
    """Something for plain Python to call, which numba knows by this signature, and compiles by `emit`."""

    def key(*arguments: Any) -> None:
        raise NotImplementedError(name)

    cpu_target.typing_context.insert_user_function(key, make_concrete_template(name, key, [signature]))  # internal
    lower_builtin(key, *signature.args)(emit)
    return key


def _compiled(function: Function) -> Any:
    """A module in which it is called `_ITSELF`, and the functions that it calls go by their aliases."""
    scope = {
        alias: _primitive(each) if isinstance(each, Primitive) else _callee(alias, each.parameters, each.result)
        for alias, each in function.uses.items()
    }
    scope |= {"__name__": __name__, "inf": math.inf, "nan": math.nan}
    exec(compile(function.source, function.name, "exec"), scope)
    flags, library = compiler.Flags(), _Library(function.name)
    flags.nrt = flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.boundscheck, flags.error_model = function.checks_indices, "numpy"
    variables = {name: _type(each) for name, each in function.variables.items()}
    result = compiler.compile_extra(
        cpu_target.typing_context,
        cpu_target.target_context,
        scope[function.name],
        tuple(map(_type, function.parameters)),
        _type(function.result),
        flags,
        variables,
        library,
        _Pipeline,
    )
    assert library.parts and result.entry_point is None, "numba did not leave the function's IR with us"
    module = llvm.parse_assembly("")
    for each in library.parts:
        module.link_in(each, preserve=True)
    module.get_function(result.fndesc.mangled_name).name = _ITSELF
    for each in (*module.functions, *module.global_variables):
        if each.name.startswith("_ZN") and not each.is_declaration:  # numba numbers these anew in each process
            each.linkage = "internal"
    backend.tidy(module)
    return module


@cache
def _callee(alias: str, parameters: tuple[Plain, ...], result: Plain) -> Any:
    signature = _type(result)(*map(_type, parameters))
    description = ExternalFunctionDescriptor(_symbol_of(alias), signature.return_type, signature.args)  # internal

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return context.call_internal(builder, description, signature, arguments)

    return _key(alias, signature, emit)


@cache
def _primitive(primitive: Primitive) -> Any:
    signature = _type(primitive.result)(*map(_type, primitive.parameters))

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        result = getattr(_Primitives(context, builder, signature), primitive.name)(*primitive.settings, *arguments)
        return context.get_dummy_value() if result is None else result

    return _key(primitive.name, signature, emit)


# Primitives


class _Primitives:
    """One method for each primitive. It gets the primitive's settings, and then its arguments."""

    def __init__(self, context: Any, builder: Any, signature: Any) -> None:
        self.context, self.builder, self.parameters, self.result = (
            context,
            builder,
            signature.args,
            signature.return_type,
        )

    def require(self, status: int, condition: Any) -> None:
        with cgutils.if_unlikely(self.builder, self.builder.not_(condition)):
            self.builder.ret(ir.IntType(32)(status))  # internal: callers pass any status but 0 on

    def unlikely(self, condition: Any) -> Any:
        expect = self._declared("llvm.expect.i1", condition.type, [condition.type] * 2)
        return self.builder.call(expect, [condition, cgutils.false_bit])

    def checked(self, operation: str, status: int, first: Any, second: Any) -> Any:
        pair = getattr(self.builder, f"s{operation}_with_overflow")(first, second)
        self.require(status, self.builder.not_(self.builder.extract_value(pair, 1)))
        return self.builder.extract_value(pair, 0)

    def instruction(self, name: str, *operands: Any) -> Any:
        return getattr(self.builder, name)(*operands)

    def as_float(self, word: Any) -> Any:
        return self.builder.bitcast(word, DOUBLE)

    def blank(self) -> Any:
        return self.context.get_constant_null(self.result)

    def keep(self, *values: Any) -> None:
        """numba frees a variable after its last use, so this keeps it until here."""

    # Calls of code from outside

    def external(self, symbol: str, is_pure: bool, *arguments: Any) -> Any:
        """A function of C, or of LLVM itself. Memory and arrays are passed as their addresses."""
        arguments = tuple(map(self._for_c, self.parameters, arguments))
        function = self._declared(symbol, self._c_result(), [each.type for each in arguments])
        if is_pure and not symbol.startswith("llvm."):  # LLVM may then move it out of loops
            function.attributes.add("readnone")
            function.attributes.add("nounwind")
        return self._from_c(self.builder.call(function, arguments))

    def indirect(self, address: Any, *arguments: Any) -> Any:
        """The function of C at that address."""
        arguments = tuple(map(self._for_c, self.parameters[1:], arguments))
        function = ir.FunctionType(self._c_result(), [each.type for each in arguments])
        return self._from_c(self.builder.call(self.builder.inttoptr(address, function.as_pointer()), arguments))

    def address_of_symbol(self, symbol: str) -> Any:
        return self.builder.ptrtoint(self._declared(symbol, ir.VoidType(), []), WORD)

    def _declared(self, symbol: str, result: Any, parameters: list[Any]) -> Any:
        return cgutils.get_or_insert_function(self.builder.module, ir.FunctionType(result, parameters), symbol)

    def _c_result(self) -> Any:
        return ir.VoidType() if self.result == types.none else self.context.get_value_type(self.result)

    def _from_c(self, value: Any) -> Any:
        return None if self.result == types.none else value

    def _for_c(self, kind: Any, value: Any) -> Any:
        return self._data(kind, value) if isinstance(kind, _Reference | types.Array) else value

    # Memory

    def _reference(self, header: Any, data: Any) -> Any:
        reference = cgutils.create_struct_proxy(_SIMPLE[plain.REFERENCE])(self.context, self.builder)
        reference.meminfo, reference.data = self.builder.bitcast(header, POINTER), self.builder.bitcast(data, POINTER)
        return reference._getvalue()

    def _opened(self, kind: Any, value: Any) -> Any:
        return cgutils.create_struct_proxy(kind)(self.context, self.builder, value)

    def _data(self, kind: Any, value: Any) -> Any:
        return self.builder.bitcast(self._opened(kind, value).data, POINTER)

    def _words(self, data: Any, first: Any) -> Iterator[Any]:
        start = self.builder.gep(self.builder.bitcast(data, WORD.as_pointer()), [first], inbounds=True)
        return (self.builder.gep(start, [WORD(each)], inbounds=True) for each in itertools.count())

    def _read(self, held: Any, words: Iterator[Any]) -> Any:
        """Each number or address in a value has a whole word, which lets LLVM move it to a register."""
        if isinstance(held, ir.Aggregate):
            value = held(ir.Undefined)
            for position, member in enumerate(held.elements):
                value = self.builder.insert_value(value, self._read(member, words), position)
            return value
        if isinstance(held, ir.IntType):
            return self.builder.trunc(self.builder.load(next(words)), held)
        return self.builder.load(self.builder.bitcast(next(words), held.as_pointer()))

    def _write(self, value: Any, words: Iterator[Any]) -> None:
        if isinstance(value.type, ir.Aggregate):
            for position in range(len(value.type.elements)):
                self._write(self.builder.extract_value(value, position), words)
        elif isinstance(value.type, ir.IntType):
            self.builder.store(self.builder.zext(value, WORD), next(words))
        else:
            self.builder.store(value, self.builder.bitcast(next(words), value.type.as_pointer()))

    def _borrowed(self, kind: Any, data: Any, word: Any) -> Any:
        return self._read(self.context.get_value_type(kind), self._words(data, word))

    def _owned(self, value: Any) -> Any:
        self.context.nrt.incref(self.builder, self.result, value)
        return value

    def load(self, memory: Any, word: Any) -> Any:
        return self._owned(self._borrowed(self.result, self._data(self.parameters[0], memory), word))

    def store(self, memory: Any, word: Any, value: Any) -> None:
        kind, data = self.parameters[2], self._data(self.parameters[0], memory)
        old = self._borrowed(kind, data, word)
        self.context.nrt.incref(self.builder, kind, value)
        self._write(value, self._words(data, word))
        self.context.nrt.decref(self.builder, kind, old)

    def holders(self, kind: Plain, memory: Any, word: Any) -> Any:
        """The most references that there are to anything in the value at that place."""
        value, most = self._borrowed(_type(kind), self._data(self.parameters[0], memory), word), WORD(0)
        for _, header in self.context.nrt.get_meminfos(self.builder, _type(kind), value):
            count = self.builder.call(self._declared(runtime.COUNT, WORD, [POINTER]), [header])
            most = self.builder.select(self.builder.icmp_signed(">", count, most), count, most)
        return most

    def address(self, value: Any) -> Any:
        return self.builder.ptrtoint(self._data(self.parameters[0], value), WORD)

    def at_address(self, address: Any) -> Any:
        return self._reference(POINTER(None), self.builder.inttoptr(address, POINTER))

    def uncounted(self, memory: Any) -> Any:
        return self._reference(POINTER(None), self._data(self.parameters[0], memory))

    def copy_bytes(self, target: Any, source: Any, size: Any) -> None:
        cgutils.raw_memcpy(self.builder, *map(self._data, self.parameters, (target, source)), size, 1)

    def allocate(self, width: int, places: Any, count: Any, is_cleared: bool = True) -> Any:
        """Zeroed memory for `count` records of `width` words. Freeing it releases what lies at their `places`."""
        builder = self.builder
        allocate = self._declared(runtime.ALLOCATE, POINTER, [WORD, WORD, POINTER])
        header = builder.call(allocate, [count, WORD(width * plain.WORD), self._destructor(width, places)])
        self.require(_OUT_OF_MEMORY, cgutils.is_not_null(builder, header))
        data = builder.gep(header, [WORD(runtime.HEADER_WORDS * plain.WORD)], inbounds=True)
        if is_cleared:
            cgutils.memset(builder, data, builder.mul(count, WORD(width * plain.WORD)), 0)
        return self._reference(header, data)

    def allocate_uncleared(self, words: Any) -> Any:
        return self.allocate(1, (), words, is_cleared=False)

    def _destructor(self, width: int, places: Any) -> Any:
        if not any(self.context.data_model_manager[_type(kind)].contains_nrt_meminfo() for _, kind in places):
            return POINTER(None)
        name = f"destroy_{hashlib.sha256(repr((width, places)).encode()).hexdigest()[:12]}"
        function = self._declared(name, ir.VoidType(), [POINTER, WORD])
        if function.is_declaration:
            function.linkage = "linkonce_odr"
            inner = _Primitives(self.context, ir.IRBuilder(function.append_basic_block()), types.none())
            data, count = function.args
            with cgutils.for_range(inner.builder, count) as each:
                inner._release(next(inner._words(data, inner.builder.mul(each.index, WORD(width)))), places)
            inner.builder.ret_void()
        return self.builder.bitcast(function, POINTER)

    def release(self, places: Any, memory: Any) -> None:
        self._release(self._data(self.parameters[0], memory), places)

    def _release(self, data: Any, places: Any) -> None:
        for word, kind in places:
            self.context.nrt.decref(self.builder, _type(kind), self._borrowed(_type(kind), data, WORD(word)))

    # The kernel's own stack and slots

    def on_stack(self, words: int, is_counted: bool) -> Any:
        return self._reference(self._header(is_counted), self._zeroed_on_stack(words))

    def _zeroed_on_stack(self, words: int) -> Any:
        with self.builder.goto_entry_block():
            memory = self.builder.alloca(BYTE, words * plain.WORD)
            memory.align = plain.WORD
        cgutils.memset(self.builder, memory, WORD(words * plain.WORD), 0)
        return memory

    def _header(self, is_counted: bool) -> Any:
        if not is_counted:
            return POINTER(None)
        header = self._zeroed_on_stack(runtime.HEADER_WORDS)
        self._write(WORD(1), self._words(header, WORD(0)))
        return header

    def slot(self, slots: Any, number: Any) -> Any:
        return self._pinned(number, self._borrowed(types.int64, self._data(self.parameters[0], slots), number))

    def _pinned(self, number: Any, otherwise: Any) -> Any:
        """The backend supplies the table of pins, so one program serves every size."""
        module = self.builder.module
        pins = module.globals.get(runtime.PINS) or ir.GlobalVariable(module, ir.ArrayType(WORD, 0), runtime.PINS)
        pins.global_constant = True
        pin = self.builder.load(self.builder.gep(pins, [WORD(0), number]))
        return self.builder.select(self.builder.icmp_signed("==", pin, WORD(UNPINNED)), otherwise, pin)

    def copy_of_slot(self, number: int, is_counted: bool, slots: Any) -> Any:
        """A run's copy of the memory that three slots describe: its address, its size, and a spare buffer."""
        builder = self.builder
        source, size, spare = (self.slot(slots, WORD(number + each)) for each in range(3))
        # On the stack LLVM can see that no two arrays overlap, which lets it use vector instructions.
        with builder.goto_entry_block():
            stack_size = self._pinned(WORD(number + 1), WORD(0))
            stack = builder.alloca(BYTE, stack_size)
            stack.align = 64
        copy = builder.select(builder.icmp_signed(">", stack_size, WORD(0)), stack, builder.inttoptr(spare, POINTER))
        cgutils.raw_memcpy(builder, copy, builder.inttoptr(source, POINTER), size, 1)
        return self._reference(self._header(is_counted), copy)

    # Arrays

    def view(self, base: Any, offset: Any, *numbers: Any) -> Any:
        """An array in the memory of `base`, from an offset in bytes, a shape, and strides unless it is contiguous."""
        opened = self._opened(self.parameters[0], base)
        data = self.builder.gep(self.builder.bitcast(opened.data, POINTER), [offset])
        return self._owned(self._array(opened.meminfo, data, numbers[: self.result.ndim], numbers[self.result.ndim :]))

    def element(self, array: Any, offset: Any) -> Any:
        return self.context.unpack_value(self.builder, self.result, self._element(array, offset))

    def set_element(self, array: Any, offset: Any, value: Any) -> None:
        self.context.pack_value(self.builder, self.parameters[2], value, self._element(array, offset))

    def _element(self, array: Any, offset: Any) -> Any:
        kind = self.parameters[0]
        address = self.builder.gep(self._data(kind, array), [offset], inbounds=True)
        return self.builder.bitcast(address, self.context.get_data_type(kind.dtype).as_pointer())

    def constant_array(self, content: bytes, shape: tuple[int, ...]) -> Any:
        name = f"table_{hashlib.sha256(content).hexdigest()[:16]}"
        table = self.builder.module.globals.get(name)
        if table is None:
            table = cgutils.global_constant(self.builder, name, cgutils.make_bytearray(content), "linkonce_odr")
            table.align = plain.WORD
        return self._array(None, table, list(map(WORD, shape)), ())

    def _array(self, header: Any, data: Any, sizes: Any, strides: Any) -> Any:
        element = self.context.get_data_type(self.result.dtype)
        item_size = WORD(self.context.get_abi_sizeof(element))
        if not strides:
            strides = [item_size]
            for size in reversed(sizes[1:]):
                strides.insert(0, self.builder.mul(strides[0], size))
        array = self.context.make_array(self.result)(self.context, self.builder)
        data = self.builder.bitcast(data, element.as_pointer())
        populate_array(array, data=data, shape=list(sizes), strides=list(strides), itemsize=item_size, meminfo=header)
        return array._getvalue()
