"""One part, cut from the full picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from edge.arrays import Array
from edge.messages import Box
from edge.picture import Picture
from edge.vision.bare_belt import BareBelt
from edge.vision.blobs import Blob

CLUMP = "parts touch and could not be told apart; spread them out"
CUT_BY_RIM = "not wholly in the picture"
_MARGIN = 0.3  # of the part's shorter side
_FRINGE = 0.12  # of the same: how far a neighbour's blur and shadow reach
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


class Cutout:
    """A part with a margin of belt. It holds its own pixels, and none of the rest of the picture."""

    def __init__(
        self,
        box: Box,
        origin: tuple[int, int],
        doubt: str | None,
        crop: Picture,
        cover: Array | None,
        frame_size: tuple[int, int],
    ):
        self.box = box  # the part's, in the pixels of the whole picture
        self.origin = origin  # of the crop, in the same pixels
        self.frame_size = frame_size
        self.doubt = doubt
        self.size = crop.size
        self._crop = crop
        self._cover = cover  # small BGRA: belt, opaque over the neighbours

    @cached_property
    def picture(self) -> Picture:
        """The crop with other parts painted out. Painting waits until now, to keep it off the finder's thread."""
        if self._cover is not None:
            cover = cv2.resize(self._cover, self.size)
            hidden = (cover[..., 3] > 127).view(np.uint8)
            cv2.copyTo(cv2.cvtColor(cover, cv2.COLOR_BGRA2BGR), hidden, self._crop.read())  # the crop's own copy
        return self._crop


@dataclass(frozen=True)
class Scene:
    """A picture, and the blobs in a copy of its `region` that is `shrink` times smaller."""

    picture: Picture
    region: Box
    shrink: int
    belt: BareBelt
    blobs: Sequence[Blob]

    def enlarged(self, box: Box) -> Box:
        """A box of the small copy, in the picture's pixels."""
        left, top, most_x, most_y = self.region
        x, y, width, height = (side * self.shrink for side in box)
        return (left + x, top + y, min(width, most_x - x), min(height, most_y - y))

    def cut(self, blob: Blob) -> Cutout:
        x, y, width, height = blob.box
        margin = max(3, round(_MARGIN * min(width, height)))
        rows, columns = self._covered.shape
        left, top = max(x - margin, 0), max(y - margin, 0)
        right, bottom = min(x + width + margin, columns), min(y + height + margin, rows)
        crop_box = self.enlarged((left, top, right - left, bottom - top))
        pixels = np.require(self.picture.read(1, crop_box), requirements=("O", "W"))  # copied only if it is a view
        crop = Picture(self.picture.source, pixels, self.picture.mm_per_pixel)
        crop.captured_s, crop.doubt = self.picture.captured_s, self.picture.doubt

        window = np.s_[top:bottom, left:right]
        own = np.zeros((bottom - top, right - left), np.uint8)
        cv2.drawContours(own, [blob.outline], 0, (255,), cv2.FILLED, offset=(-left, -top))
        others: Array = self._covered[window] & ~own
        cover = None
        if others.any():
            # A straight cut leaves slivers of the neighbour at its ends.
            body = cv2.morphologyEx(own, cv2.MORPH_OPEN, _DISC) if min(width, height) > 2 * len(_DISC) else own
            from_own, from_others = (cv2.distanceTransform(255 - mask, cv2.DIST_L2, 3) for mask in (body, others))
            hidden = (from_others <= from_own) & (from_others <= max(2, _FRINGE * min(width, height)))
            cover = np.dstack([self._belt_colours[window], hidden * np.uint8(255)])
        doubt = CUT_BY_RIM if blob.at_rim else CLUMP if blob.clump else None
        return Cutout(self.enlarged(blob.box), crop_box[:2], doubt, crop, cover, self.picture.size)

    @cached_property
    def _belt_colours(self) -> Array:
        return self.belt.colours(self._covered.shape[::-1])

    @cached_property
    def _covered(self) -> Array:
        covered = np.zeros([-(-side // self.shrink) for side in self.region[:1:-1]], np.uint8)
        for blob in self.blobs:
            cv2.drawContours(covered, [blob.outline], 0, (255,), cv2.FILLED)
        return covered
