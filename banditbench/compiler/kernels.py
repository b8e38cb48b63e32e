"""Machine code, found in memory or on disk, or else built."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from banditbench.blocks.notes import Notes
from banditbench.compiler import Uncompilable, backend, plain
from banditbench.compiler.backend import Kernel, MachineCode
from banditbench.compiler.layout import UNPINNED, Layout
from banditbench.compiler.reach import reach_of
from banditbench.provenance.builds import build_of, engine_build, short_hash
from banditbench.provenance.digests import Digest
from banditbench.provenance.origins import Origin, origin_of
from banditbench.simulation.bridge import Bridge
from banditbench.simulation.post import Post
from banditbench.system import cache as cache_folder

_known: dict[str, MachineCode] = {}


@dataclass(frozen=True, kw_only=True)
class KernelSpec:
    """What to compile.

    Attributes:
        program: A digest of the code and the types. Specs that share it differ only in their pins.
        pins: The small sizes and switches that are fixed in the machine code.
        shapes: A digest of the types alone.
    """

    program: str
    pins: tuple[int, ...]
    shapes: str

    @property
    def entry(self) -> str:
        return f"{cache_folder.Section.CODE}/{self.program}-{short_hash(self.pins, backend.host())}"

    def for_any_size(self) -> "KernelSpec":
        return replace(self, pins=(UNPINNED,) * len(self.pins))

    def shared_with(self, other: "KernelSpec") -> "KernelSpec":
        """The spec that serves both, of one program."""
        pairs = zip(self.pins, other.pins, strict=True)
        return replace(self, pins=tuple(ours if ours == theirs else UNPINNED for ours, theirs in pairs))

    def lay_out(self, policy: object, environment: object, recorder: object, earlier: Layout | None = None) -> Layout:
        layout = _layout_of(policy, environment, recorder, earlier)
        pins = zip(self.pins, layout.pins, strict=False)
        pinned_alike = all(ours == theirs for ours, theirs in pins if ours != UNPINNED)
        if _digest_of(layout.roots, layout.parts) != self.shapes or not pinned_alike:
            raise Uncompilable("its __init__ does not set the same fields every time")
        return layout


_digest_of = lru_cache(8)(short_hash)  # a pair that draws is laid out again for each run


def _layout_of(policy: object, environment: object, recorder: object, earlier: Layout | None = None) -> Layout:
    # A policy that is played in Python holds the problem, and must see what the environment writes into its arrays.
    watched = getattr(environment, "problem", None) if isinstance(policy, Bridge) else None
    made_by_loop = () if getattr(recorder, "timing", None) is None else (Post, Notes)
    if earlier and all(origin_of(each) is Origin.BUILT_IN for each in earlier.reach.code):  # these never change
        reach = earlier.reach
    else:
        reach = reach_of(policy, environment, *made_by_loop)
    return Layout((policy, environment), recorder, reach, watched, earlier)


def spec_of(policy: object, environment: object, recorder: object) -> KernelSpec:
    layout = _layout_of(policy, environment, recorder)
    shapes, code = _digest_of(layout.roots, layout.parts), Digest(layout.reach.code)
    libraries = [build_of(name) for name in sorted(code.libraries)]
    return KernelSpec(program=short_hash(shapes, code.text, libraries, engine_build()), pins=layout.pins, shapes=shapes)


def find(spec: KernelSpec) -> MachineCode | None:
    entry = spec.entry
    if entry not in _known and (stored := cache_folder.read(entry)):
        header, _, object_file = stored.partition(b"\n")
        _known[entry] = MachineCode(backend.host(), object_file, *map(tuple, json.loads(header)))
    return _known.get(entry)


def keep(spec: KernelSpec, code: MachineCode) -> None:
    _known[spec.entry] = code
    cache_folder.write(spec.entry, json.dumps([code.imports, code.reasons]).encode() + b"\n" + code.object_file)


def build(layout: Layout, specs: list[KernelSpec], texts: Mapping[str, str]) -> list[MachineCode]:
    """Compile specs of one program, given `reach.sources_of` its classes. This is the only road that imports numba."""
    from banditbench.compiler import frontend, machine

    program = machine.to_llvm(frontend.translate(layout, texts))
    return backend.generate(program, [spec.pins for spec in specs], plain.reasons())


@cache
def load(code: MachineCode) -> Kernel:
    return Kernel(code)
