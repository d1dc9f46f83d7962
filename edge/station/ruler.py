"""From pixels to mm along and across the belt."""

from dataclasses import dataclass

from edge.messages import Box, Line, Place
from edge.station.odometer import Heading


@dataclass(frozen=True)
class Ruler:
    """Its mm count from the frame's middle."""

    size: tuple[int, int]
    origin: tuple[int, int]  # of the small picture
    shrink: int
    mm_per_pixel: float | None
    readout_s: float

    def line(self, heading: Heading, small_px: float, at_s: float) -> Line:
        """Timed by the frame's first row, which makes it lie downstream of that place in every row."""
        offset = heading.sign * (self.origin[heading.axis] - self.size[heading.axis] / 2)
        return Line(at_s - self.readout_s / 2, (small_px * self.shrink + offset) * (self.mm_per_pixel or 0))

    def place(self, heading: Heading, box: Box, at_s: float) -> Place | None:
        if (scale := self.mm_per_pixel) is None:
            return None
        trail, lead = ((px - heading.sign * self.size[heading.axis] / 2) * scale for px in heading.span(box))
        first, last = ((px - self.size[1 - heading.axis] / 2) * scale for px in heading.across(box))
        middle_row = (max(box[1], 0) + min(box[1] + box[3], self.size[1])) / 2
        row_s = (middle_row / self.size[1] - 0.5) * self.readout_s
        return Place(at_s + row_s, lead, trail, (first, last))
