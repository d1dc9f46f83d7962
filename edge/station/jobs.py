"""What a frame asks of the workers: the frame whole, the frame for a trigger, or the parts that it completed."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from threading import Event
from typing import NamedTuple

from edge.capture.source import Frame, Unreadable
from edge.inspection.inspector import Inspector
from edge.messages import Box, Line, Place, Verdict, not_inspected
from edge.picture import Picture
from edge.vision.cutout import Cutout

UNTAUGHT = "the station has no recipe yet; teach it"
_MOST_TRIGGERS = 64  # waiting for a frame
_TRIGGER_POLL_S = 0.1


class Whole(NamedTuple):
    """A frame, where a cutout could stand."""

    picture: Picture
    origin: tuple[int, int] = (0, 0)

    @property
    def size(self) -> tuple[int, int]:
        return self.picture.size


class Order(NamedTuple):
    """One verdict to be made."""

    part: int
    source: str
    inspect: Callable[[Inspector], Verdict] | Verdict  # a verdict, where no recipe could change it
    place: Place | None = None
    trigger: int | None = None
    views: Sequence[tuple[Cutout | Whole, tuple[int, int]]] = ()  # each with its shift into the part's coordinates
    box: Box | None = None
    doubt: str | None = None

    def verdict(self, inspector: Inspector | None) -> Verdict:
        if isinstance(self.inspect, Verdict):
            return self.inspect
        if inspector is None:
            return Verdict(source=self.source, outcome="unsure", reason=UNTAUGHT, box=self.box)
        return self.inspect(inspector)


class Judged(NamedTuple):
    verdict: Verdict
    part: int
    place: Place | None
    trigger: int | None


@dataclass
class Job:
    """A frame's orders on their way through."""

    captured_s: float
    captured_utc: datetime
    inspector: Inspector | None
    orders: list[Order]
    cleared: tuple[Line, Line] | None = None
    judged: list[Judged] | None = None

    def settle(self, verdicts: list[Verdict]) -> None:
        """Also lets go of the orders, and with them of their pixels."""
        orders, self.orders = self.orders, []
        self.judged = [
            Judged(verdict, order.part, order.place, order.trigger)
            for verdict, order in zip(verdicts, orders, strict=True)
        ]


Work = tuple[list[Order], tuple[Line, Line] | None]  # the orders, and the belt that is cleared once they are done


class Frames:
    """Each frame is one part. A frame that finds no room is dropped."""

    answers_every_order = False

    def __init__(self) -> None:
        self._numbers = count()

    def ready(self, halted: Event) -> None:
        """Called before each frame of a source that can wait."""

    def take(self, frame: Frame, captured_s: float) -> Work:
        return [_whole(frame, next(self._numbers))], None

    def finish(self) -> Work:
        return [], None


class Triggered(Frames):
    """A frame is inspected for each trigger that came before it was captured."""

    answers_every_order = True

    def __init__(self) -> None:
        super().__init__()
        self._waiting: deque[tuple[int, float]] = deque()
        self._came = Event()

    def trigger(self, trigger: int, now_s: float) -> str | None:
        if len(self._waiting) >= _MOST_TRIGGERS:
            return f"{_MOST_TRIGGERS} triggers are waiting for a frame; check the source"
        self._waiting.append((trigger, now_s))
        self._came.set()
        return None

    def ready(self, halted: Event) -> None:
        while not (self._waiting or halted.is_set()):
            self._came.wait(_TRIGGER_POLL_S)
            self._came.clear()

    def take(self, frame: Frame, captured_s: float) -> Work:
        orders: list[Order] = []
        while self._waiting and self._waiting[0][1] <= captured_s:
            # One frame shows one part, so a second trigger for it must not inherit the first's pass.
            shown = Unreadable(frame.source, "two triggers came for one frame; slow the feed") if orders else frame
            orders.append(_whole(shown, next(self._numbers))._replace(trigger=self._waiting.popleft()[0]))
        return orders, None


def _whole(frame: Frame, number: int) -> Order:
    if isinstance(frame, Unreadable):
        return Order(number, frame.source, not_inspected(frame.source, frame.reason))
    return Order(number, frame.source, lambda inspector: inspector.inspect_part(frame), views=[(Whole(frame), (0, 0))])
