"""A station's clock, as round trips show it."""

from collections import deque
from typing import NamedTuple

LONGEST_TRIP_S = 0.05  # a trip can be wrong by half its length
_KEPT_SECONDS = 30
_DRIFT_NEEDS_S = 2.0
_MOST_DRIFT = 0.005
_JUMP_S = 0.02


class _Trip(NamedTuple):
    station_s: float
    offset_s: float
    length_s: float


class RemoteClock:
    """A line through the quickest trip of each recent second, since a slow trip is likely slow one way only."""

    def __init__(self) -> None:
        self._trips: deque[_Trip] = deque(maxlen=_KEPT_SECONDS)
        self._pivot_s = self._offset_s = self.drift = 0.0

    @property
    def known(self) -> bool:
        return bool(self._trips)

    def local_s(self, station_s: float) -> float:
        return station_s - self._offset_s - self.drift * (station_s - self._pivot_s)

    def add_trip(self, sent_s: float, station_s: float, back_s: float) -> None:
        middle_s = (sent_s + back_s) / 2
        trip = _Trip(station_s, station_s - middle_s, back_s - sent_s)
        if trip.length_s > LONGEST_TRIP_S:
            return
        if abs(self.local_s(station_s) - middle_s) > trip.length_s / 2 + _JUMP_S:
            self._trips.clear()
        if self._trips and int(self._trips[-1].station_s) == int(station_s):
            trip = min(trip, self._trips.pop(), key=lambda each: each.length_s)
        self._trips.append(trip)
        self._fit()

    def _fit(self) -> None:
        weighted = [(1 / (trip.length_s + 1e-4) ** 2, trip) for trip in self._trips]
        total = sum(weight for weight, _ in weighted)
        self._pivot_s = sum(weight * trip.station_s for weight, trip in weighted) / total
        self._offset_s = sum(weight * trip.offset_s for weight, trip in weighted) / total
        self.drift = 0.0
        if self._trips[-1].station_s - self._trips[0].station_s >= _DRIFT_NEEDS_S:
            centred = [(weight, t.station_s - self._pivot_s, t.offset_s - self._offset_s) for weight, t in weighted]
            slope = sum(weight * x * y for weight, x, y in centred) / sum(weight * x * x for weight, x, _ in centred)
            self.drift = max(-_MOST_DRIFT, min(slope, _MOST_DRIFT))
