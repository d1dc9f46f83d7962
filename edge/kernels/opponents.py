"""A part's pixels as log lightness and two log colour ratios, with nothing left of the belt or the exposure."""

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.inputs import BGR, check_picture, packed
from edge.kernels.jit import kernel

_f = np.float32
_BLACK = 0.15  # of the part's brightness; added before the logarithm, so that the noise of dark pixels stays small
_CELL = 8  # pixels, of the grid on which the part's colours are carried over the belt


def opponent_planes(bgr: Array, rim: Array) -> tuple[Array, Array]:
    """The part's own colour [3], and float32 planes [h, w, 3] relative to it. The part is where `rim` is 1 or less.

    Its colour is that of its median channels: log brightness, log red / green and log yellow / blue. Outside it the
    planes continue its colours smoothly, so that no filter sees an edge there.
    """
    check_picture("opponent_planes", bgr, BGR)
    if rim.shape != bgr.shape[:2]:
        raise EdgeError(f"rim is {list(rim.shape)} and the picture {list(bgr.shape)}; give them one size")
    return _planes(packed(bgr), np.ascontiguousarray(rim, _f))


@kernel
def _planes(bgr: Array, rim: Array) -> tuple[Array, Array]:
    height, width = rim.shape
    blue, green, red = _medians(bgr, rim)
    brightness = (blue + green + red) / 3 + 1
    logs = np.empty(256, _f)
    for value in range(256):
        logs[value] = np.log(value / brightness + _BLACK)
    own_light, own_red, own_yellow = _opponents(logs[blue], logs[green], logs[red])
    planes, outside = np.empty((height, width, 3), _f), 0
    for y in range(height):
        for x in range(width):
            light, redness, yellowness = _opponents(logs[bgr[y, x, 0]], logs[bgr[y, x, 1]], logs[bgr[y, x, 2]])
            planes[y, x, 0], planes[y, x, 1] = light - own_light, redness - own_red
            planes[y, x, 2] = yellowness - own_yellow
            outside += not rim[y, x] <= 1
    if outside:
        _extend(planes, rim)
    colour = np.empty(3, _f)
    colour[0], colour[1], colour[2] = np.log(brightness), own_red, own_yellow
    return colour, planes


@kernel
def _opponents(blue: _f, green: _f, red: _f) -> tuple[_f, _f, _f]:
    return (blue + green + red) * _f(1 / 3), red - green, _f(0.5) * (red + green) - blue


@kernel
def _medians(bgr: Array, rim: Array) -> tuple[int, int, int]:
    counts, total = np.zeros((3, 256), np.int32), 0
    for y in range(0, rim.shape[0], 2):
        for x in range(0, rim.shape[1], 2):
            if rim[y, x] <= 1:
                total += 1
                for channel in range(3):
                    counts[channel, bgr[y, x, channel]] += 1
    medians = np.zeros(3, np.int64)
    for channel in range(3):
        below = 0
        for value in range(255):
            below += counts[channel, value]
            medians[channel] += 2 * below < total
    return medians[0], medians[1], medians[2]


@kernel
def _extend(planes: Array, rim: Array) -> None:
    height, width = rim.shape
    rows, columns = height // _CELL + 3, width // _CELL + 3  # with a margin of one cell
    sums, means = np.zeros((rows + 2, columns + 2, 4), _f), np.empty((rows, columns, 3), _f)
    for y in range(0, height, 2):
        for x in range(0, width, 2):
            if rim[y, x] <= 1:
                row, column = y // _CELL + 2, x // _CELL + 2
                sums[row, column, 3] += 1
                for plane in range(3):
                    sums[row, column, plane] += planes[y, x, plane]
    for row in range(rows):
        for column in range(columns):
            # The starting weight lets cells far from the part fade to its median, which is zero.
            light, redness, yellowness, weight = _f(0), _f(0), _f(0), _f(0.1)
            for down, down_share in enumerate((_f(0.4), _f(1), _f(0.4))):
                for across, across_share in enumerate((_f(0.4), _f(1), _f(0.4))):
                    share, y, x = down_share * across_share, row + down, column + across
                    light, redness = light + share * sums[y, x, 0], redness + share * sums[y, x, 1]
                    yellowness, weight = yellowness + share * sums[y, x, 2], weight + share * sums[y, x, 3]
            means[row, column, 0], means[row, column, 1] = light / weight, redness / weight
            means[row, column, 2] = yellowness / weight
    line = np.empty((columns, 3), _f)
    for y in range(height):
        row, lower = (y + _CELL // 2) // _CELL, _f((y + _CELL // 2) % _CELL / _CELL)
        for column in range(columns):
            for plane in range(3):
                above = means[row, column, plane]
                line[column, plane] = above + lower * (means[row + 1, column, plane] - above)
        for x in range(width):
            if not rim[y, x] <= 1:
                column, right = (x + _CELL // 2) // _CELL, _f((x + _CELL // 2) % _CELL) * _f(1 / _CELL)
                for plane in range(3):
                    planes[y, x, plane] = line[column, plane] + right * (line[column + 1, plane] - line[column, plane])
