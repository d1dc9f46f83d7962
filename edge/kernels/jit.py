"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic

P = ParamSpec("P")
R = TypeVar("R")

# In a kernel, int() keeps a value unsigned or a literal; this makes it what numba calls a plain integer.
signed: Any = types.int64


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A disk cache whose faults cost a compilation, never a verdict."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba's own method first imports its whole compiler, and SciPy. Compiled code needs only the allocator.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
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
    A kernel must not hash strings: loading from the cache skips the part of numba that they need.
    """
    compiled = njit(nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz", "arcp"})(function)
    with suppress(RuntimeError):  # no folder is writable: each process compiles for itself
        compiled._cache = _ForgivingCache(function)
    return compiled


def _prefetch(_typing_context: Any, array: Any, index: Any) -> Any:
    """prefetch(array, index) in a kernel: ask for array[index] to be cached. Only a hint, so any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        flag = ir.IntType(32)
        declared = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
        for_reading, into_second_level, as_data = flag(0), flag(2), flag(1)
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), for_reading, into_second_level, as_data])

    return types.void(array, index), generate


prefetch = intrinsic(_prefetch)
