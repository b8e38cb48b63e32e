"""Turns a program into machine code for given sizes, and loads that code without numba."""

import ctypes
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from banditbench.compiler import linking, runtime
from banditbench.compiler.plain import status_of

_SIGNATURE = (ctypes.c_int32, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


@dataclass(frozen=True)
class MachineCode:
    """`imports` are the symbols that it needs. `reasons` are those for which it may stop."""

    host: str
    object_file: bytes
    imports: tuple[str, ...]
    reasons: tuple[str, ...]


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


def tidy(module: Any) -> None:
    """Move variables into registers. It leaves a third of what numba wrote, so all later steps are quicker."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, _pass_builder())


def generate(program: Any, all_pins: Iterable[tuple[int, ...]], reasons: tuple[str, ...]) -> list[MachineCode]:
    """Machine code for each table of pins. `program` is an LLVM module, which this uses up."""
    for symbol in (*program.functions, *program.global_variables):
        if not symbol.is_declaration and symbol.name != runtime.ENTRY:
            symbol.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(program, _pass_builder())
    for _ in range(3):  # each round opens objects that lie a level deeper
        tidy(program)
    return [_optimised(_pinned(program, pins), reasons) for pins in all_pins]


def _pinned(program: Any, pins: tuple[int, ...]) -> Any:
    module, table = program.clone(), ", ".join(f"i64 {pin}" for pin in pins)
    module.link_in(llvm.parse_assembly(f"@{runtime.PINS} = constant [{len(pins)} x i64] [{table}]"))
    module.get_global_variable(runtime.PINS).linkage = "internal"
    for _ in range(2):  # the usual passes unroll a loop only if its size is known from their start
        tidy(module)
    return module


def _optimised(module: Any, reasons: tuple[str, ...]) -> MachineCode:
    builder = _pass_builder()
    builder.getModulePassManager().run(module, builder)
    imports = tuple(each.name for each in module.functions if each.is_declaration and not each.name.startswith("llvm."))
    return MachineCode(host(), _compiling_machine().emit_object(module), imports, reasons)


_compiling_machine = cache(_machine)  # a loaded kernel takes its machine for itself


def _pass_builder() -> Any:
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = True
    tuning.loop_interleaving = False  # loops over arms are too short for it
    return llvm.create_pass_builder(_compiling_machine(), tuning)


class Kernel:
    """Loaded machine code."""

    def __init__(self, code: MachineCode) -> None:
        self._reasons = {status_of(each): each for each in code.reasons}
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        for name in code.imports:
            llvm.add_symbol(name, linking.address_of(name))
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
        self._engine.finalize_object()
        self._address = self._engine.get_function_address(runtime.ENTRY)

    def run(self, slots: int, rows: range, calls_python: bool = False) -> str:
        """Play the runs in `rows`. Returns why that stopped early, or ""."""
        convention = ctypes.PYFUNCTYPE if calls_python else ctypes.CFUNCTYPE  # the latter frees the GIL
        status: int = convention(*_SIGNATURE)(self._address)(slots, rows.start, rows.stop)
        return self._reasons[status]
