"""The station's background threads."""

import ctypes
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread

import cv2

_M_ARENA_MAX = -8


def share_the_cores() -> None:
    """Set up the process for a station."""
    cv2.setNumThreads(1)  # the workers fill the cores already
    sys.setswitchinterval(0.0005)  # or a worker that is busy in Python holds a finished verdict back for 5 ms
    with suppress(AttributeError):  # only glibc has it; there each thread's own heap keeps the crops that it once held
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


class Crew:
    """Threads that wake the socket thread by a bell, which it can poll along with its sockets."""

    def __init__(self) -> None:
        self.fault: Exception | None = None
        self._threads: list[Thread] = []
        self._bell, self._rope = socket.socketpair()
        self._bell.setblocking(False)
        self._rope.setblocking(False)

    def start(self, work: Callable[[], None]) -> Event:
        """Run `work` on a thread of its own. The event is set, and the bell rung, when it has ended."""
        ended = Event()

        def run() -> None:
            try:
                work()
            except Exception as error:
                self.fault = error
            finally:
                ended.set()
                self.ring()

        self._threads = [thread for thread in self._threads if thread.is_alive()]  # each change of recipe starts one
        # A daemon thread, so that one that hangs in a decoder or a compiler cannot keep the process alive.
        self._threads.append(Thread(target=run, daemon=True))
        self._threads[-1].start()
        return ended

    def ring(self) -> None:
        with suppress(OSError):  # full, so it is ringing already; or closed, so nobody listens
            self._rope.send(b"\0")

    def bell(self) -> int:
        """A descriptor that is readable from `ring` until `hush`."""
        return self._bell.fileno()

    def hush(self) -> None:
        with suppress(BlockingIOError):
            self._bell.recv(4096)

    @property
    def busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def dismiss(self, patience_s: float = 0.2) -> None:
        for thread in self._threads:
            thread.join(patience_s / len(self._threads))
        self._bell.close()
        self._rope.close()
