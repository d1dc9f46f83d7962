"""What lies on the belt in each frame of a stream, apart from what is fixed in the picture."""

from collections.abc import Callable

import cv2
import numpy as np

from edge.arrays import Array
from edge.config.belt import BeltConfig
from edge.errors import EdgeError
from edge.picture import Picture
from edge.vision.bare_belt import BareBelt
from edge.vision.blobs import SMALL_SIDE, Blob, find_blobs
from edge.vision.cutout import Scene
from edge.vision.split import belt_region

_BLACK, _WHITE = 6, 252
_DIMMED = 0.4  # of the belt's brightness
_ALIKE = 0.25  # of the belt's brightness; lamps light one belt as unevenly as that
_SUDDEN = 0.7  # of the picture; a load does not cover so much more of it from one frame to the next
_STEADY = 2.0  # times the belt's noise: how much a fixed thing changes from frame to frame
_FIXED_LEEWAY = 1.3
_SHAKE = np.ones((5, 5), np.uint8)
_PATIENCE = 10  # changed frames in a row, after which the change is taken for the new look of the belt


class Lookout:
    def __init__(self, config: BeltConfig, frame: Picture, recognises: Callable[[BareBelt], bool | None]) -> None:
        """`recognises` says whether a surface is the belt, or None if the belt's look is not known."""
        self._recognises = recognises
        self.size = frame.size
        self.region = belt_region(config.region, frame.size)
        self.shrink = -(-max(self.region[2:]) // SMALL_SIDE)
        self._least_side_px = config.least_part_px and config.least_part_px / self.shrink
        self.unproven = False  # what it takes for belt since a sudden change may be a cloth over the lens
        self._belt: BareBelt | None = None
        self._covered = 0.0
        self._changed_frames = 0
        self._doubted = False
        self._contrast = self._contrast_before = np.zeros((1, 1), np.float32)
        self._fixed: Array | None = None  # the contrast that fixed things have by themselves

    def look(self, frame: Picture) -> tuple[Scene, Array, Array] | None:
        """The scene, its small picture and its contrast. None for a frame that shows no belt that it knows."""
        try:
            small = frame.read(self.shrink, self.region)
        except EdgeError:  # a damaged MJPEG frame
            return None
        if self._doubted and not frame.doubt:  # what it learnt under the fault is no longer so
            self._belt = None
        self._doubted = bool(frame.doubt)
        darkest, brightest = np.quantile(small[::8, ::8].max(axis=2), [0.002, 0.998])
        if brightest < _BLACK or darkest > _WHITE:
            return None
        if self._belt is None or self._changed_frames >= _PATIENCE:
            found = BareBelt.found_in(small)
            known = None if frame.doubt else self._recognises(found)
            if known is not False:
                self.unproven = not known and self._belt is not None
                self._belt, self._covered, self._fixed = found, 1.0, None
            elif self._belt is None:
                return None
            else:  # it is still the belt that was, once this has gone
                self._changed_frames = 0
        belt = self._belt
        contrast = belt.contrast(small)
        self._contrast, self._contrast_before = contrast, self._contrast
        if self._fixed is not None:
            # Or a thing that was wiped away would leave a blind spot.
            self._fixed = np.minimum(self._fixed, 2 * _FIXED_LEEWAY * cv2.dilate(contrast, _SHAKE))
            contrast = contrast * (contrast > self._fixed)
        load = cv2.threshold(contrast, belt.least_contrast, 0, cv2.THRESH_TOZERO)[1]
        covered = cv2.countNonZero(load) / (load.size if belt.area is None else cv2.countNonZero(belt.area))
        if brightest < _DIMMED * belt.brightness:
            return None
        if covered > max(self._covered + _SUDDEN, 0.9) or covered > 0.99 > self._covered + 0.3:
            self._changed_frames += 1
            return None
        self._belt, self._covered, self._changed_frames = belt.following(small), covered, 0
        return Scene(frame, self.region, self.shrink, belt, find_blobs(load, belt, self._least_side_px)), small, load

    def sees_the_belt_of(self, other: "Lookout") -> bool:
        """Whether both take a surface of about the same colour for the belt."""
        if self._belt is None or other._belt is None:
            return False
        ours, theirs = (np.median(belt.colours((16, 16)), axis=(0, 1)) for belt in (self._belt, other._belt))
        return bool(np.abs(ours - theirs).max() <= _ALIKE * max(theirs.max(), 4 * _BLACK))

    def overlook(self, blob: Blob) -> bool:
        """Take this blob of the last frame for a fixed thing while it stays, unless its surface is moving."""
        where = cv2.drawContours(np.zeros_like(self._contrast), [blob.outline], 0, (1,), cv2.FILLED)
        change = np.abs(self._contrast - self._contrast_before)[where > 0]
        if self._belt is None or np.quantile(change, 0.75) > _STEADY * max(self._belt.noise, 0.5):
            return False
        fixed = _FIXED_LEEWAY * cv2.dilate(where * self._contrast, _SHAKE)
        self._fixed = fixed if self._fixed is None else np.maximum(self._fixed, fixed)
        return True
