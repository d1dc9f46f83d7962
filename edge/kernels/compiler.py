"""How every kernel is compiled. Only `jit` imports this, when a kernel is first called."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils, event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from edge.service import Supervisor

# Where the installer compiles to. Services only read it, so no user runs code that another user could write.
INSTALLED_KERNELS = Path(sys.prefix, "share", "edge", "kernels")
_SEAL_BYTES = hashlib.sha256().digest_size


class _SealedCache(FunctionCache):  # type: ignore[misc]
    """A disk cache whose faults cost a compilation, never a verdict.

    numba's own files have no checksum, so it would run the zeros that a power cut leaves inside machine code.
    Here each signature has one file, sealed with a hash of its content and of all that it was compiled from.
    """

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        locator = self._impl.locator
        self._origin = (numba.__version__, locator.get_source_stamp())
        self._installed = INSTALLED_KERNELS / locator.get_suitable_cache_subpath(function.__code__.co_filename)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own method first imports its whole compiler, and SciPy. Compiled code needs only the allocator.
        rtsys.initialize(context)
        name = self._file_name(signature, context.codegen())
        for folder in (self._installed, Path(self.cache_path)):
            with suppress(OSError):
                content = (folder / name).read_bytes()
                if content[:_SEAL_BYTES] == self._seal(name, code := content[_SEAL_BYTES:]):
                    return self._impl.rebuild(context, pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._impl.check_cachable(compiled):
            name, code = self._file_name(signature, compiled.codegen), dumps(self._impl.reduce(compiled))
            with suppress(OSError):  # a full or read-only disk. A half-written file fails its seal.
                self._impl.locator.ensure_cache_path()
                Path(self.cache_path, name).write_bytes(self._seal(name, code) + code)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        key = repr(self._index_key(signature, codegen))  # the types, the processor and the bytecode
        return f"{self._impl.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:20]}.kernel"

    def _seal(self, name: str, code: bytes) -> bytes:
        return hashlib.sha256(repr((name, self._origin)).encode() + code).digest()


class _Excuse(event.Listener):  # type: ignore[misc]
    """Tells systemd that compiling is no hang. numba's lock lets one thread in at a time, and callees nest."""

    _depth = 0

    def on_start(self, _: Any) -> None:
        self._depth += 1
        Supervisor().begin_long_step()

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if not self._depth:
            Supervisor().end_long_step()


event.register("numba:compile", _Excuse())


def dispatcher(function: Callable[..., Any]) -> Any:
    compiled = njit(nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz", "arcp"})(function)
    with suppress(RuntimeError):  # no folder is writable: each process compiles for itself
        compiled._cache = _SealedCache(function)
    return compiled


def _prefetch(_typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        flag = ir.IntType(32)
        declared = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
        for_reading, into_second_level, as_data = flag(0), flag(2), flag(1)
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), for_reading, into_second_level, as_data])

    return types.void(array, index), generate


prefetch = intrinsic(_prefetch)
signed = types.int64
trailing_zeros = numbers.trailing_zeros
