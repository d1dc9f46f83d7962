"""A part as feature sets see it."""

from dataclasses import dataclass
from functools import cached_property

import cv2

from edge.arrays import Array


@dataclass(frozen=True)
class View:
    """A picture at a method's working size, with what its segmenter found."""

    bgr: Array
    mask: Array | None  # uint8, 1 on the part; None for the whole picture
    shrink: float  # the input's pixels for each one here

    @cached_property
    def grey(self) -> Array:
        return cv2.cvtColor(self.bgr, cv2.COLOR_BGR2GRAY)
