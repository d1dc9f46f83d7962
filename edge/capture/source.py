"""What a station asks of a source."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from edge.messages import Origin
from edge.picture import Picture


class Unreadable(NamedTuple):
    """Stands in for a frame that the source could not deliver."""

    source: str
    reason: str


Frame = Picture | Unreadable


class Source(Protocol):
    origin: Origin  # only a `replay` can wait for the station
    fps: float | None  # the pace to keep when the user sets none
    moving: bool = False  # whether one part shows in many frames
    mm_per_pixel: float | None = None

    def frames(self) -> Iterator[Frame]: ...
