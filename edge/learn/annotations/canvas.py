"""Shapes to a mask. Coordinates are continuous: pixel 0 reaches from 0 to 1."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.learn.annotations.packed import MOST_DEFECTS, PackedMask
from edge.learn.annotations.sizes import Size, checked_size
from edge.learn.marked import LEAST_PIXELS, UNKNOWN, Marked
from edge.messages import Box
from edge.picture import Picture

_OVERHANG = 0.1  # of a side: hands and augmentations overshoot the rim a little; more means another picture
_MOST_LAYERS = 50  # how many times over its shapes' boxes may cover a frame
_BITS = 4  # of a pixel's fractions, for OpenCV's drawing
_LINE_WIDTH = 10  # as LabelMe draws lines and points


class _Shape(NamedTuple):
    value: int
    box: Box
    inside: Array  # bool, of the box's shape
    is_box: bool


class Canvas:
    """Collects one picture's shapes. Each is one defect, whatever it touches."""

    def __init__(self, path: str, stated: Size | None = None) -> None:
        self._picture = Picture.from_file(path)
        size = checked_size(self._picture, stated if stated and all(stated) else None)
        self._is_readable = size is not None
        self.size = size or (1, 1)
        self._shapes: list[_Shape] = []
        self._covered = 0

    def require_size(self, stated: Size) -> None:
        checked_size(self._picture, stated)

    def box(self, value: int, corners: Array) -> None:
        """The inscribed ellipse is the defect. A slender defect fills its box, so there the ends are blunter."""
        if value:
            box = self._box_around(corners)
            width, height = box[2:]
            across, down = (np.abs(np.arange(side, dtype=np.float32) * 2 + 1 - side) / side for side in box[2:])
            inside = across ** max(2, width / height - 1) <= 1 - down[:, None] ** max(2, height / width - 1)
            self._shapes.append(_Shape(value, box, inside, True))

    def polygons(self, value: int, pieces: Sequence[Array]) -> None:
        box = self._box_around(np.vstack(pieces))
        inside = np.zeros(box[:1:-1], np.uint8)
        for piece in pieces:  # one call for all would leave their overlaps empty
            cv2.fillPoly(inside, [_fixed(piece, box)], (1,), shift=_BITS)
        self._shapes.append(_Shape(value, box, inside.view(bool), False))

    def line(self, value: int, points: Array, width: float = _LINE_WIDTH) -> None:
        """Round at its ends, so a single point is a disc."""
        box = self._box_around(points, min(width / 2, sum(self.size)))
        inside = np.zeros(box[:1:-1], np.uint8)
        path = _fixed(np.vstack([points[:1], points]), box)
        cv2.polylines(inside, [path], False, (1,), int(np.clip(round(width), 1, 2**15 - 1)), shift=_BITS)
        self._shapes.append(_Shape(value, box, inside.view(bool), False))

    def stencil(self, value: int, inside: Array, left: int = 0, top: int = 0) -> None:
        """`inside` is a bool array whose first pixel lies at `left`, `top`."""
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(inside).view(np.uint8))
        if width:
            box = self._box_around(np.add([[x, y], [x + width, y + height]], (left, top)))
            own = np.pad(inside[y : y + height, x : x + width], (0, 1))  # clipped to the rim, a box can move off it
            own = own[max(0, box[1] - top - y) :, max(0, box[0] - left - x) :][: box[3], : box[2]]
            self._shapes.append(_Shape(value, box, own.copy(), False))

    def marked(self) -> Marked:
        mask = np.zeros(self.size[::-1], np.uint8)
        # The largest first, so that a crack in a knot stays in sight.
        for value, (x, y, width, height), inside, is_box in sorted(self._shapes, key=lambda each: -each.inside.size):
            window = mask[y : y + height, x : x + width]
            if is_box:
                window[window == 0] = UNKNOWN
            window[inside] = value
        defects = [
            (value, box)
            for value, box, inside, is_box in self._shapes
            if value not in (0, UNKNOWN)
            and ((inside.size if is_box else inside.sum()) >= LEAST_PIXELS or not self._is_readable)
        ]
        return Marked(self._picture, partial(PackedMask.of(mask).marks, defects))

    def _box_around(self, points: Array, margin: float = 0) -> Box:
        if not self._is_readable:
            return (0, 0, 1, 1)
        size, low, high = np.array(self.size), points.min(axis=0), points.max(axis=0)
        if not ((low >= -_OVERHANG * size) & (high <= (1 + _OVERHANG) * size) & (low <= size) & (high >= 0)).all():
            raise EdgeError(
                f"reaches from ({low[0]:g}, {low[1]:g}) to ({high[0]:g}, {high[1]:g}), outside the "
                f"{size[0]} x {size[1]} pixels of {self._picture.source}; mark that picture, upright"
            )
        start = np.rint(low - margin).clip(0, size - 1).astype(int)
        (x, y), (width, height) = start.tolist(), (np.rint(high + margin).clip(start + 1, size) - start).tolist()
        self._covered += int(width * height)
        if len(self._shapes) == MOST_DEFECTS or self._covered > _MOST_LAYERS * size.prod():
            raise EdgeError(
                f"makes over {MOST_DEFECTS} shapes on one picture, or covers it over {_MOST_LAYERS} times, "
                "the limits; mark each defect once"
            )
        return x, y, int(width), int(height)


def _fixed(points: Array, box: Box) -> Array:
    """OpenCV puts a pixel's centre at a whole number."""
    return np.rint((points - box[:2] - 0.5) * 2**_BITS).clip(-(2**30), 2**30).astype(np.int32)
