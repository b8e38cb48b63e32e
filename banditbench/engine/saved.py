"""Finished blocks, kept in the cache under a digest of everything that their numbers depend on."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from banditbench import storage
from banditbench.engine.simulate import Block


def save(key: str, block: Block) -> None:
    layout = {name: (array.dtype.str, array.shape) for name, array in block.arrays.items()}
    header = json.dumps([layout, block.seconds, block.compiled, block.note]).encode()
    content = b"".join([header, b"\n", *(array.tobytes() for array in block.arrays.values())])
    storage.write_entry(f"units/{key}/{block.runs.start}-{block.runs.stop}", content)


def reuse(key: str, wanted: Sequence[range], take: Callable[[Block], None]) -> list[range]:
    """Give `take` the wanted runs that are saved, each once, and return those that are not."""
    stored = [range(*map(int, name.split("-"))) for name in storage.entries_in(f"units/{key}")]
    stored.sort(key=lambda runs: (runs.start, -runs.stop))
    gaps = []
    for runs in wanted:
        position = runs.start
        for have in stored:
            part = range(max(position, have.start), min(runs.stop, have.stop))
            if part and (block := _read(key, have)):
                gaps.append(range(position, part.start))
                take(_cut(block, part))
                position = part.stop
        gaps.append(range(position, runs.stop))
    return [gap for gap in gaps if gap]


def _read(key: str, runs: range) -> Block | None:
    if (content := storage.read_entry(f"units/{key}/{runs.start}-{runs.stop}")) is None:
        return None
    offset = content.index(b"\n") + 1
    layout, *facts = json.loads(content[:offset])
    arrays = {}
    for name, (dtype, shape) in layout.items():
        arrays[name] = np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    return Block(runs, arrays, *facts)


def _cut(block: Block, runs: range) -> Block:
    rows = slice(runs.start - block.runs.start, runs.stop - block.runs.start)
    arrays = {name: array[rows] for name, array in block.arrays.items()}
    return replace(block, runs=runs, arrays=arrays, seconds=block.seconds * len(runs) / len(block.runs))
