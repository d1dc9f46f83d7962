"""A box of a YUV buffer to BGR, reduced by a whole factor. `Yuv` checks the arguments and names them."""

import numpy as np
from numpy import float32, int32, uint16, uint64

from edge.arrays import Array
from edge.kernels.jit import kernel, prefetch

MOST_FACTOR = 257  # how many bytes add up within 16 bits
_MOST_BY_WORDS = 16  # the factor whose whole block does
_CACHE_LINE = 64
_STRETCH = 8 * _CACHE_LINE
# A pair of pixels is one 64-bit word with the 16-bit lanes Y0, U, Y1, V.
_CHROMA, _FIRST_PIXEL, _SECOND_PIXEL = uint64(0xFFFF0000FFFF0000), uint64(0xFFFF0000FFFFFFFF), ~uint64(0xFFFF)


@kernel
def reduce_and_convert(
    flat: Array, stride: int, planes: tuple[int, ...], box: tuple[int, ...], factor: int, to_bgr: Array, out: Array
) -> None:
    """Average Y, U and V over each block, then convert the averages alone."""
    x, y, width, height = box
    pair, pairs, odd = x // 2, (x + width + 1) // 2 - x // 2, x % 2
    words, running = np.zeros(pairs + 1, uint64), np.zeros(pairs + 1, uint64)
    lanes = words.view(uint16)
    luma, u, v = np.zeros(2 * pairs, uint16), np.zeros(pairs, uint16), np.zeros(pairs, uint16)
    by_words = width // (2 * factor) * 2 if factor <= _MOST_BY_WORDS else 0
    blocks = np.empty(by_words, uint64)
    for row in range(len(out)):
        top, line = y + row * factor, out[row]
        bottom = min(top + factor, y + height)
        if planes[0]:
            _add_rows(flat[2 * pair :], stride, 0, top, bottom, luma)
            _add_rows(flat[planes[0] + pair :], stride // 2, 1, top, bottom, u)
            _add_rows(flat[planes[1] + pair :], stride // 2, 1, top, bottom, v)
            for i in range(pairs):
                lanes[uint64(4 * i)], lanes[uint64(4 * i + 1)] = luma[uint64(2 * i)], u[i]
                lanes[uint64(4 * i + 2)], lanes[uint64(4 * i + 3)] = luma[uint64(2 * i + 1)], v[i]
        else:
            _add_rows(flat[4 * pair :], stride, 0, top, bottom, lanes[: 4 * pairs])
        _add_blocks(words, odd, factor, running, blocks)
        _convert_blocks(blocks.view(uint16), float32(1 / (factor * (bottom - top))), to_bgr, line)
        for block in range(by_words, len(line) // 3):
            left, right = odd + block * factor, odd + min((block + 1) * factor, width)
            y_sum = u_sum = v_sum = 0
            for column in range(left, right):
                y_sum += lanes[uint64(2 * column)]
                u_sum += lanes[uint64(2 * column | 1) & ~uint64(2)]
                v_sum += lanes[uint64(2 * column | 3)]
            share = 1 / ((right - left) * (bottom - top))
            for channel in range(3):
                total = to_bgr[channel, 0] * y_sum + to_bgr[channel, 1] * u_sum + to_bgr[channel, 2] * v_sum
                line[3 * block + channel] = _clipped(float32(total * share + to_bgr[channel, 3] + 0.5))


@kernel
def _add_rows(flat: Array, step: int, halved: int, top: int, bottom: int, sums: Array) -> None:
    """Sum a plane under the picture's rows from `top` to `bottom`, three of its own a pass, fetching the next three."""
    first, last = top >> halved, (bottom - 1) >> halved
    for row in range(first, last + 1, 3):
        a, b, c = row * step, min(row + 1, last) * step, min(row + 2, last) * step
        of_a, of_b = _covered(row, halved, top, bottom), _covered(row + 1, halved, top, bottom)
        of_c, kept = _covered(row + 2, halved, top, bottom), 0xFFFF * (row > first)
        for start in range(0, len(sums), _STRETCH):
            for ahead in range(1, 4):
                for offset in range(0, _STRETCH, _CACHE_LINE):
                    prefetch(flat, c + ahead * step + start + offset)
            for i in range(start, min(start + _STRETCH, len(sums))):
                total = flat[uint64(a + i)] * of_a + flat[uint64(b + i)] * of_b + flat[uint64(c + i)] * of_c
                sums[uint64(i)] = (sums[uint64(i)] & kept) + total


@kernel
def _covered(row: int, halved: int, top: int, bottom: int) -> int:
    """How many of the picture's rows from `top` to `bottom` a plane's `row` stands for."""
    return max(0, min(bottom, (row + 1) << halved) - max(top, row << halved))


@kernel
def _add_blocks(words: Array, odd: int, factor: int, running: Array, blocks: Array) -> None:
    """A constant factor unrolls the inner loop, which is too short to pay for itself."""
    if odd or factor > 7:
        _add_by_differences(words, odd, factor, running, blocks)
    elif factor == 2:
        _add_twins(words, 2, blocks)
    elif factor == 3:
        _add_twins(words, 3, blocks)
    elif factor == 4:
        _add_twins(words, 4, blocks)
    elif factor == 5:
        _add_twins(words, 5, blocks)
    elif factor == 6:
        _add_twins(words, 6, blocks)
    else:
        _add_twins(words, 7, blocks)


@kernel
def _add_by_differences(words: Array, odd: int, factor: int, running: Array, blocks: Array) -> None:
    """Each block's lanes as a difference of running totals. Those overflow, but the carries cancel."""
    if len(blocks) == 0:
        return
    total = uint64(0)
    for i in range(len(words)):
        running[i] = total
        total += words[i] + (words[i] & _CHROMA)
    before = words[0] & _FIRST_PIXEL if odd else uint64(0)
    for block in range(len(blocks)):
        end = uint64(odd + (block + 1) * factor)
        pair = end >> uint64(1)
        total = running[pair] + (words[pair] & _FIRST_PIXEL & (uint64(0) - (end & uint64(1))))
        blocks[block], before = total - before, total


@kernel
def _add_twins(words: Array, factor: int, blocks: Array) -> None:
    """Two blocks at a time, which always span `factor` words."""
    for twin in range(len(blocks) // 2):
        blocks[uint64(2 * twin)] = _block(words, twin * factor, 0, factor)
        blocks[uint64(2 * twin + 1)] = _block(words, twin * factor, factor, 2 * factor)


@kernel
def _block(words: Array, first: int, left: int, right: int) -> uint64:
    """The lanes summed from pixel `left` to `right`, counted from word `first`. A whole pair's chroma counts twice."""
    total = uint64(0)
    for pair in range((left + 1) >> 1, right >> 1):
        total += words[uint64(first + pair)]
    total += total & _CHROMA
    if left & 1:
        total += words[uint64(first + (left >> 1))] & _SECOND_PIXEL
    if right & 1:
        total += words[uint64(first + (right >> 1))] & _FIRST_PIXEL
    return total


@kernel
def _convert_blocks(lanes: Array, share: float32, to_bgr: Array, line: Array) -> None:
    half = float32(0.5)
    from_y, blue_u, green_u = to_bgr[0, 0] * share, to_bgr[0, 1] * share, to_bgr[1, 1] * share
    green_v, red_v = to_bgr[1, 2] * share, to_bgr[2, 2] * share
    blue, green, red = to_bgr[0, 3] + half, to_bgr[1, 3] + half, to_bgr[2, 3] + half
    for i in range(len(lanes) // 4):
        y = from_y * float32(uint16(lanes[uint64(4 * i)] + lanes[uint64(4 * i + 2)]))
        u, v = float32(lanes[uint64(4 * i + 1)]), float32(lanes[uint64(4 * i + 3)])
        line[uint64(3 * i)] = _clipped(y + blue_u * u + blue)
        line[uint64(3 * i + 1)] = _clipped(y + green_u * u + green_v * v + green)
        line[uint64(3 * i + 2)] = _clipped(y + red_v * v + red)


@kernel
def _clipped(value: float32) -> int32:
    return min(max(int32(value), int32(0)), int32(255))
