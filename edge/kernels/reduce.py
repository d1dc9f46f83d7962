"""Box averages by a whole factor, at about the cost of reading the picture once."""

import cv2
import numpy as np
from numpy import float32, uint16, uint64

from edge.arrays import Array
from edge.kernels.inputs import BGR, GREY, check_picture, flat_rows, whole_number
from edge.kernels.jit import kernel, prefetch

_UINT16_TERMS = 257  # how many bytes add up within 16 bits
_CACHE_LINE = 64
_STRETCH = 4 * _CACHE_LINE  # bytes of a row between prefetches: longer bursts of them stall
_TURN, _GROUP = 64, 4  # blocks whose rows are added at a time, and those that share a prefetch
_SPARE = 6 * _GROUP  # words after a row's end, for a group that runs past it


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
    sums = np.zeros((2, (width + _SPARE + 4) * channels), np.uint16 if factor <= _UINT16_TERMS else np.uint32)
    # The same memory as overlapping 64-bit words, one starting at each pixel: one addition serves all its channels.
    words = np.ndarray((2, width + _SPARE), uint64, sums, strides=(sums.strides[0], 2 * channels))
    _reduce(*flat_rows(pixels), height, channels, factor, sums, words, out.reshape(len(out), -1))
    return out


@kernel
def _reduce(
    flat: Array, step: int, height: int, channels: int, factor: int, sums: Array, words: Array, out: Array
) -> None:
    width = words.shape[1] - _SPARE
    by_words = width // factor if factor * factor <= _UINT16_TERMS else 0
    columns, blocks = sums[0, : width * channels], sums[1, : by_words * channels]
    for y in range(len(out)):
        rows, line = min(factor, height - y * factor), out[y]
        band = flat[y * factor * step :]
        # The factors from a camera's frame to the working size are constants, which unroll the short inner loops.
        if rows == factor == 3:
            _add_band(band, step, 3, channels, columns, words)
        elif rows == factor == 4:
            _add_band(band, step, 4, channels, columns, words)
        elif rows == factor == 5:
            _add_band(band, step, 5, channels, columns, words)
        elif rows == factor == 6:
            _add_band(band, step, 6, channels, columns, words)
        else:
            _add_rows(band, step, rows, columns)
            _add_words(words, factor, by_words, band, (factor + 5) * step)
        scale = _share(rows * factor)
        for i in range(len(blocks)):
            line[i] = np.int32(np.rint(float32(blocks[i]) * scale))
        for x in range(by_words, len(line) // channels):
            count = min(factor, width - x * factor)
            scale = _share(rows * count)
            middle, last = uint64(channels // 2), uint64(channels - 1)  # grey takes its one channel three times
            blue = green = red = uint64(0)
            for column in range(x * factor, x * factor + count):
                at = uint64(column * channels)
                blue, green, red = blue + columns[at], green + columns[at + middle], red + columns[at + last]
            for channel, total in ((uint64(0), blue), (middle, green), (last, red)):
                line[uint64(x * channels) + channel] = np.int32(np.rint(float32(total) * scale))


@kernel
def _share(area: int) -> float32:
    """1 / area as OpenCV has it: in float32, with halves rounded to even, except up for 2x2 blocks."""
    return float32(0.25001 if area == 4 else 1 / area)


@kernel
def _add_band(flat: Array, step: int, factor: int, channels: int, sums: Array, words: Array) -> None:
    """`_add_rows` and `_add_words` by turns, so that the next band is fetched from memory all the while."""
    block = factor * channels
    for first in range(0, -(-len(sums) // block), _TURN):
        start = first * block
        count = min(_TURN * block, len(sums) - start)
        for i in range(count):
            total = uint16(0)
            for row in range(factor):
                total = np.add(total, uint16(flat[uint64(row * step + start + i)]))
            sums[uint64(start + i)] = total
        for group in range(-(-count // (_GROUP * block))):
            for row in range(factor):
                prefetch(flat, (factor + row) * step + start + group * _GROUP * block)
                if factor > 5:
                    prefetch(flat, (factor + row) * step + start + group * _GROUP * block + _CACHE_LINE // 2)
            for member in range(_GROUP):
                x, word = first + group * _GROUP + member, uint64(0)
                for column in range(factor):
                    word += words[0, uint64(x * factor + column)]
                words[1, uint64(x)] = word


@kernel
def _add_rows(flat: Array, step: int, count: int, sums: Array) -> None:
    """Sum the first `count` rows, five a pass, while the five after them are fetched from memory.

    Indices are unsigned, because numba's test for negative ones stops the vectoriser.
    """
    for first in range(0, count, 5):
        rows = min(5, count - first)
        # Rows that a short pass lacks are read as its last one, and masked out.
        a, b, c = first * step, (first + min(1, rows - 1)) * step, (first + min(2, rows - 1)) * step
        d, e = (first + min(3, rows - 1)) * step, (first + rows - 1) * step
        kept = 0xFFFFFFFF * (first > 0)
        has_b, has_c, has_d, has_e = 255 * (rows > 1), 255 * (rows > 2), 255 * (rows > 3), 255 * (rows > 4)
        for start in range(0, len(sums), _STRETCH):
            for row in range(first + rows, first + rows + 5):
                for offset in range(0, _STRETCH, _CACHE_LINE):
                    prefetch(flat, row * step + start + offset)
            for i in range(start, min(start + _STRETCH, len(sums))):
                total = (sums[uint64(i)] & kept) + flat[uint64(a + i)] + (flat[uint64(b + i)] & has_b)
                total += (flat[uint64(c + i)] & has_c) + (flat[uint64(d + i)] & has_d) + (flat[uint64(e + i)] & has_e)
                sums[uint64(i)] = total


@kernel
def _add_words(words: Array, factor: int, count: int, flat: Array, ahead: int) -> None:
    """Sum `count` groups of `factor` words from row 0 to row 1. Each store overwrites the last one's spare lanes."""
    for x in range(count):
        total = uint64(0)
        for column in range(factor):
            total += words[0, uint64(x * factor + column)]
        words[1, x] = total
        prefetch(flat, ahead + x * _CACHE_LINE // 2)  # keeps the memory busy meanwhile
