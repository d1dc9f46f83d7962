"""The same part as the line might show it another time: turned, lit differently, on another belt."""

import math

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.view import View


def turned(bgr: Array, degrees: float, zoom: float = 1) -> Array:
    """Turned about the middle, in the same frame. What comes into view mirrors what was there."""
    if quarters := round(degrees / 90) % 4:
        bgr = cv2.rotate(bgr, (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)[quarters - 1])
    height, width = bgr.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees - 90 * round(degrees / 90), zoom)
    return cv2.warpAffine(bgr, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def exposed(bgr: Array, gain: float) -> Array:
    return cv2.convertScaleAbs(bgr, alpha=gain)


def on_belt(bgr: Array, mask: Array, colour: Array) -> Array:
    """The masked part on a plain belt."""
    belt = np.tile(np.asarray(colour, np.uint8), (1, bgr.shape[1], 1)).repeat(bgr.shape[0], axis=0)
    return cv2.copyTo(bgr, mask, belt)


def varied(view: View, rng: np.random.Generator) -> Array:
    """One random variation of a view's pixels."""
    bgr = view.bgr
    if view.mask is None:
        bgr = turned(bgr, 90 * rng.integers(4) + rng.uniform(-45, 45) * (rng.random() < 0.6), rng.uniform(1, 1.25))
    else:
        if rng.random() < 0.6:
            # Another belt moves the outline too: a shadow or a glare joins the part, or a dark edge is lost.
            reach = 1 + 2 * round(rng.uniform(0, 0.04) * math.sqrt(cv2.countNonZero(view.mask)))
            grow = cv2.dilate if rng.random() < 0.7 else cv2.erode
            mask = grow(view.mask, np.ones((reach, reach), np.uint8))
            bgr = on_belt(bgr, mask, rng.choice([25, 128, 230]) + rng.uniform(-25, 25, 3))
        height, width = bgr.shape[:2]
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(0, 360), 1)
        bgr = cv2.warpAffine(bgr, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return exposed(bgr, np.exp(rng.uniform(-0.3, 0.3)))
