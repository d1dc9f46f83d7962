"""A frame at a recipe's working scale, and the way back to the input's pixels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from edge.arrays import Array
from edge.kernels.cells import CELL, cell_measures
from edge.kernels.opponents import opponent_planes
from edge.kernels.reduce import reduce
from edge.messages import Box
from edge.vision.part import find_part

_LEAST_CELLS = 4
_SLIVER = 0.15  # of a side; a defect at the rim is shorter than this, or deeper


@dataclass(frozen=True)
class Framed:
    bgr: Array  # padded to whole cells
    part: Array  # uint8, one value for each cell
    size: tuple[int, int]  # the input's width and height
    shrink: float = 1  # the input's pixels for each one here
    transposed: bool = False  # against the input, so that the part runs the way it did in teaching
    mm_per_pixel: float | None = None  # of the input

    @classmethod
    def of(cls, bgr: Array, part_colour: Array) -> Self:
        """Pixels that are at the working scale already."""
        padded = whole_cells(bgr)
        return cls(padded, find_part(reduce(padded, CELL), part_colour)[0], (bgr.shape[1], bgr.shape[0]))

    @cached_property
    def interior(self) -> Array:
        """The part without its outermost cells, which hold some belt."""
        interior = cv2.erode(self.part, np.ones((3, 3), np.uint8))
        for quarters in range(4):
            # Where a board ends right at the frame's rim, the belt is a sliver that fills no cell.
            cells, green = np.rot90(interior, quarters)[0], np.rot90(self.bgr[..., 1], quarters)[:, CELL // 2 :: CELL]
            if cells @ (green[0] < green[2 * CELL] // 2).astype(int) > _SLIVER * np.count_nonzero(cells):
                cells[:] = 0
        return interior if cv2.countNonZero(interior) else self.part

    @cached_property
    def _opponents(self) -> tuple[Array, Array]:
        outside = np.where(self.interior, np.float32(0), np.float32(2))
        return opponent_planes(self.bgr, cv2.resize(outside, self.bgr.shape[1::-1], interpolation=cv2.INTER_NEAREST))

    @property
    def colour(self) -> Array:
        """The part's log brightness and two log colour ratios."""
        return self._opponents[0]

    @property
    def planes(self) -> Array:
        """[h, w, 3]: each pixel's, relative to `colour`. The belt is painted over."""
        return self._opponents[1]

    @cached_property
    def measures(self) -> Array:
        """[len(cells.MEASURES), rows, columns]."""
        return cell_measures(self.planes)

    def from_input(self, values: Array) -> Array:
        """A mask of the input's size, at the size of `bgr`. What is thin stays whole, and grows a little."""
        if (factor := int(self.shrink)) > 1:
            values = cv2.dilate(values, np.ones((factor, factor), np.uint8))
        size = (int(np.ceil(self.size[0] / self.shrink)), int(np.ceil(self.size[1] / self.shrink)))
        values = cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)
        return whole_cells(np.ascontiguousarray(values.T) if self.transposed else values)

    def to_input(self, points: Array) -> Array:
        """[n, 2] of x and y in pixels here, as whole pixels of the input."""
        points = (points[:, ::-1] if self.transposed else points) * self.shrink
        return np.clip(np.rint(points), 0, self.size).astype(np.int32)

    def cells_to_input(self, values: Array, size: tuple[int, int]) -> Array:
        """A float32 map with a value for each cell, laid over the input drawn at `size`."""
        scales = CELL * self.shrink * np.divide(size, self.size)
        matrix = np.c_[np.diag(scales), (scales - 1) / 2]
        values = np.ascontiguousarray(values.T) if self.transposed else values
        return cv2.warpAffine(values, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    @property
    def box(self) -> Box:
        """The part's, in the input."""
        x, y, width, height = cv2.boundingRect(self.part)
        return box_around(self.to_input(CELL * np.array([(x, y), (x + width, y + height)])))


def box_around(corners: Array) -> Box:
    """For [n, 2] points on the lines between pixels."""
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return left, top, max(1, right - left), max(1, bottom - top)


def whole_cells(pixels: Array) -> Array:
    below, right = (max(-length % CELL, _LEAST_CELLS * CELL - length) for length in pixels.shape[:2])
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE) if below or right else pixels
