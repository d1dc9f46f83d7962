"""A box of a YUV buffer to BGR at full size, in 16-bit fixed point. `Yuv` checks the arguments and names them."""

import numpy as np
from numpy import float32, int16, int32, uint16, uint64

from edge.arrays import Array
from edge.kernels.jit import kernel

_BITS = 5  # of fraction, which leaves room in 16 bits for colours outside the gamut


@kernel
def convert(flat: Array, stride: int, planes: tuple[int, ...], box: tuple[int, ...], to_bgr: Array, out: Array) -> None:
    x, y, width, height = box
    pair, pairs = x // 2, (x + width + 1) // 2 - x // 2
    terms = np.empty((3, 2 * pairs), int16)
    y_line, u, v = np.empty(2 * pairs, np.uint8), np.empty(pairs, np.uint8), np.empty(pairs, np.uint8)
    luma_weight = uint16(to_bgr[0, 0] * (4 << _BITS) + 0.5)
    for row in range(y, y + height):
        if planes[0]:
            if row == y or row % 2 == 0:
                at = row // 2 * (stride // 2) + pair
                _chroma_terms(flat[planes[0] + at :], flat[planes[1] + at :], to_bgr, terms)
            _add_luma(flat[row * stride + x :], luma_weight, terms, x % 2, out[row - y])
        else:
            line = flat[row * stride + 4 * pair :]
            for i in range(pairs):
                y_line[uint64(2 * i)], u[i] = line[uint64(4 * i)], line[uint64(4 * i + 1)]
                y_line[uint64(2 * i + 1)], v[i] = line[uint64(4 * i + 2)], line[uint64(4 * i + 3)]
            _chroma_terms(u, v, to_bgr, terms)
            _add_luma(y_line[x % 2 :], luma_weight, terms, x % 2, out[row - y])


@kernel
def _chroma_terms(u: Array, v: Array, to_bgr: Array, terms: Array) -> None:
    """What chroma, the range and rounding add to each pixel's B, G and R."""
    one = float32(1 << _BITS)
    for channel in range(3):
        from_u = int16(np.rint(256 * one * to_bgr[channel, 1]))
        from_v = int16(np.rint(256 * one * to_bgr[channel, 2]))
        grey = int16(np.rint(one * (to_bgr[channel, 3] + 128 * (to_bgr[channel, 1] + to_bgr[channel, 2]) + 0.5)) + 1)
        line = terms[channel]
        for i in range(len(line) // 2):
            term = grey + _high(int16((u[i] - 128) << 8), from_u) + _high(int16((v[i] - 128) << 8), from_v)
            line[uint64(2 * i)] = line[uint64(2 * i + 1)] = term


@kernel
def _high(a: int16, b: int16) -> int16:
    """The upper half of a product: one instruction."""
    return int16(int32(int32(a) * int32(b)) >> 16)


@kernel
def _add_luma(y: Array, weight: uint16, terms: Array, skipped: int, line: Array) -> None:
    blue, green, red = terms[0, skipped:], terms[1, skipped:], terms[2, skipped:]
    for i in range(len(line) // 3):
        luma = int16(uint16(y[i] * weight) >> 2)
        b, g, r = _byte(int16(luma + blue[i])), _byte(int16(luma + green[i])), _byte(int16(luma + red[i]))
        line[uint64(3 * i)], line[uint64(3 * i + 1)], line[uint64(3 * i + 2)] = b, g, r


@kernel
def _byte(fixed: int16) -> int16:
    return min(max(int16(fixed >> _BITS), int16(0)), int16(255))
