"""Orders for the parts that are followed across frames."""

from functools import partial

from edge.capture.source import Frame, Unreadable
from edge.config.belt import BeltConfig
from edge.inspection.inspector import Inspector
from edge.messages import Verdict
from edge.station.jobs import Frames, Order, Work
from edge.station.tracker import Part, Seen, Tracker


class Tracked(Frames):
    """Each part gets one order, however many frames show it."""

    answers_every_order = True

    def __init__(self, belt: BeltConfig, mm_per_pixel: float | None = None) -> None:
        super().__init__()
        self._tracker, self._mm_per_pixel = Tracker(belt), mm_per_pixel
        self._source = ""

    def take(self, frame: Frame, captured_s: float) -> Work:
        if isinstance(frame, Unreadable):  # to the tracker it is a frame that never came
            return super().take(frame, captured_s)
        self._source, frame.mm_per_pixel = frame.source, frame.mm_per_pixel or self._mm_per_pixel
        return self._work(self._tracker.feed(frame, captured_s))

    def finish(self) -> Work:
        return self._work(self._tracker.flush())

    def _work(self, seen: Seen) -> Work:
        orders = [Order(next(self._numbers), self._source, partial(_verdict, part), part.place) for part in seen.parts]
        return orders, seen.cleared


def _verdict(part: Part, inspector: Inspector) -> Verdict:
    return inspector.inspect_views(part.views, part.shifts, part.box, part.doubt)
