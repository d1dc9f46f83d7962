"""From pixels to mm along and across the belt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from edge.inspection.merging import box_of_all, moved
from edge.messages import Box, Line, Place
from edge.station.odometer import Heading
from edge.station.tracks import View
from edge.vision.framed import box_around
from edge.vision.gauge import Gauge

_ACROSS = np.linspace(0, 1, 9)


@dataclass(frozen=True)
class Ruler:
    """Its mm count from the frame's middle."""

    size: tuple[int, int]
    region: Box  # that the small picture shows
    shrink: int
    mm_per_pixel: float | None
    readout_s: float
    gauge: Gauge | None

    def line(self, heading: Heading, small_px: float, at_s: float, pick: Callable[[list[float]], float] = max) -> Line:
        """Timed by the frame's first row, which makes it lie downstream of that place in every row.

        A lens bows it on the belt, and `pick` chooses among its places downstream.
        """
        along, across = heading.axis, 1 - heading.axis
        points = np.empty((len(_ACROSS), 2))
        points[:, along] = self.region[along] + heading.sign * small_px * self.shrink
        points[:, across] = self.region[across] + self.region[2 + across] * _ACROSS
        places = (self.gauge.straight(points) if self.gauge else points)[:, along] - self.size[along] / 2
        return Line(at_s - self.readout_s / 2, pick((heading.sign * places).tolist()) * (self.mm_per_pixel or 0))

    def place(self, heading: Heading, views: Sequence[View], shifts: Sequence[tuple[int, int]]) -> Place | None:
        """Where the part was in the last of its views."""
        if (scale := self.mm_per_pixel) is None:
            return None
        right, down = shifts[-1]
        box = box_of_all([self._box(view, (x - right, y - down)) for view, (x, y) in zip(views, shifts, strict=True)])
        trail, lead = ((px - heading.sign * self.size[heading.axis] / 2) * scale for px in heading.span(box))
        first, last = ((px - self.size[1 - heading.axis] / 2) * scale for px in heading.across(box))
        middle_row = (max(box[1], 0) + min(box[1] + box[3], self.size[1])) / 2
        row_s = (middle_row / self.size[1] - 0.5) * self.readout_s
        return Place(views[-1].sighting.at_s + row_s, lead, trail, (first, last))

    def _box(self, view: View, shift: tuple[int, int]) -> Box:
        if self.gauge is None:
            return moved(view.cutout.box, *shift)
        outline = view.sighting.blob.outline[:, 0]
        corners = np.vstack([outline, outline + 1]) * self.shrink + self.region[:2]
        straight = box_around(np.rint(self.gauge.straight(np.minimum(corners, self.size))).astype(int))
        return moved(straight, *self.gauge.straight_shift(shift, view.cutout.box))
