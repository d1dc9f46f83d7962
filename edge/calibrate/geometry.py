"""Fitting the lens and the tilt to the target's corners. Every placement lies in the same plane."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from msgspec.structs import replace
from scipy.optimize import least_squares

from edge.arrays import Array
from edge.calibrate.sighting import Sighting
from edge.vision.profile import Lens, grid_over

# How far the centre (in radii), the radial terms and the tangential ones are expected from 0. This decides only
# what the corners leave open, such as the centre of a lens that has no distortion.
_USUAL = np.array([0.03, 0.03, 1.0, 0.1, 0.02, 0.005, 0.005])
_CORNER_NOISE_PX = 0.1
_ALIKE = 4  # the root of the number of corners that err together
_SPAN = 4  # squares: the lengths that are checked


def fit_lens(size: tuple[int, int], sightings: Sequence[Sighting], square_mm: tuple[float, float]) -> Lens:
    middle, radius_px = np.array(size) / 2, float(np.hypot(*size)) / 2
    sightings = sorted(sightings, key=lambda each: -len(each.places))
    pixels, places = np.vstack([each.pixels for each in sightings]), [each.places * square_mm for each in sightings]
    ends = np.cumsum([len(each) for each in places])[:-1]
    px_per_mm = sightings[0].square_px / square_mm[0]

    def lens_of(numbers: Array) -> Lens:
        x, y, a, b, c, p, q = map(float, numbers[:7])
        centre = (middle[0].item() + x * radius_px, middle[1].item() + y * radius_px)
        plane = _rows(np.append(numbers[7:], 1).reshape(3, 3))
        return Lens(centre_px=centre, radius_px=radius_px, radial=(a, b, c), tangential=(p, q), plane=plane)

    def misses(numbers: Array, stiffness: Array) -> Array:
        first, *others = np.split(lens_of(numbers).to_mm(pixels), ends)
        apart = [first - places[0], *map(_after_laying_on, others, places[1:])]
        return np.append(np.vstack(apart).ravel() * px_per_mm, numbers[:7] * stiffness)

    plane = cv2.findHomography((sightings[0].pixels - middle) / radius_px, places[0])[0]
    start = np.append(np.zeros(7), plane.ravel()[:8])
    first = least_squares(misses, start, x_scale="jac", max_nfev=40, args=(_CORNER_NOISE_PX / _USUAL,))
    # A wavy sheet moves whole groups of corners, which then count for little: or it would pass for an odd lens.
    noise_px = max(_CORNER_NOISE_PX, _ALIKE * float(np.std(first.fun[:-7])))
    usual = _USUAL.copy()
    usual[3:5] *= min(1, 0.15 + 15 * abs(first.x[2]))  # a lens that hardly bends has small higher terms too
    numbers = least_squares(misses, first.x, x_scale="jac", max_nfev=40, args=(noise_px / usual,)).x
    return _upright(lens_of(numbers), middle)


def length_error(lens: Lens, sighting: Sighting, square_mm: tuple[float, float]) -> float:
    """The share by which lengths of about four squares are wrong, the worst fiftieth aside."""
    measured, true = (
        np.linalg.norm(points[:, None] - points, axis=2)
        for points in (lens.to_mm(sighting.pixels), sighting.places * square_mm)
    )
    span_mm = min(_SPAN * max(square_mm), 0.8 * true.max())
    checked = (true >= 0.99 * span_mm) & (true <= 1.3 * span_mm)
    return float(np.quantile(np.abs(measured[checked] / true[checked] - 1), 0.98))


def distortion(lens: Lens, size: tuple[int, int]) -> float:
    """The share by which the lens moves the picture's corners outwards: negative for a barrel."""
    corners = grid_over(size, 2)
    seen, true = np.hypot(*(corners - lens.centre_px).T) / lens.radius_px, np.hypot(*lens.straightened(corners).T)
    return float((seen / true).mean() - 1)


def _after_laying_on(measured: Array, true: Array) -> Array:
    """What still parts two sets of points when one is shifted and turned onto the other."""
    ours, theirs = ((points - points.mean(axis=0)) @ (1, 1j) for points in (measured, true))
    apart = ours - theirs * np.exp(1j * np.angle(np.vdot(theirs, ours)))
    return np.stack([apart.real, apart.imag], axis=1)


def _upright(lens: Lens, middle: Array) -> Lens:
    """With its mm counted from the picture's middle and along its axes, however the target lay."""
    origin, right, below = lens.to_mm(middle + np.array([[0, 0], [1, 0], [0, 1]]))
    left_turn, _, right_turn = np.linalg.svd(np.array([right - origin, below - origin]))
    turn = left_turn @ right_turn
    move = np.vstack([np.column_stack([turn, -turn @ origin]), [0, 0, 1]])
    return replace(lens, plane=_rows(move @ lens.plane))


def _rows(matrix: Array) -> Any:
    return tuple(map(tuple, matrix.tolist()))
