"""The part, told from whatever belt lies around it."""

from collections.abc import Sequence
from typing import Literal, Self

import cv2
import numpy as np
from msgspec import structs

from edge.arrays import Array
from edge.kernels.barrier import barrier_distance
from edge.vision.resample import resized, size_with_area
from edge.vision.segmenters.base import Segmenter

_AREA = 64 * 64
# Lightness, red against green, yellow against blue. Lightness counts for little, or shadows would join the part.
_OPPONENTS = np.array([[0.1, 0.1, 0.1], [0, -1, 1], [-0.8, 0.4, 0.4]], np.float32)
_CUT = 0.45  # of the way from the belt's barrier to the part's
_STANDS_OUT = 7  # parts on belts measure 15 and more, close-ups 5 and less
_VISIBLE = 2.5  # below this there is only the belt's own texture
_SUBPIXEL_BITS = 4


class Belt(Segmenter, tag="belt", frozen=True):
    """The largest thing that cannot be reached from the picture's rim without a change of colour.

    It knows no belt colour, so a new belt needs no teaching. With `present` at `auto`, teaching looks whether the
    pictures have a background at all, and close-ups are kept whole.
    """

    present: Literal["auto", "yes", "no"] = "auto"

    def fitted(self, pictures: Sequence[Array]) -> Self:
        if self.present != "auto":
            return self
        standing_out = [part > _STANDS_OUT * (belt + 1) for _, belt, part in map(_barriers, pictures)]
        return structs.replace(self, present="yes" if np.mean(standing_out) > 0.7 else "no")

    def mask(self, bgr: Array) -> Array | None:
        if self.present == "no":
            return None
        barriers, belt, part = _barriers(bgr)
        mask = np.zeros(bgr.shape[:2], np.uint8)
        if part < _VISIBLE * belt:
            return mask
        inside: Array = (cv2.resize(barriers, None, fx=2, fy=2) > belt + _CUT * (part - belt)).view(np.uint8)
        inside = cv2.morphologyEx(inside, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        outlines, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if outlines:
            scale = np.divide(mask.shape, inside.shape)[::-1]
            outline = ((max(outlines, key=cv2.contourArea) + 0.5) * scale - 0.5) * 2**_SUBPIXEL_BITS
            cv2.fillPoly(mask, [outline.astype(np.int32)], (1,), shift=_SUBPIXEL_BITS)
        return mask


def _barriers(bgr: Array) -> tuple[Array, float, float]:
    """The barrier from the rim to each pixel of a small copy, and its usual height on the belt and on the part."""
    colours = cv2.transform(resized(bgr, size_with_area(bgr.shape, _AREA, 8)).astype(np.float32), _OPPONENTS)
    height, width = colours.shape[:2]
    middle = np.s_[3 * height // 8 : 5 * height // 8 + 1, 3 * width // 8 : 5 * width // 8 + 1]
    seeds = np.ones((height, width), bool)
    seeds[1:-1, 1:-1] = False
    rim = colours[seeds]
    belt_colour = _quantile(rim, 0.5)
    # Where the part touches the rim, the rim is no belt.
    rim_offsets = np.linalg.norm(rim - belt_colour, axis=1)
    middle_offset = _quantile(np.linalg.norm(colours[middle] - belt_colour, axis=2).ravel(), 0.6)
    seeds[seeds.copy()] = rim_offsets <= max(2 * _quantile(rim_offsets, 0.5), middle_offset / 2)
    barriers = barrier_distance(colours, seeds)

    ordered = np.sort(barriers, axis=None)
    # From the highest barrier too, for a part that is small or lies off the middle.
    cut = _CUT * max(float(_quantile(barriers[middle].ravel(), 0.6)), float(ordered[-12]) / 2)
    for _ in range(3):
        split = min(int(np.searchsorted(ordered, np.float32(cut), "right")), len(ordered) - 1)
        belt, part = float(ordered[split // 2]), float(ordered[(split + len(ordered)) // 2])
        cut = belt + _CUT * (part - belt)
    return barriers, belt, part


def _quantile(values: Array, share: float) -> Array:
    """Along the first axis. `np.quantile` spends longer on its arguments than on so few values."""
    return np.sort(values, axis=0)[int(share * len(values))]
