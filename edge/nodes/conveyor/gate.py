"""One ejector, and the belt that it is to blow on."""

import math
from collections import deque
from dataclasses import dataclass, field
from heapq import heappop, heappush

from edge.config.conveyor import GateConfig
from edge.nodes.conveyor.counts import Counts

MOST_WAITING = 20_000
_OVERSLEEP_S = 0.005
_RETREAT_S = 0.05  # how long a belt may have stood before the odometer shows it


@dataclass(order=True, slots=True)
class GoodPart:
    trail_mm: float
    lead_mm: float
    lost: bool = field(default=False, compare=False)


class Gate:
    """Spans are odometer readings, not times: they wait while the belt stands, and a late one is simply over."""

    def __init__(self, config: GateConfig, counts: Counts) -> None:
        self.config, self._counts = config, counts
        self.is_open = False
        self.aim_mm = -math.inf  # as of the last step
        self._waiting: list[tuple[float, float]] = []  # a heap, since verdicts come in nearly the belt's order
        self._reached: deque[tuple[float, float]] = deque()  # merged, and kept a little, as a stop moves the aim back
        self._good: list[GoodPart] = []
        self._held_until_s = self._closed_at_mm = -math.inf

    def eject(self, lead_mm: float, trail_mm: float) -> None:
        span = (lead_mm - self.config.margin_mm, trail_mm + self.config.margin_mm)
        if len(self._waiting) >= MOST_WAITING:
            if self.config.grades:
                return
            self._waiting = [(self._waiting[0][0], max(end_mm for _, end_mm in self._waiting))]
        heappush(self._waiting, span)

    def watch(self, part: GoodPart) -> None:
        """Count the part as lost if this gate is open on any of it."""
        if len(self._good) < MOST_WAITING:
            heappush(self._good, part)

    def aim_at(self, belt_mm: float, speed_mm_s: float) -> float:
        """The spot that air would hit if the pin changed now."""
        return belt_mm - self.config.distance_mm + speed_mm_s * self.config.lead_ms / 1000

    def step(self, now_s: float, belt_mm: float, speed_mm_s: float, cleared_mm: float, resting: bool) -> float:
        """Open on its spans and from `cleared_mm` on. Returns when it may next change."""
        config, aimed_mm = self.config, self.aim_mm
        self.aim_mm = aim_mm = self.aim_at(belt_mm, speed_mm_s)
        self._count_losses()
        # A span can be shorter than a wake-up is late.
        just_reached = bool(self._waiting) and aimed_mm < self._waiting[0][0] <= aim_mm
        overslept = just_reached and aim_mm - self._waiting[0][0] <= speed_mm_s * _OVERSLEEP_S
        self._reach_spans(belt_mm - config.distance_mm - speed_mm_s * _RETREAT_S)
        wanted, edge_mm = False, self._waiting[0][0] if self._waiting else math.inf
        for start_mm, end_mm in self._reached:
            if aim_mm < end_mm:
                wanted = start_mm <= aim_mm
                edge_mm = end_mm if wanted else start_mm
                break
        if aim_mm >= cleared_mm - config.margin_mm:
            wanted, edge_mm = True, math.inf
        elif not wanted:
            edge_mm = min(edge_mm, cleared_mm - config.margin_mm)
        wanted = (wanted or (overslept and not self.is_open)) and not resting
        if wanted and not self.is_open:
            self.is_open, self._held_until_s = True, now_s + config.least_pulse_ms / 1000
            self._counts.pulses += 1
            return self._held_until_s
        if self.is_open and not wanted:
            if now_s < self._held_until_s:
                return self._held_until_s
            self.is_open, self._closed_at_mm = False, aim_mm
        return now_s + (edge_mm - aim_mm) / speed_mm_s if speed_mm_s else math.inf

    def _reach_spans(self, gone_mm: float) -> None:
        reached = self._reached
        while self._waiting and self._waiting[0][0] <= self.aim_mm:
            start_mm, end_mm = heappop(self._waiting)
            if reached and end_mm < reached[-1][0]:
                continue
            while reached and start_mm <= reached[-1][1]:
                last = reached.pop()
                start_mm, end_mm = min(start_mm, last[0]), max(end_mm, last[1])
            reached.append((start_mm, end_mm))
        while reached and reached[0][1] < gone_mm:
            reached.popleft()

    def _count_losses(self) -> None:
        while self._good and self._good[0].trail_mm <= self.aim_mm:
            part = heappop(self._good)
            if not part.lost and (self.is_open or self._closed_at_mm > part.lead_mm):
                part.lost = True
                self._counts.good_lost += 1
