"""Parts that touch are cut apart at the necks between them."""

from itertools import combinations

import cv2
import numpy as np

from edge.arrays import Array

_CONVEX = 0.955  # solidity, above which no neck is looked for
_LEAST_NOTCH_PX = 1.0
_LEAST_DEPTH = 0.13  # of the neck's width, for each of its two notches
_LEAST_DEPTHS = 0.4  # and for both together
_LEAST_SHARPNESS = 0.7  # of both together; a shadow or a taper makes blunter ones
_LEAST_SHARE = 0.22  # of the neighbour's area; less is a bolt's head or a stalk
_LEAST_SOLIDITY = 0.86  # of each of two pieces: a ragged outline has necks by chance
_MOST_NOTCHES = 8
_MOST_CUTS = 12  # in depth


def cut_apart(outline: Array, least_area: float, cuts_left: int = _MOST_CUTS) -> list[Array]:
    """The outlines of the parts within an outline that has a point for each pixel."""
    if cuts_left == 0 or solidity(outline) > _CONVEX:
        return [outline]
    for first, second in _necks(outline)[:3]:
        halves = [outline[first : second + 1], np.vstack([outline[second:], outline[: first + 1]])]
        areas = [cv2.contourArea(half, oriented=True) for half in halves]
        if areas[0] * areas[1] <= 0 or min(map(abs, areas)) < least_area:  # unlike signs: the cut runs outside
            continue
        if np.square(outline[first] - outline[second]).sum() > min(map(abs, areas)):  # a waist, as a wrapper has
            continue
        pieces = [piece for half in halves for piece in cut_apart(half, least_area, cuts_left - 1)]
        sizes = sorted(cv2.contourArea(piece) for piece in pieces)
        if len(pieces) == 2 and min(map(solidity, pieces)) < _LEAST_SOLIDITY:
            continue
        return pieces if sizes[0] >= _LEAST_SHARE * sizes[1] else [outline]
    return [outline]


def solidity(outline: Array) -> float:
    """The share of its convex hull that an outline fills."""
    return cv2.contourArea(outline) / max(cv2.contourArea(cv2.convexHull(outline)), 1)


def _necks(outline: Array) -> list[tuple[int, int]]:
    """Pairs of indices into the outline where two notches face each other, the narrowest first."""
    points = outline[:, 0].astype(np.float32)
    necks = []
    for (first, depth, inward), (second, other_depth, other_inward) in combinations(_notches(outline), 2):
        span = points[second] - points[first]
        width = max(float(np.hypot(*span)), 1)
        facing = width < 3 or min(span @ inward, -span @ other_inward) > 0.3 * width
        if facing and min(depth, other_depth) > _LEAST_DEPTH * width and depth + other_depth > _LEAST_DEPTHS * width:
            reach = max(3, round(0.4 * width))
            if _sharpness(points, first, reach) + _sharpness(points, second, reach) < _LEAST_SHARPNESS:
                continue
            necks.append((width, min(first, second), max(first, second)))
    return [(first, second) for _, first, second in sorted(necks)]


def _sharpness(points: Array, at: int, reach: int) -> float:
    """0 where the outline runs straight through this point, and 1 where it doubles back."""
    arms = points.take([at - reach, at + reach], axis=0, mode="wrap") - points[at]
    return float(np.linalg.norm(arms.sum(axis=0)) / max(np.linalg.norm(arms, axis=1).sum(), 1))


def _notches(outline: Array) -> list[tuple[int, float, Array]]:
    """The index, depth and inward direction of each inner corner."""
    corners = cv2.approxPolyDP(outline, _LEAST_NOTCH_PX, True)
    if len(corners) < 5:
        return []
    points, here = outline[:, 0], corners[:, 0]
    before, after = np.roll(here, 1, axis=0) - here, np.roll(here, -1, axis=0) - here
    turn = np.sign(cv2.contourArea(corners, oriented=True))
    inner = turn * (before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]) > 0
    hull = cv2.convexHull(outline)
    notches = []
    for corner, back, ahead in zip(here[inner], before[inner], after[inner], strict=True):
        outward = back / np.hypot(*back) + ahead / np.hypot(*ahead)
        sharpness = float(np.hypot(*outward))
        depth = cv2.pointPolygonTest(hull, (float(corner[0]), float(corner[1])), True)
        if depth >= _LEAST_NOTCH_PX and sharpness > 0.4:
            notches.append((int(np.abs(points - corner).sum(axis=1).argmin()), depth, -outward / sharpness))
    return sorted(notches, key=lambda notch: -notch[1])[:_MOST_NOTCHES]
