"""What kernels are written with. numba takes a third of a second to import, so that waits until one is called."""

from collections.abc import Callable
from functools import update_wrapper
from threading import RLock
from typing import Any, NamedTuple, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
_WAKING = RLock()


class _Word(NamedTuple):
    """Stands for the thing of this name in `edge.kernels.compiler`, which has a meaning only inside a kernel."""

    name: str


signed: Any = _Word("signed")  # int() keeps a value unsigned or a literal; this makes it numba's plain integer
prefetch: Any = _Word("prefetch")  # (array, index): ask for that item to be cached. Only a hint, so any index is safe
trailing_zeros: Any = _Word("trailing_zeros")


class _Kernel:
    """Stands for numba's dispatcher. The first use puts the real things in place of all stand-ins in its file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._function = function
        self._dispatcher: Any = None
        self._awake = False

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._woken()(*arguments, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._woken(), name)

    def _woken(self) -> Any:
        if not self._awake:
            with _WAKING:
                from edge.kernels import compiler

                names, real = self._function.__globals__, {}
                for name, value in [("", self), *names.items()]:
                    if isinstance(value, _Word):
                        real[name] = getattr(compiler, value.name)
                    elif isinstance(value, _Kernel) and value._function.__globals__ is names:
                        real[name] = value._dispatcher = value._dispatcher or compiler.dispatcher(value._function)
                del real[""]
                names.update(real)  # at once, or another thread could compile a kernel whose callee is a stand-in
                self._awake = True
        return self._dispatcher


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use and keep the result on disk. Serial and without the GIL: callers bring the threads.

    The disk cache misses edits to callees in other files, so a kernel calls only kernels of its own file, by name.
    A kernel must not hash strings: loading from the cache skips the part of numba that they need.
    """
    return _Kernel(function)
