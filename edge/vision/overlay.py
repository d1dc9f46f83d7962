"""A verdict drawn on its picture."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from edge.arrays import Array
from edge.messages import Box, Defect, Verdict
from edge.picture import Picture

Heat = Callable[[tuple[int, int]], Array]  # for a width and a height, a float32 map from 0 to 1
_LONGEST, _SHORTEST = 1600, 480
_COLOURS = {"pass": (60, 140, 20), "reject": (40, 40, 200), "unsure": (0, 125, 200), "error": (90, 90, 90)}
_WHITE = (255, 255, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def overlay(picture: Picture, verdict: Verdict, mask: Array | None = None, heat: Heat | None = None) -> Array:
    """The picture at a size to look at, under a banner with the verdict.

    Its defects are outlined and named, as is `mask` (of any size), and it is tinted by `heat`.
    """
    canvas, shrink = _canvas(picture)
    colour = _COLOURS[verdict.outcome]
    if mask is not None:
        canvas = outlined(canvas, mask, colour)
    if heat is not None:
        shares = heat((canvas.shape[1], canvas.shape[0])).clip(0, 1)
        tint = cv2.applyColorMap((255 * shares).astype(np.uint8), cv2.COLORMAP_TURBO)
        canvas = cv2.blendLinear(tint, canvas, 0.6 * shares, 1 - 0.6 * shares)
    for defect in verdict.defects:
        _draw_defect(canvas, defect, shrink)
    grade = f" {verdict.grade}" if verdict.outcome == "pass" and verdict.grade else ""
    title = f"{verdict.outcome.upper()}{grade}  {verdict.label} {verdict.confidence:.0%}"
    return _under_banner(canvas, title, verdict.reason, colour)


def overlay_parts(picture: Picture, verdicts: Sequence[Verdict]) -> Array:
    """A picture of several parts, each boxed in its outcome's colour and numbered, under a banner with the counts."""
    canvas, shrink = _canvas(picture)
    for number, verdict in enumerate(verdicts, 1):
        for defect in verdict.defects:
            _draw_defect(canvas, defect, shrink)
        if verdict.box:
            x, y, width, height = (round(value / shrink) for value in verdict.box)
            cv2.rectangle(canvas, (x - 2, y - 2), (x + width + 1, y + height + 1), _COLOURS[verdict.outcome], 2)
            word = {"pass": verdict.grade, "reject": verdict.label}.get(verdict.outcome, verdict.outcome)
            _draw_tag(canvas, f"{number} {word or ''}".strip(), verdict.box, shrink, _COLOURS[verdict.outcome])
    counts = Counter(verdict.outcome for verdict in verdicts if verdict.box)
    title = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
    return _under_banner(canvas, title or "no part was found", None, _COLOURS["error"])


def _canvas(picture: Picture) -> tuple[Array, float]:
    longest = max(picture.size)
    shrink = longest / _SHORTEST if longest < _SHORTEST else picture.shrink_to(_LONGEST)
    return picture.read(shrink).copy(), shrink


def _under_banner(canvas: Array, title: str, reason: str | None, colour: tuple[int, int, int]) -> Array:
    banner = np.full((34 if reason is None else 56, max(canvas.shape[1], _SHORTEST), 3), colour, np.uint8)
    write_text(banner, title, (8, 24), 0.7)
    write_text(banner, reason or "", (8, 47), 0.5)
    margin = banner.shape[1] - canvas.shape[1]
    return np.vstack([banner, np.pad(canvas, ((0, 0), (margin // 2, margin - margin // 2), (0, 0)))])


def _draw_defect(canvas: Array, defect: Defect, shrink: float) -> None:
    corners = [np.rint(np.divide(defect.outline, shrink)).astype(np.int32)]
    for colour, thickness in ((_WHITE, 3), (_COLOURS["reject"], 1)):
        cv2.polylines(canvas, corners, True, colour, thickness, cv2.LINE_AA)
    _draw_tag(canvas, f"{defect.label} {defect.confidence:.0%}", defect.box, shrink, _COLOURS["reject"])


def _draw_tag(canvas: Array, text: str, box: Box, shrink: float, colour: tuple[int, int, int]) -> None:
    width = cv2.getTextSize(text, _FONT, 0.45, 1)[0][0] + 6
    x, y, _, height = (round(value / shrink) for value in box)
    x, y = max(0, min(x, canvas.shape[1] - width)), y - 20 if y >= 20 else min(y + height + 3, len(canvas) - 17)
    cv2.rectangle(canvas, (x, y), (x + width, y + 17), colour, -1)
    write_text(canvas, text, (x + 3, y + 13), 0.45)


def outlined(bgr: Array, mask: Array, colour: tuple[int, int, int]) -> Array:
    inside = cv2.resize(mask * np.uint8(255), bgr.shape[1::-1]) > 127
    outlines, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    edged = cv2.drawContours(bgr.copy(), outlines, -1, _WHITE, 3)
    return cv2.drawContours(edged, outlines, -1, colour, 2)


def write_text(canvas: Array, text: str, at: tuple[int, int], scale: float) -> None:
    # OpenCV 4's fonts have ASCII alone, so letters lose their accents.
    plain = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    cv2.putText(canvas, plain, at, _FONT, scale, _WHITE, 1, cv2.LINE_AA)
