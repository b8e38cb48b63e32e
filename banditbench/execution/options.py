"""How the work gets done."""

import math
from dataclasses import dataclass
from typing import Any

from banditbench.api.errors import InputError
from banditbench.execution.local import LocalExecutor
from banditbench.system.limits import usable_cores

_MOST_JOBS = 1024


@dataclass(frozen=True, kw_only=True)
class ExecutionOptions:
    """`banditbench.run` describes each. None changes a run's numbers."""

    jobs: int | None = None
    compiled: bool = True
    cache: bool = True
    timeout: float | None = None
    scheduler: Any = None
    wait: float = 15

    def __post_init__(self) -> None:
        if self.jobs is not None and not (isinstance(self.jobs, int) and 1 <= self.jobs <= _MOST_JOBS):
            raise InputError(f"jobs: should be a whole number from 1 to {_MOST_JOBS}, not {self.jobs}")
        if self.timeout is not None and not (isinstance(self.timeout, int | float) and 0 < self.timeout < math.inf):
            raise InputError(f"timeout: should be a number of seconds above 0, not {self.timeout}")

    def local_executor(self) -> LocalExecutor:
        # A timeout needs processes that can be killed.
        in_process = self.jobs == 1 and self.timeout is None
        return LocalExecutor(self.jobs or usable_cores(), timeout=self.timeout, in_process=in_process)
