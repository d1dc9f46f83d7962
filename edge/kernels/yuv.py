"""A camera's YUV buffer to BGR, cropped and reduced."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.inputs import describe
from edge.kernels.reduce import reduce

Matrix = Literal["bt601", "bt709"]
_RED_AND_BLUE_IN_LUMA = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}


class Yuv(NamedTuple):
    y: Array
    u: Array
    v: Array
    to_bgr: Array

    @property
    def size(self) -> tuple[int, int]:
        return self.y.shape[1], self.y.shape[0]

    @classmethod
    def planar(cls, buffer: Array, size: tuple[int, int], full_range: bool, matrix: Matrix, name: str) -> "Yuv":
        width, height = size
        _check(name, buffer, size, height * 3 // 2, width)
        u, v = buffer[height:].reshape(2, height // 2, -1)[..., : width // 2]
        return cls(buffer[:height, :width], u, v, _to_bgr(full_range, matrix))

    @classmethod
    def interleaved(cls, buffer: Array, size: tuple[int, int], full_range: bool, matrix: Matrix, name: str) -> "Yuv":
        width, height = size
        _check(name, buffer, size, height, 2 * width)
        rows = buffer[:, : 2 * width]
        return cls(rows[:, ::2], rows[:, 1::4], rows[:, 3::4], _to_bgr(full_range, matrix))

    def bgr(self, box: tuple[int, int, int, int], factor: int) -> Array:
        x, y, width, height = box
        planes = [self.y, *(cv2.resize(plane, self.size, interpolation=cv2.INTER_NEAREST) for plane in self[1:3])]
        small = [reduce(plane[y : y + height, x : x + width], factor) for plane in planes]
        return cv2.transform(cv2.merge(small), self.to_bgr)


def _check(name: str, buffer: Array, size: tuple[int, int], rows: int, row_bytes: int) -> None:
    if buffer.dtype != np.uint8 or buffer.ndim != 2 or len(buffer) != rows or buffer.shape[1] < row_bytes:
        raise EdgeError(f"{name}: the buffer is {describe(buffer)}; give uint8 [{rows}, {row_bytes} or more]")


def _to_bgr(full_range: bool, matrix: Matrix) -> Array:
    red, blue = _RED_AND_BLUE_IN_LUMA[matrix]
    b, r, green = 2 - 2 * blue, 2 - 2 * red, 1 - red - blue
    weights = np.array([[1, b, 0], [1, -b * blue / green, -r * red / green], [1, 0, r]])
    weights *= 1 if full_range else (255 / 219, 255 / 224, 255 / 224)
    return np.column_stack([weights, -weights @ (0 if full_range else 16, 128, 128)])
