"""The one spelling of a variant: `name[key=value,...]`, with its keys sorted."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from banditbench.errors import InputError, unknown


def spell(name: str, parameters: Mapping[str, Any]) -> str:
    inside = ",".join(f"{key}={spell_value(value)}" for key, value in sorted(parameters.items()))
    return f"{name}[{inside}]" if inside else name


def spell_value(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return f"[{','.join(map(spell_value, value))}]"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, str):
        bare = re.fullmatch(r"[^\s,=\[\]\"]+", value) and _value(value) == value
        return value if bare else json.dumps(value, ensure_ascii=False)
    return json.dumps(value) if value is None or isinstance(value, int | float | dict) else str(value)


def parse(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the parameters in a spelling."""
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
        with suppress(InputError):  # keys in another order, or 1.0 for 1
            pattern = tidy if pattern not in known and (tidy := spell(*parse(pattern))) in known else pattern
        found = [pattern] if pattern in known else [name for name in names if matches(name, pattern)]
        if not found:
            raise unknown(kind, pattern, names)
        chosen.update(found)
    return [name for name in names if name in chosen]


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
