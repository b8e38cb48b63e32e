"""Copies of a plugin's own `numba.njit` functions.

numba's pickle gives back the original, whose machine code holds the globals as they were at its first call, and its
cache on disk does not notice a changed global either. These copies share machine code only while their digests agree.
"""

from collections.abc import Callable
from typing import Any

from numba.core.registry import CPUDispatcher
from numba.core.sigutils import normalize_signature

from banditbench.provenance.digests import Digest

_machine_code: dict[tuple[str, object], object] = {}


class JittedCopy(CPUDispatcher):  # type: ignore[misc]
    """Compiles at its first call, when the copy that it belongs to is whole.

    Args:
        declared: The signatures that the decorator was given. If there are any, no other is compiled.
    """

    def __init__(self, function: Any, local_types: Any, options: dict[str, Any], declared: list[Any]) -> None:
        super().__init__(function, local_types, options)
        self.declared = declared

    def compile(self, sig: Any) -> Any:
        if not self.declared:
            return self._compile_once(sig)
        for each in self.declared:
            self._compile_once(each)
        self.disable_compile()
        arguments = normalize_signature(sig)[0]
        match = self.typingctx.resolve_overload(self.py_func, self.nopython_signatures, arguments, {})
        if match is None:
            raise TypeError(f"{self.py_func.__name__} has no signature for {arguments}")
        return self.overloads[match.args].entry_point

    def _compile_once(self, signature: Any) -> Any:
        digest, arguments = Digest(self), tuple(normalize_signature(signature)[0])
        key = digest.text, signature
        if key in _machine_code and arguments not in self.overloads:
            self.add_overload(_machine_code[key])
        entry_point = super().compile(signature)
        if not digest.unreadable:
            _machine_code[key] = self.overloads[arguments]
        return entry_point

    def _make_finalizer(self) -> Callable[[], None]:
        return lambda: None  # the machine code outlives this copy
