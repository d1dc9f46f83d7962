"""What makes one picture unfit to calibrate with, and the cure."""

import cv2
import numpy as np

from edge.arrays import Array
from edge.calibrate.sighting import Sighting
from edge.errors import EdgeError

LEAST_SQUARE_PX = 20
_LEAST_WHITE = 100


class PoorCaptureError(EdgeError):
    """Another picture may do."""


def spots_of(bgr: Array) -> Array:
    return cv2.resize(bgr, (160, 120), interpolation=cv2.INTER_NEAREST).reshape(-1, 3)


def require_exposed(paper: Array, may_clip: float = 0.02) -> None:
    if (level := np.quantile(paper.max(axis=1), 0.98)) < _LEAST_WHITE:
        raise PoorCaptureError(
            f"is too dark: its white is {level:.0f} of 255, and {_LEAST_WHITE} is the least; "
            "lay the sheet in the view, add light or open the aperture"
        )
    if (clipped := (paper.max(axis=1) > 252).mean()) > may_clip:
        raise PoorCaptureError(
            f"is too bright: {clipped:.0%} of its white is clipped; shorten the exposure or dim the lamp"
        )


def require_readable(sighting: Sighting, size: tuple[int, int]) -> None:
    if sighting.square_px < LEAST_SQUARE_PX:
        raise PoorCaptureError(
            f"the target is too small: a square is {sighting.square_px:.0f} pixels, and {LEAST_SQUARE_PX} is the "
            "least; print it larger and give --measured-mm"
        )
    ink = sighting.ink_shares
    if len(ink) < 3 or np.median(ink) > 0.6 or (ink > np.median(ink) + 0.2).sum() >= 2:
        require_exposed(sighting.paper, may_clip=0.5)
        raise PoorCaptureError(
            "glare lightens the black squares; print on matt paper with no cover, and tilt or diffuse the lamp"
        )
    require_exposed(sighting.paper)
    most_px = max(5, np.hypot(*size) / 400)
    if (width_px := np.quantile(sighting.edge_widths_px, 0.8)) > most_px:
        raise PoorCaptureError(
            f"is blurred: edges are {width_px:.1f} pixels wide, and {most_px:.1f} is the most; "
            "stop the belt, clean the lens and focus it on the target"
        )
