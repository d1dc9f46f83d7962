"""From a map of how suspect each cell is to outlined, measured defects."""

from typing import NamedTuple

import cv2
import numpy as np
from msgspec import UNSET

from edge.arrays import Array
from edge.kernels.cells import CELL
from edge.messages import Defect
from edge.vision.framed import Framed, box_around

MOST_REGIONS = 200  # of one frame, the most suspect first


class Region(NamedTuple):
    window: tuple[slice, slice]  # in cells
    cells: Array  # bool, of the window's shape
    peak: float


def suspect_regions(suspicion: Array, low: float, high: float) -> list[Region]:
    """The connected cells above `low`, where one of them is above `high`."""
    found = []
    for outline in cv2.findContours((suspicion > low).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        window = np.s_[y : y + height, x : x + width]
        if suspicion[window].max() > high:
            cells = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], (1,), offset=(-x, -y)).view(bool)
            found.append(Region(window, cells, float(suspicion[window][cells].max())))
    return sorted((region for region in found if region.peak > high), key=lambda region: -region.peak)[:MOST_REGIONS]


def defect_at(region: Region, suspicion: Array, level: float, framed: Framed, label: str, confidence: float) -> Defect:
    """Outlined where `suspicion` falls to `level`, which is under the region's peak, and measured in the input."""
    rows, columns = region.window
    # A cell of margin lets the outline run between cells, except at the frame's rim, where it stays on the rim.
    top, left = max(rows.start - 1, 0), max(columns.start - 1, 0)
    near = suspicion[top : rows.stop + 1, left : columns.stop + 1]
    own = np.zeros(near.shape, bool)
    own[rows.start - top :, columns.start - left :][: len(region.cells), : region.cells.shape[1]] = region.cells
    fine = cv2.resize(np.where(own, near, np.minimum(near, 0.99 * level)).astype(np.float32), None, fx=CELL, fy=CELL)
    inside = (fine >= min(level, fine.max())).view(np.uint8)
    # Grown by a pixel down and right, its pixels' numbers are those of the lines around the pixels inside.
    lines = cv2.dilate(np.pad(inside, ((0, 1), (0, 1))), np.ones((2, 2), np.uint8), anchor=(1, 1))
    pieces, _ = cv2.findContours(lines, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(CELL * left, CELL * top))
    corners = cv2.approxPolyDP(pieces[0], 0.7, True) if len(pieces) == 1 else cv2.convexHull(np.vstack(pieces))
    outline = framed.to_input(corners[:, 0])
    length = float(max(cv2.minAreaRect(outline)[1]))
    area = cv2.countNonZero(inside) * framed.shrink**2
    mm = framed.mm_per_pixel
    return Defect(
        label=label,
        confidence=confidence,
        box=box_around(outline),
        outline=[(x, y) for x, y in outline.tolist()],
        length_px=round(length, 1),
        area_px=round(area),
        length_mm=round(length * mm, 2) if mm else UNSET,
        area_mm2=round(area * mm**2, 2) if mm else UNSET,
    )
