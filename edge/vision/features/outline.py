"""The part's size and form."""

import math

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.features.base import FeatureSet
from edge.vision.view import View

_POINTS = 64
_BANDS = (2, 3, 4, 6, 10, 20)  # where each band of the outline's harmonics begins, and the last ends
_STATIONS = np.arange(_POINTS) / _POINTS
_ORDERS = np.r_[1 : _BANDS[-1], 1 - _BANDS[-1] : 0]
_WAVES = np.exp(-2j * np.pi * _ORDERS[:, None] * _STATIONS)  # on so few points, quicker than an FFT
_IN_BAND = np.eye(len(_BANDS))[:, np.searchsorted(_BANDS, np.abs(_ORDERS), "right")]  # the circle first
_SIZES = ["log_size", "log_length", "log_width", "log_slenderness"]
_FORMS = ["dents", "unlike_ellipse", *(f"harmonic{band}" for band in _BANDS[:-1])]


class Outline(FeatureSet, tag="outline", frozen=True):
    """Size in the input's pixels, dents, and the outline's harmonics; for a close-up, the picture's size alone."""

    def describe(self, view: View) -> Array:
        outlines = (
            [] if view.mask is None else cv2.findContours(view.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        )
        outline = max(outlines, key=cv2.contourArea, default=None)
        moments = {"m00": 0.0} if outline is None else cv2.moments(outline)
        area = moments["m00"]
        if outline is None or area < 4:
            width, length = sorted(view.bgr.shape[:2])
            return np.append(_sizes(length * width, length, width, view.shrink), np.zeros(len(_FORMS)))

        mean = (moments["mu20"] + moments["mu02"]) / 2 / area
        spread = math.hypot((moments["mu20"] - moments["mu02"]) / 2, moments["mu11"]) / area
        long_axis, short_axis = 4 * math.sqrt(mean + spread + 0.1), 4 * math.sqrt(mean - spread + 0.1)
        dents = 1 - area / cv2.contourArea(cv2.convexHull(outline))
        unlike_ellipse = 1 - area / (math.pi / 4 * long_axis * short_axis)
        # The floors are what the pixel grid alone does to a smooth outline.
        forms = np.log([max(dents, 0) + 0.01, max(unlike_ellipse, 0) + 0.002, *(_harmonics(outline) + 0.002)])
        return np.append(_sizes(area, long_axis, short_axis, view.shrink), forms)

    def columns(self) -> list[str]:
        return _SIZES + _FORMS


def _sizes(area: float, length: float, width: float, shrink: float) -> Array:
    return np.log([math.sqrt(area) * shrink, length * shrink, width * shrink, length / width])


def _harmonics(outline: Array) -> Array:
    """The strength of each band against the circle's, whichever way the part is turned or flipped."""
    corners = outline.astype(float).view(complex).ravel()
    points = np.concatenate((corners[:1], corners, corners[:1]))
    along = np.abs(points[1:] - points[:-1]).cumsum()
    power = np.abs(_WAVES @ np.interp(_STATIONS * along[-1], along, points[1:])) ** 2
    bands = _IN_BAND @ power
    return np.sqrt(bands[1:] / bands[0])
