"""Euclidean distances from the differences themselves, which stay exact in float32 where a matrix product cancels."""

import numpy as np
from numpy import float32

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.inputs import describe, packed
from edge.kernels.jit import kernel


def euclidean(points: Array, others: Array) -> Array:
    """float64 [len(points), len(others)]."""
    if points.ndim != 2 or points.shape[1:] != others.shape[1:]:
        raise EdgeError(f"euclidean: got {describe(points)} and {describe(others)}; give two tables of one width")
    distances = np.empty((len(points), len(others)))
    _fill(packed(points.astype(float32, copy=False)), packed(others.astype(float32, copy=False)), distances)
    return distances


@kernel
def _fill(points: Array, others: Array, distances: Array) -> None:
    for n in range(len(points)):
        for m in range(len(others)):
            total = float32(0)
            for i in range(points.shape[1]):
                difference = points[n, i] - others[m, i]
                total += difference * difference
            distances[n, m] = np.sqrt(total)
