"""Weighted k-means on points of three coordinates, held as float32 planes [3, n] so that the loops vectorise.

`axes` is 1 for each coordinate that counts towards distances and 0 for the others.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import float32

from edge.arrays import Array
from edge.kernels.jit import kernel, signed

_GRID_CELLS = 2048
_MOST_STARTS = 50
_MOST_STEPS = 100
_SETTLED = 1e-4  # the share of the inertia that a step must gain for another to follow


class Fit(NamedTuple):
    centres: Array  # [at most k, 3], sorted by the first coordinate
    spread: float  # the points' mean squared distance from their centres
    reach: float  # and the greatest


def fit_centres(points: Array, weights: Array, axes: Array, k: int) -> Fit:
    """Let many starts compete on a coarse histogram of the points, and refine the winner on the points themselves."""
    return Fit(*_fit(points, weights, axes, _draws(k)))


def nearest_centres(points: Array, centres: Array, axes: Array) -> tuple[Array, Array]:
    """Each point's nearest centre, and its squared distance from it."""
    labels, distances = np.empty(points.shape[1], np.int32), np.empty(points.shape[1], float32)
    _assign(points, centres, len(centres), axes, labels, distances)
    return labels, distances


@cache
def _draws(k: int) -> Array:
    """Numbers from 0 to 1 for each start and centre: evenly spread, and the same on every machine."""
    starts = min(2 * k * (k - 1) + 2, _MOST_STARTS)
    return np.arange(1.0, starts + 1)[:, None] * np.sqrt(np.arange(k) * np.pi + 2) % 1


