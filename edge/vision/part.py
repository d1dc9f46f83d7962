"""Where a whole part, such as a board, lies in a frame that it may overflow on any side."""

import cv2
import numpy as np

from edge.arrays import Array
from edge.kernels.kmeans import kmeans
from edge.kernels.lab import lab_planes

_DISTINCT = 24.0  # in L*a*b*; two clusters that are nearer are shades of one surface
_FOREIGN = 45.0  # the distance at which a strip of belt that was too thin for a cluster still shows
_SCRAP = 0.1  # of the largest piece's area; less is dirt on the belt
_SQUARE = np.ones((3, 3), np.uint8)


def find_part(small: Array, taught_colour: Array | None = None) -> tuple[Array, Array]:
    """The part's convex hull as a uint8 mask, and its L*a*b*. The hull keeps the defects that reach the part's edge.

    k-means parts it from the belt. Of the two clusters, it is the one nearer to `taught_colour`, or, while teaching,
    the one that keeps away from the frame's rim. Without a belt the mask is the whole frame.
    """
    labels, centres = kmeans(small, 2)
    if taught_colour is None:
        rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
        own = int(rim.mean() < labels.mean())
    else:
        own = int(np.linalg.norm(centres - taught_colour, axis=1).argmin())
    gap = float(np.linalg.norm(centres[0] - centres[1]))
    colour = (centres[own] if gap > _DISTINCT else centres.mean(axis=0)).astype(np.float32)
    offsets = lab_planes(small) - colour[:, None, None]
    reach = 0.62 * gap if gap > _DISTINCT else _FOREIGN
    alike = cv2.morphologyEx(
        (np.einsum("cyx,cyx->yx", offsets, offsets) < reach**2).view(np.uint8), cv2.MORPH_OPEN, _SQUARE
    )

    pieces, _ = cv2.findContours(alike, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not pieces:
        return np.ones_like(alike), colour
    areas = [cv2.contourArea(piece) for piece in pieces]
    # A split from end to end leaves two pieces, and lies inside their common hull.
    corners = np.vstack([piece for piece, area in zip(pieces, areas, strict=True) if area >= _SCRAP * max(areas)])
    return cv2.fillConvexPoly(np.zeros_like(alike), cv2.convexHull(corners), (1,)), colour


def lengthwise(small: Array, part: Array) -> float:
    """Above 0 where the part runs down the picture, below 0 where across; beyond 0.5 there is little doubt.

    A board leaves the frame at its ends, or else is longer than wide, and its grain makes long lines.
    """
    ends, sides = float(part[[0, -1]].mean()), float(part[:, [0, -1]].mean())
    _, _, width, height = cv2.boundingRect(part)
    form = ends - sides if max(ends, sides) > 0.1 else float(np.clip(np.log(height / width), -1, 1))
    green, inside = small[..., 1].astype(np.float32), cv2.erode(part, np.ones((9, 9), np.uint8))
    step, along = np.array([-1, 2, -1], np.float32), np.full(7, 1 / 7, np.float32)
    # Capped, so that one knot does not outvote the grain.
    upright, level = (
        cv2.mean(np.minimum(np.abs(cv2.sepFilter2D(green, -1, *kernels)), 12), inside)[0] + 0.05
        for kernels in ((step, along), (along, step))
    )
    return form + float(np.log(upright / level))
