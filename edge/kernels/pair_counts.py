"""Counting pairs of grey levels for several offsets with one increment a pixel.

The picture is read as one line of levels, with a void level between rows and outside the mask, so an offset is a
single distance and borders need no care. A stencil of up to four places on that line holds a pair for several
offsets: a 2x2 block holds all four directions. Each position of the stencil is counted once, by the joint code of
its levels, and each offset's matrix is summed out of that histogram afterwards.
"""

from functools import lru_cache
from itertools import product

import numpy as np
from numpy import uint16, uint32, uint64

from edge.arrays import Array
from edge.kernels.inputs import flat_rows, packed
from edge.kernels.jit import kernel

_PLACES = 4
_MOST_BINS = 17**4  # four places at 16 levels; real pictures touch few enough of them to stay in cache
_STRIP = 2**14  # pixels that are turned into levels at a time
_BLOCK = 3 * 2**9  # codes that are built at a time
_NO_MASK = packed(np.empty(0, np.uint8)), 0


def count_pairs(gray: Array, levels: int, offsets: tuple[tuple[int, int], ...], mask: Array | None) -> Array:
    """int64 [len(offsets), levels, levels] from checked arguments."""
    height, width = gray.shape
    counts = np.zeros((len(offsets), levels, levels), np.int64)
    pixels, inside = flat_rows(gray), _NO_MASK if mask is None else flat_rows(mask)
    pitch, stencils = _plan(height, width, levels, offsets)
    for places, pairs, copies, step in stencils:
        _count(*pixels, *inside, height, width, pitch, places, pairs, copies, step, counts)
    return counts


@lru_cache(maxsize=256)
def _plan(
    height: int, width: int, levels: int, offsets: tuple[tuple[int, int], ...]
) -> tuple[int, list[tuple[Array, Array, int, int]]]:
    """The length of a row on the line, and for each stencil: its places, pairs, copies of the histogram and step.

    A pair is an offset's index and the indices of its two places.
    """
    fitting = {index: (dy, dx) for index, (dy, dx) in enumerate(offsets) if abs(dy) < height and abs(dx) < width}
    pitch = width + max((abs(dx) for _, dx in fitting.values()), default=0)
    affordable = min(_MOST_BINS, height * width // 4)  # a histogram must also be cleared and summed
    most_places = max(size for size in range(2, _PLACES + 1) if size == 2 or (levels + 1) ** size <= affordable)
    if offsets == ((0, 1),) and 4 * (levels + 1) ** _PLACES <= affordable:
        # A lone offset shares its stencil with itself: four pixels in a row hold three pairs.
        chain = np.array([(0, place, place + 1) for place in range(3)], np.int64)
        return -(-pitch // 3) * 3, [(np.arange(_PLACES, dtype=np.int64), chain, 4, 3)]
    waiting = {index: dy * pitch + dx for index, (dy, dx) in fitting.items()}
    stencils = []
    while waiting:
        places, pairs = [0], []
        while waiting and len(places) < most_places:
            places.append(next(iter(waiting.values())))
            slots = {places[to] - places[start]: (start, to) for start, to in product(range(len(places)), repeat=2)}
            pairs += [(index, *slots[waiting.pop(index)]) for index in list(waiting) if waiting[index] in slots]
        copies = 4 if 4 * (levels + 1) ** len(places) <= affordable else 1
        stencils.append((np.array(places, np.int64) - min(places), np.array(pairs, np.int64), copies, 1))
    return pitch, stencils


@kernel
def _count(
    gray: Array,
    gray_step: int,
    mask: Array,
    mask_step: int,
    height: int,
    width: int,
    pitch: int,
    places: Array,
    pairs: Array,
    copies: int,
    step: int,
    counts: Array,
) -> None:
    levels = counts.shape[1] & 511  # shows the compiler that products fit 32 bits: NEON multiplies no wider
    base, bins, halo = counts.shape[1] + 1, 1, 0
    for place in places:
        bins, halo = bins * base, max(halo, -(-place // pitch))
    histogram = np.zeros(bins * copies, uint32)
    rows = min(max(_STRIP // pitch, 4 * halo, 1), height + halo)
    line, codes = np.empty((rows + halo) * pitch, uint16), np.empty(_BLOCK, uint32)
    for top in range(-halo, height, rows):
        strip_rows = min(rows, height - top)
        for y in range(top, top + strip_rows + halo):
            row = line[(y - top) * pitch : (y - top + 1) * pitch]
            filled = width if 0 <= y < height else 0
            values = gray[y * gray_step :]
            for x in range(filled):
                row[x] = values[x] * levels >> 8
            if len(mask):
                inside = mask[y * mask_step :]
                for x in range(filled):
                    row[x] = max(row[x], uint16(levels * (inside[x] == 0)))
            row[filled:] = levels
        for start in range(0, strip_rows * pitch, _BLOCK):
            _tally(line[start:], places, base, copies, step, codes[: strip_rows * pitch - start], histogram)
    _sum_out(histogram, copies, pairs, counts)


@kernel
def _tally(line: Array, places: Array, base: int, copies: int, step: int, codes: Array, histogram: Array) -> None:
    """Count the stencil at every `step`th of the first `len(codes)` positions of `line`."""
    size = len(places)
    first, second = line[places[0] :], line[places[1] :]
    third, fourth = line[places[min(2, size - 1)] :], line[places[size - 1] :]
    # Neighbours mostly share a code. They take turns among the copies, so that no increment waits for the last.
    turn, radix = uint32(copies - 1), uint32(base)
    third_weight, fourth_weight = uint16(size > 2), uint16(base * (size > 3))
    low_scale, high_scale = uint32(copies), uint32(copies * base * base)
    for i in range(len(codes)):
        # numba's operators widen to 64 bits, which NEON cannot multiply. numpy's functions keep the width.
        low = np.add(uint32(first[i]), np.multiply(uint32(second[i]), radix))
        high = uint32(np.add(np.multiply(third[i], third_weight), np.multiply(fourth[i], fourth_weight)))
        code = np.add(np.multiply(low, low_scale), np.multiply(high, high_scale))
        codes[i] = np.add(code, np.bitwise_and(uint32(i), turn))
    # Four distant stretches take turns too, since they share a code less often than neighbours do.
    count = len(codes) // step
    apart = count // 4 * step
    for i in range(count // 4):
        at = i * step
        a, b = codes[uint64(at)], codes[uint64(at + apart)]
        c, d = codes[uint64(at + 2 * apart)], codes[uint64(at + 3 * apart)]
        for own in (a, b, c, d):
            histogram[own] += uint32(1)
    for i in range(count // 4 * 4, count):
        histogram[codes[uint64(i * step)]] += uint32(1)


@kernel
def _sum_out(histogram: Array, copies: int, pairs: Array, counts: Array) -> None:
    levels = counts.shape[1]
    base = levels + 1
    at = np.zeros(_PLACES, np.int64)  # the level at each place
    for row in range(len(histogram) // (base * copies)):
        bins = histogram[row * base * copies : (row + 1) * base * copies]
        occupied = uint32(0)
        for i in range(len(bins)):
            occupied |= bins[i]
        if not occupied:
            continue
        at[1], at[2], at[3] = row % base, row // base % base, row // (base * base)
        for level in range(base):
            at[0], total = level, 0
            for copy in range(copies):
                total += bins[level * copies + copy]
            for pair in range(len(pairs) if total else 0):
                start, to = at[pairs[pair, 1]], at[pairs[pair, 2]]
                if start < levels and to < levels:
                    counts[pairs[pair, 0], start, to] += total
