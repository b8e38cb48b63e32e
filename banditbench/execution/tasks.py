"""A task is a function of progress flags, a parcel, and perhaps more. All code of plugins runs inside one."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from banditbench.compiler import Uncompilable
from banditbench.execution.parcels import Parcel
from banditbench.provenance.blame import explained
from banditbench.simulation.loop import BadValue
from banditbench.simulation.outcomes import Failure
from banditbench.simulation.progress import ROUND, RUN, ProgressFlags

T = TypeVar("T")
Task: TypeAlias = Callable[..., T]


def attempt(flags: ProgressFlags, task: Task[T], parcel: Parcel[Any], *arguments: object) -> T | Failure:
    """The task's result, or what went wrong and where."""
    try:
        return task(flags, parcel, *arguments)
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) and parcel.is_built_in:  # only these run where Ctrl-C arrives
            raise
        cause = str(error) if isinstance(error, BadValue | Uncompilable) else explained(error)
        return Failure(int(flags[RUN]), int(flags[ROUND]), cause)
