"""The same part as the line might show it another time: turned, lit differently, on another belt."""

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
    if view.mask is not None and rng.random() < 0.5:
        bgr = on_belt(bgr, view.mask, rng.choice([20, 128, 235]) + rng.uniform(-20, 20, 3))
    if view.mask is not None:
        height, width = bgr.shape[:2]
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(0, 360), 1)
        bgr = cv2.warpAffine(bgr, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    else:
        slenderness = max(bgr.shape[:2]) / min(bgr.shape[:2])
        # A slender close-up that turned far would lose its subject.
        tilt = rng.uniform(-45, 45) / slenderness**2 * rng.integers(2)
        bgr = turned(bgr, 90 * rng.integers(4) + tilt, rng.uniform(1, 1.25))
    return exposed(bgr, np.exp(rng.uniform(-0.3, 0.25)))
