"""Takes a plugin apart, in pickle's terms: each object becomes a function that rebuilds it, and its parts.

This is the one account of what a plugin consists of. Runs play copies that are made from it, and the cache's keys
are digests of it, so whatever it leaves out of a key cannot reach a run either.

A plugin's modules, classes, functions and objects are taken apart here, as they lie in memory. A library's modules,
classes and functions go by name, and `library_objects` has its objects.
"""

import abc
import marshal
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from banditbench.provenance import library_objects, namespaces, rebuilding
from banditbench.provenance.bytecode import names_in
from banditbench.provenance.library_objects import CannotCopy, Reduction, filled
from banditbench.provenance.namespaces import Globals
from banditbench.provenance.origins import Origin, goes_by_name, module_of, origin_of
from banditbench.provenance.private_modules import PrivateModules

_CLASS_BODY = ("__module__", "__doc__", "__slots__", "__orig_bases__")  # these are set while a class is made
_CLASS_BOOKKEEPING = {
    *namespaces.ANNOTATIONS,
    *("__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "__static_attributes__", "_abc_impl"),
    "__init_subclass__",  # what it did for the original subclasses is part of the copy already
}
# pydantic derives these from a model's fields and methods, and puts addresses into them.
_DERIVED = {"__pydantic_core_schema__", "__pydantic_validator__", "__pydantic_serializer__"}
_FUNCTION_ATTRIBUTES = ("__name__", "__qualname__", "__module__", "__doc__", "__defaults__", "__kwdefaults__")
_CONSTANTS = (type(None), bool, int, float, complex, str, bytes)


@dataclass(eq=False)
class Call:
    """A step in rebuilding a copy. `place` is what an error calls the part that it concerns."""

    function: Any
    arguments: tuple[Any, ...]
    place: str = ""


class Reducer:
    """Takes objects apart, and notes on the way what else they depend on.

    Args:
        with_derived: Also give the members of classes that only repeat what others say. A digest needs none.

    Attributes:
        namespaces: Those of the plugin modules that it met.
        libraries: The packages that plugin code names or imports, installed or not.
        names: The globals and attributes that the functions mention.
        files: The files that are held open for reading, and those of modules that it had to import.
        memos: The functions under `functools.cache`.
    """

    def __init__(self, with_derived: bool = True) -> None:
        self.namespaces: dict[int, Globals] = {}
        self.libraries: set[str] = set()
        self.names: set[str] = set()
        self.files: set[str] = set()
        self.memos: list[Any] = []
        self._with_derived = with_derived
        self._imported_late = PrivateModules()
        self._postponed: deque[Call] = deque()
        self._noted: set[tuple[int, str]] = set()
        self._place = ""

    def reduce(self, item: Any) -> Reduction | str:
        """For anything that does not go by name. A text is the name of a library's object, as for pickle."""
        kind = type(item)  # not `isinstance`, which an object that stands in for another can fool
        if kind is Call:
            return item.function, item.arguments
        if kind is Globals:
            return rebuilding.new_module, (item.identity(),)
        if kind is ModuleType:
            module = self._globals(vars(item))
            definitions = self._definitions(module, namespaces.members_of(vars(item)))
            return filled(rebuilding.same, (module,), rebuilding.fill_module, definitions)
        if library_objects.is_jitclass(item):
            raise CannotCopy(f"the numba class `{item.__name__}`")
        if issubclass(kind, type):
            return self._class(item)
        if kind is FunctionType:
            return self._function(item)
        if kind is CodeType:
            return rebuilding.new_code, (marshal.dumps(item),)
        if kind is CellType:
            return _cell(item)
        try:
            if not goes_by_name(kind):
                return _instance(item)
            return library_objects.reduce(item, self.files, self.memos)
        except CannotCopy as what:
            raise CannotCopy(f"{what} in `{self._place}`" if self._place else str(what)) from None

    def remaining_steps(self) -> Iterator[Call]:
        """Modules' data comes last, when the classes of its objects are whole. Each step may add more."""
        while self._postponed:
            step = self._postponed.popleft()
            self._place = step.place
            yield step

    def imported_by(self, function: FunctionType) -> dict[str, object]:
        """The plugin modules that a function imports in its own body, or may look up."""
        modules, libraries = namespaces.imported_by(function, self._imported_late)
        self.libraries |= libraries
        self.files |= {file for each in self._imported_late.modules.values() if (file := vars(each).get("__file__"))}
        if namespaces.finds_modules(function) or namespaces.unpickles(function):
            modules[function.__globals__["__name__"]] = self._globals(function.__globals__)
        return modules

    def _globals(self, namespace: dict[str, Any]) -> Globals:
        return self.namespaces.setdefault(id(namespace), Globals(namespace))

    def _definitions(self, module: Globals, members: dict[str, Any]) -> dict[str, Any]:
        """Those of a module's members that are no data. The others are postponed."""
        self.libraries |= namespaces.libraries_among(members)
        definitions = {}
        for name, member in members.items():
            if _is_definition(member):
                definitions[name] = member
            elif (id(module), name) not in self._noted:
                self._noted.add((id(module), name))
                self._postponed.append(Call(rebuilding.fill_module, (module, {name: member}), name))
        return definitions

    def _function(self, function: FunctionType) -> Reduction:
        attributes = {name: getattr(function, name) for name in _FUNCTION_ATTRIBUTES} | vars(function)
        attributes["__annotations__"] = namespaces.annotations_of(function)
        module: object = module_of(function)
        definitions = {}
        if module is None or origin_of(function) is Origin.PLUGIN:  # else a library made it, as a decorator does
            self.names |= names_in(function.__code__)
            module = self._globals(function.__globals__)
            definitions = self._definitions(module, namespaces.used_globals(function))
            self._postponed += (Call(rebuilding.make_importable, each) for each in self.imported_by(function).items())
        arguments = (function.__code__, module, function.__closure__)
        return filled(rebuilding.new_function, arguments, rebuilding.fill_function, (attributes, definitions))

    def _class(self, cls: type) -> Reduction:
        body = {"__qualname__": cls.__qualname__} | {name: vars(cls)[name] for name in _CLASS_BODY if name in vars(cls)}
        members = {name: each for name, each in own_members(cls).items() if self._with_derived or name not in _DERIVED}
        order = [name for name in members if not name.startswith("__")]
        if annotations := namespaces.annotations_of(cls):
            members["__annotations__"] = annotations
        # Methods come first, since the data may hold objects of this class that need them.
        methods = {
            name: each for name, each in members.items() if _is_definition(each) or hasattr(type(each), "__get__")
        }
        data = {name: each for name, each in members.items() if name not in methods}
        registered = abc._get_dump(cls)[0] if "_abc_impl" in vars(cls) else ()  # type: ignore[attr-defined]
        virtual_subclasses = sorted(filter(None, (each() for each in registered)), key=repr)
        state = (Call(rebuilding.fill_class, (cls, methods)), data, order, virtual_subclasses)
        return filled(
            rebuilding.new_class, (type(cls), cls.__name__, cls.__bases__, body), rebuilding.finish_class, state
        )


def own_members(cls: type) -> dict[str, Any]:
    """What a class's body and later assignments put into it, without what Python makes for every class."""
    return {
        name: member
        for name, member in vars(cls).items()
        if name not in _CLASS_BOOKKEEPING and name not in _CLASS_BODY and type(member) is not MemberDescriptorType
    }


def _is_definition(member: object) -> bool:
    kind = type(member)
    return kind in _CONSTANTS or kind in (FunctionType, BuiltinFunctionType, ModuleType) or issubclass(kind, type)


def _cell(cell: CellType) -> Reduction:
    try:
        return filled(rebuilding.new_cell, (), rebuilding.fill_cell, [cell.cell_contents])
    except ValueError:  # its variable has no value yet
        return rebuilding.new_cell, ()


def _instance(item: Any) -> Reduction:
    """An object of a plugin's class, field by field: its own way of pickling may be meant to leave things out."""
    cls = type(item)
    base: Any = next(each for each in cls.__mro__ if getattr(vars(each).get("__new__"), "__self__", None) is each)
    fields = object.__getattribute__(item, "__dict__") if cls.__dictoffset__ else None
    slots = dict(_slots_of(item))
    if base in (dict, list):
        content, put = (dict(dict.items(item)), dict.update) if base is dict else (list.copy(item), list.extend)
        return filled(rebuilding.new_instance, (base, cls, ()), rebuilding.fill_instance, (content, put, fields, slots))
    if base in (object, int, float, str, bytes, tuple):
        arguments = () if base is object else base.__getnewargs__(item)
        state = (None, None, fields, slots)
        return filled(rebuilding.new_instance, (base, cls, arguments), rebuilding.fill_instance, state)
    reduction: list[Any] = [*library_objects.by_pickle(item), None, None, None]
    make, arguments, content, items, entries = reduction[:5]
    set_state = getattr(cls, "__setstate__", None) if content is not None else None
    return make, arguments, (content, set_state, fields, slots), items, entries, rebuilding.fill_instance


def _slots_of(item: object) -> Iterator[tuple[str, object]]:
    for cls in (each for each in type(item).__mro__ if "__slots__" in vars(each)):
        for name, slot in vars(cls).items():
            if type(slot) is MemberDescriptorType:
                try:
                    yield name, slot.__get__(item)
                except AttributeError:  # it is not set
                    continue
