"""The dark or the light pixels."""

from typing import Annotated, Literal

import cv2
from msgspec import Meta

from edge.arrays import Array
from edge.vision.segmenters.base import Segmenter


class Threshold(Segmenter, tag="threshold", frozen=True):
    """One side of a threshold on YIQ's Y; level 0 is Otsu's for each picture."""

    level: Annotated[int, Meta(ge=0, le=254)] = 0  # the lightest grey that counts as dark
    keep: Literal["dark", "light"] = "dark"

    def mask(self, bgr: Array) -> Array:
        luma = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)  # OpenCV's grey has the weights of Y
        side = cv2.THRESH_BINARY_INV if self.keep == "dark" else cv2.THRESH_BINARY
        return cv2.threshold(luma, self.level, 1, side | (0 if self.level else cv2.THRESH_OTSU))[1]
