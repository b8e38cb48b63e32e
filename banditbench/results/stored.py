"""Large tables among a scenario's parameters. A result keeps them as attributes, and its JSON refers to those."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from banditbench.api.errors import InputError
from banditbench.api.history import History
from banditbench.model.labels import plain

_PREFIX = "table_"
_MOST_IN_TEXT = 100_000  # numbers


def json_beside(value: Any, tables: dict[str, Any]) -> str:
    """JSON in which each history and each large array is only named. Their numbers go into `tables`."""

    def referred(array: Any) -> dict[str, Any]:
        flat = np.ascontiguousarray(array).reshape(-1)
        name = _PREFIX + hashlib.sha256(flat.data).hexdigest()[:16]
        tables[name] = flat
        return {"stored": name, "shape": array.shape}

    def encoded(item: Any) -> Any:
        if isinstance(item, History):
            played = None if item.played is None else referred(item.played)
            return {"arm_names": item.arm_names, "rewards": referred(item.rewards), "played": played}
        is_large = isinstance(item, np.ndarray) and item.size > _MOST_IN_TEXT and item.dtype.kind in "fiu"
        return referred(item) if is_large else plain(item)

    return json.dumps(value, default=encoded, ensure_ascii=False)


def restored(text: str, attributes: Mapping[str, Any]) -> Any:
    """The inverse of `json_beside`."""

    def decoded(item: dict[str, Any]) -> Any:
        if item.keys() == {"stored", "shape"}:
            if item["stored"] not in attributes:
                raise InputError(f"it has lost its attribute '{item['stored']}', which held a scenario's table")
            return np.array(attributes[item["stored"]]).reshape(item["shape"])
        return History(**item) if item.keys() == {"arm_names", "rewards", "played"} else item

    return json.loads(text, object_hook=decoded)


def tables_among(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if name.startswith(_PREFIX)}
