"""From pixels to mm along and across the belt."""

from dataclasses import dataclass

from edge.messages import Box, Place
from edge.station.odometer import Heading


@dataclass(frozen=True)
class Ruler:
    """Its mm count from the frame's middle."""

    size: tuple[int, int]
    origin: tuple[int, int]  # of the small picture
    shrink: int
    mm_per_pixel: float | None

    def downstream_mm(self, heading: Heading, small_px: float) -> float:
        offset = heading.sign * (self.origin[heading.axis] - self.size[heading.axis] / 2)
        return (small_px * self.shrink + offset) * (self.mm_per_pixel or 0)

    def place(self, heading: Heading, box: Box, at_s: float) -> Place | None:
        if (scale := self.mm_per_pixel) is None:
            return None
        trail, lead = ((px - heading.sign * self.size[heading.axis] / 2) * scale for px in heading.span(box))
        first, last = ((px - self.size[1 - heading.axis] / 2) * scale for px in heading.across(box))
        return Place(at_s, lead, trail, (first, last))
