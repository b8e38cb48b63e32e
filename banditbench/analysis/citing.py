"""BibTeX for the policies, the environments and the data that a result used."""

import json
import re
from collections.abc import Callable
from functools import cache

import xarray as xr

from banditbench.analysis.selection import that_ran
from banditbench.api.errors import InputError
from banditbench.registry.catalogue import Kind, Registry
from banditbench.registry.citations import bibtex_of
from banditbench.results.dimensions import with_all_dimensions

HEADING = "% The works that a result of banditbench rests on."
_PLUGINS = {"policy": ("algorithm", Kind.POLICY), "scenario": ("environment", Kind.ENVIRONMENT)}


def bibliography(dataset: xr.Dataset) -> str:
    """What was skipped or failed everywhere is not cited. A comment says what each work is for."""
    dataset, registry = that_ran(with_all_dimensions(dataset)), cache(Registry)
    users: dict[str, dict[str, None]] = {_own_entry(dataset): {"banditbench": None}}
    for dimension, (coordinate, kind) in _PLUGINS.items():
        names = dataset[coordinate].values.tolist()
        recorded = dataset[f"{dimension}_bibtex"].values if f"{dimension}_bibtex" in dataset else None
        for name, text in dict.fromkeys(zip(names, [""] * len(names) if recorded is None else recorded, strict=True)):
            text = text or _as_installed(kind, name, registry, is_expected=recorded is None)
            for entry in re.split(r"^[ \t]*(?=@)", text, flags=re.MULTILINE)[1:]:
                users.setdefault(entry.strip(), {})[name] = None
    return "\n\n".join([HEADING, *_with_distinct_keys(users)]) + "\n"


def _own_entry(dataset: xr.Dataset) -> str:
    return (
        "@misc{banditbench,\n  author = {{The banditbench contributors}},\n"
        "  title = {{banditbench}: A Benchmark for Bandit Algorithms in Worlds That Do Not Stand Still},\n"
        f"  howpublished = {{Software, version {json.loads(dataset.attrs['versions'])['banditbench']}}},\n"
        f"  year = {{{dataset.attrs['created'][:4]}}},\n}}"
    )


def _as_installed(kind: Kind, name: str, registry: Callable[[], Registry], is_expected: bool) -> str:
    """Release 1.0.0 recorded none, and its results may have been merged with later ones."""
    try:
        return bibtex_of([registry().find(kind, name).item])
    except InputError:
        unknown = f"@misc{{{name},\n  key = {{{name}}},\n  note = {{Not installed, so its source is unknown}},\n}}"
        return unknown if is_expected else ""


def _with_distinct_keys(users: dict[str, dict[str, None]]) -> list[str]:
    """Two plugins may give one key to two entries, which BibTeX refuses."""
    entries, keys = [], []
    for entry, names in users.items():
        keys.append(key := re.split(r"[{(,]", entry + ",,")[1].strip().lower())
        if keys.count(key) > 1:
            entry = entry.replace(",", f"-{keys.count(key)},", 1)
        entries.append(f"% For {', '.join(names)}\n{entry}")
    return entries
