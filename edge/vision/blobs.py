"""What lies on the belt in a small picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Array
from edge.messages import Box
from edge.vision.bare_belt import BareBelt
from edge.vision.clumps import cut_apart, solidity

SMALL_SIDE = 640  # parts are found on a picture no longer than this
_LEAST_SIDE_PX = 5  # of that picture
_SCRAP = 0.06  # of the usual part's area
_FAINT = 2.5  # times the least contrast
_CRACK = 0.05  # of the usual part's side: the widest gap that lies within one part
_HALO = 0.4  # of the parts' contrast; less is their shadow or their blur
_CLUMP_AREA = 1.35  # times the usual part's
_CLUMP_DENT = 0.02  # less of its hull filled than the usual part fills
_CROWD = 4  # with fewer parts, no size is usual


@dataclass(frozen=True, eq=False)
class Blob:
    outline: Array
    box: Box
    area: float
    at_rim: bool
    clump: bool
    crumb: bool = False


def find_blobs(contrast: Array, belt: BareBelt, least_side_px: float | None = None) -> list[Blob]:
    """What stands out in a picture of contrast against the belt."""
    least_area = _LEAST_SIDE_PX**2 if least_side_px is None else min(max(least_side_px, 2), _LEAST_SIDE_PX) ** 2
    pieces = []
    for outline in _outlines(_covered(contrast, belt.least_contrast)):
        if cv2.contourArea(outline) >= least_area:
            _, _, width, height = cv2.boundingRect(outline)
            is_board = (height == len(contrast) or width == contrast.shape[1]) and solidity(outline) > 0.8
            pieces += [outline] if is_board else cut_apart(outline, least_area)
    if not pieces:
        return []
    areas = np.array([cv2.contourArea(piece) for piece in pieces])
    usual_area = _usual(areas)
    usual_solidity = np.median([solidity(pieces[at]) for at in np.abs(areas - usual_area).argsort()[:3]])
    inner = _inner(belt.area, contrast.shape)
    blobs = []
    for piece, area in zip(pieces, areas.tolist(), strict=True):
        x, y, width, height = cv2.boundingRect(piece)
        at_rim = not inner[piece[:, 0, 1], piece[:, 0, 0]].all()
        oversize = len(pieces) >= _CROWD and area > _CLUMP_AREA * usual_area
        clump = oversize and solidity(piece) < usual_solidity - _CLUMP_DENT
        crumb = area < (_SCRAP * usual_area if least_side_px is None else least_side_px**2)
        if crumb and least_side_px is None:  # only if it is faint, as a seed is tiny beside a hand too
            crumb = contrast[y : y + height, x : x + width].max() < _FAINT * belt.least_contrast
        blobs.append(Blob(piece, (x, y, width, height), area, at_rim, bool(clump), bool(crumb)))
    return blobs


def without_scraps(blobs: list[Blob]) -> list[Blob]:
    """Those that are not tiny beside the usual one."""
    least_area = _SCRAP * _usual(np.array([blob.area for blob in blobs])) if blobs else 0
    return [blob for blob in blobs if blob.area >= least_area]


def without(blob: Blob, outlines: list[Array], bounds: Box) -> Blob | None:
    """The largest piece of a blob outside these outlines. It is at the rim if it reaches `bounds`."""
    left, top, width, height = blob.box
    mask = np.zeros((height, width), np.uint8)
    cv2.drawContours(mask, [blob.outline], 0, (1,), cv2.FILLED, offset=(-left, -top))
    for outline in outlines:
        cv2.drawContours(mask, [outline], 0, (0,), cv2.FILLED, offset=(-left, -top))
    pieces = _outlines(cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))
    if not pieces:
        return None
    outline = max(pieces, key=cv2.contourArea) + np.array([left, top], np.int32)
    x, y, width, height = cv2.boundingRect(outline)
    room = min(x - bounds[0], y - bounds[1], bounds[0] + bounds[2] - x - width, bounds[1] + bounds[3] - y - height)
    area = cv2.contourArea(outline)
    clump = blob.clump and area > _CLUMP_AREA * max(map(cv2.contourArea, outlines))
    return Blob(outline, (x, y, width, height), max(area, 1), blob.at_rim and room <= 0, clump)


def joined(pieces: list[Blob]) -> Blob:
    hull = cv2.convexHull(np.vstack([piece.outline for piece in pieces]))
    x, y, width, height = cv2.boundingRect(hull)
    return Blob(hull, (x, y, width, height), cv2.contourArea(hull), any(piece.at_rim for piece in pieces), False)


def _covered(contrast: Array, least: float) -> Array:
    """A mask of the parts, without their shadows and with their cracks closed."""
    faint = (contrast > least).view(np.uint8)
    mask = np.zeros_like(faint)
    areas = []
    for outline in _outlines(faint):
        x, y, width, height = cv2.boundingRect(outline)
        if width * height < 9:
            continue
        window = np.s_[y : y + height, x : x + width]
        own = np.zeros((height, width), np.uint8)
        cv2.drawContours(own, [outline], 0, (1,), cv2.FILLED, offset=(-x, -y))
        usual = cv2.mean(contrast[window], own & faint[window])[0]
        if usual > 1.25 * least:  # a stain only just crosses the threshold
            mask[window] |= own & (contrast[window] > max(least, min(_HALO * usual, 3 * least)))
            areas.append(cv2.contourArea(outline))
    if not areas:
        return mask
    reach = int(np.clip(_CRACK * _usual(np.array(areas)) ** 0.5 / 2 + 0.5, 1, 6))
    # Padded, or the closing would join a part to the rim that it is near.
    padded = cv2.copyMakeBorder(mask, reach, reach, reach, reach, cv2.BORDER_CONSTANT)
    square = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
    return cv2.erode(cv2.dilate(padded, square), square)[reach:-reach, reach:-reach]


def _outlines(mask: Array) -> list[Array]:
    return list(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def _usual(areas: Array) -> float:
    """The median, weighted by side: neither many crumbs nor one clump decide it."""
    ordered = np.sort(areas)
    sides = np.sqrt(ordered).cumsum()
    return float(ordered[np.searchsorted(sides, sides[-1] / 2)])


def _inner(area: Array | None, shape: tuple[int, ...]) -> Array:
    whole = np.ones(shape, np.uint8) if area is None else area
    return cv2.erode(whole, np.ones((3, 3), np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
