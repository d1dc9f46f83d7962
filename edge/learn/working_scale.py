"""How far frames may be reduced before their narrowest defects vanish."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edge.learn.marked import Marks
from edge.vision.framing import USUAL_SIDE

_WORKING_WIDTH = 1.5  # pixels that a narrow defect keeps
_NARROW_END = 0.15  # of a class's defects
_SPECK = 1 / 50  # of the area of its class's upper quartile


class Build(NamedTuple):
    """One marked defect, in the input's pixels."""

    kind: int
    area: int
    width: float


def builds(marks: Marks) -> list[Build]:
    found = []
    for kind, (x, y, width, height) in marks.defects:
        own = (marks.mask[y : y + height, x : x + width] == kind).view(np.uint8)
        outlines, _ = cv2.findContours(own, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        if area := cv2.countNonZero(own):
            # A strip's mean width is its area over half its outline.
            around = sum(cv2.arcLength(outline, True) + 4 for outline in outlines)
            found.append(Build(kind, area, max(1.0, 2 * area / around)))
    return found


def shrink_for(defects: Sequence[Build], longest_side: float) -> int:
    """The factor that takes frames to the usual working size, or less if some class is too narrow for it."""
    shrink = math.ceil(longest_side / USUAL_SIDE)
    kinds, areas, widths = np.array(defects).T
    for kind in np.unique(kinds):
        real = (kinds == kind) & (areas >= _SPECK * np.quantile(areas[kinds == kind], 0.75))
        shrink = min(shrink, round(np.quantile(widths[real], _NARROW_END, method="lower") / _WORKING_WIDTH))
    return max(1, shrink)
