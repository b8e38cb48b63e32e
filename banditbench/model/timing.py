"""When a scenario's rewards reach the policy."""

from typing import Any, NamedTuple


class Timing(NamedTuple):
    """A reward is due `delay` rounds after its play, and is handed over when that round's batch ends.

    Attributes:
        mean_delay: If above 0, the delay is drawn for each round instead: a geometric number with this mean.
    """

    delay: int = 0
    mean_delay: float = 0.0
    batch: int = 1

    @property
    def is_late(self) -> bool:
        return self != PROMPT

    def given(self) -> dict[str, Any]:
        """As a suite gives it, without what is at its default."""
        mean = int(self.mean_delay) if self.mean_delay.is_integer() else self.mean_delay
        delay = {"mean": mean} if mean else self.delay
        return ({"delay": delay} if delay else {}) | ({"batch": self.batch} if self.batch > 1 else {})


PROMPT = Timing()
