"""Box averages by a whole factor, at about the cost of reading the picture once."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.jit import kernel


def reduce(pixels: Array, factor: int) -> Array:
    """Average `factor` x `factor` blocks of uint8 [h, w, 3] or [h, w]. Sizes round up."""
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)) or not pixels.size:
        raise EdgeError(f"reduce: the picture is {pixels.dtype} {list(pixels.shape)}; give uint8 [h, w, 3] or [h, w]")
    if factor < 1:
        raise EdgeError(f"reduce: factor is {factor}; give 1 or more")
    height, width = pixels.shape[:2]
    channels = pixels.size // (height * width)
    if not pixels[0].flags.c_contiguous or pixels.strides[0] < 0:
        pixels = np.ascontiguousarray(pixels)
    stride = pixels.strides[0]
    flat = as_strided(pixels, ((height - 1) * stride + width * channels,), (1,), writeable=False)
    out = np.empty((-(-height // factor), -(-width // factor), channels), np.uint8)
    _reduce(flat, stride, height, width, factor, out)
    return out.reshape(out.shape[: pixels.ndim])


@kernel
def _reduce(flat: Array, stride: int, height: int, width: int, factor: int, out: Array) -> None:
    channels = out.shape[2]
    sums = np.empty(width * channels, np.uint32)
    for y in range(out.shape[0]):
        rows = min(factor, height - y * factor)
        sums[:] = 0
        for dy in range(rows):
            row = flat[(y * factor + dy) * stride :]
            for i in range(len(sums)):
                sums[i] += row[i]
        for x in range(out.shape[1]):
            columns = min(factor, width - x * factor)
            for channel in range(channels):
                total = 0
                for dx in range(columns):
                    total += sums[(x * factor + dx) * channels + channel]
                out[y, x, channel] = int(total / (rows * columns) + 0.5)
