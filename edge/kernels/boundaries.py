"""Labelling pixels without converting them: the boundaries between clusters as quadrics in BGR.

The nearest centre has the highest score c . lab - |c|^2 / 2. L*a*b* is a gently curved function of BGR and only
matters near a boundary, so a quadratic fitted there stands in for it, at a fraction of the arithmetic.
Its variables are green, blue - green and red - green: real colours lie along the grey diagonal, so a box on these
axes holds them far more tightly than one on B, G and R.
"""

import numpy as np
from numpy import float32, int16, uint16

from edge.arrays import Array
from edge.kernels.jit import kernel

_TERMS = 10  # 1, g, b, r, gg, gb, gr, bb, br, rr
_FIT_POINTS = 512
_BLOCK = 1024  # pixels


@kernel
def fit_boundaries(colours: Array, points: Array, centres: Array, axes: Array) -> tuple[Array, Array, float]:
    """Fit to a sample, given as BGR bytes `colours` [3 n] and as L*a*b* `points` [3, n].

    Returns the coefficients [k, 10] of each centre's score less the first's, the box [3, (low, high)] in which they
    are trusted, and the mean squared distance that their wrong labels add on the sample.
    """
    box, size = _box(colours), points.shape[1]
    labels = np.empty(size, np.int8)
    scores = _fit_scores(colours, points, centres, axes, box)
    label_by_boundaries(colours, scores, box, labels)
    nearest, chosen = np.full(size, 1e9, float32), np.zeros(size, float32)
    for cluster in range(len(centres)):
        x, y, z = centres[cluster, 0], centres[cluster, 1], centres[cluster, 2]
        along_x, along_y, along_z = axes[0], axes[1], axes[2]
        for i in range(size):
            dx, dy, dz = points[0, i] - x, points[1, i] - y, points[2, i] - z
            distance = along_x * dx * dx + along_y * dy * dy + along_z * dz * dz
            nearest[i] = min(nearest[i], distance)
            chosen[i] += distance * float32(labels[i] == np.int8(cluster))
    excess = float32(0)
    for i in range(size):
        excess += chosen[i] - nearest[i]
    return scores, box, excess / size


@kernel
def label_by_boundaries(colours: Array, scores: Array, box: Array, labels: Array) -> Array:
    """Fill int8 `labels` [n] for the BGR bytes `colours` [3 n]. Returns the indices of the pixels outside `box`."""
    greens, blues, reds = np.empty(_BLOCK, uint16), np.empty(_BLOCK, uint16), np.empty(_BLOCK, uint16)
    best = np.zeros(_BLOCK, np.int32)
    outside, count = np.empty(_BLOCK, np.int64), 0
    low_g, low_b, low_r = box[0, 0], box[1, 0], box[2, 0]
    span_g, span_b, span_r = uint16(box[0, 1] - low_g), uint16(box[1, 1] - low_b), uint16(box[2, 1] - low_r)
    for start in range(0, len(labels), _BLOCK):
        block, out = colours[3 * start :], labels[start : start + _BLOCK]
        top_g = top_b = top_r = uint16(0)
        for i in range(len(out)):
            # The casts keep the vector lanes 16 bits wide, and wrap values below the box to far above it.
            green, blue, red = _variables(block, i)
            at_g, at_b, at_r = uint16(green - low_g), uint16(blue - low_b), uint16(red - low_r)
            greens[i], blues[i], reds[i] = at_g, at_b, at_r
            top_g, top_b, top_r = max(top_g, at_g), max(top_b, at_b), max(top_r, at_r)
        for cluster in range(1, len(scores)):
            c, c_g, c_b, c_r, c_gg, c_gb, c_gr, c_bb, c_br, c_rr = scores[cluster]
            for i in range(len(out)):
                g, b, r = float32(greens[i]), float32(blues[i]), float32(reds[i])
                score = c + r * (c_r + c_rr * r) + b * (c_b + c_bb * b + c_br * r)
                score += g * (c_g + c_gg * g + c_gb * b + c_gr * r)
                # Positive floats sort like their bits, so the label can ride in the last seven of them.
                best[i] = max(best[i], np.int32(float32(score).view(np.int32) & ~127 | cluster))
        for i in range(len(out)):
            out[i], best[i] = best[i] & 127, 0
        if top_g > span_g or top_b > span_b or top_r > span_r:
            if count + _BLOCK > len(outside):
                outside = np.concatenate((outside, outside))
            for i in range(len(out)):
                if greens[i] > span_g or blues[i] > span_b or reds[i] > span_r:
                    outside[count], count = start + i, count + 1
    return outside[:count]


