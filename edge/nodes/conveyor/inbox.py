"""How other threads hand work to the loop."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress


class Inbox:
    """`bell` can be read while something waits."""

    def __init__(self) -> None:
        self._calls: deque[Callable[[], None]] = deque()
        self.bell, self._rope = os.pipe()
        os.set_blocking(self.bell, False)
        os.set_blocking(self._rope, False)

    def post(self, call: Callable[[], None]) -> None:
        self._calls.append(call)
        with suppress(BlockingIOError):  # it is ringing already
            os.write(self._rope, b".")

    def run_all(self) -> None:
        with suppress(BlockingIOError):
            os.read(self.bell, 65_536)
        for _ in range(len(self._calls)):
            self._calls.popleft()()

    def close(self) -> None:
        os.close(self.bell)
        os.close(self._rope)
