"""What the conveyor knows of one station."""

import math

from edge.commands import Answer, Ping
from edge.config.conveyor import LinkConfig
from edge.nodes.conveyor.remote_clock import LONGEST_TRIP_S, RemoteClock

_PING_S = 0.2


class Link:
    def __init__(self, config: LinkConfig) -> None:
        self.config = config
        self.alive_until_s = self.ping_due_s = -math.inf
        self.trouble = "is silent"  # why it is not alive, when it is not
        self.clock = RemoteClock()
        self._clock_run: str | None = None
        self._ping = (-1, 0.0)  # the latest one's id, and when it was sent

    def ping(self, command_id: int, now_s: float) -> Ping:
        self._ping = (command_id, now_s)
        self.ping_due_s = now_s + (_PING_S if self.clock.known else LONGEST_TRIP_S)
        return Ping(id=command_id)

    def answered(self, answer: Answer, now_s: float) -> None:
        if answer.id == self._ping[0]:
            if answer.run != self._clock_run:  # its machine may have started again, and its clock with it
                self.clock, self._clock_run = RemoteClock(), answer.run
            self.clock.add_trip(self._ping[1], answer.now_s, now_s)

    def local_s(self, run: str, station_s: float, now_s: float) -> float | None:
        """A past moment of the station's on our clock, if that can be told."""
        if run != self._clock_run or not self.clock.known:
            self.trouble = "does not answer pings in time"
            self.ping_due_s = min(self.ping_due_s, self._ping[1] + LONGEST_TRIP_S)
            return None
        at_s = self.clock.local_s(station_s)
        if at_s > now_s + LONGEST_TRIP_S:
            self.trouble = "gives times that lie in the future"
            return None
        return min(at_s, now_s)

    def lives_until(self, until_s: float) -> None:
        self.alive_until_s, self.trouble = max(until_s, self.alive_until_s), "is silent"
