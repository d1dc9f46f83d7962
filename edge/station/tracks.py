"""A thing on the belt, from frame to frame. Lengths are pixels of the small picture."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.messages import Box
from edge.station.odometer import Heading
from edge.vision.blobs import Blob
from edge.vision.cutout import Cutout

MOVED_PX = 5  # more than a camera shakes


class Sighting(NamedTuple):
    blob: Blob
    at_s: float
    travel: Array  # the belt's


class View(NamedTuple):
    cutout: Cutout
    sighting: Sighting


@dataclass(eq=False)
class Track:
    first: Sighting
    last: Sighting
    views: list[View] = field(default_factory=list)
    glimpse: View | None = None  # the latest, while it has no views
    whole: bool = False  # its one view shows all of it
    moved: bool = False  # with the belt, so it is a part
    done: bool = False  # it has been returned
    doubt: str | None = None
    returned_area: float = 0.0  # its largest since then, as dirt on the lens may hide some of it
    missed_frames: int = 0
    still_frames: int = 0  # in which the belt ran on and it did not
    guessed_px: float = 0.0  # of its travel

    @property
    def shown(self) -> list[View]:
        """What there is to inspect. Nothing once it is returned, nor of a crumb."""
        return self.views or ([self.glimpse] if self.glimpse else [])

    def drift(self, travel: Array) -> Array:
        """How far the belt has carried it since it was last seen."""
        return np.zeros(2) if self.still_frames else travel - self.last.travel

    def expected_outline(self, travel: Array) -> Array:
        return self.last.blob.outline + np.rint(self.drift(travel)).astype(np.int32)

    def note_stillness(self, boxes: Array, travel: Array, bounds: Box) -> None:
        """Count the frames in which it lies where it was first seen, though the belt has run on.

        `boxes` [n, 4] are those of the new frame's blobs.
        """
        if self.moved:
            return
        box, carried = self.first.blob.box, travel - self.first.travel
        if np.abs(carried).max() <= MOVED_PX or _spans(box, bounds, int(np.abs(carried).argmax())):
            return
        # The next seed in the lane may come to lie just where this one lay.
        offsets = boxes - box
        if _any_within(offsets, 1) and (self.still_frames or not _any_within(offsets - [*carried, 0, 0], 2)):
            self.still_frames += 1
            self.views, self.glimpse, self.whole = [], None, False
        else:
            self.still_frames = 0

    def note_motion(self, heading: Heading, bounds: Box) -> None:
        box = self.last.blob.box
        own = max(now - then for now, then in zip(heading.span(box), heading.span(self.first.blob.box), strict=True))
        carried = heading.of(self.last.travel - self.first.travel)
        if carried > MOVED_PX and (own > MOVED_PX or _spans(box, bounds, heading.axis)):
            self.moved = True
        elif own < -MOVED_PX and not self.moved:  # thrown upstream: it counts from where it lands
            self.first, self.views, self.whole, self.doubt = self.last, [], False, None


def _any_within(offsets: Array, leeway_px: int) -> bool:
    return bool((np.abs(offsets) <= leeway_px).all(axis=1).any())


def _spans(box: Box, bounds: Box, axis: int) -> bool:
    """Whether it is a board from rim to rim, with no end that could show motion. A strip along one side is a rail."""
    across = 1 - axis
    at_side = box[across] <= bounds[across] or box[across] + box[across + 2] >= bounds[across] + bounds[across + 2]
    return box[axis + 2] >= bounds[axis + 2] and not (at_side and box[across + 2] < bounds[across + 2] / 3)
