"""Takes the sender's folders out of a result, before it becomes a page or a table for others."""

import json
import re
from collections import Counter
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import xarray as xr

from banditbench.model.labels import to_json
from banditbench.model.variables import PER_PAIR

_ROOT = r"(?:[A-Za-z]:[/\\]+|~?/)"
_IN_A_SENTENCE = rf"""(?<![\w:/.\\)\]<]){_ROOT}(?:[^\s/\\"'=,:<>]+[/\\]+)+"""
_WHOLE = re.compile(rf"{_ROOT}[^\n,;<>]+[/\\][^\n,;<>]+")  # its folders may hold spaces
_IN_QUOTES = re.compile(rf"""(?<=["']){_ROOT}[^\n"']+[/\\](?=[^\n"'/\\]+["'])""")  # elsewhere in code, / divides
_JSON = ("parameters", "scenario_parameters", "tuning")


def without_paths(dataset: xr.Dataset) -> xr.Dataset:
    """Its texts name files without their folders."""
    plugins = json.loads(dataset.attrs.get("plugin_files", "{}"))
    known = sorted({*(str(Path(each).parent) for each in plugins), str(Path.cwd()), str(Path.home())}, reverse=True)
    with_spaces = [rf"{re.escape(each)}[/\\](?:[^\s/\\]+[/\\])*" for each in known if " " in each]
    folders = re.compile("|".join([*with_spaces, _IN_A_SENTENCE]))

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {cleaned(key): cleaned(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(cleaned, value))
        if not isinstance(value, str):
            return value
        return PureWindowsPath(value).name if _WHOLE.fullmatch(value) else folders.sub("", value)

    def cleaned_json(text: str) -> str:
        return to_json(cleaned(json.loads(text))) if "/" in text or "\\" in text else text

    texts = {
        name: each.copy(data=np.vectorize(cleaned_json if name in _JSON else cleaned, [object])(each.values))
        for name, each in dataset.variables.items()
        if each.dtype == object and each.size and name not in PER_PAIR
    }
    names = {dimension: _distinct(cleaned(dataset[dimension].values.tolist())) for dimension in PER_PAIR}
    sources = {
        PureWindowsPath(path).name: {name: _IN_QUOTES.sub("", text) for name, text in files.items()}
        for path, files in plugins.items()
    }
    attributes = {"suite": cleaned_json(dataset.attrs.get("suite", "{}")), "title": cleaned(dataset.attrs.get("title"))}
    return dataset.assign(texts).assign_coords(names).assign_attrs(attributes, plugin_files=to_json(sources))


def _distinct(names: list[str]) -> np.ndarray:
    """Two names may have differed only in their folders."""
    uses = Counter(names)
    return np.array([name if uses[name] == 1 else f"{name} ({i})" for i, name in enumerate(names, 1)], object)
