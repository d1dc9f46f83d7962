"""Tracking in a region that may be moved while the belt runs."""

from msgspec import structs

from edge.capture.calibrated import Calibrated
from edge.capture.source import Source
from edge.config.belt import BeltConfig
from edge.messages import Box
from edge.picture import Picture
from edge.station.tracker import Part, Seen, Tracker

_MOST_LEAVING = 2  # each costs a look at every frame


class Handover:
    """A tracker for each region in turn. The new one's stretches do not join the old one's, so no gap is cleared."""

    def __init__(self, belt: BeltConfig, source: Source | None = None) -> None:
        self._belt, self._source, self._tracker = belt, source, Tracker(belt, source)
        self._moves = False
        self._leaving: list[tuple[Tracker, float]] = []  # each until its belt has run so far

    def move_to(self, region: Box | None) -> None:
        self._belt, self._moves = structs.replace(self._belt, region=region), True

    def feed(self, frame: Picture, at_s: float) -> Seen:
        parts = self._see_off(frame, at_s)
        seen = self._hand_over(frame, at_s) if self._moves else self._tracker.feed(frame, at_s)
        return Seen(parts + seen.parts, seen.cleared) if parts else seen

    def flush(self) -> Seen:
        trackers, self._leaving = [*(tracker for tracker, _ in self._leaving), self._tracker], []
        return Seen([part for tracker in trackers for part in tracker.flush().parts])

    def _hand_over(self, frame: Picture, at_s: float) -> Seen:
        """Both see this frame, so that the new one knows the parts that the old one has answered for."""
        old, self._moves = self._tracker, False
        parts = old.feed(frame, at_s).parts
        if isinstance(self._source, Calibrated):
            self._source.watch_region(self._belt.region)
        self._tracker = Tracker(self._belt, self._source, after=old)
        seen = self._tracker.feed(frame, at_s)
        if self._belt.region and (gap_px := old.gap_px(self._belt.region)):
            self._leaving.append((old, old.travel_px + gap_px))  # only it can still see the parts between the two
        else:
            self._tracker.take_as_answered(old.answered_boxes())
            parts += old.flush().parts
        return Seen(parts + seen.parts, seen.cleared)

    def _see_off(self, frame: Picture, at_s: float) -> list[Part]:
        parts = []
        for tracker, until_px in tuple(self._leaving):
            parts += tracker.feed(frame, at_s).parts
            if tracker.travel_px >= until_px or len(self._leaving) > _MOST_LEAVING:
                self._leaving.remove((tracker, until_px))
                parts += tracker.flush().parts
        return parts
