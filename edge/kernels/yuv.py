"""A camera's YUV buffer, described where it lies."""

from typing import Literal, NamedTuple, Self

import cv2
import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.inputs import describe, flat_rows, packed, whole_number
from edge.kernels.yuv_convert import convert
from edge.kernels.yuv_reduce import MOST_FACTOR, reduce_and_convert

Matrix = Literal["bt601", "bt709"]
_MOST_SIDE = 2**16
_BAND = 8  # rows of a result that are resized at a time


def _to_bgr(red: float, blue: float, full_range: bool) -> Array:
    """[3, 4]: B, G and R from Y, U, V and 1, given the shares of red and blue in luma."""
    from_u, from_v, green = 2 - 2 * blue, 2 - 2 * red, 1 - red - blue
    weights = np.array([[1, from_u, 0], [1, -from_u * blue / green, -from_v * red / green], [1, 0, from_v]])
    weights *= 1 if full_range else (255 / 219, 255 / 224, 255 / 224)
    return packed(np.column_stack([weights, -weights @ (0 if full_range else 16, 128, 128)]).astype(np.float32))


_TO_BGR = {
    (matrix, full_range): _to_bgr(red, blue, full_range)
    for matrix, red, blue in (("bt601", 0.299, 0.114), ("bt709", 0.2126, 0.0722))
    for full_range in (False, True)
}


class Yuv(NamedTuple):
    """A chroma sample holds for the whole of its 2x2 (YUV420) or 2x1 (YUYV) pixels."""

    flat: Array
    stride: int  # bytes from one row of luma to the next
    planes: tuple[int, int]  # where U and V start; zeros for YUYV
    size: tuple[int, int]
    to_bgr: Array

    @classmethod
    def yuv420(cls, name: str, buffer: Array, size: tuple[int, int], full_range: bool, matrix: Matrix) -> Self:
        width, height = size = _even(name, "width", size[0]), _even(name, "height", size[1])
        _check(name, buffer, height * 3 // 2, width)
        stride = _even(name, "the stride", buffer.shape[1])
        planes = (height * stride, height * stride + height // 2 * (stride // 2))
        return cls(packed(buffer).reshape(-1), stride, planes, size, _colours(name, matrix, full_range))

    @classmethod
    def yuyv(cls, name: str, buffer: Array, size: tuple[int, int], full_range: bool, matrix: Matrix) -> Self:
        width, height = size = _even(name, "width", size[0]), whole_number(name, "height", size[1], 1, _MOST_SIDE)
        _check(name, buffer, height, 2 * width)
        return cls(*flat_rows(buffer), (0, 0), size, _colours(name, matrix, full_range))

    def bgr(self, box: tuple[int, int, int, int], factor: int) -> Array:
        """A new BGR array of `box`, averaged over `factor` x `factor` blocks as by `reduce`."""
        x, y, width, height = self._clipped(box)
        factor = whole_number("yuv", "factor", factor, 1, MOST_FACTOR)
        out = np.empty((-(-height // factor), -(-width // factor), 3), np.uint8)
        where = (self.flat, self.stride, self.planes, (x, y, width, height))
        if factor == 1:
            convert(*where, self.to_bgr, out.reshape(len(out), -1))
        else:
            reduce_and_convert(*where, factor, self.to_bgr, out.reshape(len(out), -1))
        return out

    def resized(self, box: tuple[int, int, int, int], size: tuple[int, int]) -> Array:
        """`box` averaged down to `size` by any fraction, with only a few rows converted at a time."""
        x, y, width, height = self._clipped(box)
        edges = np.arange(size[1] + 1) * height / size[1]
        out = np.empty((size[1], size[0], 3), np.uint8)
        for first in range(0, size[1], _BAND):
            bounds = edges[first : first + _BAND + 1]
            rows = np.arange(int(bounds[0]), np.ceil(bounds[-1]))
            shares = np.diff((bounds[:, None] - rows).clip(0, 1), axis=0) * (size[1] / height)
            band: Array = self.bgr((x, y + int(rows[0]), width, len(rows)), 1).reshape(len(rows), -1)
            band = cv2.convertScaleAbs(shares.astype(np.float32) @ band.astype(np.float32)).reshape(-1, width, 3)
            out[first : first + _BAND] = cv2.resize(band, (size[0], len(band)), interpolation=cv2.INTER_AREA)
        return out

    def _clipped(self, box: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
        """Like a slice, a box ends where the picture does. Kernels check no bounds."""
        x = whole_number("yuv", "the box's x", box[0], 0, self.size[0] - 1)
        y = whole_number("yuv", "the box's y", box[1], 0, self.size[1] - 1)
        width, height = (whole_number("yuv", "the box's side", side, 1, 2**31) for side in box[2:])
        return x, y, min(width, self.size[0] - x), min(height, self.size[1] - y)


def _even(name: str, what: str, value: int) -> int:
    if whole_number(name, what, value, 2, _MOST_SIDE) % 2:
        raise EdgeError(f"{name}: {what} is {value}, but pixels share their colour in pairs; give an even number")
    return int(value)


def _check(name: str, buffer: Array, rows: int, row_bytes: int) -> None:
    is_bytes = isinstance(buffer, np.ndarray) and buffer.dtype == np.uint8 and buffer.ndim == 2
    if not (is_bytes and len(buffer) == rows and buffer.shape[1] >= row_bytes):
        raise EdgeError(f"{name}: the buffer is {describe(buffer)}; give uint8 [{rows}, {row_bytes} or more]")


def _colours(name: str, matrix: Matrix, full_range: bool) -> Array:
    if (matrix, full_range) not in _TO_BGR:
        raise EdgeError(f"{name}: the matrix is {matrix!r}, full_range {full_range!r}; give bt601 or bt709, and a bool")
    return _TO_BGR[matrix, full_range]
