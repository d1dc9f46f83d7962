"""Time, as something that is passed in."""

import time
from datetime import UTC, datetime
from threading import Event


class Clock:
    def now_s(self) -> float:
        """For durations; never jumps."""
        return time.monotonic()

    def utc(self) -> datetime:
        return datetime.now(UTC)

    def sleep_until(self, due_s: float, unless: Event) -> None:
        unless.wait(due_s - self.now_s())
