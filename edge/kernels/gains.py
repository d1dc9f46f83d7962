"""A coarse grid of gains, multiplied onto a picture."""

import numpy as np

from edge.arrays import Array


def gained(bgr: Array, grid: Array, first: tuple[float, float], step: tuple[float, float]) -> Array:
    for axis in (0, 1):
        at = first[1 - axis] + step[1 - axis] * np.arange(bgr.shape[axis])
        low = at.astype(int).clip(0, max(grid.shape[axis] - 2, 0))
        share = (at - low).astype(np.float32).reshape(-1, *[1] * (2 - axis))
        grid = grid.take(low, axis) * (1 - share) + grid.take(low + 1, axis, mode="clip") * share
    return np.asarray((bgr * grid + 0.5).clip(0, 255), np.uint8)
