"""Measuring through the lens. It moves coordinates, never pixels."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from msgspec import structs

from edge.arrays import Array
from edge.messages import Box, Defect, Verdict
from edge.vision.framed import box_around
from edge.vision.profile import Lens, Profile

_ALONG = np.linspace(0, 1, 9)


@dataclass(frozen=True)
class Gauge:
    """Its straight pixels are a perfect camera's: all `mm_per_pixel` wide, and with the same middle."""

    lens: Lens
    size: tuple[int, int]
    mm_per_pixel: float

    @classmethod
    def of(cls, profile: Profile | None, size: tuple[int, int], mm_per_pixel: float | None) -> Self | None:
        """None unless a frame of this size and scale was taken under the profile."""
        if profile and profile.lens and mm_per_pixel and (size, mm_per_pixel) == (profile.size, profile.mm_per_pixel):
            return cls(profile.lens, size, mm_per_pixel)
        return None

    def straight(self, points: Array) -> Array:
        """[n, 2] points of the frame."""
        return np.asarray(self.lens.to_mm(points) / self.mm_per_pixel + np.divide(self.size, 2))

    def straight_shift(self, shift: tuple[int, int], part: Box) -> tuple[int, int]:
        """A part's travel, which was measured over all of its way through the frame."""
        (x, y), (width, height) = np.add(part[:2], np.divide(part[2:], 2)), self.size
        left, right, top, bottom = self.straight(np.array([(0, y), (width, y), (x, 0), (x, height)]))
        return round(shift[0] * (right - left)[0] / width), round(shift[1] * (bottom - top)[1] / height)

    def straight_box(self, part: Box) -> Box:
        """A straight edge is bowed in the frame, and meets its box where that side is innermost."""
        x, y, width, height = part
        across, down, ones = x + width * _ALONG, y + height * _ALONG, np.ones_like(_ALONG)
        sides = [(x * ones, down), (across, y * ones), ((x + width) * ones, down), (across, (y + height) * ones)]
        left, top, right, bottom = (self.straight(np.stack(side, axis=1)) for side in sides)
        corners = [(left[:, 0].max(), top[:, 1].max()), (right[:, 0].min(), bottom[:, 1].min())]
        return box_around(np.rint(corners).astype(int))

    def measured(self, verdict: Verdict) -> Verdict:
        """A verdict in the frame's pixels, with its defects' true sizes in mm."""
        return structs.replace(verdict, defects=[self._measured(defect) for defect in verdict.defects])

    def straightened(self, verdict: Verdict) -> Verdict:
        """A measured verdict in straight pixels."""
        defects = [self._straightened(defect) for defect in verdict.defects]
        return structs.replace(verdict, box=verdict.box and self.straight_box(verdict.box), defects=defects)

    def _measured(self, defect: Defect) -> Defect:
        outline = np.array(defect.outline, np.float32)
        length_mm = max(cv2.minAreaRect(self.lens.to_mm(outline).astype(np.float32))[1])
        area_mm2 = (defect.area_px or 0) * float(self.lens.mm2_per_pixel(outline).mean())
        return structs.replace(defect, length_mm=round(length_mm, 2), area_mm2=round(area_mm2, 2))

    def _straightened(self, defect: Defect) -> Defect:
        outline = np.rint(self.straight(np.array(defect.outline))).astype(np.int32)
        return structs.replace(
            defect,
            box=box_around(outline),
            outline=[(x, y) for x, y in outline.tolist()],
            length_px=round((defect.length_mm or 0) / self.mm_per_pixel, 1),
            area_px=round((defect.area_mm2 or 0) / self.mm_per_pixel**2),
        )
