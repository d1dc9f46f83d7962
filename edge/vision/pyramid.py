"""A part's surface at a fixed area and at four scales, with no trace of the belt or of the exposure."""

from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.resample import resized, size_with_area
from edge.vision.view import View

LEVELS = 4
_COARSEST = 2 ** (LEVELS - 1)
_BLACK = 0.15  # of the part's brightness; added before the logarithm, so that the noise of dark pixels stays small
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -1, 1], [-1, 0.5, 0.5]], np.float32)


class Pyramid(NamedTuple):
    colour: Array  # the part's own: log brightness, log red / green, log yellow / blue
    planes: list[Array]  # for each level [h, w, 3], the same three relative to `colour`
    rims: list[Array]  # for each level [h, w]: 0 in the part's middle, 1 at its edge, more outside


def pyramid(view: View, side: int) -> Pyramid:
    """The part scaled to cover `side` squared pixels."""
    bgr, rim = _cut_out(view, side) or _whole(view.bgr, side)
    sample = bgr[::2, ::2][rim[::2, ::2] <= 1]
    median = np.sort(sample.T.astype(np.float32), axis=1)[:, len(sample) // 2]
    brightness = float(median.mean()) + 1
    logs = np.log(np.arange(256, dtype=np.float32) / np.float32(brightness) + np.float32(_BLACK))
    colour = _OPPONENTS @ logs[median.astype(int)]
    planes = [cv2.transform(cv2.LUT(bgr, logs), np.c_[_OPPONENTS, -colour])]
    for _ in range(LEVELS - 1):
        planes.append(cv2.pyrDown(planes[-1]))
    colour[0] = np.log(brightness)
    return Pyramid(colour, planes, [rim[:: 2**level, :: 2**level] for level in range(LEVELS)])


def _size(shape: tuple[int, ...], area: float) -> tuple[int, int]:
    return size_with_area(shape, area, 3 * _COARSEST)


def _whole(bgr: Array, side: int) -> tuple[Array, Array]:
    width, height = size = _size(bgr.shape, side * side)
    across, down = (np.linspace(-1, 1, count, dtype=np.float32) ** 2 / 2.01 for count in (width, height))
    return resized(bgr, size), np.sqrt(across + down[:, None])


def _cut_out(view: View, side: int) -> tuple[Array, Array] | None:
    """None where there is no mask, or too little in it to have a surface."""
    if view.mask is None or (area := cv2.countNonZero(view.mask)) == 0:
        return None
    x, y, width, height = cv2.boundingRect(view.mask)
    box = np.s_[y : y + height, x : x + width]
    size = _size((height, width), side * side * min(width * height / area, 3))
    bgr = resized(view.bgr[box], size)
    # Half size is fine enough for a mask, and the edge's own pixels are mixed with the belt's anyway.
    half = cv2.resize(view.mask[box], (size[0] // 2, size[1] // 2), interpolation=cv2.INTER_NEAREST_EXACT)
    depth = cv2.distanceTransform(cv2.copyMakeBorder(half, 1, 1, 1, 1, cv2.BORDER_CONSTANT), cv2.DIST_L2, 3)[1:-1, 1:-1]
    if (deepest := float(depth.max())) < 3:
        return None
    rim = cv2.resize((deepest - depth) / np.float32(deepest - 1.6), size)
    return _extended(bgr, (rim <= 1).view(np.uint8)), rim


def _extended(bgr: Array, inside: Array) -> Array:
    """The part's colours carried smoothly over the belt, so that no filter sees an edge there."""
    masked = cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)
    masked = cv2.copyTo(masked, inside, np.zeros_like(masked))
    coarse = resized(masked, (bgr.shape[1] // _COARSEST, bgr.shape[0] // _COARSEST)).astype(np.float32)
    coarse = cv2.GaussianBlur(coarse, (5, 5), 0.8) + np.float32(0.01) * coarse.mean(axis=(0, 1))
    fill = cv2.convertScaleAbs(coarse[..., :3] / (coarse[..., 3:] + np.float32(1e-6)), alpha=255)
    return cv2.copyTo(bgr, inside, cv2.resize(fill, bgr.shape[1::-1]))
