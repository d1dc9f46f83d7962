"""A part's surface at a fixed area and at four scales."""

from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.kernels.opponents import opponent_planes
from edge.vision.resample import resized, size_with_area
from edge.vision.view import View

LEVELS = 4
_LEAST_SIDE = 3 * 2 ** (LEVELS - 1)


class Pyramid(NamedTuple):
    colour: Array  # the part's own: log brightness, log red / green, log yellow / blue
    planes: list[Array]  # for each level [h, w, 3], the same three relative to `colour`
    rims: list[Array]  # for each level [h, w]: 0 in the part's middle, 1 at its edge, more outside


def pyramid(view: View, side: int) -> Pyramid:
    """The part scaled to cover `side` squared pixels."""
    bgr, rim = _cut_out(view, side) or _whole(view.bgr, side)
    colour, finest = opponent_planes(bgr, rim)
    planes = [finest]
    for _ in range(LEVELS - 1):
        planes.append(cv2.pyrDown(planes[-1]))
    return Pyramid(colour, planes, [rim[:: 2**level, :: 2**level] for level in range(LEVELS)])


def _whole(bgr: Array, side: int) -> tuple[Array, Array]:
    size = size_with_area(bgr.shape, side * side, _LEAST_SIDE)
    across, down = ((np.arange(1 - count, count, 2, dtype=np.float32) / count) ** 2 / 2 for count in size)
    return resized(bgr, size), np.sqrt(across + down[:, None])


def _cut_out(view: View, side: int) -> tuple[Array, Array] | None:
    """None where there is no mask, or too little in it to have a surface."""
    if view.mask is None or (area := cv2.countNonZero(view.mask)) == 0:
        return None
    x, y, width, height = cv2.boundingRect(view.mask)
    box = np.s_[y : y + height, x : x + width]
    size = size_with_area((height, width), side * side * min(width * height / area, 3), _LEAST_SIDE)
    # Half size is fine enough for a mask, and the edge's own pixels are mixed with the belt's anyway.
    half = cv2.resize(view.mask[box], (size[0] // 2, size[1] // 2), interpolation=cv2.INTER_NEAREST_EXACT)
    depth = cv2.distanceTransform(cv2.copyMakeBorder(half, 1, 1, 1, 1, cv2.BORDER_CONSTANT), cv2.DIST_L2, 3)[1:-1, 1:-1]
    if (deepest := float(depth.max())) < 3:
        return None
    return resized(view.bgr[box], size), cv2.resize((deepest - depth) / np.float32(deepest - 1.6), size)
