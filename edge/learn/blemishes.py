"""Made-up blemishes on good parts. They copy no real defect: they show a net what "unlike its surroundings" means."""

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Array
from edge.kernels.cells import CELL

_RADII = (2.5, 25.0)  # working pixels
_LINE_LENGTHS, _LINE_WIDTHS = (25.0, 200.0), (1.0, 5.0)
_LINES, _LIGHTER, _TRANSPLANTED, _DISCOLOURED = 0.4, 0.15, 0.4, 0.3  # shares of the blemishes
_STRENGTHS = (0.25, 1.3)  # in the log of brightness
_TINT = 0.06  # the spread of each channel's log gain
_HUE_SHIFTS = (0.15, 0.5)  # the length of a discolouration's log gains


def blemished(bgr: Array, part: Array, count: int, rng: Generator) -> tuple[Array, Array]:
    """A copy with `count` blemishes on the cells of `part`, and how much of each cell they cover, from 0 to 1."""
    painted, covered = bgr.copy(), np.zeros(bgr.shape[:2], np.float32)
    on_part = cv2.resize(part, bgr.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    places = CELL * np.argwhere(part)
    for centre in rng.choice(places, count):
        shape = _line(rng) if rng.random() < _LINES else _blot(rng)
        corner = centre - np.array(shape.shape) // 2
        (top, left), (cut_top, cut_left) = np.maximum(corner, 0), np.maximum(-corner, 0)
        shape = shape[cut_top:, cut_left:][: len(bgr) - top, : bgr.shape[1] - left]
        window = np.s_[top : top + shape.shape[0], left : left + shape.shape[1]]
        cover = shape * on_part[window]
        surface = painted[window].astype(np.float32)
        filling = _filling(surface, bgr, rng.choice(places), rng)
        painted[window] = (surface + cover[..., None] * (filling - surface)).clip(0, 255)
        np.maximum(covered[window], cover, out=covered[window])
    return painted, cv2.resize(covered, part.shape[::-1], interpolation=cv2.INTER_AREA)


def _blot(rng: Generator) -> Array:
    """A ragged oval, sharp or soft, as a cover from 0 to 1."""
    radius, stretch, angle = _between(_RADII, rng), _between((1, 2), rng), rng.uniform(0, np.pi)
    reach = int(1.5 * radius * stretch) + 2
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    distance = np.hypot(along / stretch, across * stretch**0.5) / radius
    distance *= 1 + rng.uniform(0, 0.2) * _clouds(distance.shape, radius / 1.5, rng).clip(-2, 2)
    return ((1 - distance) / _between((0.1, 0.9), rng) + 0.5).clip(0, 1).astype(np.float32)


def _line(rng: Generator) -> Array:
    """A wandering scratch in any direction."""
    steps = 12
    angles = rng.uniform(0, np.pi) + np.cumsum(rng.normal(0, rng.uniform(0, 0.2), steps))
    course = np.cumsum(np.c_[np.cos(angles), np.sin(angles)], axis=0) * _between(_LINE_LENGTHS, rng) / steps
    course = np.rint(course - course.min(axis=0) + 6).astype(np.int32)
    canvas = np.zeros(course.max(axis=0)[::-1] + 7, np.uint8)
    cv2.polylines(canvas, [course], False, (255,), round(_between(_LINE_WIDTHS, rng)), cv2.LINE_AA)
    return canvas / np.float32(255)


def _filling(surface: Array, bgr: Array, origin: Array, rng: Generator) -> Array:
    """What shows inside a blemish: the surface, or another bit of it turned, in another shade and mottled."""
    if rng.random() < _TRANSPLANTED:
        turn = cv2.getRotationMatrix2D((float(origin[1]), float(origin[0])), rng.uniform(0, 360), rng.uniform(0.7, 2))
        turn[:, 2] += np.array(surface.shape[1::-1]) / 2 - origin[::-1]
        surface = cv2.warpAffine(bgr, turn, surface.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    mottle = rng.uniform(0, 0.4) * _clouds(surface.shape[:2], _between((1.5, 10), rng), rng)
    return surface * np.exp(_log_gains(rng) * (1 + mottle[..., None]))


def _log_gains(rng: Generator) -> Array:
    """For blue, green and red: mostly darker, at times lighter, or another hue at about the same brightness."""
    tint = rng.normal(0, _TINT, 3)
    if rng.random() < _DISCOLOURED:
        hue = tint - tint.mean()
        return _between(_HUE_SHIFTS, rng) * hue / np.linalg.norm(hue) + rng.normal(0, 0.1)
    strength = _between(_STRENGTHS, rng) * (0.5 if rng.random() < _LIGHTER else -1)
    return strength * (1 + rng.normal(0, 0.2, 3)) + tint


def _clouds(shape: tuple[int, ...], grain: float, rng: Generator) -> Array:
    coarse = rng.standard_normal([int(length / grain) + 2 for length in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _between(bounds: tuple[float, float], rng: Generator) -> float:
    """As likely to be twice as large as half as large."""
    return float(np.exp(rng.uniform(*np.log(bounds))))
