"""What lies on the moving belt.

A place along the belt is the travel at which it passes the picture's middle, so a part's `lead_mm` is under its
`trail_mm`. Across, mm count from the picture's middle, downwards.
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from edge.arrays import Array
from edge.config import SimConfig

DARK_GAIN = 0.3  # leaves a part about twice as bright as the belt


class TrueFlaw(NamedTuple):
    label: str
    lead_mm: float
    trail_mm: float
    across_mm: tuple[float, float]


class TruePart(NamedTuple):
    number: int
    label: str  # a seed's kind; a board's worst defect, or `clear`
    defective: bool
    defects: tuple[TrueFlaw, ...]  # a seed has none, only its kind
    lead_mm: float
    trail_mm: float
    across_mm: tuple[float, float]
    touching: bool = False


class Sprite(NamedTuple):
    bgr: Array  # already weighted by how much of each pixel it covers
    through: Array | None = None  # uint8 [h, w, 3]: how much of the belt shows; None where none does


class Laid(NamedTuple):
    """A sprite on the belt, by its right and its top edge."""

    sprite: Sprite
    lead_mm: float
    top_mm: float


class Scene(Protocol):
    def prepare(self) -> None:
        """Do now what would delay the first frames."""

    def parts(self, from_mm: float, to_mm: float) -> Iterator[TruePart]:
        """At least the parts that reach into this stretch."""

    def sprites(self, from_mm: float, to_mm: float) -> Iterator[Laid]:
        """At least the sprites that reach into this stretch."""

    def end_mm(self, parts: int) -> float:
        """Where the last of so many parts ends."""


def empty_mm(config: SimConfig) -> float:
    """No part lies before this place, so that the first frames show the bare belt."""
    return 0.75 * config.width_px * config.mm_per_pixel
