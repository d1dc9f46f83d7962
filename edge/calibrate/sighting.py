"""Finding the target in a picture, and reading its corners, its paper, its ink and its edges.

Places on the target are in squares. Pixel (0, 0) covers 0 to 1 in the picture, as in a box.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from edge.arrays import Array
from edge.calibrate.target import COLUMNS, ROWS, board

_SEARCH_SIDES = (1400, 2800, 500)  # markers are sought on a copy this long: most, then tiny ones, then blurred ones
_LEAST_MARKERS = 4
_REACH = 2.0  # squares from a known point, within which the pattern is predicted
_DIAGONALS = np.array([[-1, -1], [1, 1], [1, -1], [-1, 1]])
_PAPER_OUT = 0.37  # from a white square's middle: the spots that are furthest from any ink
_SQUARES = np.argwhere(np.ones((COLUMNS, ROWS)))
_IS_BLACK = _SQUARES.sum(axis=1) % 2 == 0


class Sighting(NamedTuple):
    places: Array  # [n, 2]: the inner corners that were found, on the target
    pixels: Array  # [n, 2]: and in the picture
    square_px: float
    paper_pixels: Array  # [m, 2]: spots of bare paper
    paper: Array  # [m, 3]: their BGR
    ink_shares: Array  # each black square's brightness over that of the paper beside it
    edge_widths_px: Array  # of the squares' edges: the step from ink to paper over its steepest slope


def find_markers(grey: Array) -> tuple[Array, Array] | None:
    """The markers' corners on the target and in the picture, [n, 2] each."""
    pattern, settings = board(), cv2.aruco.DetectorParameters()
    settings.minMarkerPerimeterRate = 0.02
    settings.minMarkerDistanceRate = 0.02  # or a marker is taken for the square around it
    detector = cv2.aruco.ArucoDetector(pattern.getDictionary(), settings)
    known = np.array(pattern.getObjPoints())[..., :2]
    for scale in dict.fromkeys(min(1, side / max(grey.shape)) for side in _SEARCH_SIDES):
        if min(grey.shape) * scale < 32:
            continue
        corners, ids, _ = detector.detectMarkers(
            cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        )
        if ids is None or (ours := ids.ravel() < len(known)).sum() < _LEAST_MARKERS:
            continue
        places, pixels = known[ids.ravel()[ours].astype(int)], (np.reshape(corners, (-1, 4, 2))[ours] + 0.5) / scale
        # A misread marker lies squares away from where the others put it; distortion moves none so far.
        side_px = np.median(np.linalg.norm(pixels[:, 0] - pixels[:, 1], axis=1))
        plane, agrees = cv2.findHomography(places.reshape(-1, 2), pixels.reshape(-1, 2), cv2.RANSAC, 2 * side_px)
        if plane is None or np.linalg.det(plane) * (plane[2] @ (*places[0, 0], 1)) <= 0:
            continue  # mirrored: the markers that are symmetric can still be read
        least = max(_LEAST_MARKERS, 0.7 * len(places))
        if (kept := agrees.reshape(-1, 4).all(axis=1)).sum() >= least:
            return places[kept].reshape(-1, 2), pixels[kept].reshape(-1, 2)
    return None


def sight(bgr: Array) -> Sighting | None:
    """None where too little of the target can be made out."""
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    if (markers := find_markers(grey)) is None:
        return None
    places, pixels, square_px = _corners(grey, *markers)
    for _ in range(3):  # outwards from what is known, to where markers are cut off, dim or blurred
        if len(places) < 9 or np.ptp(places, axis=0).min() < 2:
            return None
        if len((more := _corners(grey, places, pixels))[0]) <= len(places):
            break
        places, pixels, square_px = more
    spots = _predicted(places, pixels, _SQUARES[~_IS_BLACK] + 0.5, _DIAGONALS * _PAPER_OUT).reshape(-1, 2)
    spots = spots[_inside(grey, spots[:, None], 0.02 * square_px + 1)]
    paper = _means(bgr, spots, 0.02 * square_px)
    return Sighting(places, pixels, square_px, spots, paper, *_ink_and_edges(grey, places, pixels, square_px))


