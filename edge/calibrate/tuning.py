"""Setting a camera's exposure, colour gains and focus on the paper in its view, and watching the lamp."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from msgspec.structs import replace

from edge.arrays import Array
from edge.capture.camera.device import BUSY
from edge.capture.source import Frame
from edge.config.camera import CameraConfig
from edge.errors import EdgeError
from edge.picture import Picture

_AIM = 215  # for the brightest paper: room for noise, and for a brighter spot elsewhere in the view
_MOST_GAIN = 8.0  # beyond this, noise drowns fine texture
_GAMMA = 1.5  # between a linear camera's and sRGB's, so that the search settles on both
_MOST_OUTAGES = 5
_FLICKER_FRAMES = 12


class Adjustable(Protocol):
    locked: CameraConfig
    frame_s: float
    focus_range: tuple[float, float] | None

    def adjust(self, settings: CameraConfig) -> None: ...

    def frames(self) -> Iterator[Frame]: ...


class Flicker(NamedTuple):
    """Shares of the mean brightness, from the darkest to the brightest."""

    frames: float
    bands: float


class Tuner:
    """Changes only the settings that the camera has and that `fixed` leaves open."""

    def __init__(self, camera: Adjustable, frames: Iterator[Frame], fixed: CameraConfig, most_us: int | None) -> None:
        self._camera, self._frames, self._fixed, self._most_us = camera, frames, fixed, most_us
        self._rounded_us: dict[int | None, int | None] = {}  # what the camera made of each exposure asked for

    def picture(self) -> Picture:
        outages = 0
        while not isinstance(frame := next(self._frames), Picture):
            if BUSY in frame.reason:
                raise EdgeError(f"{frame.reason}: `sudo systemctl stop edge-station`, or Ctrl+C where `edge run` runs")
            if (outages := outages + 1) == _MOST_OUTAGES:
                raise EdgeError(frame.reason)
        return frame

    def tune(self) -> None:
        self._expose()
        if self._camera.focus_range and self._fixed.focus is None:
            self._focus(*self._camera.focus_range)
            self._expose()  # sharp paper is brighter

    def flicker(self) -> Flicker:
        rows = np.array([_small(self.picture()).mean(axis=(1, 2)) for _ in range(_FLICKER_FRAMES)]) + 1
        levels = rows.mean(axis=1, keepdims=True)
        shapes = rows / levels
        bands = cv2.blur(shapes / shapes.mean(axis=0), (3, 1))
        return Flicker(float(np.ptp(levels) / levels.mean()), float(np.ptp(bands, axis=1).max()))

    def _expose(self) -> None:
        for _ in range(16):
            picture = self.picture()
            spots = cv2.resize(picture.read(picture.shrink_to(1400)), (160, 120), interpolation=cv2.INTER_NEAREST)
            peaks = spots.max(axis=2)
            level = max(float(np.quantile(peaks, 0.98)), 1)
            now = self._camera.locked
            wanted = self._brightened(now, 0.4 if level > 252 else min((_AIM / level) ** _GAMMA, 8))
            if 60 < level <= 252:
                blue, green, red = np.maximum(np.median(spots[peaks >= 0.8 * level], axis=0), 1)
                wanted = self._balanced(wanted, red_gain=green / red, blue_gain=green / blue)
            if _alike(replace(wanted, exposure_us=self._rounded_us.get(wanted.exposure_us, wanted.exposure_us)), now):
                return
            self._camera.adjust(wanted)
            self.picture()
            self._rounded_us[wanted.exposure_us] = self._camera.locked.exposure_us

    def _brightened(self, now: CameraConfig, factor: float) -> CameraConfig:
        """By exposure as far as the belt and the frame rate allow, and by gain beyond that."""
        if now.exposure_us is None:
            return now
        light = now.exposure_us * (now.gain or 1) * factor
        most_us = min(self._most_us or 1e6, 1e6 * self._camera.frame_s or 1e6, 1e6)
        exposure_us = self._fixed.exposure_us or max(1, int(min(light / (self._fixed.gain or 1), most_us)))
        given_us = self._rounded_us.get(exposure_us) or exposure_us
        gain = now.gain and (self._fixed.gain or round(min(max(light / given_us, 1), _MOST_GAIN), 3))
        return replace(now, exposure_us=exposure_us, gain=gain)

    def _balanced(self, now: CameraConfig, **factors: float) -> CameraConfig:
        free = [name for name in factors if getattr(now, name) and getattr(self._fixed, name) is None]
        gains = {name: getattr(now, name) * float(factors[name]) ** _GAMMA for name in free}
        return replace(now, **{name: round(min(max(gain, 0.2), 8), 3) for name, gain in gains.items()})

    def _focus(self, low: float, high: float) -> None:
        scores: dict[float, float] = {}
        step = (high - low) / 12
        tries = [low + number * step for number in range(13)]
        for _ in range(6):
            for position in tries:
                self._camera.adjust(replace(self._camera.locked, focus=round(position, 3)))
                scores[position] = _sharpness(self.picture())
            best, step = max(scores, key=scores.__getitem__), step / 2
            tries = [position for position in (best - step, best + step) if low <= position <= high]
        self._camera.adjust(replace(self._camera.locked, focus=round(best, 3)))


def _small(picture: Picture) -> Array:
    return picture.read(picture.shrink_to(200))


def _sharpness(picture: Picture) -> float:
    """The energy of the slopes in the picture's middle, whatever its brightness."""
    width, height = picture.size
    middle = picture.read(1, (width // 4, height // 4, width // 2, height // 2))
    grey = cv2.GaussianBlur(cv2.cvtColor(middle, cv2.COLOR_BGR2GRAY), (0, 0), 1)
    energy = sum(cv2.norm(slopes, cv2.NORM_L2SQR) for slopes in cv2.spatialGradient(grey))
    return energy / (cv2.mean(grey)[0] + 1) ** 2


def _alike(wanted: CameraConfig, now: CameraConfig) -> bool:
    pairs = [(getattr(wanted, name), getattr(now, name)) for name in ("exposure_us", "gain", "red_gain", "blue_gain")]
    return all(not old or abs(new / old - 1) < 0.02 for new, old in pairs)
