"""Refuses a result that would not fit in memory, before the work that would fill it."""

import psutil

from banditbench.errors import InputError

_COPIES = 2.5  # saving and summarising need room beside the result


def refuse_if_too_large(size: float) -> None:
    available = psutil.virtual_memory().available
    if size * _COPIES > available:
        raise InputError(
            f"the result needs {size * _COPIES / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is free; "
            "lower `checkpoints` or `runs`, trace less, or run fewer scenarios or policies at a time"
        )
