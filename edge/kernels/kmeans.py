"""k-means in CIE L*a*b*: fit on a sample of the pixels, then label them all through a table."""

import math
from functools import lru_cache

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.colour_grid import grid_around, look_up
from edge.kernels.inputs import BGR, check_picture, mask_bytes, packed, whole_number
from edge.kernels.lab import lab_of_colours
from edge.kernels.lloyd import fit_centres, nearest_centres

MOST_CLUSTERS = 127  # labels are int8
_AXES = {"lab": np.float32([1, 1, 1]), "ab": np.float32([0, 1, 1]), "l": np.float32([1, 0, 0])}
# About how far a colour moves in these channels for a step of 1 along each axis of the colour grid.
_SLOPES = {"lab": np.array([0.4, 0.5, 0.4]), "ab": np.array([0.06, 0.55, 0.4]), "l": np.array([0.4, 0.05, 0.12])}
_SAMPLE_SIZE = 8192
_TABLE_ERROR = 0.003  # the share of the inertia that labelling by cell, not by pixel, may add
_STRAY_SHARE = 0.05  # the share of the inertia above which colours that the sample missed earn a second fit
_UNDECIDED = -2
_CHUNK = 2**14  # pixels that are converted at a time


def kmeans(bgr: Array, k: int, mask: Array | None = None, channels: str = "lab") -> tuple[Array, Array]:
    """Cluster the colours of uint8 BGR [h, w, 3] by their distance in `channels`: "lab", "ab" or "l".

    Returns int8 labels [h, w], -1 where `mask` is zero, and float64 centres [k, 3], darkest first: each cluster's
    mean L* (0 to 100), a* and b*, as estimated from the sample. The answer is the same on every call.
    With fewer than `k` distinct colours the last clusters have no pixels, and repeat the lightest centre.
    """
    check_picture("kmeans", bgr, BGR)
    k = whole_number("kmeans", "k", k, 1, MOST_CLUSTERS)
    if not isinstance(channels, str) or channels not in _AXES:
        raise EdgeError(f"kmeans: channels is {channels!r}; give one of {', '.join(_AXES)}")
    pixels, axes = packed(bgr).reshape(-1, 3), _AXES[channels]
    inside = None if mask is None else mask_bytes("kmeans", mask, bgr.shape[:2]).reshape(-1) != 0
    area = len(pixels) if inside is None else int(np.count_nonzero(inside))
    if area == 0:
        raise EdgeError("kmeans: the mask is empty; give one that is non-zero for at least one pixel")

    sample = pixels.take(_sample_places(len(pixels), area, inside, _SAMPLE_SIZE * max(1, k // 3)), axis=0)
    points, weights = lab_of_colours(sample), np.full(len(sample), area / len(sample), np.float32)
    for is_last_fit in (False, True):
        centres, inertia, reach = fit_centres(points, weights, axes, k)
        # Rounding to a cell of width w adds about w^2 / 12 to a pixel's squared distance.
        steps = math.sqrt(12 * _TABLE_ERROR * inertia / area) / _SLOPES[channels]
        labels = _label_by_table(pixels, sample, steps, area // 2, centres, axes, reach)
        if inside is not None:
            labels |= inside.view(np.int8) - 1
        strays, stray_inertia = _label_the_undecided(pixels, labels, centres, axes, reach)
        if is_last_fit or stray_inertia <= _STRAY_SHARE * inertia:
            break
        points = np.hstack([points, strays])
        weights = np.concatenate([weights, np.ones(strays.shape[1], np.float32)])
    return labels.reshape(bgr.shape[:2]), centres.take(range(k), axis=0, mode="clip").astype(np.float64)


def _sample_places(size: int, area: int, inside: Array | None, count: int) -> Array:
    """The indices of about `count` pixels, spread evenly over the `area` pixels inside the mask."""
    if inside is None:
        return _spread(size, count)
    if area * 4 < size:
        return np.flatnonzero(inside)[_spread(area, count)]
    # Cheaper than listing a large mask's pixels.
    places = _spread(size, count * -(-size // area))
    places = places[inside[places]]
    return places if len(places) >= count // 2 else np.flatnonzero(inside)[_spread(area, count)]


@lru_cache(maxsize=8)
def _spread(size: int, count: int) -> Array:
    """One index from each of `count` equal stretches, at an irregular place so that no weave can keep in step."""
    if size <= count:
        return np.arange(size)
    return (_jittered(count) * size).astype(np.intp)


@lru_cache(maxsize=8)
def _jittered(count: int) -> Array:
    stretch = np.arange(count)
    return (stretch + stretch**2 * 40503 % 65521 / 65521) / count


def _label_by_table(
    pixels: Array, sample: Array, steps: Array, most_cells: int, centres: Array, axes: Array, reach: float
) -> Array:
    """Label the pixels whose colours are like the sample's, if a table pays. The others are left undecided."""
    grid = grid_around(sample, steps, most_cells)
    if grid is None:
        return np.full(len(pixels), _UNDECIDED, np.int8)
    answers, distances = nearest_centres(lab_of_colours(grid.colours), centres, axes)
    np.putmask(answers, distances > reach, _UNDECIDED)
    return look_up(grid, answers, _UNDECIDED, pixels)


def _label_the_undecided(
    pixels: Array, labels: Array, centres: Array, axes: Array, reach: float
) -> tuple[Array, float]:
    """Finish `labels` pixel by pixel. Returns the L*a*b* [3, n] of those beyond `reach`, and their inertia."""
    undecided = np.flatnonzero(labels == _UNDECIDED)
    strays, inertia = [np.empty((3, 0), np.float32)], 0.0
    for start in range(0, len(undecided), _CHUNK):
        places = undecided[start : start + _CHUNK]
        points = lab_of_colours(pixels.take(places, axis=0))
        labels[places], distances = nearest_centres(points, centres, axes)
        is_stray = distances > reach
        strays.append(points.compress(is_stray, axis=1))
        inertia += float(distances[is_stray].sum())
    return np.concatenate(strays, axis=1), inertia
