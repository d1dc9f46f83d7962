"""Sorting by a station that follows the parts itself."""

import math

from edge.config.conveyor import ConveyorConfig
from edge.messages import BusVerdict, Line, Stretch
from edge.nodes.conveyor.link import Link
from edge.nodes.conveyor.odometer import Odometer
from edge.nodes.conveyor.sorter import Sorter


class TrackedStation:
    """Belt up to `cleared_mm` is settled: each reject on it, and each gap in it, is known to the gates."""

    def __init__(self, config: ConveyorConfig, link: Link, belt: Odometer, sorter: Sorter) -> None:
        self._link, self._belt, self._sorter, self._counts = link, belt, sorter, sorter.counts
        self._silence_s = config.silence_ms / 1000
        self._counts_good_parts = link.config == config.links[0]  # so that each part counts once
        position_mm, view_mm = link.config.position_mm, link.config.view_mm
        to_gate_mm = min((gate.distance_mm for gate in config.gates), default=position_mm) - position_mm
        # Where the picture's length is not given, it is only known to end before the first gate.
        self._sees_upstream_mm = (to_gate_mm if view_mm is None else view_mm / 2) - position_mm
        self.cleared_mm = -math.inf
        self._run: str | None = None
        self._next_seq = 0
        self._missed_a_verdict = False
        self._end: Line | None = None

    def verdict(self, verdict: BusVerdict, now_s: float) -> None:
        if not self._in_sequence(verdict.run, verdict.seq):
            return
        self._next_seq += 1
        passed, place = verdict.outcome == "pass", verdict.place
        self._counts.passed += passed
        self._counts.rejected += not passed
        middle_mm = self._spot_mm(verdict.run, Line(place.at_s, 0.0), now_s) if place else None
        if place is None or middle_mm is None:
            self._missed_a_verdict = True
            return
        lead_mm, trail_mm = sorted((middle_mm - place.lead_mm, middle_mm - place.trail_mm))
        side = -1 if self._link.config.mirrored else 1
        across_mm = (side * place.across_mm[0], side * place.across_mm[1])
        self._counts.late += lead_mm < self._sorter.decided_mm(self._belt, now_s)
        if not passed:
            self._sorter.eject(lead_mm, trail_mm, across_mm)
            return
        self._sorter.divert(verdict.grade, lead_mm, trail_mm, across_mm)
        if self._counts_good_parts:
            self._sorter.watch(lead_mm, trail_mm, across_mm)

    def stretch(self, stretch: Stretch, now_s: float) -> None:
        if not self._in_sequence(stretch.run, stretch.next_seq):
            return
        if self._link.local_s(stretch.run, stretch.end.at_s, now_s) is None:
            return
        # A frame was done. Its end may be old: it waits ahead of a part that is still in the picture.
        self._link.lives_until(now_s + self._silence_s)
        if (end_mm := self._spot_mm(stretch.run, stretch.end, now_s)) is None:
            return
        if self._missed_a_verdict:
            # Its part may lie anywhere that the station has seen, also beyond this stretch.
            self._give_up_to(max(self.seen_mm(now_s), end_mm))
            self._missed_a_verdict = False
        elif stretch.start != self._end:
            start_mm = self._spot_mm(stretch.run, stretch.start, now_s)
            self._give_up_to(end_mm if start_mm is None else start_mm)
        self._end, self.cleared_mm = stretch.end, max(self.cleared_mm, end_mm)

    def seen_mm(self, now_s: float) -> float:
        """The furthest that the station can have seen."""
        return self._belt.mm_at(now_s) + self._sees_upstream_mm

    def _in_sequence(self, run: str, seq: int) -> bool:
        """Note a gap. False for a message that was had before."""
        if run != self._run:
            self._run, self._next_seq, self._end = run, 0, None
        if seq > self._next_seq:
            self._next_seq, self._missed_a_verdict = seq, True
        return seq == self._next_seq

    def _spot_mm(self, run: str, line: Line, now_s: float) -> float | None:
        if (at_s := self._link.local_s(run, line.at_s, now_s)) is None:
            return None
        spot_mm = self._belt.mm_at(at_s) - line.mm - self._link.config.position_mm
        return spot_mm if math.isfinite(spot_mm) else None

    def _give_up_to(self, spot_mm: float) -> None:
        if spot_mm > self.cleared_mm:
            self._sorter.give_up(self.cleared_mm, spot_mm)
            self._counts.gaps += math.isfinite(self.cleared_mm)
