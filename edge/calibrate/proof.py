"""The before-and-after picture."""

import cv2
import numpy as np

from edge.arrays import Array
from edge.picture import Picture
from edge.vision.profile import Profile

_GRID_COLOUR = (0, 110, 255)


def before_and_after(bgr: Array, profile: Profile) -> bytes:
    """A JPEG. The light is corrected as the station does it; the lens shows as a grid of true mm."""
    picture = Picture.from_bgr(bgr)
    picture.light = profile.gains
    after, title = picture.read().copy(), "after: even light"
    if profile.lens and profile.mm_per_pixel:
        steps_mm = np.outer(10.0 ** np.arange(-3, 8), (1, 2, 5)).ravel()
        step_mm = steps_mm[steps_mm >= profile.mm_per_pixel * max(profile.size) / 12][0]
        rows, columns = np.indices(bgr.shape[:2]) + 0.5
        pixels = np.stack([columns / bgr.shape[1], rows / bgr.shape[0]], axis=2) * profile.size
        cells = (profile.lens.to_mm(pixels.reshape(-1, 2)) // step_mm).reshape(pixels.shape).astype(np.float32)
        after[cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).any(axis=2)] = _GRID_COLOUR
        title += f", lines {step_mm:g} mm apart"
    return cv2.imencode(".jpg", np.hstack([_titled(bgr, "before"), _titled(after, title)]))[1].tobytes()


def _titled(bgr: Array, title: str) -> Array:
    framed = cv2.copyMakeBorder(bgr, 40, 4, 4, 4, cv2.BORDER_CONSTANT, value=(40, 40, 40))
    return cv2.putText(framed, title, (8, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 1, cv2.LINE_AA)
