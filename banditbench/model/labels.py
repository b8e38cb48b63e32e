"""Labels such as `name[key=value,...]`, with their keys sorted: writing, reading and matching them."""

import json
import re
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Any

from banditbench.api.errors import InputError
from banditbench.model.names import unknown
from banditbench.model.pairs import LabelValue
from banditbench.provenance.digests import ADDRESS
from banditbench.provenance.identity import Identity


def spell(name: str, parameters: Mapping[str, Any]) -> str:
    inside = ",".join(f"{key}={spell_value(value)}" for key, value in sorted(parameters.items()))
    return f"{name}[{inside}]" if inside else name


def spell_value(value: Any) -> str:
    value = plain(value) if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return f"[{','.join(map(spell_value, value))}]"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, str):
        bare = re.fullmatch(r"[^\s,=\[\]\"]+", value) and _value(value) == value
        return value if bare else json.dumps(value, ensure_ascii=False)
    if value is None or isinstance(value, int | float | dict):
        return json.dumps(value, default=plain)
    return _text_of(value)


def as_label_value(value: Any) -> LabelValue:
    return value if isinstance(value, LabelValue) else spell_value(value)


def to_json(value: Any) -> str:
    """For a result file. What JSON lacks is written as in a label."""
    return json.dumps(value, default=plain, ensure_ascii=False)


def plain(item: Any) -> Any:
    """What JSON can hold of an item that it lacks."""
    if isinstance(item, type):
        return getattr(item, "name", str(item))
    return item.tolist() if hasattr(item, "tolist") else _text_of(item)


def _text_of(item: Any) -> str:
    """Text that is the same in every process, since a policy's random stream derives from its label."""
    if isinstance(item, set | frozenset):
        return f"{{{','.join(sorted(map(spell_value, item)))}}}"
    if not ADDRESS.search(str(item)):
        return str(item)
    if isinstance(item, FunctionType) and "<" not in item.__qualname__:
        return item.__qualname__
    # A lambda, a closure or an object: its name alone would not tell it from another.
    name = str(getattr(item, "__name__", type(item).__name__)).strip("<>")
    return f"{name}-{Identity(item).text[:6]}"


def parse(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the parameters in a label."""
    match = re.fullmatch(r"\s*([^\[\]]+?)\s*(?:\[(.*)\])?\s*", text, re.DOTALL)
    if not match:
        raise InputError(f"cannot read '{text}'; write it as name[key=value,key=value]")
    parameters = {}
    for part in _split(match[2] or ""):
        key, equals, value = (each.strip() for each in part.partition("="))
        if not (key and equals and value):
            raise InputError(f"cannot read '{part.strip()}' in '{text}'; write it as key=value")
        if key in parameters:
            raise InputError(f"'{key}' is given twice in '{text}'")
        parameters[key] = _value(value)
    return match[1], parameters


def matches(name: str, pattern: str) -> bool:
    """Only * and ? are special, since brackets are part of names. A bare name matches its variants too."""
    forms, pattern = (name.casefold(), name.partition("[")[0].casefold()), pattern.casefold()
    if "*" not in pattern and "?" not in pattern:
        return pattern in forms
    expression = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
    return any(re.fullmatch(expression, each, re.DOTALL) for each in forms)


def select(names: Sequence[str], patterns: str | Sequence[str], kind: str) -> list[str]:
    """The names that the patterns mean, in their own order. One that is a name means only that."""
    chosen, known = set(), set(names)
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        exact = pattern if pattern in known else _tidied(pattern)
        found = [exact] if exact in known else [name for name in names if matches(name, pattern)]
        if not found:
            raise unknown(kind, pattern, names)
        chosen.update(found)
    return [name for name in names if name in chosen]


def _tidied(text: str) -> str:
    """A label in its one form, though its keys were in another order, or it had 1.0 for 1."""
    try:
        return spell(*parse(text))
    except InputError:  # a pattern need not be a label
        return text


def _value(text: str) -> Any:
    if text.startswith("[") and text.endswith("]"):
        return [_value(part.strip()) for part in _split(text[1:-1])]
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return float(text) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", text) else text.strip("'")


def _split(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    parts, depth = [""], 0
    for token in re.findall(r'"(?:[^"\\]|\\.)*"|.', text, re.DOTALL):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part for part in parts if part.strip()]
