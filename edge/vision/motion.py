"""How far the load of a belt has slid between two pictures."""

from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array

REACH = 0.7  # of the picture's length: with less overlap, a match is chance
NEAR_PX = 2
_LEAST_ENERGY = 60.0  # about that of one faint edge
_LEAST_LIKENESS = 0.35
_LEAST_STANDING = 0.75  # higher, as whatever is fixed in the picture also matches there
_SLOPE = np.array([-1, -1, 0, 1, 1], np.float32) / 2
_SMOOTH = np.array([1, 2, 1], np.float32) / 4
_LIGHT_SLOPE = 2.0
_NOISE = 0.12
_SAME = 0.97
_EXPECTED_BONUS = 0.12  # settles the choice among evenly spaced parts


class Slide(NamedTuple):
    px: float
    likeness: float


def ripples(grey: Array, where: Array, axis: int) -> Array:
    """What changes along x (0) or y (1) within a mask, with that axis last. Straight grain says nothing of motion."""
    along, where = (grey, where) if axis == 0 else (cv2.transpose(grey), cv2.transpose(where))
    slopes: Array = cv2.sepFilter2D(along, cv2.CV_32F, _SLOPE, _SMOOTH, borderType=cv2.BORDER_REPLICATE)
    # Uneven light makes slow slopes, which stay where they are.
    slopes -= cv2.blur(np.clip(slopes, -_LIGHT_SLOPE, _LIGHT_SLOPE), (31, 1))
    # Compressed, so that grain still counts beside an edge.
    strength = np.sqrt(np.maximum(np.abs(slopes) - _NOISE, 0))
    return np.copysign(strength, slopes) * where


def has_marks(ripple: Array) -> bool:
    return cv2.norm(ripple, cv2.NORM_L2SQR) > _LEAST_ENERGY


def slide(before: Array, after: Array, expected_px: float | None, within: tuple[float, float]) -> Slide | None:
    """The shift, in the range `within`, that lays `before` on `after`; None if none does."""
    best = _best(before, after, expected_px, within)
    if best and abs(best.px) < NEAR_PX and best.likeness < _SAME:
        # Dirt on the lens matches itself best. What has changed may still have moved.
        change, strength = (
            cv2.blur(plane, (5, 5)) for plane in (np.abs(after - before), np.abs(after) + np.abs(before))
        )
        changed = change > 0.4 * strength
        moved = _best(before * changed, after * changed, expected_px, within)
        if moved and abs(moved.px) >= NEAR_PX and moved.likeness > 0.6:
            return moved
        if best.likeness < _LEAST_STANDING:
            return _best(before, after, expected_px, within, NEAR_PX + 2)
    return best


def _best(
    before: Array, after: Array, expected_px: float | None, within: tuple[float, float], least_px: int = 0
) -> Slide | None:
    length = before.shape[1]
    shifts = np.arange(round(within[0] * length) - 1, round(within[1] * length) + 2)
    rows = before.any(axis=1) & after.any(axis=1)
    if not rows.any():
        return None
    padding = cv2.getOptimalDFTSize(length + int(np.abs(shifts).max())) - length
    first, second = (
        cv2.dft(cv2.copyMakeBorder(ripple[rows], 0, 0, 0, padding, cv2.BORDER_CONSTANT), flags=cv2.DFT_ROWS)
        for ripple in (before, after)
    )
    spectrum = cv2.mulSpectrums(second, first, cv2.DFT_ROWS, conjB=True).sum(axis=0, keepdims=True)
    products = cv2.idft(spectrum, flags=cv2.DFT_ROWS | cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)[0][shifts]

    energies = np.sqrt(_energy_in_overlap(before, shifts) * _energy_in_overlap(after, -shifts))
    likeness = products / np.maximum(energies, _LEAST_ENERGY)
    merit = likeness * (energies / max(energies.max(), 1)) ** 0.15
    if expected_px is not None:
        merit += _EXPECTED_BONUS * np.exp(-(((shifts - expected_px) / (3 + 0.2 * abs(expected_px))) ** 2))
    merit[np.abs(shifts) < least_px] = -1
    at = 1 + int(merit[1:-1].argmax())
    left, peak, right = likeness[at - 1 : at + 2].tolist()
    if peak < max(_LEAST_LIKENESS, 0.97 * left, 0.97 * right):
        return None
    fraction = (right - left) / max(2 * (2 * peak - left - right), 1e-6)
    return Slide(int(shifts[at]) + min(max(fraction, -1), 1), peak)


def _energy_in_overlap(ripple: Array, shifts: Array) -> Array:
    """Of the columns that each shift leaves in the picture."""
    sums = np.concatenate([[0], np.einsum("yx,yx->x", ripple, ripple).cumsum(dtype=np.float64)])
    length = ripple.shape[1]
    return sums[np.clip(length - shifts, 0, length)] - sums[np.clip(-shifts, 0, length)]
