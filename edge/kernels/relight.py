"""Evening out the light in one pass, without going to YCbCr and back."""

import numpy as np
from numpy import float32, int32, uint64

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.inputs import BGR, check_picture, packed
from edge.kernels.jit import kernel


def relit(bgr: Array, top: Array, bottom: Array, least: float, cast: Array) -> Array:
    """`bgr` with its luma divided by the light, its Cb and Cr kept, and the BGR `cast` taken off.

    The light of column x goes evenly from top[x] in the first row to bottom[x] in the last, and is `least` at least.
    """
    check_picture("relit", bgr, BGR)
    if not top.shape == bottom.shape == bgr.shape[1:2] or cast.shape != (3,):
        raise EdgeError(f"relit: give the light of each of the {bgr.shape[1]} columns, and a cast of three channels")
    out = np.empty(bgr.shape, np.uint8)
    rows = packed(bgr).reshape(len(bgr), -1)
    _relight(
        rows, top.astype(float32), bottom.astype(float32), float32(least), cast.astype(float32), out.reshape(rows.shape)
    )
    return out


@kernel
def _relight(rows: Array, top: Array, bottom: Array, least: float32, cast: Array, out: Array) -> None:
    half, black, white = float32(0.5), float32(0), float32(255)
    to_blue, to_green, to_red = half - cast[0], half - cast[1], half - cast[2]
    for y in range(len(rows)):
        row, line, down = rows[y], out[y], float32(y / max(len(rows) - 1, 1))
        for x in range(len(top)):
            b, g, r = uint64(3 * x), uint64(3 * x + 1), uint64(3 * x + 2)
            blue, green, red = float32(row[b]), float32(row[g]), float32(row[r])
            luma = float32(0.114) * blue + float32(0.587) * green + float32(0.299) * red
            lift = luma / max(top[x] + down * (bottom[x] - top[x]), least) - luma
            line[b] = int32(min(max(blue + lift + to_blue, black), white))
            line[g] = int32(min(max(green + lift + to_green, black), white))
            line[r] = int32(min(max(red + lift + to_red, black), white))
