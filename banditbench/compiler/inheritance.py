"""Rewrites `super().method(...)`, which numba lacks, as a plain call of the base class's function."""

import dis
from types import CodeType
from typing import Any

_METHOD_LOADS = ("LOAD_METHOD", "LOAD_SUPER_ATTR")  # Python 3.11, and later


def without_super(function: Any, classes: list[type]) -> tuple[CodeType, dict[str, Any]]:
    """The function's code with those calls rewritten, and the globals that the new code needs.

    A call is left, and so refused, unless it means the same function for all of `classes`.
    """
    code = function.__code__
    if "super" not in code.co_names or "__class__" not in code.co_freevars or code.co_cellvars:
        return code, {}
    owner = function.__closure__[code.co_freevars.index("__class__")].cell_contents
    steps, patched, added = list(dis.get_instructions(code)), bytearray(code.co_code), dict[str, Any]()
    for first, second, _, load, after in zip(*(steps[i:] for i in range(5)), strict=False):
        if (first.opname, first.argval) != ("LOAD_GLOBAL", "super") or load.opname not in _METHOD_LOADS:
            continue
        if load.opname == "LOAD_SUPER_ATTR" and (load.arg or 0) & 3 != 1:  # not a call, or super(A, b)
            continue
        heirs = [cls for cls in classes if issubclass(cls, owner)]
        meanings = {getattr(super(owner, cls), load.argval, None) for cls in heirs}
        position = len(code.co_names) + len(added)
        if len(meanings) == 1 and position < 128:
            added[f"super_{load.argval}_{position}"] = meanings.pop()
            # This leaves the function and self on the stack, as loading a method does.
            patched[first.offset + 1] = position << 1
            padding = [dis.opmap["NOP"], 0] * ((after.offset - second.offset) // 2 - 1)
            patched[second.offset : after.offset] = bytes([dis.opmap["LOAD_FAST"], 0, *padding])
    return code.replace(co_code=bytes(patched), co_names=(*code.co_names, *added)), added
