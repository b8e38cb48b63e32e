"""Turns a program into machine code for given sizes, and loads that code without numba."""

import ctypes
import os
import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import llvmlite.binding as llvm

from banditbench.compiler import Uncompilable

if TYPE_CHECKING:
    from banditbench.compiler.frontend import Program

# numba's calling convention: a status, from the result's address, the exception's, and the arguments.
_SIGNATURE = (ctypes.c_int, *[ctypes.c_void_p] * 3, ctypes.c_int64, ctypes.c_int64)
_ADDRESS = "numba.dynamic.globals"


@dataclass(frozen=True)
class MachineCode:
    host: str
    object_file: bytes
    imports: tuple[str, ...]


@cache
def host() -> str:
    """What machine code made here runs on."""
    return f"{llvm.get_process_triple()} {llvm.get_host_cpu_name()} {llvm.get_host_cpu_features().flatten()}"


def processor() -> str:
    """For people to read."""
    return " ".join(host().split(" ")[:2])


def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu, features = host().split(" ")
    target = llvm.Target.from_triple(triple)
    reloc = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(cpu, features, opt=3, reloc=reloc, codemodel="jitdefault", jit=True)


def generate(program: "Program", pins: tuple[int, ...]) -> MachineCode:
    table = ", ".join(f"i64 {pin}" for pin in pins)
    text = program.text.replace("@pins = weak global i64 0", f"@pins = constant [{len(pins)} x i64] [{table}]")
    text = text.replace("call double @sqrt(", "call double @llvm.sqrt.f64(")  # an instruction, not a call
    # Everything is inlined, even reference counting: that vanishes for a layout's arrays, which have no count.
    module = llvm.parse_assembly(re.sub(r"\bnoinline\b", "alwaysinline", text))
    for symbol in (*module.functions, *module.global_variables):
        # numba's dynamic globals hold addresses in this process. They stay visible, to be found below.
        if symbol.name.startswith(_ADDRESS):
            symbol.linkage = "linkonce_any"
        elif not symbol.is_declaration and symbol.name != program.entry:
            symbol.linkage = "internal"
            if symbol.is_function:
                symbol.add_function_attribute("alwaysinline")
    module.get_function(program.entry).name = "kernel"
    machine = _machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = True
    tuning.loop_interleaving = False  # loops over arms are too short for it
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    symbols = (*module.functions, *module.global_variables)
    if any(each.name.startswith(_ADDRESS) for each in symbols):
        raise Uncompilable("it uses a C pointer or a global array over 1 MB; keep such an array in a field")
    imports = tuple(each.name for each in symbols if each.is_declaration and not each.name.startswith("llvm."))
    return MachineCode(host(), machine.emit_object(module), imports)


class Kernel:
    """Loaded machine code."""

    def __init__(self, code: MachineCode) -> None:
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        if os.name == "nt" or not all(map(llvm.address_of_symbol, code.imports)):
            _load_numba_runtime()
        if missing := [name for name in code.imports if not llvm.address_of_symbol(name)]:
            raise Uncompilable(f"it calls {missing[0]}, which cannot be linked")
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
        self._engine.finalize_object()
        self._address = self._engine.get_function_address("kernel")

    def run(self, slots: int, rows: range, calls_python: bool = False) -> bool:
        """Play the runs in `rows`, and say whether that raised nothing."""
        convention = ctypes.PYFUNCTYPE if calls_python else ctypes.CFUNCTYPE  # the latter frees the GIL
        result, exception = ctypes.c_void_p(), ctypes.c_void_p()
        function = convention(*_SIGNATURE)(self._address)
        status = function(ctypes.byref(result), ctypes.byref(exception), slots, rows.start, rows.stop)
        return status in (0, -2)


def _load_numba_runtime() -> None:
    """For code that allocates arrays or calls numba's C helpers."""
    from numba.core.registry import cpu_target
    from numba.core.runtime import rtsys

    rtsys.initialize(cpu_target.target_context)
