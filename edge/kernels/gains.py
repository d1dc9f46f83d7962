"""A coarse grid of gains, multiplied onto a picture in 16-bit fixed point."""

import numpy as np
from numpy import float32, uint16, uint32, uint64

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.inputs import BGR, check_picture, describe, packed
from edge.kernels.jit import kernel

_ONE = 2**12  # so the greatest gain is 16
_MOST = 2**16 - 1


def apply_gains(bgr: Array, grid: Array, first: tuple[float, float], step: tuple[float, float]) -> None:
    """Multiply packed, writable `bgr` in place by `grid` [rows, columns, 3], bilinearly and with saturation.

    The first pixel lies at `first`, (column, row) in the grid, and each next one `step` further. The grid's slope
    carries on for one cell past its edge. Gains are kept from 0 to 16.
    """
    check_picture("gains", bgr, BGR)
    if not (bgr.flags.c_contiguous and bgr.flags.writeable):
        raise EdgeError("gains: the picture is a crop or read-only; give a copy")
    if not (isinstance(grid, np.ndarray) and grid.shape[2:] == (3,) and grid.size and np.isfinite(grid).all()):
        raise EdgeError(f"gains: the grid is {describe(grid)}; give finite numbers [rows, columns, 3]")
    _apply(bgr.reshape(len(bgr), -1), packed(grid.astype(float32, copy=False)), *map(float, (*first, *step)))


@kernel
def _apply(rows: Array, grid: Array, left: float, top: float, across: float, down: float) -> None:
    knots, width = _extended(grid), rows.shape[1] // 3
    cells, shares = np.empty(width, uint32), np.empty(width, uint32)
    for x in range(width):
        cells[x], shares[x] = _between(left + x * across, knots.shape[1])
    above, below, at = np.empty(3 * width, uint16), np.empty(3 * width, uint16), -2
    for y in range(len(rows)):
        cell, share = _between(top + y * down, len(knots))
        if cell == at + 1:
            above, below = below, above
        elif cell != at:
            _spread(knots[cell], cells, shares, above)
        if cell != at:
            _spread(knots[cell + 1], cells, shares, below)
        at = cell
        _multiply(rows[y], above, below, uint16(share))


@kernel
def _extended(grid: Array) -> Array:
    """In fixed point, with one more cell on each side."""
    rows, columns, _ = grid.shape
    knots = np.empty((rows + 2, columns + 2, 3), uint16)
    for y in range(rows + 2):
        row = min(max(y - 1, 0), rows - 1)
        inner_row = min(max(2 * row - (y - 1), 0), rows - 1)
        for x in range(columns + 2):
            column = min(max(x - 1, 0), columns - 1)
            inner = min(max(2 * column - (x - 1), 0), columns - 1)
            for channel in range(3):
                near = 2 * grid[row, column, channel] - grid[row, inner, channel]
                far = 2 * grid[inner_row, column, channel] - grid[inner_row, inner, channel]
                knots[y, x, channel] = min(max((2 * near - far) * _ONE + 1.5, 0), _MOST)  # `_high` rounds down twice
    return knots


@kernel
def _between(place: float, knots: int) -> tuple[int, int]:
    """The knot before a place in the grid, and the 16-bit share of the knot after it."""
    fixed = min(max(int((place + 1) * 2**16), 0), (knots - 1) * 2**16 - 1)
    return fixed >> 16, fixed & _MOST


@kernel
def _spread(knots: Array, cells: Array, shares: Array, line: Array) -> None:
    """One row of knots to a gain for each byte of a row of pixels."""
    for x in range(len(cells)):
        cell, share = uint64(cells[x]), uint64(shares[x])
        for channel in range(3):
            total = knots[cell, channel] * (uint64(2**16) - share) + knots[cell + uint64(1), channel] * share
            line[uint64(3 * x + channel)] = total >> uint64(16)


@kernel
def _multiply(line: Array, above: Array, below: Array, share: uint16) -> None:
    rest = uint16(_MOST - share)
    for i in range(len(line)):
        gain = uint16(_high(above[i], rest) + _high(below[i], share))
        sixteenths = min(_high(uint16(line[i] << 8), gain), uint16(255 * 16))
        line[i] = uint16(sixteenths + 8) >> 4


@kernel
def _high(a: uint16, b: uint16) -> uint16:
    """The upper half of a product, which has vector instructions."""
    return uint16(uint32(uint32(a) * uint32(b)) >> 16)
