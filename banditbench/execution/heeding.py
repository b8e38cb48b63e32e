"""Whether a policy can know which arms are available, and which play a late reward belongs to."""

import inspect
from types import FunctionType

from banditbench.api.policy import Policy
from banditbench.blocks.index import IndexPolicy
from banditbench.compiler.reach import reach_from
from banditbench.model.pairs import Variant, overrides
from banditbench.provenance.bytecode import attributes_in, names_in
from banditbench.provenance.origins import Origin, origin_of


def why_not_for_changing_arms(policy: Variant) -> str:
    """It cannot heed `problem.available` if none of its code names that. If it tries and errs, the loop stops it."""
    for cls in policy.classes:
        if issubclass(cls, Policy) and not _names_available(cls):
            part = "" if cls is policy.cls else f"has the part {cls.name}, which "
            return f"{part}does not read `problem.available`, and here some arms cannot always be played"
    return ""


def caution_for_late_rewards(cls: type[Policy]) -> str:
    """An `update` that reads what `select` set most likely takes each reward to be that of the last play."""
    select, update = inspect.unwrap(cls.select), inspect.unwrap(cls.update)
    if not (isinstance(select, FunctionType) and isinstance(update, FunctionType)):
        return ""
    if overrides(cls, Policy, "update_late") or origin_of(update) is Origin.BUILT_IN:
        return ""
    shared = attributes_in(select.__code__, "STORE_ATTR") & attributes_in(update.__code__, "LOAD_ATTR")
    if not shared:
        return ""
    return (
        f"its `update` reads `{min(shared)}`, which `select` sets, but here a reward may be that of an earlier play; "
        "define `update_late`, or call `problem.require_prompt_rewards()`"
    )


def _names_available(cls: type[Policy]) -> bool:
    functions = reach_from(cls, with_init=True).functions
    # An index policy heeds it in the `select` that it inherits, unless it never calls that one.
    if issubclass(cls, IndexPolicy) and overrides(cls, IndexPolicy, "select"):
        own = [each for each in functions if not str(each.__module__).startswith("banditbench.")]
        if not any(names_in(each.__code__) & {"select", "Chooser"} for each in own):
            functions = own
    return any("available" in (*names_in(each.__code__), *each.__code__.co_consts) for each in functions)
