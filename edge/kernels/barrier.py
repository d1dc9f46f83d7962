"""The minimum barrier distance: how much the colour must change on the easiest way in from the seeds."""

import numpy as np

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
    squared = np.where(seeds, np.float32(0), _UNREACHED)
    _sweep(np.array(colours, np.float32, order="C"), squared)
    return np.sqrt(squared)


@kernel
def _sweep(colours: Array, squared: Array) -> None:
    height, width = squared.shape
    highest, lowest = colours.copy(), colours.copy()
    for step_y, step_x in ((1, 1), (-1, -1), (1, -1)):
        for row in range(height):
            y = row if step_y > 0 else height - 1 - row
            for column in range(width):
                x = column if step_x > 0 else width - 1 - column
                for from_y, from_x in ((y - step_y, x), (y, x - step_x)):
                    if not (0 <= from_y < height and 0 <= from_x < width) or squared[from_y, from_x] >= squared[y, x]:
                        continue
                    barrier = np.float32(0)
                    for channel in range(3):
                        here = colours[y, x, channel]
                        span = max(highest[from_y, from_x, channel], here) - min(lowest[from_y, from_x, channel], here)
                        barrier += span * span
                    if barrier < squared[y, x]:
                        squared[y, x] = barrier
                        for channel in range(3):
                            highest[y, x, channel] = max(highest[from_y, from_x, channel], colours[y, x, channel])
                            lowest[y, x, channel] = min(lowest[from_y, from_x, channel], colours[y, x, channel])