@kernel
def _variables(colours: Array, i: int) -> tuple[int16, int16, int16]:
    green = int16(colours[3 * i + 1])
    return green, int16(int16(colours[3 * i]) - green), int16(int16(colours[3 * i + 2]) - green)


@kernel
def _box(colours: Array) -> Array:
    """The range of each variable, and an eighth more on both sides for the pixels that a sample just misses."""
    low_g = low_b = low_r = int16(255)
    high_g = high_b = high_r = int16(-255)
    for i in range(len(colours) // 3):
        green, blue, red = _variables(colours, i)
        low_g, low_b, low_r = min(low_g, green), min(low_b, blue), min(low_r, red)
        high_g, high_b, high_r = max(high_g, green), max(high_b, blue), max(high_r, red)
    box = np.empty((3, 2), int16)
    for axis, (low, high) in enumerate(((low_g, high_g), (low_b, high_b), (low_r, high_r))):
        box[axis, 0], box[axis, 1] = low - (high - low) // 8, high + (high - low) // 8
    return box


@kernel
def _fit_scores(colours: Array, points: Array, centres: Array, axes: Array, box: Array) -> Array:
    """Weighted least squares of L*a*b* on the ten terms, turned into each centre's score."""
    step = -(-points.shape[1] // _FIT_POINTS)
    size = points.shape[1] // step
    rows = np.empty((_TERMS + 3, size))
    for n in range(size):
        green, blue, red = _variables(colours, n * step)
        g, b, r = green - box[0, 0], blue - box[1, 0], red - box[2, 0]
        nearest = second = 1e9
        for cluster in range(len(centres)):
            distance = 0.0
            for axis in range(3):
                distance += axes[axis] * (points[axis, n * step] - centres[cluster, axis]) ** 2
            nearest, second = min(nearest, distance), min(second, max(nearest, distance))
        weight = 1 / (0.05 + (second - nearest) / (second + nearest + 1e-9))  # greatest on a boundary
        for term, value in enumerate((1, g, b, r, g * g, g * b, g * r, b * b, b * r, r * r)):
            rows[term, n] = weight * value
        for axis in range(3):
            rows[_TERMS + axis, n] = weight * points[axis, n * step]
    lab = _least_squares(rows)
    scores = np.zeros((len(centres), _TERMS), float32)
    for cluster in range(len(centres)):
        for axis in range(3):
            towards = axes[axis] * (centres[cluster, axis] - centres[0, axis])
            scores[cluster, 0] -= towards * (centres[cluster, axis] + centres[0, axis]) / 2
            for term in range(_TERMS):
                scores[cluster, term] += towards * lab[term, axis]
    return scores


@kernel
def _least_squares(rows: Array) -> Array:
    """The weights [10, 3] that give the last three rows from the first ten. numba's solver would load SciPy."""
    system = np.empty((_TERMS, len(rows)))
    for term in range(_TERMS):
        for other in range(term, len(rows)):
            total = 0.0
            for n in range(rows.shape[1]):
                total += rows[term, n] * rows[other, n]
            system[term, other] = total
            if other < _TERMS:
                system[other, term] = total
        # A grey or flat picture leaves terms undetermined; the ridge keeps those near zero.
        system[term, term] += 1e-9 * system[term, term] + 1e-6
    for pivot in range(_TERMS):
        scale = 1 / system[pivot, pivot]
        for column in range(len(rows)):
            system[pivot, column] *= scale
        for term in range(_TERMS):
            share = 0.0 if term == pivot else system[term, pivot]
            for column in range(len(rows)):
                system[term, column] -= share * system[pivot, column]
    return system[:, _TERMS:]
