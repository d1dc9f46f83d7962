"""A small belt under a calibrated camera."""

import cv2
import numpy as np

from edge.capture.calibrated import Calibrated
from edge.capture.source import Source
from edge.config import Config
from edge.config.calibration import CalibrationConfig
from edge.picture import Picture
from edge.vision.profile import Lens, Profile

SIZE = WIDTH, HEIGHT = 320, 240
PROFILE = Profile(size=SIZE, mm_per_pixel=1.0, light=(((1.5, 1.5, 1.5),),))
WOOD = (70, 120, 150)


class Played(Source):
    moving = True

    def __init__(self, pixels):
        self.origin, self.fps, self._pixels, self.closed = "live", None, pixels, False

    def frames(self):
        try:
            yield from map(Picture.from_bgr, self._pixels)
        finally:
            self.closed = True


def calibrated(pixels, folder, profile=PROFILE, **limits):
    settings = CalibrationConfig(profile=str(folder / "camera.profile"), **limits)
    return Calibrated(Played(pixels), profile, Config(calibration=settings))


def filmed(strip, count, change=lambda bgr: bgr, step=9, start=0):
    """Frames of an endless strip that runs to the right."""
    rng = np.random.default_rng(count)
    for number in range(count):
        bgr = change(np.roll(strip, start + number * step, axis=1)[:, :WIDTH])
        yield cv2.add(bgr, rng.integers(0, 4, bgr.shape, np.uint8))


def belt(level=40):
    return np.full((HEIGHT, 1000, 3), level, np.uint8)


def seeds(count=40, level=40, colour=WOOD):
    strip = belt(level)
    for x, y in np.random.default_rng(0).integers(20, (980, HEIGHT - 20), (count, 2)).tolist():
        cv2.ellipse(strip, (x, y), (12, 8), x, 0, 360, colour, cv2.FILLED)
    return strip


def board(rows=slice(None), columns=slice(None), level=40, colour=WOOD, grain=8):
    strip = belt(level)
    streaks = cv2.resize(np.random.default_rng(1).normal(0, grain, (120, 40)), (1000, HEIGHT))
    strip[rows, columns] = (colour + streaks[rows, columns, None]).clip(0, 255)
    return strip


def lit(gains):
    return lambda bgr: cv2.convertScaleAbs(bgr * np.asarray(gains, np.float32))


def barrel(size, mm_per_pixel, strength=-0.08):
    """A profile, and what its lens makes of a true picture with the same middle. The formula is inverted by hand."""
    middle, radius = np.divide(size, 2), float(np.hypot(*size)) / 2
    plane = ((radius * mm_per_pixel, 0, 0), (0, radius * mm_per_pixel, 0), (0, 0, 1))
    lens = Lens(
        centre_px=tuple(middle.tolist()), radius_px=radius, radial=(strength, 0, 0), tangential=(0, 0), plane=plane
    )
    offsets = np.dstack(np.meshgrid(*map(np.arange, size))) + 0.5 - middle
    true = offsets / (1 + strength * (offsets**2).sum(axis=2, keepdims=True) / radius**2) - 0.5

    def bent(bgr):
        places = (true + np.divide(bgr.shape[1::-1], 2)).astype(np.float32)
        return cv2.remap(bgr, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    return Profile(size=size, mm_per_pixel=mm_per_pixel, lens=lens), bent
