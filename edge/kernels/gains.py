"""A coarse grid of gains, multiplied onto a picture in 16-bit fixed point."""

import numpy as np
from numpy import float32, int16, uint16, uint32, uint64

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.inputs import BGR, check_picture, describe, packed
from edge.kernels.jit import kernel

_ONE, _MOST = 2**12, 2**15 - 1  # so the greatest gain is 8


def apply_gains(bgr: Array, grid: Array, first: tuple[float, float], step: tuple[float, float]) -> None:
    """Multiply packed, writable `bgr` in place by `grid` [rows, columns, 3], bilinearly and with saturation.

    The first pixel lies at `first`, (column, row) in the grid, and each next one `step` further. The grid's slope
    carries on for one cell past its edge. Gains are kept from 0 to 8.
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
        _multiply(rows[y], above, below, int16((share + 128) >> 8))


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
                knots[y, x, channel] = min(max((2 * near - far) * _ONE + 1.5, 0), _MOST)  # later steps round down twice
    return knots


@kernel
def _between(place: float, knots: int) -> tuple[int, int]:
    """The knot before a place in the grid, and the 16-bit share of the knot after it."""
    fixed = min(max(int((place + 1) * 2**16), 0), (knots - 1) * 2**16 - 1)
    return fixed >> 16, fixed & 0xFFFF


@kernel
def _spread(knots: Array, cells: Array, shares: Array, line: Array) -> None:
    """One row of knots to a gain for each byte of a row of pixels."""
    for x in range(len(cells)):
        cell, share = uint64(cells[x]), uint64(shares[x])
        for channel in range(3):
            total = knots[cell, channel] * (uint64(2**16) - share) + knots[cell + uint64(1), channel] * share
            line[uint64(3 * x + channel)] = total >> uint64(16)


@kernel
def _multiply(line: Array, above: Array, below: Array, share: int16) -> None:
    """`share` of `below` is in 256ths."""
    for i in range(len(line)):
        gain = int16(above[i] + _times(int16(below[i] - above[i]), share))
        sixteenths = uint16(_times(gain, int16(line[i])) + 8)
        line[i] = min(uint16(sixteenths >> 4), uint16(255))


@kernel
def _times(value: int16, byte: int16) -> int16:
    """value * byte / 256, rounded down. Done in halves, it stays in 16-bit lanes, which is twice as fast."""
    return int16(int16(value >> 8) * byte + (uint16((value & 255) * byte) >> 8))
