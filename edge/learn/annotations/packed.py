"""A mask that is read or drawn once, and kept small."""

import zlib
from typing import NamedTuple, Self

import cv2
import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.learn.annotations.sizes import Size
from edge.learn.marked import LEAST_PIXELS, Marks
from edge.messages import Box

MOST_DEFECTS = 10_000  # of one frame


class PackedMask(NamedTuple):
    size: Size
    window: Box  # holds all that is not 0
    packed: bytes  # the window's values
    values: frozenset[int]  # without 0

    @classmethod
    def of(cls, mask: Array) -> Self:
        x, y, width, height = cv2.boundingRect(mask)
        window = np.ascontiguousarray(mask[y : y + height, x : x + width])
        values = np.flatnonzero(cv2.calcHist([window], [0], None, [256], [0, 256])).tolist() if window.size else []
        size = (mask.shape[1], mask.shape[0])
        return cls(size, (x, y, width, height), zlib.compress(window.tobytes(), 1), frozenset(values) - {0})

    def marks(self, defects: list[tuple[int, Box]], meaning: Array | None = None) -> Marks:
        """With the whole mask, each of its values looked up in `meaning`."""
        mask = np.zeros(self.size[::-1], np.uint8)
        if self.values:
            (x, y, width, height), window = self.window, self._unpacked()
            mask[y : y + height, x : x + width] = window if meaning is None else cv2.LUT(window, meaning)
        return Marks(mask, list(defects))

    def regions(self, value: int) -> list[Box]:
        """The 8-connected regions of one value that are no specks."""
        inside = (self._unpacked() == value).view(np.uint8)
        x, y, width, height = cv2.boundingRect(inside)
        stats = cv2.connectedComponentsWithStats(inside[y : y + height, x : x + width], connectivity=8)[2][1:]
        boxes = stats[stats[:, cv2.CC_STAT_AREA] >= LEAST_PIXELS, :4] + (self.window[0] + x, self.window[1] + y, 0, 0)
        if len(boxes) > MOST_DEFECTS:
            raise EdgeError(f"has over {MOST_DEFECTS} regions of the value {value}, the limit; is it a mask?")
        return [(left, top, wide, high) for left, top, wide, high in boxes.tolist()]

    def _unpacked(self) -> Array:
        return np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(self.window[3], self.window[2])
