"""One verdict for a board that is longer than the picture, from the verdicts on overlapping views of it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from msgspec import UNSET, structs

from edge.messages import CLEAR, Box, Defect, Verdict
from edge.vision.framed import box_around

_CONFIRMED = 0.4  # the mean confidence over the views that showed the spot, of which those that found nothing give 0
_SEAM = 0.02  # of the board's length; so much may lie outside every view, since boxes are not exact


class _Sighting(NamedTuple):
    view: int
    defect: Defect


def merged(views: Sequence[Verdict], board: Box, passing: Collection[str]) -> Verdict:
    """The views' boxes and defects are in the board's coordinates."""
    judged = [view for view in views if view.outcome in ("pass", "reject") and view.box]
    if not _covered(board, [view.box for view in judged if view.box]):
        doubted = max(views, key=lambda view: (view.outcome == "error", view.outcome == "unsure"))
        if doubted.outcome not in ("error", "unsure"):
            doubted = structs.replace(doubted, outcome="unsure", reason="a stretch of the part was in no picture")
        return structs.replace(doubted, box=board)

    sightings = [_Sighting(index, defect) for index, view in enumerate(judged) for defect in view.defects]
    defects = _joined([each.defect for each in sightings if _is_confirmed(each, sightings, judged)])
    defects = worst_first(defects, passing)
    worst = structs.replace(max(judged, key=lambda view: view.score), box=board, defects=defects)
    # A view can be rejected whole, for its class, with no defect to confirm.
    if whole := [view for view in judged if view.outcome == "reject" and not view.defects]:
        return structs.replace(max(whole, key=lambda view: view.score), box=board, defects=defects)
    if not sightings:
        return worst
    failing = [defect for defect in defects if defect.label not in passing]
    score = worst.score if failing else max((view.score for view in judged if view.outcome == "pass"), default=0)
    return structs.replace(
        worst,
        outcome="reject" if failing else "pass",
        reason=found(failing) if failing else None,
        label=defects[0].label if defects else CLEAR,
        confidence=defects[0].confidence if defects else 1 - max(each.defect.confidence for each in sightings) / 2,
        score=score,
    )


def shifted(verdict: Verdict, right: int, down: int) -> Verdict:
    """In the coordinates of a picture in which the judged one lay at (`right`, `down`)."""
    defects = [
        structs.replace(
            defect, box=moved(defect.box, right, down), outline=[(x + right, y + down) for x, y in defect.outline]
        )
        for defect in verdict.defects
    ]
    return structs.replace(verdict, box=verdict.box and moved(verdict.box, right, down), defects=defects)


def moved(box: Box, right: int, down: int) -> Box:
    return box[0] + right, box[1] + down, box[2], box[3]


def box_of_all(boxes: Sequence[Box]) -> Box:
    return box_around(np.array([corner for x, y, w, h in boxes for corner in ((x, y), (x + w, y + h))]))


def worst_first(defects: Sequence[Defect], passing: Collection[str]) -> list[Defect]:
    """Those that do not pass come first, and of them the largest that is surely there."""
    return sorted(defects, key=lambda defect: (defect.label in passing, -_weight(defect)))


def _weight(defect: Defect) -> float:
    return defect.confidence * (defect.area_px or 1)


def found(defects: Sequence[Defect]) -> str:
    labels = [defect.label for defect in defects]
    return "found " + ", ".join(f"{labels.count(label)} {label}" for label in dict.fromkeys(labels))


def _covered(board: Box, boxes: Sequence[Box]) -> bool:
    axis = int(board[3] > board[2])
    reached, seam = board[axis], _SEAM * board[2 + axis]
    for box in sorted(boxes, key=lambda box: box[axis]):
        if box[axis] <= reached + seam:
            reached = max(reached, box[axis] + box[2 + axis])
    return bool(boxes) and reached + seam >= board[axis] + board[2 + axis]


def _is_confirmed(sighting: _Sighting, sightings: Sequence[_Sighting], views: Sequence[Verdict]) -> bool:
    own = sighting.defect.box
    # Only a view that had all of the spot in sight can speak against it.
    confidences = {index: 0.0 for index, view in enumerate(views) if view.box and _inside(own, view.box)}
    for other in sightings:
        if _touch(own, other.defect.box):
            confidences[other.view] = max(confidences.get(other.view, 0), other.defect.confidence)
    return all(confidences.values()) or sum(confidences.values()) >= _CONFIRMED * len(confidences)


def _joined(defects: Sequence[Defect]) -> list[Defect]:
    groups: list[list[Defect]] = []
    for defect in defects:
        same = [group for group in groups if any(_are_one(defect, other) for other in group)]
        groups = [group for group in groups if group not in same] + [
            [defect, *(each for group in same for each in group)]
        ]
    return [_as_one(group) for group in groups]


def _are_one(first: Defect, second: Defect) -> bool:
    """Pieces of one long defect share a name; one small defect may get two names, but then has one box."""
    alike = _overlap(first.box, second.box) > 0.5 * max(each.box[2] * each.box[3] for each in (first, second))
    return alike or (first.label == second.label and _touch(first.box, second.box))


def _as_one(group: Sequence[Defect]) -> Defect:
    best = max(group, key=_weight)
    corners = cv2.convexHull(np.array([corner for defect in group for corner in defect.outline], np.int32))[:, 0]
    growth = max(cv2.minAreaRect(corners)[1]) / (best.length_px or 1)
    if growth < 1.25:  # the best view had all of it
        return best
    x, y, width, height = cv2.boundingRect(corners)
    sizes = {name: getattr(best, name) for name in ("length_px", "area_px", "length_mm", "area_mm2")}
    return structs.replace(
        best,
        box=(x, y, width - 1, height - 1),
        outline=[(x, y) for x, y in corners.tolist()],
        **{name: type(size)(round(size * growth, 2)) for name, size in sizes.items() if size is not UNSET},
    )


def _overlap(first: Box, second: Box) -> int:
    across, down = (
        min(first[at] + first[at + 2], second[at] + second[at + 2]) - max(first[at], second[at]) for at in (0, 1)
    )
    return max(across, 0) * max(down, 0)


def _touch(first: Box, second: Box) -> bool:
    return _overlap(first, second) > 0


def _inside(inner: Box, outer: Box) -> bool:
    return _overlap(inner, outer) >= 0.9 * inner[2] * inner[3]
