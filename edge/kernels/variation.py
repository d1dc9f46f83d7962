"""How much a picture varies, from a sparse sample of its pixels."""

import numpy as np
from numpy import uint64

from edge.arrays import Array
from edge.kernels.inputs import BGR, check_picture, flat_rows
from edge.kernels.jit import kernel

_SAMPLES = 128  # down and across
_BLOCK = 4


def coarse_spread(bgr: Array) -> float:
    """The greatest standard deviation of a channel, over 32x32 means of 16 samples; in a small picture, of samples."""
    check_picture("coarse_spread", bgr, BGR)
    return _spread(*flat_rows(bgr), bgr.shape[0], bgr.shape[1])


@kernel
def _spread(flat: Array, step: int, height: int, width: int) -> float:
    down, across = min(height, _SAMPLES), min(width, _SAMPLES)
    block = _BLOCK if down == across == _SAMPLES else 1
    columns = np.empty(across, uint64)
    for x in range(across):
        columns[x] = 3 * (x * width // across)
    blocks, sums, squares = np.zeros((3, across // block), np.int32), np.zeros(3), np.zeros(3)
    for y in range(down):
        row = flat[y * height // down * step :]
        for x in range(blocks.shape[1]):
            blue = green = red = 0
            for member in range(block):
                at = columns[uint64(x * block + member)]
                blue, green, red = blue + row[at], green + row[at + uint64(1)], red + row[at + uint64(2)]
            blocks[0, x], blocks[1, x], blocks[2, x] = blocks[0, x] + blue, blocks[1, x] + green, blocks[2, x] + red
        if (y + 1) % block == 0:
            for channel in range(3):
                total = squared = 0.0
                for x in range(blocks.shape[1]):
                    mean, blocks[channel, x] = np.rint(blocks[channel, x] / (block * block)), 0
                    total, squared = total + mean, squared + mean * mean
                sums[channel], squares[channel] = sums[channel] + total, squares[channel] + squared
    count, variance = blocks.shape[1] * (down // block), 0.0
    for channel in range(3):
        variance = max(variance, count * squares[channel] - sums[channel] * sums[channel])
    return float(np.sqrt(variance) / count)
