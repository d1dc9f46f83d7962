"""A verdict drawn on its picture."""

import unicodedata

import cv2
import numpy as np

from edge.arrays import Array
from edge.messages import Verdict
from edge.picture import Picture

_LONGEST, _SHORTEST = 1600, 480
_COLOURS = {"pass": (60, 140, 20), "reject": (40, 40, 200), "unsure": (0, 125, 200), "error": (90, 90, 90)}
_WHITE = (255, 255, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def overlay(picture: Picture, verdict: Verdict, mask: Array | None = None) -> Array:
    """The picture at a size to look at, with `mask` (of any size) outlined, under a banner with the verdict."""
    longest = max(picture.size)
    shrink = longest / _SHORTEST if longest < _SHORTEST else picture.shrink_to(_LONGEST)
    canvas = picture.read(shrink).copy()
    colour = _COLOURS[verdict.outcome]
    if mask is not None:
        canvas = outlined(canvas, mask, colour)

    banner = np.full((34 if verdict.reason is None else 56, max(canvas.shape[1], _SHORTEST), 3), colour, np.uint8)
    write_text(banner, f"{verdict.outcome.upper()}  {verdict.label} {verdict.confidence:.0%}", (8, 24), 0.7)
    write_text(banner, verdict.reason or "", (8, 47), 0.5)
    margin = banner.shape[1] - canvas.shape[1]
    return np.vstack([banner, np.pad(canvas, ((0, 0), (margin // 2, margin - margin // 2), (0, 0)))])


def outlined(bgr: Array, mask: Array, colour: tuple[int, int, int]) -> Array:
    inside = cv2.resize(mask * np.uint8(255), bgr.shape[1::-1]) > 127
    outlines, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    edged = cv2.drawContours(bgr.copy(), outlines, -1, _WHITE, 3)
    return cv2.drawContours(edged, outlines, -1, colour, 2)


def write_text(canvas: Array, text: str, at: tuple[int, int], scale: float) -> None:
    # OpenCV 4's fonts have ASCII alone, so letters lose their accents.
    plain = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    cv2.putText(canvas, plain, at, _FONT, scale, _WHITE, 1, cv2.LINE_AA)
