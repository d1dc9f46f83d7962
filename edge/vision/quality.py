"""Whether a picture shows anything at all."""

import cv2

from edge.arrays import Array
from edge.kernels.reduce import reduce

_GRID = 32
_FLAT = 0.75  # grey levels; under this even a faint steel surface is gone


def contrast(bgr: Array) -> float:
    """The spread of the most varied channel, in grey levels, on a grid coarse enough to average out sensor noise."""
    height, width = bgr.shape[:2]
    sampled = cv2.resize(bgr, (min(width, 4 * _GRID), min(height, 4 * _GRID)), interpolation=cv2.INTER_NEAREST)
    if min(height, width) >= 4 * _GRID:
        sampled = reduce(sampled, 4)
    return float(cv2.meanStdDev(sampled)[1].max())


def blank_below(taught_contrasts: Array) -> float:
    """The contrast under which a picture counts as blank, for a recipe taught with these."""
    return max(_FLAT, 0.4 * float(taught_contrasts.min()))
