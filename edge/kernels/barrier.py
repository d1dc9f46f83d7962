"""The minimum barrier distance: how much the colour must change on the easiest way in from the seeds."""

import numpy as np
from numpy import uint64

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.jit import kernel

_UNREACHED = np.float32(1e9)


def barrier_distance(colours: Array, seeds: Array) -> Array:
    """float32 [h, w], for `colours` [h, w, 3] and bool `seeds` [h, w].

    A path's barrier is the diagonal of the box that holds its colours. Three sweeps, from three corners, give the
    least barrier for paths that turn a few times, and an upper bound for a maze.
    """
    if colours.shape != (*seeds.shape, 3):
        raise EdgeError(f"colours are {list(colours.shape)} and seeds {list(seeds.shape)}; give [h, w, 3] and [h, w]")
    squared = np.ascontiguousarray(np.where(seeds, np.float32(0), _UNREACHED))
    _sweep(np.array(colours, np.float32, order="C").reshape(-1, 3), squared)
    return np.sqrt(squared)


@kernel
def _sweep(own: Array, squared: Array) -> None:
    height, width = squared.shape
    least = squared.ravel()
    highest, lowest = own.copy(), own.copy()
    for step_y, step_x in ((1, 1), (-1, -1), (1, -1)):
        for row in range(height):
            y = row if step_y > 0 else height - 1 - row
            for column in range(width):
                place = y * width + (column if step_x > 0 else width - 1 - column)
                at = uint64(place)
                a, b, c = own[at, 0], own[at, 1], own[at, 2]
                # In the first row or column a pixel is its own neighbour, which changes nothing.
                for side in range(2):
                    by = uint64(place - (step_x * (column > 0) if side else step_y * width * (row > 0)))
                    if least[by] >= least[at]:
                        continue
                    high = max(highest[by, 0], a), max(highest[by, 1], b), max(highest[by, 2], c)
                    low = min(lowest[by, 0], a), min(lowest[by, 1], b), min(lowest[by, 2], c)
                    span_a, span_b, span_c = high[0] - low[0], high[1] - low[1], high[2] - low[2]
                    barrier = span_a * span_a + span_b * span_b + span_c * span_c
                    if barrier < least[at]:
                        least[at] = barrier
                        highest[at, 0], highest[at, 1], highest[at, 2] = high
                        lowest[at, 0], lowest[at, 1], lowest[at, 2] = low