def _corners(grey: Array, known_places: Array, known_pixels: Array) -> tuple[Array, Array, float]:
    places = _SQUARES[_SQUARES.min(axis=1) > 0]
    around = _predicted(known_places, known_pixels, places, np.vstack([[0, 0], 0.11 * _DIAGONALS]))
    square_px = float(np.nanmedian(np.linalg.norm(around[:, 1] - around[:, 3], axis=1))) / 0.22
    reach_px = max(2, round(0.16 * square_px))  # short of the markers
    inside = _inside(grey, around[:, :1], reach_px + 3)
    places, around = places[inside], around[inside]
    if not len(places):
        return places, places, square_px
    until = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 40, 0.002)
    smooth = cv2.GaussianBlur(grey, (0, 0), min(max(square_px / 80, 0.7), 3))
    guesses = (around[:, :1] - 0.5).astype(np.float32)
    pixels = cv2.cornerSubPix(smooth, guesses.copy(), (reach_px, reach_px), (-1, -1), until).reshape(-1, 2) + 0.5
    # A true corner has ink on one diagonal and paper on the other; one under a finger or a weight has not.
    levels = _at(smooth, around[:, 1:] + (pixels - around[:, 0])[:, None])
    levels = np.where(places.sum(axis=1, keepdims=True) % 2, levels[:, ::-1], levels)
    step = levels[:, 2:].min(axis=1) - levels[:, :2].max(axis=1)
    true = (step > 0.6 * np.ptp(levels, axis=1)) & (step > 0.15 * levels.max(axis=1))
    true &= (pixels != guesses[:, 0] + 0.5).any(axis=1)  # OpenCV gives the guess back when it fails
    return places[true].astype(float), pixels[true].astype(float), square_px


def _ink_and_edges(grey: Array, places: Array, pixels: Array, square_px: float) -> tuple[Array, Array]:
    steps = max(6, round(0.4 * square_px))  # about half a pixel each
    across, along = np.meshgrid(np.linspace(0.4, 0.6, steps + 1), np.linspace(-0.1, 0.1, 9))
    right = np.stack([across, along], axis=2).reshape(-1, 2)
    offsets = np.vstack([np.array([[0, 0], [0.63, 0.37], [0.37, 0.63]]), right, right[:, ::-1]])
    black = _SQUARES[_IS_BLACK & (_SQUARES < (COLUMNS - 1, ROWS - 1)).all(axis=1)]
    points = _predicted(places, pixels, black + 0.5, offsets)
    points = points[_inside(grey, points, 2)]
    ink, *beside = (_means(grey, points[:, spot], 0.02 * square_px)[:, 0] for spot in range(3))
    paper = np.maximum(np.mean(beside, axis=0), 1)
    profiles = _at(grey, points[:, 3:]).reshape(len(points), 2, 9, steps + 1).mean(axis=2)
    slopes = (profiles[..., 2:] - profiles[..., :-2]).max(axis=2) / (0.4 * square_px / steps)
    widths = (paper - ink)[:, None] / np.maximum(slopes, 1e-3)
    return ink / paper, widths.max(axis=1)  # the worse direction, since a smear has only one


def _predicted(places: Array, pixels: Array, middles: Array, offsets: Array) -> Array:
    """[middles, offsets, 2] pixels, each middle's by the known points nearest to it. NaN where none is near."""
    predicted = np.full((len(middles), len(offsets), 2), np.nan)
    for row, middle in zip(predicted, middles, strict=True):
        distances = np.linalg.norm(places - middle, axis=1)
        nearest = np.argsort(distances)[:16]
        if distances.min() <= _REACH and (plane := cv2.findHomography(places[nearest], pixels[nearest])[0]) is not None:
            row[:] = cv2.perspectiveTransform((middle + offsets)[None].astype(float), plane)[0]
    return predicted


def _inside(grey: Array, points: Array, margin_px: float) -> Array:
    """For [n, m, 2] points: whether all m lie in the picture."""
    return ((points >= margin_px) & (points <= np.array(grey.shape[::-1]) - margin_px)).all(axis=(1, 2))


def _at(grey: Array, points: Array) -> Array:
    return map_coordinates(grey, [points[..., 1] - 0.5, points[..., 0] - 0.5], np.float32, order=1, mode="nearest")


def _means(image: Array, points: Array, reach_px: float) -> Array:
    """[n, channels]: the mean of a small patch around each point."""
    side = max(1, round(2 * reach_px))
    patches = [cv2.getRectSubPix(image, (side, side), (x - 0.5, y - 0.5), patchType=cv2.CV_32F) for x, y in points]
    return np.reshape(patches, (len(points), side * side, 3 if image.ndim == 3 else 1)).mean(axis=1)
