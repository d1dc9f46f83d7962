"""How far the belt has run.

A spot on the belt is named by the odometer's reading as that spot passes the line from which distances are measured.
So a part's lead has a lower reading than its trail, and a spot is at a gate when the odometer is `distance_mm` further.
"""

import math
from bisect import bisect_right
from typing import Protocol

_KEPT_READINGS = 30_000
_SPEED_WINDOW_S = 0.04
_COUNT_JITTER_S = 0.01
_STANDSTILL_S = 0.5


class Odometer(Protocol):
    def mm_at(self, at_s: float) -> float:
        """The reading now or earlier; minus infinity for a time that is forgotten."""

    def speed_mm_s(self, now_s: float) -> float: ...

    @property
    def stands_from_s(self) -> float:
        """When the belt stopped, or will count as stopped unless there is news."""


class _Readings:
    """The latest readings, joined by straight lines."""

    def __init__(self, now_s: float) -> None:
        self.times_s, self.mm = [now_s], [0.0]
        self._forgot = False

    def add(self, at_s: float, mm: float) -> None:
        self.times_s.append(max(at_s, self.times_s[-1]))
        self.mm.append(mm)
        if len(self.mm) > 2 * _KEPT_READINGS:
            del self.times_s[:_KEPT_READINGS], self.mm[:_KEPT_READINGS]
            self._forgot = True

    def mm_at(self, at_s: float, last_speed_mm_s: float = 0.0) -> float:
        if at_s >= self.times_s[-1]:
            return self.mm[-1] + last_speed_mm_s * (at_s - self.times_s[-1])
        after = bisect_right(self.times_s, at_s)
        if after == 0:
            return -math.inf if self._forgot or at_s < self.times_s[0] - 1e-3 else 0.0
        share = (at_s - self.times_s[after - 1]) / (self.times_s[after] - self.times_s[after - 1])
        return self.mm[after - 1] + share * (self.mm[after] - self.mm[after - 1])


class Timed:
    """A belt that runs at one speed, or stands."""

    def __init__(self, speed_mm_s: float, now_s: float) -> None:
        self._full_speed_mm_s = speed_mm_s
        self._readings = _Readings(now_s)
        self.stands_from_s = math.inf

    def set_running(self, running: bool, at_s: float) -> None:
        self._readings.add(at_s, self.mm_at(max(at_s, self._readings.times_s[-1])))
        self.stands_from_s = math.inf if running else min(at_s, self.stands_from_s)

    def mm_at(self, at_s: float) -> float:
        return self._readings.mm_at(at_s, self.speed_mm_s(at_s))

    def speed_mm_s(self, now_s: float) -> float:
        return self._full_speed_mm_s if self.stands_from_s == math.inf else 0.0


class Counted:
    """A belt with an encoder. Between counts it is taken to keep its speed, until a count is overdue."""

    def __init__(self, mm_per_count: float, now_s: float) -> None:
        self._mm_per_count = mm_per_count
        self._readings = _Readings(now_s)
        self._count, self._speed_mm_s = 0, 0.0
        self._told_s = self._started_s = self.stands_from_s = now_s

    def count(self, count: int, at_s: float) -> None:
        """The counts since the start: at each edge, or whenever a counter is read."""
        readings, counts = self._readings, count - self._count
        told_s, self._told_s = self._told_s, at_s
        if counts <= 0:
            return
        quiet_s = at_s - readings.times_s[-1]
        if quiet_s > _STANDSTILL_S or (self._speed_mm_s and at_s - self.stands_from_s > _SPEED_WINDOW_S):
            self._started_s = at_s
            if counts > 1:
                readings.add(told_s, readings.mm[-1])
        self._count = count
        readings.add(at_s, count * self._mm_per_count)
        window_s = min(_SPEED_WINDOW_S, at_s - self._started_s)
        run_mm = readings.mm[-1] - readings.mm_at(at_s - window_s)
        self._speed_mm_s = run_mm / window_s if window_s > 1e-3 and math.isfinite(run_mm) else 0.0
        next_count_s = counts * self._mm_per_count / self._speed_mm_s if self._speed_mm_s else 0.0
        self.stands_from_s = at_s + max(2 * next_count_s, _COUNT_JITTER_S)

    def mm_at(self, at_s: float) -> float:
        return self._readings.mm_at(at_s, self.speed_mm_s(at_s))

    def speed_mm_s(self, now_s: float) -> float:
        return self._speed_mm_s if now_s < self.stands_from_s else 0.0
