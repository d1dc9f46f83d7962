"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from numba import config, njit
from numba.core.caching import FunctionCache

P = ParamSpec("P")
R = TypeVar("R")


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A disk cache whose faults cost a compilation, never a verdict."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a power cut leaves empty or torn files, and unpickling those raises many kinds
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full or read-only disk, or a torn index that could not be replaced
            super().save_overload(signature, compiled)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use and keep the result on disk. Serial and without the GIL: callers bring the threads.

    The disk cache misses edits to callees in other files, so a kernel calls only kernels of its own file.
    """
    if config.DISABLE_JIT:
        return function
    compiled = njit(nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz", "arcp"})(function)
    with suppress(RuntimeError):  # no folder is writable: each process compiles for itself
        compiled._cache = _ForgivingCache(function)
    return compiled
