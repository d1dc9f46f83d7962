"""Box averages by a whole factor, at about the cost of reading the picture once."""

import cv2
import numpy as np
from numpy import float32, uint64

from edge.arrays import Array
from edge.kernels.inputs import BGR, GREY, check_picture, flat_rows, whole_number
from edge.kernels.jit import kernel

_UINT16_TERMS = 257  # how many bytes add up within 16 bits


def reduce(pixels: Array, factor: int) -> Array:
    """Average the `factor` x `factor` blocks of uint8 [h, w, 3] or [h, w] into a new array.

    Sizes round up: a block at the right or bottom edge averages the pixels that it has. Where the size divides, the
    bytes are those of cv2.resize with INTER_AREA. A crop of a frame is read in place.
    """
    check_picture("reduce", pixels, BGR, GREY)
    factor = whole_number("reduce", "factor", factor, 1, 2**24)
    height, width = pixels.shape[:2]
    if factor == 1:
        return pixels.copy()
    if factor == 2 and height % 2 == width % 2 == 0:  # the one factor that OpenCV has vector code for
        return cv2.resize(pixels, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    channels = 3 if pixels.ndim == 3 else 1
    out = np.empty((-(-height // factor), -(-width // factor), *pixels.shape[2:]), np.uint8)
    sums = np.empty((3, width * channels), np.uint16 if factor <= _UINT16_TERMS else np.uint32)
    _reduce(*flat_rows(pixels), height, width, channels, factor, sums, out.reshape(len(out), -1))
    return out


@kernel
def _reduce(
    flat: Array, step: int, height: int, width: int, channels: int, factor: int, sums: Array, out: Array
) -> None:
    columns, windows = sums[0], sums[1]
    # Summing a window at every column and keeping few of them vectorises; summing only those kept does not.
    narrow = width // factor if factor * factor <= _UINT16_TERMS else 0
    blocks = sums[2, : narrow * channels]
    for y in range(len(out)):
        rows, line = min(factor, height - y * factor), out[y]
        _add_slices(flat[y * factor * step :], step, rows, columns)
        if narrow:
            _add_slices(columns, channels, factor, windows[: ((narrow - 1) * factor + 1) * channels])
            _pick(windows, channels, factor, blocks)
            scale = _share(rows * factor)
            for i in range(len(blocks)):
                line[i] = np.int32(np.rint(float32(blocks[i]) * scale))
        for x in range(narrow, len(line) // channels):
            count = min(factor, width - x * factor)
            scale = _share(rows * count)
            for channel in range(channels):
                total, at = uint64(0), uint64(x * factor * channels + channel)
                for _ in range(count):
                    total, at = total + columns[at], at + uint64(channels)
                line[x * channels + channel] = np.int32(np.rint(float32(total) * scale))


@kernel
def _share(area: int) -> float32:
    """1 / area as OpenCV has it: in float32, with halves rounded to even, except up for 2x2 blocks."""
    return float32(0.25001 if area == 4 else 1 / area)


@kernel
def _add_slices(values: Array, step: int, count: int, sums: Array) -> None:
    """sums[i] = values[i] + values[i + step] + ..., `count` terms. Several a pass, to spare loads and stores."""
    done = min((count - 1) % 4 + 1 if count % 4 != 1 else 5, count)
    last = (done - 1) * step
    a, b, c = values, values[min(step, last) :], values[min(2 * step, last) :]
    d, e = values[min(3 * step, last) :], values[last:]
    has_b, has_c, has_d, has_e = 0xFFFF * (done > 1), 0xFFFF * (done > 2), 0xFFFF * (done > 3), 0xFFFF * (done > 4)
    for i in range(len(sums)):
        sums[i] = a[i] + (b[i] & has_b) + (c[i] & has_c) + (d[i] & has_d) + (e[i] & has_e)
    for first in range(done, count, 4):
        a, b = values[first * step :], values[(first + 1) * step :]
        c, d = values[(first + 2) * step :], values[(first + 3) * step :]
        for i in range(len(sums)):
            sums[i] += a[i] + b[i] + c[i] + d[i]


@kernel
def _pick(windows: Array, channels: int, factor: int, blocks: Array) -> None:
    """Keep every `factor`-th pixel. Unsigned indices spare numba's test for negative ones."""
    if channels == 1:
        for x in range(len(blocks)):
            blocks[x] = windows[uint64(x * factor)]
        return
    for x in range(len(blocks) // 3):
        at = 3 * x * factor
        blocks[3 * x], blocks[3 * x + 1], blocks[3 * x + 2] = (
            windows[uint64(at)],
            windows[uint64(at + 1)],
            windows[uint64(at + 2)],
        )
