"""Orders for the parts that are followed across frames."""

from functools import partial

from msgspec import structs

from edge.capture.source import Frame, Source, Unreadable
from edge.config import Config
from edge.config.belt import BeltConfig
from edge.inspection.inspector import Inspector
from edge.messages import Box, Verdict
from edge.station.handover import Handover
from edge.station.jobs import Frames, Order, Triggered, Work
from edge.station.tracker import Part, Seen


class Tracked(Frames):
    """Each part gets one order, however many frames show it."""

    answers_every_order = True

    def __init__(self, belt: BeltConfig, mm_per_pixel: float | None = None, source: Source | None = None) -> None:
        super().__init__()
        self._tracker, self._mm_per_pixel = Handover(belt, source), mm_per_pixel
        self._source = ""

    def take(self, frame: Frame, captured_s: float) -> Work:
        if isinstance(frame, Unreadable):  # to the tracker it is a frame that never came
            return super().take(frame, captured_s)
        self._source, frame.mm_per_pixel = frame.source, frame.mm_per_pixel or self._mm_per_pixel
        return self._work(self._tracker.feed(frame, captured_s))

    def move_region(self, region: Box | None) -> None:
        self._tracker.move_to(region)

    def finish(self) -> Work:
        return self._work(self._tracker.flush())

    def _work(self, seen: Seen) -> Work:
        return [self._order(part) for part in seen.parts], seen.cleared

    def _order(self, part: Part) -> Order:
        order = Order(next(self._numbers), self._source, partial(_verdict, part), part.place)
        return order._replace(views=list(zip(part.views, part.shifts, strict=True)), box=part.box, doubt=part.doubt)


def parts_for(config: Config, source: Source) -> Frames:
    """What turns this source's frames into orders. Call it after the first frame, which tells a camera's readout."""
    kind = config.station.parts or ("tracked" if source.moving else "frames")
    if kind == "tracked":
        belt = structs.replace(config.belt, readout_ms=config.belt.readout_ms or source.readout_ms)
        return Tracked(belt, config.station.mm_per_pixel, source)
    return Triggered() if kind == "triggered" else Frames()


def _verdict(part: Part, inspector: Inspector) -> Verdict:
    return inspector.inspect_views(part.views, part.shifts, part.box, part.doubt)
