"""How a pair fared, in the words that result files hold."""

from enum import StrEnum

NOT_ASKED_FOR = "the suite does not ask for this pair"  # the reason of a pair that is skipped for no fault


class Status(StrEnum):
    """From the least to the most that a result can hold of a pair."""

    SKIPPED = "skipped"
    FAILED = "failed"
    OK = "ok"


class Engine(StrEnum):
    COMPILED = "compiled"
    BRIDGED = "bridged"  # an interpreted policy in a compiled loop and environment; results call it interpreted
    INTERPRETED = "interpreted"
