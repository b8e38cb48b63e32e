"""Has numba translate the loop and the plugins' methods into one LLVM program."""

import functools
import inspect
import itertools
import warnings
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from numba.extending import intrinsic, overload_attribute, overload_method

from banditbench.compiler import Uncompilable, semantics
from banditbench.compiler.draws import new_generator
from banditbench.compiler.inheritance import without_super
from banditbench.compiler.layout import Array, Constant, Group, Number, Object, Shape, Unsupported
from banditbench.compiler.objects import Instance, Rebuilder
from banditbench.compiler.primitives import NATIVE, release
from banditbench.compiler.reach import is_translated
from banditbench.provenance.bytecode import names_in
from banditbench.simulation import loop

_OPTIONS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_PLUGIN_OPTIONS = {**_OPTIONS, "boundscheck": True, "pipeline_class": semantics.Pipeline}
_serial = itertools.count()


@dataclass(frozen=True)
class Program:
    """Unoptimised LLVM IR that still reads its sizes from the slots."""

    text: str
    entry: str


def translate(shapes: tuple[Shape, ...]) -> Program:
    """Call it in a process that uses numba for nothing else."""
    with global_compiler_lock, warnings.catch_warnings(action="ignore"):
        # This drops the user's settings of numba, such as one that turns bounds checks off. Optimising now would be
        # slow, and would spoil the backend's work once it knows the sizes.
        numba.config._env_reloader.process_environ({"NUMBA_OPT": "0"})
        try:
            widened = None
            semantics.findings.widened = {}
            while widened != semantics.findings.widened:
                widened = dict(semantics.findings.widened)
                semantics.findings.first_error = None
                compiled = _Translation().kernel(shapes)
        except Exception as error:
            raise Uncompilable(semantics.findings.first_error or _interface_error(error)) from None
    return Program(compiled.library.get_llvm_str(), compiled.fndesc.mangled_name)


def _interface_error(error: Exception) -> str:
    detail = next((line for line in str(error).splitlines() if line.strip() and "Failed in" not in line), repr(error))
    return f"a method takes or returns something other than the plugin API says ({detail[:160]})"


class _Translation:
    """Private, compilable copies of the plugins' code. The originals are left as they are."""

    def __init__(self) -> None:
        self._functions: dict[Any, Any] = {}
        self._instances: dict[Any, Instance] = {}

    def kernel(self, shapes: tuple[Shape, ...]) -> Any:
        new_policy, new_environment, new_recorder = map(self._rebuilder, shapes)
        play = self._jitted(loop.play)

        def kernel(slots: Any, first_row: int, end_row: int) -> None:
            recorder = new_recorder(slots)
            for row in range(first_row, end_row):
                policy, environment = new_policy(slots), new_environment(slots)
                play(policy, environment, recorder, row, new_generator(), new_generator(), new_generator())
                release(policy)
                release(environment)

        signature = (types.CPointer(types.int64), types.int64, types.int64)
        dispatcher = numba.njit(signature, no_cpython_wrapper=True, no_cfunc_wrapper=True)(kernel)
        return dispatcher.overloads[signature]

    def _rebuilder(self, shape: Shape) -> Any:
        if isinstance(shape, Unsupported):
            raise TypeError(f"it {shape.reason}")
        kind = self._type(shape)

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return Rebuilder(context, builder, arguments[0]).build(shape, kind)

        return intrinsic(lambda typing, slots: (kind(slots), emit))

    def _type(self, shape: Shape) -> Any:
        match shape:
            case Number(kind):
                return getattr(types, "boolean" if kind == "bool" else kind)
            case Array(dtype, ndim, writable):
                return types.Array(self._type(Number(dtype, 0)), ndim, "C", readonly=not writable)
            case Constant(value):
                return numba.typeof(value)
            case Group(members):
                return types.BaseTuple.from_types(list(map(self._type, members)))
            case Object(cls, members):
                unsupported = {name: each.reason for name, each in members if isinstance(each, Unsupported)}
                fields = {
                    name: semantics.findings.widened.get((cls, name)) or self._type(each)
                    for name, each in members
                    if name not in unsupported
                }
                key = (cls, tuple(fields.items()))
                if key not in self._instances:
                    self._instances[key] = self._instance(cls, fields, unsupported)
                return self._instances[key]

    def _instance(self, cls: type, fields: dict[str, Any], unsupported: dict[str, str]) -> Instance:
        kind = Instance.subtype(f"{cls.__name__}#{next(_serial)}")
        for name in dir(cls):
            member = inspect.getattr_static(cls, name)
            if name.startswith("__") or name in fields or name in unsupported:
                continue
            if isinstance(member, FunctionType):
                self._attach(overload_method, kind, name, member)
            elif isinstance(member, property) and member.fget and not member.fset:
                self._attach(overload_attribute, kind, name, member.fget)
        instance: Instance = kind(kind.__name__, cls, fields, unsupported)
        return instance

    def _attach(self, overload: Any, kind: Any, name: str, method: Any) -> None:
        @functools.wraps(method)
        def implementation(*arguments: Any, **keywords: Any) -> Any:
            return self._copy(method)

        overload(kind, name, jit_options=_options(method), strict=False)(implementation)

    def _jitted(self, function: Any) -> Any:
        if function not in self._functions:
            # Registered before its globals are filled in, since they may lead back to it.
            code, bases = without_super(function, [each.cls for each in self._instances.values()])
            copy = _bare_copy(function, code)
            self._functions[function] = numba.njit(**_options(function))(copy)
            self._fill(copy, function, function.__globals__ | bases)
        return self._functions[function]

    def _copy(self, function: Any) -> Any:
        return self._jitted(function).py_func

    def _fill(self, copy: Any, original: Any, scope: dict[str, Any]) -> None:
        names = names_in(copy.__code__)
        for name in names.intersection(scope):
            copy.__globals__[name] = self._converted(scope[name], names, ())
        for cell, source in zip(copy.__closure__ or (), original.__closure__ or (), strict=True):
            cell.cell_contents = self._converted(source.cell_contents, names, ())

    def _converted(self, value: Any, names: frozenset[str], inside: tuple[Any, ...]) -> Any:
        """A global as compiled code sees it: helpers are compiled, also in modules and classes."""
        value = value.py_func if isinstance(value, Dispatcher) else value
        if not is_translated(value) or value in inside:
            return value
        if isinstance(value, FunctionType):
            return NATIVE.get(value) or self._jitted(value)
        if isinstance(value, type) and issubclass(value, BaseException):
            return value
        namespace = ModuleType(value.__name__)
        for name in names:
            if hasattr(value, name) and not name.startswith("__"):
                setattr(namespace, name, self._converted(getattr(value, name), names, (*inside, value)))
        return namespace


def _bare_copy(function: Any, code: CodeType) -> Any:
    cells = tuple(CellType() for _ in function.__closure__ or ())
    scope = {"__name__": __name__, "__builtins__": function.__builtins__}
    copy = FunctionType(code, scope, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__, copy.__qualname__ = function.__kwdefaults__, function.__qualname__
    return copy


def _options(function: Any) -> dict[str, Any]:
    """The simulation's own code checks what it must, and relies on 64-bit wrap-around."""
    return _OPTIONS if function.__globals__.get("__package__") == loop.__package__ else _PLUGIN_OPTIONS
