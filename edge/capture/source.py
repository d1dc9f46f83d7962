"""What a station asks of a source."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from edge.messages import Origin
from edge.picture import Picture


class Unreadable(NamedTuple):
    """Stands in for a frame that the source could not deliver."""

    source: str
    reason: str


class Outage(Unreadable):
    """Comes at least once a second while a camera gives no frames and is being opened again."""


Frame = Picture | Unreadable


class Source(Protocol):
    origin: Origin  # only a `replay` can wait for the station
    fps: float | None  # the pace to keep when the user sets none
    moving: bool = False  # whether one part shows in many frames
    mm_per_pixel: float | None = None
    # These may change while it runs, and other threads read them.
    readout_ms: float = 0.0  # of a rolling shutter, top row to bottom row; known by the first frame
    dropped: int = 0  # frames that the sensor made and that never came
    warnings: tuple[str, ...] = ()  # in an operator's words

    def frames(self) -> Iterator[Frame]:
        """A generator: closing it lets go of the device."""
