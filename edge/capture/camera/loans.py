"""Camera buffers that pictures read in place."""

import mmap
import weakref
from collections import deque
from collections.abc import Callable

import numpy as np

from edge.arrays import Array

_KEPT_BUFFERS = 3  # one being filled, one next in line, and one waiting to be fetched


class Loans:
    """Gives each buffer back once, when nothing refers to its pixels any more."""

    def __init__(self, buffers: int) -> None:
        self._most = buffers - _KEPT_BUFFERS
        self._out: set[Callable[[], None]] = set()
        # The collector may run on any thread, even inside the driver's lock, so it only leaves a note.
        self._unused: deque[Callable[[], None]] = deque()

    def lend(self, memory: mmap.mmap, shape: tuple[int, int], give_back: Callable[[], None]) -> Array:
        """The buffer's bytes, read-only; a copy of them if the camera cannot spare another buffer."""
        self.collect()
        flat = np.frombuffer(memory, np.uint8, shape[0] * shape[1])
        if len(self._out) < self._most:
            self._out.add(give_back)
            weakref.finalize(flat, self._unused.append, give_back)  # every view's base is `flat`, not the reshaped
        else:
            flat = flat.copy()
            give_back()
        flat.flags.writeable = False
        return flat.reshape(shape)

    def collect(self) -> None:
        while self._unused:
            self._out.remove(give_back := self._unused.popleft())
            give_back()

    def end(self) -> None:
        """Give all back to a camera that has stopped for good. The pictures' mappings keep their pixels."""
        while self._out:
            self._out.pop()()
