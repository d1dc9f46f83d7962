"""Finding copies of one picture: exact, saved again, resized, flipped or turned by quarters."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array

_SIDE = 32
_FREQUENCIES = 5  # on each axis of the search key
_CANDIDATES = 6
# In grey levels, what saving again may change: a key, the mean colour, and one cell of a flat stretch.
_KEY_TOLERANCE, _COLOUR_TOLERANCE, _CELL_TOLERANCE = 2.0, 3.0, 5.0
_SAME_DETAIL = 0.7


class Signature(NamedTuple):
    grey: Array  # float32 [_SIDE, _SIDE]
    colour: Array
    slenderness: float


def signature(bgr: Array) -> Signature:
    height, width = bgr.shape[:2]
    grey: Array = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY).astype(np.float32)
    if min(height, width) < _SIDE:  # INTER_AREA enlarges lopsidedly, and a flip would show
        grey = cv2.resize(grey, (max(width, _SIDE), max(height, _SIDE)))
    grey = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return Signature(grey, np.array(cv2.mean(bgr)[:3]), max(height, width) / min(height, width))


def copy_groups(signatures: Sequence[Signature]) -> Array:
    """For each picture, the index of the first one that it is a copy of, or its own."""
    from scipy.spatial import KDTree

    # Exact copies are searched once, or they would crowd out each other's candidates.
    seen: dict[bytes, int] = {}
    parents = [seen.setdefault(each.grey.tobytes() + each.colour.tobytes(), at) for at, each in enumerate(signatures)]
    distinct = list(seen.values())

    def root(index: int) -> int:
        while parents[index] != index:
            index = parents[index]
        return index

    keys = np.array([_key(signatures[index]) for index in distinct])
    _, candidates = KDTree(keys).query(keys, 1 + _CANDIDATES, eps=1, distance_upper_bound=2 * _KEY_TOLERANCE)
    pairs = {(min(at, other), max(at, other)) for at, row in enumerate(candidates.tolist()) for other in row}
    for one, other in sorted((distinct[one], distinct[other]) for one, other in pairs if other < len(distinct)):
        first, last = sorted((root(one), root(other)))
        if first != last and _are_copies(signatures[one], signatures[other]):
            parents[last] = first
    return np.array([root(index) for index in range(len(signatures))])


def _key(picture: Signature) -> Array:
    """A few numbers that no flip or quarter turn changes: those only swap cosines, or their signs."""
    strengths = np.abs(cv2.dct(picture.grey)[:_FREQUENCIES, :_FREQUENCIES]) / _SIDE
    return ((strengths + strengths.T) / 2)[np.tri(_FREQUENCIES, dtype=bool)]


def _are_copies(one: Signature, other: Signature) -> bool:
    if (
        abs(one.slenderness / other.slenderness - 1) > 0.1
        or np.abs(one.colour - other.colour).max() > _COLOUR_TOLERANCE
    ):
        return False
    sides = (other.grey, other.grey.T)
    poses = np.array([side[::down, ::across] for side in sides for down in (1, -1) for across in (1, -1)])
    differences = np.abs(poses - one.grey)
    best = differences.sum(axis=(1, 2)).argmin()
    # Resizing moves edges a little. Anywhere else a difference is another part, however small on its backdrop.
    edges = cv2.morphologyEx(one.grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    if (differences[best] > _CELL_TOLERANCE + 0.25 * edges).any():
        return False
    detail, other_detail = _detail(one.grey), _detail(poses[best])
    return bool(detail @ other_detail > _SAME_DETAIL * np.linalg.norm(detail) * np.linalg.norm(other_detail))


def _detail(grey: Array) -> Array:
    """Fine detail, with the faint counting as much as the strong: it alone tells two plain surfaces apart."""
    detail = (grey - cv2.blur(grey, (3, 3))).ravel()
    return detail / (np.abs(detail) + 0.5)
