"""Summing up each 4x4 cell of a picture, with what is thin in it kept."""

import numpy as np
from numpy import uint64

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.jit import kernel

CELL = 4
MEASURES = ("light", "red", "yellow", "darkest", "across", "down", "lightest", "slant", "upright_line", "level_line")

_f = np.float32


def cell_measures(planes: Array) -> Array:
    """float32 [len(MEASURES), h / 4, w / 4] for `planes` [h, w, 3] of lightness and two colours, in whole cells.

    The planes' means; the darkest and lightest pixel against the mean; the mean steps to the right and downwards, and
    their mean product; and how much darker than its two sides the darkest column, and the darkest row, is.
    """
    if planes.ndim != 3 or planes.shape[2] != 3 or planes.shape[0] % CELL or planes.shape[1] % CELL or not planes.size:
        raise EdgeError(f"planes are {list(planes.shape)}; give [h, w, 3], with h and w multiples of {CELL}")
    return _measure(np.ascontiguousarray(planes, _f).reshape(len(planes), -1))


@kernel
def _measure(planes: Array) -> Array:
    height, width = len(planes), planes.shape[1] // 3
    cells = np.empty((len(MEASURES), height // CELL, width // CELL), _f)
    light = np.empty((CELL + 4, width + 4), _f)  # a row of cells, with two pixels around it
    columns, stacked = np.empty((9, width), _f), np.empty(3 * width, _f)
    sums, bends = np.empty(width + 4, _f), np.empty((CELL, width), _f)
    for row in range(height // CELL):
        top = row * CELL
        for line in range(CELL + 4):
            source, target = planes[min(max(top + line - 2, 0), height - 1)], light[line]
            for x in range(width):
                target[uint64(x + 2)] = source[uint64(3 * x)]
            target[0] = target[1] = target[2]
            target[width + 3] = target[width + 2] = target[width + 1]
        first, second, third, fourth = planes[top], planes[top + 1], planes[top + 2], planes[top + 3]
        for i in range(3 * width):
            stacked[i] = first[i] + second[i] + third[i] + fourth[i]
        for x in range(width):
            columns[1, x], columns[2, x] = stacked[uint64(3 * x + 1)], stacked[uint64(3 * x + 2)]
        for x in range(width + 4):
            sums[x] = light[2, x] + light[3, x] + light[4, x] + light[5, x]
        for x in range(width):
            at = uint64(x + 2)
            columns[0, x] = sums[at]
            columns[8, x] = min(sums[x], sums[uint64(x + 4)]) - sums[at]
            columns[3, x] = min(min(light[2, at], light[3, at]), min(light[4, at], light[5, at]))
            columns[6, x] = max(max(light[2, at], light[3, at]), max(light[4, at], light[5, at]))
        for x in range(width):
            left, at, right = uint64(x + 1), uint64(x + 2), uint64(x + 3)
            across = down = slant = _f(0)
            for line in range(2, 2 + CELL):
                dx, dy = light[line, right] - light[line, left], light[line + 1, at] - light[line - 1, at]
                across, down, slant = across + abs(dx), down + abs(dy), slant + dx * dy
            columns[4, x], columns[5, x], columns[7, x] = across, down, slant
        for line in range(CELL):
            for x in range(width):
                at = uint64(x + 2)
                bends[line, x] = min(light[line, at], light[line + 4, at]) - light[line + 2, at]
        _fold(columns, bends, cells, row)
    return cells


@kernel
def _fold(columns: Array, bends: Array, cells: Array, row: int) -> None:
    """From figures for each column of pixels to figures for each cell of a row."""
    count = cells.shape[2]
    for measure in (0, 1, 2, 4, 5, 7):
        values, means = columns[measure], cells[measure, row]
        for cell in range(count):
            means[cell] = _sum_of_four(values, cell) * _f(1 / 16)
    darkest, lightest, upright = columns[3], columns[6], columns[8]
    light, below, above = cells[0, row], cells[3, row], cells[6, row]
    upright_line, level_line = cells[8, row], cells[9, row]
    for cell in range(count):
        a, b, c, d = uint64(4 * cell), uint64(4 * cell + 1), uint64(4 * cell + 2), uint64(4 * cell + 3)
        below[cell] = light[cell] - min(min(darkest[a], darkest[b]), min(darkest[c], darkest[d]))
        above[cell] = max(max(lightest[a], lightest[b]), max(lightest[c], lightest[d])) - light[cell]
        upright_line[cell] = max(max(upright[a], upright[b]), max(upright[c], upright[d])) * _f(0.25)
    level_line[:] = -np.inf
    for line in range(CELL):
        values = bends[line]
        for cell in range(count):
            level_line[cell] = max(level_line[cell], _sum_of_four(values, cell) * _f(0.25))


@kernel
def _sum_of_four(values: Array, cell: int) -> _f:
    at = uint64(4 * cell)
    return values[at] + values[at + uint64(1)] + values[at + uint64(2)] + values[at + uint64(3)]


def compress(values: Array) -> None:
    """x / sqrt(|x| + 0.02) in place, on contiguous float32: faint differences count more, and strong ones less."""
    _compress(values.reshape(-1))


@kernel
def _compress(values: Array) -> None:
    for i in range(len(values)):
        values[i] /= np.sqrt(abs(values[i]) + _f(0.02))


def bends_at(planes: Array, cells: Array, reach: int) -> Array:
    """[2, len(cells)]: second differences of lightness over `reach` pixels, down and across, in the middle of the
    `cells` [n, 2] of rows and columns. Each term is the mean of 3x3 pixels, which quiets the sensor's noise."""
    return _bends_at(np.ascontiguousarray(planes, _f), np.ascontiguousarray(cells, np.int64), reach)


@kernel
def _bends_at(planes: Array, cells: Array, reach: int) -> Array:
    bends = np.empty((2, len(cells)), _f)
    for i in range(len(cells)):
        y, x = CELL * cells[i, 0] + CELL // 2, CELL * cells[i, 1] + CELL // 2
        twice = 2 * _patch(planes, y, x)
        bends[0, i] = abs(_patch(planes, y - reach, x) + _patch(planes, y + reach, x) - twice)
        bends[1, i] = abs(_patch(planes, y, x - reach) + _patch(planes, y, x + reach) - twice)
    return bends


@kernel
def _patch(planes: Array, y: int, x: int) -> _f:
    total = _f(0)
    for row in range(y - 1, y + 2):
        for column in range(x - 1, x + 2):
            total += planes[min(max(row, 0), planes.shape[0] - 1), min(max(column, 0), planes.shape[1] - 1), 0]
    return total / _f(9)
