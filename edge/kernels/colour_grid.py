"""A grid over a picture's own colours, to answer a question once for each cell and look it up for each pixel.

Its axes are green, blue - green and red - green. Real colours lie along the grey diagonal, so a box on these
axes is far tighter than one on B, G and R.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint16

from edge.arrays import Array
from edge.kernels.jit import kernel

MOST_CELLS = 2**16 - 1  # codes are uint16, and the last means "outside the grid"
_FINE_CELLS = 2**13  # a grid this small costs next to nothing, so none is made coarser
_BLOCK = 2048  # pixels


class ColourGrid(NamedTuple):
    layout: Array  # [3, 3]: each axis's first value, step and number of cells
    colours: Array  # uint8 BGR [cells, 3], the middle of each cell


def grid_around(sample: Array, widest_steps: Array, most_cells: int) -> ColourGrid | None:
    """A grid that spans the BGR colours `sample` [n, 3], or None if `widest_steps` need more than `most_cells`."""
    grid = ColourGrid(*_span(sample.reshape(-1), widest_steps, min(most_cells, MOST_CELLS)))
    return grid if len(grid.colours) else None


def look_up(grid: ColourGrid, answers: Array, outside: int, pixels: Array) -> Array:
    """int8 [n]: the answer for the cell of each of the packed `pixels` [n, 3], or `outside`."""
    table = np.empty(MOST_CELLS + 1, np.int8)
    table[: len(answers)], table[MOST_CELLS] = answers, outside
    found = np.empty(len(pixels), np.int8)
    _look_up(pixels.reshape(-1), grid.layout, table, found)
    return found


@kernel
def _span(sample: Array, widest_steps: Array, most_cells: int) -> tuple[Array, Array]:
    layout = np.empty((3, 3), np.int64)
    low_g = low_b = low_r = np.int16(255)
    high_g = high_b = high_r = np.int16(-255)
    for i in range(len(sample) // 3):
        green = np.int16(sample[3 * i + 1])
        blue, red = np.int16(np.int16(sample[3 * i]) - green), np.int16(np.int16(sample[3 * i + 2]) - green)
        low_g, low_b, low_r = min(low_g, green), min(low_b, blue), min(low_r, red)
        high_g, high_b, high_r = max(high_g, green), max(high_b, blue), max(high_r, red)
    cells = 0
    for twentieths in range(1, 21):
        cells = 1
        for axis, (low, high) in enumerate(((low_g, high_g), (low_b, high_b), (low_r, high_r))):
            step = max(1, int(min(widest_steps[axis], 32.0) * twentieths / 20))
            layout[axis, 0], layout[axis, 1], layout[axis, 2] = low, step, (high - low) // step + 1
            cells *= layout[axis, 2]
        if cells <= min(_FINE_CELLS, most_cells):
            break
    colours = np.empty((cells if cells <= most_cells else 0, 3), np.uint8)
    g = b = r = 0
    for cell in range(len(colours)):
        green = low_g + g * layout[0, 1] + (layout[0, 1] - b % 2) // 2  # an even step has two middles: alternate
        colours[cell, 0] = min(max(green + low_b + b * layout[1, 1] + (layout[1, 1] - r % 2) // 2, 0), 255)
        colours[cell, 1] = min(green, 255)
        colours[cell, 2] = min(max(green + low_r + r * layout[2, 1] + (layout[2, 1] - g % 2) // 2, 0), 255)
        r += 1
        if r == layout[2, 2]:
            r, b = 0, b + 1
            if b == layout[1, 2]:
                b, g = 0, g + 1
    return layout, colours


@kernel
def _axis(layout: Array) -> tuple[uint16, uint16, uint16, uint16]:
    """An axis's first value, extent, number of cells, and the multiplier that `_cell` divides by its step with."""
    return uint16(layout[0]), uint16(layout[1] * layout[2]), uint16(layout[2]), uint16(-(-(2**15) // layout[1]))


@kernel
def _cell(offset: uint16, multiplier: uint16) -> uint16:
    return uint16(np.uint32(uint16(offset * 2)) * np.uint32(multiplier) >> 16)


@kernel
def _look_up(pixels: Array, layout: Array, table: Array, found: Array) -> None:
    low_g, extent_g, _, scale_g = _axis(layout[0])
    low_b, extent_b, side_b, scale_b = _axis(layout[1])
    low_r, extent_r, side_r, scale_r = _axis(layout[2])
    codes = np.empty(_BLOCK, uint16)
    for start in range(0, len(found), _BLOCK):
        block, out = pixels[3 * start :], found[start : start + _BLOCK]
        # The casts keep the vector lanes 16 bits wide, and wrap values below an axis to far above it.
        for i in range(len(out)):
            green = block[3 * i + 1]
            g, b, r = (
                uint16(green - low_g),
                uint16(block[3 * i] - green - low_b),
                uint16(block[3 * i + 2] - green - low_r),
            )
            code = uint16((_cell(g, scale_g) * side_b + _cell(b, scale_b)) * side_r + _cell(r, scale_r))
            codes[i] = code if (g < extent_g) & (b < extent_b) & (r < extent_r) else uint16(MOST_CELLS)
        for i in range(len(out)):
            out[i] = table[codes[i]]
