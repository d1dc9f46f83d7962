"""Bringing any picture of a whole part to the scale and the direction that were taught."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, Self

import cv2
import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.kernels.cells import CELL
from edge.kernels.reduce import reduce
from edge.picture import Picture
from edge.vision.framed import Framed
from edge.vision.part import find_part, lengthwise

USUAL_SIDE = 832  # frames are worked at this size or less, unless a taught defect is too narrow for it
MOST_ENLARGED = 4
_MOST_WORKING_PIXELS = 16_000_000
_SAME_SHAPE = 0.06  # in the log of width over height
_SAME_SCALE = 0.1  # teaching varies the scale by more, and a whole factor is much faster


class Glance(NamedTuple):
    """What teaching notes of each frame, in the input's pixels."""

    size: tuple[int, int]
    extent: tuple[float, float]  # the part's width and height
    lengthwise: float
    colour: Array
    mm_per_pixel: float | None

    @classmethod
    def at(cls, picture: Picture, part_colour: Array | None = None) -> Self:
        shrink = picture.shrink_to(USUAL_SIDE)
        small = reduce(picture.read(shrink), CELL)
        part, colour = find_part(small, part_colour)
        _, _, width, height = cv2.boundingRect(part)
        extent = (width * CELL * shrink, height * CELL * shrink)
        return cls(picture.size, extent, lengthwise(small, part), colour, picture.mm_per_pixel)


class Framing(Struct, kw_only=True, frozen=True):
    """How the taught frames looked, in working pixels."""

    size: tuple[float, float]
    part_width: float
    direction: int  # of the part's length: 1 down, -1 across, 0 where the frames had none in common
    part_colour: np.ndarray  # L*a*b*
    mm_per_pixel: float | None

    @classmethod
    def of(cls, glances: Iterable[Glance], shrink: float | None = None) -> Self:
        """Frames are worked `shrink` times smaller; by default, so that they come to at most `USUAL_SIDE`."""
        sizes, extents, lengthwises, colours, scales = zip(*glances, strict=True)
        leaning = np.array(lengthwises)
        direction = int(np.sign(np.median(leaning))) if np.median(np.abs(leaning)) > 0.7 else 0
        turned = (leaning * direction < 0)[:, None]
        size = np.median(np.where(turned, np.fliplr(sizes), sizes), axis=0)
        shrink = shrink or math.ceil(size.max() / USUAL_SIDE)
        widths = [_across(extent, direction) for extent in np.where(turned, np.fliplr(extents), extents)]
        return cls(
            size=(float(size[0] / shrink), float(size[1] / shrink)),
            part_width=float(np.median(widths) / shrink),
            direction=direction,
            part_colour=np.median(colours, axis=0),
            mm_per_pixel=float(np.median(scales) * shrink) if all(scales) else None,
        )

    def frame(self, picture: Picture) -> Framed:
        """By mm where both know them; else a frame of the taught shape shows the taught view, and any other a part of
        the taught width."""
        usual = self._framed(picture, self._shrink_for_view(picture), transposed=False)
        upright_shape = self._has_taught_shape(picture.size)
        leaning = lengthwise(reduce(usual.bgr, CELL), usual.part) if self.direction else 0
        # A camera does not turn between frames, so one of the taught shape takes more evidence.
        transposed = leaning * self.direction < (-0.5 if upright_shape else 0)
        order = -1 if transposed else 1
        shrink = usual.shrink
        if not (self._has_taught_shape(picture.size[::order]) or (self.mm_per_pixel and picture.mm_per_pixel)):
            shrink = _bounded(_across(usual.box[2:][::order], self.direction) / self.part_width, picture)
        return usual if (shrink, transposed) == (usual.shrink, False) else self._framed(picture, shrink, transposed)

    def _shrink_for_view(self, picture: Picture) -> float:
        if self.mm_per_pixel and picture.mm_per_pixel:
            return _bounded(self.mm_per_pixel / picture.mm_per_pixel, picture)
        return _bounded(max(picture.size) / max(self.size), picture)

    def _has_taught_shape(self, size: tuple[int, ...]) -> bool:
        taught = self.size
        if not self.direction:
            size, taught = tuple(sorted(size)), (min(taught), max(taught))
        return abs(math.log(size[0] / size[1] * taught[1] / taught[0])) < _SAME_SHAPE

    def _framed(self, picture: Picture, shrink: float, transposed: bool) -> Framed:
        bgr = picture.read(shrink)
        framed = Framed.of(cv2.transpose(bgr) if transposed else bgr, self.part_colour)
        return replace(
            framed, size=picture.size, shrink=shrink, transposed=transposed, mm_per_pixel=picture.mm_per_pixel
        )


def _across(extent: Iterable[float], direction: int) -> float:
    width, height = extent
    return float({1: width, -1: height, 0: min(width, height)}[direction])


def _bounded(shrink: float, picture: Picture) -> float:
    shrink = max(shrink, 1 / MOST_ENLARGED, math.sqrt(math.prod(picture.size) / _MOST_WORKING_PIXELS))
    whole = max(1, round(shrink))
    return whole if abs(math.log(shrink / whole)) < _SAME_SCALE else shrink
