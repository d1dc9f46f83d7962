"""How a camera sees the moving belt: blurred, skewed by its rolling shutter, and unevenly lit."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import default_rng

from edge.arrays import Array
from edge.capture.sim.flaws import Window
from edge.capture.sim.scene import Laid, Sprite
from edge.capture.sim.textures import rubber
from edge.config import SimConfig

_FULL_LIGHT = 255


class Optics:
    def __init__(self, config: SimConfig) -> None:
        self._config = config
        # Skew and blur bring in what lies beside the picture.
        smear_s = config.readout_ms / 2e3 + config.exposure_us / 1e6
        self._margin = math.ceil(config.speed_mm_s * smear_s / config.mm_per_pixel) + 1
        self.reach_mm = (config.width_px / 2 + self._margin) * config.mm_per_pixel  # from the picture's middle

    def expose(self, sprites: Iterable[Laid], travel_mm: float, speed_mm_s: float, *, skewed: bool = True) -> Array:
        """BGR of the frame whose middle row is exposed at this travel."""
        config = self._config
        flat = np.roll(self._belt, round(travel_mm / config.mm_per_pixel), axis=1)
        corners = [(laid.sprite, *self.corner(laid, travel_mm)) for laid in sprites]
        self._lay(flat, [(sprite, x + self._margin, y) for sprite, x, y in corners], speed_mm_s)
        skew_px = speed_mm_s * config.readout_ms / 1e3 / config.mm_per_pixel if skewed else 0
        shifts = np.rint(skew_px * np.linspace(-0.5, 0.5, config.height_px)).astype(int)
        frame = np.empty((config.height_px, config.width_px, 3), np.uint8)
        for top, bottom in pairwise([0, *(np.flatnonzero(np.diff(shifts)) + 1).tolist(), config.height_px]):
            band = flat[top:bottom, self._margin - shifts[top] :][:, : config.width_px]
            if config.uneven_light:
                cv2.multiply(band, self._light[top:bottom], frame[top:bottom], 1 / _FULL_LIGHT)
            else:
                frame[top:bottom] = band
        return frame

    def close_up(self, sprite: Sprite, margin_px: int, where: tuple[float, float]) -> Array:
        """A sprite with belt around it, blurred and lit as it is at these shares of the picture's height and width."""
        rows, columns = (side + 2 * margin_px for side in sprite.bgr.shape[:2])
        y, x = (int(share * side) for share, side in zip(where, self._light.shape, strict=False))
        bgr = self._belt.take(range(y, y + rows), 0, mode="wrap").take(range(x, x + columns), 1, mode="wrap")
        self._lay(bgr, [(sprite, margin_px, margin_px)], self._config.speed_mm_s)
        return cv2.convertScaleAbs(bgr, alpha=int(self._light[y, x, 0]) / _FULL_LIGHT)

    def corner(self, laid: Laid, travel_mm: float) -> tuple[int, int]:
        """The x and y of a sprite's top left corner in a frame without skew."""
        config = self._config
        right = math.floor(config.width_px / 2 + (travel_mm - laid.lead_mm) / config.mm_per_pixel + 0.501)
        return right - laid.sprite.bgr.shape[1], round(config.height_px / 2 + laid.top_mm / config.mm_per_pixel)

    def _lay(self, canvas: Array, corners: list[tuple[Sprite, int, int]], speed_mm_s: float) -> None:
        blur_px, windows = self._blur_px(speed_mm_s), []
        for (bgr, through), x, y in corners:
            there, own = overlap(canvas, bgr, x, y)
            if not (patch := canvas[there]).size:
                continue
            patch[:] = (
                bgr[own] if through is None else cv2.add(cv2.multiply(patch, through[own], scale=1 / 255), bgr[own])
            )
            windows.append((there[0], slice(max(there[1].start - blur_px, 0), there[1].stop + blur_px)))
        if blur_px > 1:
            # The belt is blurred already. All are read before any is written, so that none is blurred twice.
            patches = [
                cv2.blur(canvas[rows, max(columns.start - blur_px, 0) : columns.stop + blur_px], (blur_px, 1))
                for rows, columns in windows
            ]
            for (rows, columns), patch in zip(windows, patches, strict=True):
                canvas[rows, columns] = patch[:, min(columns.start, blur_px) :][:, : columns.stop - columns.start]

    def _blur_px(self, speed_mm_s: float) -> int:
        return max(round(speed_mm_s * self._config.exposure_us / 1e6 / self._config.mm_per_pixel), 1)

    @cached_property
    def _belt(self) -> Array:
        config = self._config
        shape = (config.height_px, config.width_px + 2 * self._margin)
        gray = rubber(default_rng((config.seed, 1, 0)), shape, config.mm_per_pixel)
        return cv2.cvtColor(cv2.blur(gray, (self._blur_px(config.speed_mm_s), 1)), cv2.COLOR_GRAY2BGR)

    @cached_property
    def _light(self) -> Array:
        """A lamp that hangs off the middle: the farthest corner is darker by the share `uneven_light`."""
        config = self._config
        y, x = np.linspace(-0.8, 1.2, 48)[:, None], np.linspace(-0.7, 1.3, 64)
        gains = 1 - config.uneven_light * (x * x + y * y) / (1.2**2 + 1.3**2)
        gray = cv2.resize((_FULL_LIGHT * gains).astype(np.float32), (config.width_px, config.height_px))
        return cv2.cvtColor(cv2.convertScaleAbs(gray), cv2.COLOR_GRAY2BGR)


def overlap(canvas: Array, patch: Array, x: int, y: int) -> tuple[Window, Window]:
    """Where a patch with its corner at x and y lies on the canvas: in the canvas's pixels, and in its own."""
    there, own = [], []
    for at, side, room in zip((y, x), patch.shape, canvas.shape, strict=False):
        start = max(at, 0)
        stop = max(min(at + side, room), start)
        there.append(slice(start, stop))
        own.append(slice(start - at, stop - at))
    return (there[0], there[1]), (own[0], own[1])
