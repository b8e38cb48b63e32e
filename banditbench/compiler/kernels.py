"""Machine code, found in memory or on disk, or else built."""

import json
from dataclasses import dataclass, field, replace
from functools import cache

from banditbench import storage
from banditbench.compiler import Uncompilable, backend
from banditbench.compiler.backend import Kernel, MachineCode
from banditbench.compiler.layout import UNPINNED, Layout, Shape, classes_in
from banditbench.fingerprint import Fingerprint, engine_digest

_known: dict[str, MachineCode] = {}


@dataclass(frozen=True)
class Recipe:
    """What to compile: a program, named by a digest of its code and types, and the values fixed in it."""

    program: str
    pins: tuple[int, ...]
    shapes: tuple[Shape, ...] = field(compare=False)
    used: frozenset[str] = field(compare=False)

    @property
    def entry(self) -> str:
        return f"code/{self.program}-{Fingerprint(repr(self.pins), backend.host()).digest}"

    def for_any_size(self) -> "Recipe":
        return replace(self, pins=(UNPINNED,) * len(self.pins))

    def lay_out(self, policy: object, environment: object, sheet: object) -> Layout:
        layout = Layout(policy, environment, sheet, self.used)
        pinned_alike = all(ours in (UNPINNED, theirs) for ours, theirs in zip(self.pins, layout.pins, strict=False))
        if layout.shapes != self.shapes or not pinned_alike:
            raise Uncompilable("its __init__ does not set the same fields every time")
        return layout


class Cookbook:
    """Writes recipes. It reads each class once, so it must not outlive an edit: use one for one suite."""

    def __init__(self) -> None:
        self._methods = cache(lambda cls: Fingerprint(cls, skip=frozenset({"__init__"})))  # never compiled

    def recipe(self, policy: object, environment: object, sheet: object) -> Recipe:
        methods = [self._methods(cls) for cls in dict.fromkeys(classes_in((policy, environment), set()))]
        used = frozenset[str]().union(*(each.names for each in methods))
        layout = Layout(policy, environment, sheet, used)
        program = Fingerprint(repr(layout.shapes), *(each.digest for each in methods), engine_digest())
        return Recipe(program.digest, layout.pins, layout.shapes, used)


def find(recipe: Recipe) -> MachineCode | None:
    entry = recipe.entry
    if entry not in _known and (stored := storage.read_entry(entry)):
        imports, _, object_file = stored.partition(b"\n")
        _known[entry] = MachineCode(backend.host(), object_file, tuple(json.loads(imports)))
    return _known.get(entry)


def keep(recipe: Recipe, code: MachineCode) -> None:
    _known[recipe.entry] = code
    storage.write_entry(recipe.entry, json.dumps(code.imports).encode() + b"\n" + code.object_file)


def build(recipes: list[Recipe]) -> list[MachineCode]:
    """Compile recipes of one program. This is the only road that imports numba's compiler."""
    from banditbench.compiler.frontend import translate

    program = translate(recipes[0].shapes)
    return [backend.generate(program, recipe.pins) for recipe in recipes]


@cache
def load(code: MachineCode) -> Kernel:
    return Kernel(code)
