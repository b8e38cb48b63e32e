"""Checks a value from a user against a type, with an error that says what it should be."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from banditbench.api.errors import InputError


def adapter_for(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))


def checked(value: Any, adapter: TypeAdapter[Any]) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    _refuse_non_finite(value)
    try:
        result = adapter.validate_python(value)
    except ValidationError as error:
        if isinstance(value, str) and value != value.strip().lower():
            with suppress(InputError):  # the error is to quote the value as it was written
                return checked(value.strip().lower(), adapter)
        raise InputError(_cause(error)) from None
    if isinstance(value, bool) and not isinstance(result, bool):
        raise InputError(f"should be a number, not {str(value).lower()}")
    _refuse_non_finite(result)
    return result


def _refuse_non_finite(value: Any) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"should be a finite number, not {'NaN' if math.isnan(value) else value}")
    for member in value if isinstance(value, list | tuple) else ():
        _refuse_non_finite(member)


def _cause(error: ValidationError) -> str:
    problems = error.errors()
    wants = dict.fromkeys(each["msg"].removeprefix("Input should be ").split(", unable")[0] for each in problems)
    position = "".join(f"item {step + 1} " for step in problems[0]["loc"] if isinstance(step, int))
    return f"{position}should be {' or '.join(wants)}, not {problems[0]['input']!r:.80}"
