"""Machine code, found in memory or on disk, or else built."""

import json
from dataclasses import dataclass, replace
from functools import cache

from banditbench.compiler import Uncompilable, backend
from banditbench.compiler.backend import Kernel, MachineCode
from banditbench.compiler.layout import UNPINNED, Layout, classes_in
from banditbench.compiler.reach import names_used_by
from banditbench.provenance.builds import build_of, engine_build, short_hash
from banditbench.provenance.digests import Digest
from banditbench.system import cache as cache_folder

_known: dict[str, MachineCode] = {}


@dataclass(frozen=True, kw_only=True)
class KernelSpec:
    """What to compile.

    Attributes:
        program: A digest of the code and the types. Specs that share it differ only in their pins.
        pins: The small sizes and switches that are fixed in the machine code.
        shapes: A digest of the types alone.
        used: The names that the code uses.
    """

    program: str
    pins: tuple[int, ...]
    shapes: str
    used: frozenset[str]

    @property
    def entry(self) -> str:
        return f"{cache_folder.Section.CODE}/{self.program}-{short_hash(self.pins, backend.host())}"

    def for_any_size(self) -> "KernelSpec":
        return replace(self, pins=(UNPINNED,) * len(self.pins))

    def lay_out(self, policy: object, environment: object, recorder: object) -> Layout:
        layout = Layout(policy, environment, recorder, self.used)
        pinned_alike = all(ours in (UNPINNED, theirs) for ours, theirs in zip(self.pins, layout.pins, strict=False))
        if short_hash(layout.shapes) != self.shapes or not pinned_alike:
            raise Uncompilable("its __init__ does not set the same fields every time")
        return layout


def spec_of(policy: object, environment: object, recorder: object) -> KernelSpec:
    classes = list(dict.fromkeys(classes_in((policy, environment), set())))
    used = frozenset[str]().union(*map(names_used_by, classes))
    layout = Layout(policy, environment, recorder, used)
    shapes, code = short_hash(layout.shapes), Digest(classes)
    libraries = [build_of(name) for name in sorted(code.libraries)]
    program = short_hash(shapes, code.text, libraries, engine_build())
    return KernelSpec(program=program, pins=layout.pins, shapes=shapes, used=used)


def find(spec: KernelSpec) -> MachineCode | None:
    entry = spec.entry
    if entry not in _known and (stored := cache_folder.read(entry)):
        imports, _, object_file = stored.partition(b"\n")
        _known[entry] = MachineCode(backend.host(), object_file, tuple(json.loads(imports)))
    return _known.get(entry)


def keep(spec: KernelSpec, code: MachineCode) -> None:
    _known[spec.entry] = code
    cache_folder.write(spec.entry, json.dumps(code.imports).encode() + b"\n" + code.object_file)


def build(layout: Layout, specs: list[KernelSpec]) -> list[MachineCode]:
    """Compile specs of one program. This is the only road that imports numba's compiler."""
    from banditbench.compiler.frontend import translate

    program = translate(layout.shapes)
    return [backend.generate(program, spec.pins) for spec in specs]


@cache
def load(code: MachineCode) -> Kernel:
    return Kernel(code)