@kernel
def _fit(points: Array, weights: Array, axes: Array, draws: Array) -> tuple[Array, float, float]:
    cells, cell_weights = _histogram(points, weights, axes)
    labels, distances = np.empty(len(weights), np.int32), np.empty(len(weights), float32)
    best = np.empty((draws.shape[1], 3), float32)
    found, least = signed(0), np.inf
    for start in range(len(draws)):
        # Every other start only moves one centre of the best so far, which mends what fresh starts keep missing.
        centres, kept = best.copy(), signed(found - 1 if start % 2 else 0)
        if kept:
            for axis in range(3):
                centres[start // 2 % found, axis] = best[kept, axis]
        count = _seed(cells, cell_weights, axes, draws[start], centres, kept, labels, distances)
        inertia = _refine(cells, cell_weights, axes, centres, count, labels, distances)
        if inertia < least:
            best, found, least = centres, count, inertia
    inertia = _refine(points, weights, axes, best, found, labels, distances)
    if found < len(best):  # the histogram may have fewer cells than the points have distinct values
        found = _seed(points, weights, axes, draws[0], best, found, labels, distances)
        inertia = _refine(points, weights, axes, best, found, labels, distances)
    for last in range(1, found):
        for at in range(last, 0, -1):
            if best[at, 0] < best[at - 1, 0]:
                for axis in range(3):
                    best[at, axis], best[at - 1, axis] = best[at - 1, axis], best[at, axis]
    mass = 0.0
    for i in range(len(weights)):
        mass += weights[i]
    return best[:found], inertia / mass, _bounds(distances)[1]


@kernel
def _bounds(values: Array) -> tuple[float, float]:
    """The least and the greatest value, to 1/64. As whole numbers, because those reductions vectorise."""
    low, high = np.int32(2**31 - 1), np.int32(-(2**31))
    for i in range(len(values)):
        value = np.int32(values[i] * float32(64))
        low, high = min(low, value), max(high, value)
    return (low - 1) / 64, (high + 1) / 64


@kernel
def _histogram(points: Array, weights: Array, axes: Array) -> tuple[Array, Array]:
    """The mean and the weight of each occupied cell of a grid that just spans the points."""
    bounds = (_bounds(points[0]), _bounds(points[1]), _bounds(points[2]))
    sides = np.empty(3, np.int32)
    scale = 4.0
    while True:
        for axis in range(3):
            sides[axis] = (bounds[axis][1] - bounds[axis][0]) * axes[axis] * scale + 1
        if sides[0] * sides[1] * sides[2] <= _GRID_CELLS:
            break
        scale *= 0.9
    codes = np.zeros(len(weights), np.uint32)
    for axis in range(3):
        plane, low, step, side = points[axis], float32(bounds[axis][0]), float32(scale * axes[axis]), sides[axis]
        for i in range(len(codes)):
            codes[i] = codes[i] * side + min(np.int32((plane[i] - low) * step), np.int32(side - 1))
    sums = np.zeros((_GRID_CELLS, 4), float32)
    for i in range(len(codes)):
        code, weight = codes[i], weights[i]
        for axis in range(3):
            sums[code, axis] += weight * points[axis, i]
        sums[code, 3] += weight
    count = 0
    for code in range(_GRID_CELLS):
        count += sums[code, 3] > 0
    # Weightless padding spares each of the many short loops its scalar tail.
    cell_weights = np.zeros(min(-(-count // 64) * 64, len(weights)), float32)
    cells = np.zeros((3, len(cell_weights)), float32)
    for code in range(_GRID_CELLS):
        if sums[code, 3] > 0:
            count -= 1
            cell_weights[count] = sums[code, 3]
            for axis in range(3):
                cells[axis, count] = sums[code, axis] / sums[code, 3]
    return cells, cell_weights


@kernel
def _seed(
    points: Array,
    weights: Array,
    axes: Array,
    draws: Array,
    centres: Array,
    count: int,
    labels: Array,
    distances: Array,
) -> int:
    """Add centres to the first `count` by k-means++, until all are set or every point has one. Returns how many."""
    while count < len(centres):
        _assign(points, centres, count, axes, labels, distances)
        total = 0.0
        for i in range(len(weights)):
            distances[i] = weights[i] * distances[i] if distances[i] > 1e-7 else 0  # less is only rounding
            total += distances[i]
        if total == 0:
            break
        left, chosen = draws[count] * total, 0
        for i in range(len(weights)):
            if distances[i] > 0:
                chosen, left = i, left - distances[i]
                if left <= 0:
                    break
        for axis in range(3):
            centres[count, axis] = points[axis, chosen]
        count += 1
    return count


@kernel
def _refine(
    points: Array, weights: Array, axes: Array, centres: Array, count: int, labels: Array, distances: Array
) -> float:
    """Move the centres by Lloyd's steps until they settle. Returns the inertia."""
    inertia = 0.0
    for _ in range(_MOST_STEPS):
        _assign(points, centres, count, axes, labels, distances)
        total = float32(0)
        for i in range(len(weights)):
            total += weights[i] * distances[i]
        inertia, gain = float(total), 0.0
        for cluster in range(count):
            # Sums of differences from the centre stay small, which keeps float32 exact enough.
            x, y, z = centres[cluster, 0], centres[cluster, 1], centres[cluster, 2]
            mass = pull_x = pull_y = pull_z = float32(0)
            for i in range(len(weights)):
                weight = weights[i] * float32(labels[i] == np.int32(cluster))
                mass += weight
                pull_x += weight * (points[0, i] - x)
                pull_y += weight * (points[1, i] - y)
                pull_z += weight * (points[2, i] - z)
            if mass > 0:
                for axis, pull in enumerate((pull_x, pull_y, pull_z)):
                    centres[cluster, axis] += pull / mass
                    gain += axes[axis] * pull * pull / mass
        if gain <= _SETTLED * inertia:
            return max(inertia - gain, 0.0)
    return inertia


@kernel
def _assign(points: Array, centres: Array, count: int, axes: Array, labels: Array, distances: Array) -> None:
    size = points.shape[1]
    for i in range(size):
        labels[i], distances[i] = 0, 1e9
    along_x, along_y, along_z = axes[0], axes[1], axes[2]
    for cluster in range(count):
        x, y, z = centres[cluster, 0], centres[cluster, 1], centres[cluster, 2]
        for i in range(size):
            dx, dy, dz = points[0, i] - x, points[1, i] - y, points[2, i] - z
            distance = along_x * dx * dx + along_y * dy * dy + along_z * dz * dz
            # Arithmetic, not a branch: NEON has no conditional store.
            labels[i] = max(labels[i], np.int32(cluster * (distance < distances[i])))
            distances[i] = min(distance, distances[i])
