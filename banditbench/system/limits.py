"""The cores and the memory that this process may use, within any container, batch job or ulimit."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from banditbench.api.errors import InputError

_MEMBERSHIP = Path("/proc/self/cgroup")
_CONTROL_GROUPS = Path("/sys/fs/cgroup")
_COPIES = 2.5  # saving and summarising need room beside a result
_ADVICE = "lower `checkpoints` or `runs`, trace less, or run fewer scenarios or policies at a time"


def usable_cores() -> int:
    limits: list[float] = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    limits += _variable("SLURM_CPUS_PER_TASK") or _variable("SLURM_CPUS_ON_NODE")
    for group in _groups("cpu"):
        # Version 2 of control groups has both numbers in one file, and version 1 has a file for each.
        match _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
            case [quota, period]:
                limits.append(quota / period)
    return max(1, math.ceil(min(limits)))


def free_memory() -> float:
    """In bytes."""
    return max(0, min([psutil.virtual_memory().available, *_room_in_groups(), *_room_in_job(), *_room_in_process()]))


def refuse_if_too_large(size: float) -> None:
    """Refuse a result of `size` bytes that would not fit, before the work that would fill it."""
    needed, free = size * _COPIES, free_memory()
    if needed > free:
        raise InputError(
            f"the result needs {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free; {_ADVICE}"
        )


@contextmanager
def explaining_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise lack_of_memory() from None


def lack_of_memory() -> InputError:
    return InputError(f"there is not enough memory; {_ADVICE}")


def _room_in_groups() -> Iterator[int]:
    for group in _groups("memory"):
        newer = _numbers(group / "memory.max", group / "memory.current")
        older = _numbers(group / "memory.limit_in_bytes", group / "memory.usage_in_bytes")
        match newer or older:
            case [limit, used]:
                # Cached files count as used, but give way. In version 1 the last line includes subgroups.
                cached = re.findall(r"inactive_file (\d+)", _text(group / "memory.stat")) or [0]
                yield limit - used + int(cached[-1])


def _room_in_job() -> Iterator[int]:
    cores = _variable("SLURM_CPUS_ON_NODE") or [1]
    for megabytes in _variable("SLURM_MEM_PER_NODE") or [each * cores[0] for each in _variable("SLURM_MEM_PER_CPU")]:
        yield megabytes * 2**20 - psutil.Process().memory_info().rss


def _room_in_process() -> Iterator[int]:
    if not hasattr(psutil, "RLIMIT_AS"):
        return
    process = psutil.Process()
    used = process.memory_info()
    for resource, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
        if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
            yield limit - size


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control groups, and of those that they lie in. Each may set a limit."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, place = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(place.lstrip("/"))
            yield from (_CONTROL_GROUPS / controllers / each for each in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    """The whole numbers in some files. "max" and -1, which mean no limit, are left out."""
    return [int(word) for file in files for word in _text(file).split() if word.isdecimal()]


def _text(file: Path) -> str:
    return file.read_text() if os.access(file, os.R_OK) else ""


def _variable(name: str) -> list[int]:
    """An environment variable's number, in a list that is empty if it sets no limit."""
    text = os.environ.get(name, "")
    return [int(text)] if text.isdecimal() and int(text) else []
