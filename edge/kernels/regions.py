"""The shape of a mask's largest region, from its runs of pixels.

The mask is packed into one line of bits with empty rows round it and a gap after each row, so a pixel is a single
position, its neighbours are fixed distances away, and borders need no care.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.inputs import mask_bytes
from edge.kernels.jit import kernel, signed, trailing_zeros

_MARGIN = 2  # empty rows above and below
_DX = np.array([1, 1, 0, -1, -1, -1, 0, 1])  # clockwise from east; odd directions are diagonal
_DY = np.array([0, 1, 1, 1, 0, -1, -1, -1])


class Region(NamedTuple):
    area: int  # pixels, without the holes
    perimeter: float  # of the outer boundary, through its pixels' centres: 0 for a single pixel
    eccentricity: float  # of the ellipse with the same second moments: 0 for a disc, towards 1 for a line
    box: tuple[int, int, int, int]  # x, y, width, height


def largest_region(mask: Array) -> Region | None:
    """The 8-connected region of `mask` [h, w] with most non-zero pixels; of equals, the first in reading order."""
    inside = mask_bytes("largest_region", mask)
    height, width = inside.shape
    shape = (height + 2 * _MARGIN, (width // 64 + 1) * 8)
    if math.prod(shape) * 8 >= 2**31:
        raise EdgeError(f"largest_region: the mask is {width}x{height}, too large to index; reduce it first")
    bits = np.zeros(shape, np.uint8)
    bits[_MARGIN:-_MARGIN, : (width + 7) // 8] = np.packbits(inside, axis=1, bitorder="little")
    area, perimeter, eccentricity, box = _measure(bits.reshape(-1), shape[1] * 8, _TURNS)
    return Region(area, perimeter, eccentricity, box) if area else None


def _turns() -> Array:
    """[last direction, 3x3 neighbourhood as 9 bits] -> the next direction of a clockwise walk round a region."""
    tried = (np.arange(8)[:, None] + np.arange(6, 14)) % 8  # from a quarter turn to the left
    is_set = np.arange(512)[:, None, None] >> (3 * _DY + _DX + 4)[tried] & 1
    return np.ascontiguousarray(tried[np.arange(8), is_set.argmax(axis=2)].T, np.uint8)


_TURNS = _turns()


@kernel
def _measure(bits: Array, pitch: int, turns: Array) -> tuple[int, float, float, tuple[int, int, int, int]]:
    edges = _edges(bits.view(uint64))
    if len(edges) == 0:
        return 0, 0.0, 0.0, (0, 0, 0, 0)
    roots = _join(edges, pitch)
    areas = np.zeros(len(roots), uint32)
    largest = uint32(0)
    for run in range(len(roots)):
        root = roots[run] = roots[roots[run]]  # parents come first, so theirs is final by now
        areas[root] += edges[2 * run + 1] - edges[2 * run]
    for run in range(len(roots)):
        if areas[run] > areas[largest]:
            largest = uint32(run)
    area = signed(areas[largest])
    eccentricity, box = _ellipse_and_box(edges[2 * largest :], roots[largest:], area, pitch)
    return area, _perimeter(bits, signed(edges[2 * largest]), pitch, turns) if area > 1 else 0.0, eccentricity, box


@kernel
def _edges(words: Array) -> Array:
    """The positions where the bit changes: each run's start, then its end."""
    changes, count = np.zeros_like(words), 0
    for i in range(1, len(words)):
        changes[i] = word = words[i] ^ (words[i] << uint64(1) | words[i - 1] >> uint64(63))
        while word:  # compiles to a population count
            word, count = word & (word - uint64(1)), count + 1
    edges, filled = np.empty(count, uint32), uint64(0)
    for i in range(len(changes)):
        word = changes[i]
        while word:
            edges[filled] = uint64(64 * i) + trailing_zeros(word)
            word, filled = word & (word - uint64(1)), filled + uint64(1)
    return edges


@kernel
def _join(edges: Array, pitch: int) -> Array:
    """Union-find: for each run, an earlier run of its region, or itself if it is the first."""
    parents = np.empty(len(edges) // 2, uint32)
    above = 0
    for run in range(len(parents)):
        start, end = signed(edges[2 * run]) - pitch, signed(edges[2 * run + 1]) - pitch
        while edges[2 * above + 1] < start:
            above += 1
        root = parents[run] = uint32(run)
        touching = above
        while edges[2 * touching] <= end:
            other = parents[touching]
            while parents[other] != other:
                parents[other] = parents[parents[other]]
                other = parents[other]
            root, other = min(root, other), max(root, other)
            parents[other] = parents[touching] = root
            touching += 1
        parents[run] = root
    return parents


@kernel
def _ellipse_and_box(edges: Array, roots: Array, area: int, pitch: int) -> tuple[float, tuple[int, int, int, int]]:
    """The eccentricity and the box of the region that the first run belongs to."""
    top, first_x = divmod(signed(edges[0]), pitch)
    left, right, y, row_start = pitch, 0, 0, top * pitch
    sum_x = sum_y = sum_xx = sum_yy = sum_xy = 0.0
    for run in range(len(roots)):
        if roots[run] == roots[0]:
            next_row = edges[2 * run] >= row_start + pitch  # a connected region skips no row
            y, row_start = y + next_row, row_start + next_row * pitch
            start, end = signed(edges[2 * run]) - row_start, signed(edges[2 * run + 1]) - row_start
            left, right = min(left, start), max(right, end)
            # Pixels count as unit squares, as in MATLAB, so a run is a rectangle.
            length, x = float(end - start), (start + end) / 2 - first_x
            sum_x, sum_y, sum_xy = sum_x + length * x, sum_y + length * y, sum_xy + length * x * y
            sum_xx += length * (x * x + length * length / 12)
            sum_yy += length * (y * y + 1 / 12)
    xx, yy, xy = sum_xx - sum_x * sum_x / area, sum_yy - sum_y * sum_y / area, sum_xy - sum_x * sum_y / area
    gap = math.sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)  # between the two eigenvalues
    return math.sqrt(2 * gap / (xx + yy + gap)), (left, top - _MARGIN, right - left, y + 1)


@kernel
def _perimeter(bits: Array, start: int, pitch: int, turns: Array) -> float:
    """Walk round the outside of the region whose first pixel is at `start`. It has two pixels or more."""
    position, direction, first_direction = start, 0, -1
    steps = diagonals = 0
    while True:
        around = 0
        for row in range(3):
            corner = position + (row - 1) * pitch - 1
            window = signed(bits[corner >> 3]) | signed(bits[(corner >> 3) + 1]) << 8
            around |= (window >> (corner & 7) & 7) << 3 * row
        direction = signed(turns[direction, around])
        if position == start:
            # A thin region passes its first pixel more than once: the walk is over when it would repeat.
            if direction == first_direction:
                return steps + (math.sqrt(2) - 1) * diagonals
            if steps == 0:
                first_direction = direction
        position += _DY[direction] * pitch + _DX[direction]
        steps, diagonals = steps + 1, diagonals + (direction & 1)
