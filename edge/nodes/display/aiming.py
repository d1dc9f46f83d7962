"""Figures that help to focus a camera and to set its exposure."""

from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array

_BLACK, _WHITE = 5, 250
_NOISE_PX = 0.8
_DIMMEST = 16.0  # or the noise of a dark picture would count as detail


class Clipping(NamedTuple):
    """Shares of the pixels."""

    dark: float
    bright: float


def sharpness(bgr: Array) -> float:
    """The RMS slope of brightness, in thousandths of the mean for each pixel. It compares views of one scene only."""
    grey = cv2.GaussianBlur(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY).astype(np.float32), (0, 0), _NOISE_PX)
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
    return 1000 * float(np.sqrt(np.mean(across**2 + down**2))) / max(float(grey.mean()), _DIMMEST)


def clipping(bgr: Array) -> Clipping:
    """One burnt-out channel spoils a colour, but a pixel is black only if all are."""
    brightest = np.maximum(np.maximum(bgr[..., 0], bgr[..., 1]), bgr[..., 2])
    return Clipping(float(np.mean(brightest <= _BLACK)), float(np.mean(brightest >= _WHITE)))
