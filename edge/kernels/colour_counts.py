"""Histograms of five colour channels in one pass over the picture."""

import numpy as np
from numpy import float32, int32, uint8, uint32, uint64

from edge.arrays import Array
from edge.kernels.inputs import BGR, check_picture, mask_bytes, packed
from edge.kernels.jit import kernel

CHANNELS = ("hue", "saturation", "value", "green", "normalised-green")
_BLOCK = 1024
_NO_MASK = packed(np.empty(0, uint8))


def colour_counts(bgr: Array, mask: Array | None = None) -> Array:
    """int64 [5, 256], in the order of `CHANNELS`.

    Hue is in 256ths of a turn from red. Saturation and normalised green, G / (R + G + B), are in 255ths; black has 0.
    """
    check_picture("colour_counts", bgr, BGR)
    inside = _NO_MASK if mask is None else packed(mask_bytes("colour_counts", mask, bgr.shape[:2])).reshape(-1)
    counts = np.zeros((2, len(CHANNELS), 256), uint32)
    _count(packed(bgr).reshape(-1), inside, counts)
    return counts.sum(axis=0, dtype=np.int64)


@kernel
def _count(colours: Array, inside: Array, counts: Array) -> None:
    size = len(colours) // 3
    kept, levels = np.empty(3 * _BLOCK, uint8), np.empty(5 * _BLOCK, uint8)
    filled = start = 0
    while start < size:
        end = min(size, start + _BLOCK - filled)
        if len(inside):
            start = _next_where(inside, start, size, True)
            end = _next_where(inside, start, min(size, start + _BLOCK - filled), False)
        # Runs inside the mask are gathered into blocks, so that the arithmetic is on whole vectors.
        for i in range(3 * (end - start)):
            kept[uint64(3 * filled + i)] = colours[uint64(3 * start + i)]
        filled, start = filled + end - start, end
        if filled == _BLOCK or start == size:
            _convert(kept, filled, levels)
            for i in range(filled):
                # Neighbours mostly share a level. They take turns, so that no increment waits for the last.
                for channel in range(5):
                    counts[i & 1, channel, levels[uint64(channel * _BLOCK + i)]] += uint32(1)
            filled = 0


@kernel
def _next_where(inside: Array, start: int, end: int, wanted: bool) -> int:
    while start < end and (inside[uint64(start)] != 0) != wanted:
        start += 1
    return start


@kernel
def _convert(colours: Array, count: int, levels: Array) -> None:
    half, one, full = float32(0.5), float32(1), float32(255)
    for i in range(count):
        blue, green = float32(colours[uint64(3 * i)]), float32(colours[uint64(3 * i + 1)])
        red = float32(colours[uint64(3 * i + 2)])
        value = max(blue, green, red)
        chroma = value - min(blue, green, red)
        past_red = blue - red + float32(2) * chroma if value == green else red - green + float32(4) * chroma
        sixths = (green - blue if value == red else past_red) / max(chroma, one)
        levels[uint64(i)] = int32(sixths * float32(256 / 6) + float32(256.5))  # wraps round
        levels[uint64(_BLOCK + i)] = int32(full * chroma / max(value, one) + half)
        levels[uint64(2 * _BLOCK + i)] = int32(value)
        levels[uint64(3 * _BLOCK + i)] = int32(green)
        levels[uint64(4 * _BLOCK + i)] = int32(full * green / max(blue + green + red, one) + half)
