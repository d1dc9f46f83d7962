"""Positive definite matrices as plain vectors, by way of their logarithms."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from edge.arrays import Array


def log_vectors(matrices: Array) -> Array:
    """[..., n (n + 1) / 2] for [..., n, n]: the logarithm's upper triangle, weighted to keep its Frobenius norm."""
    rows, columns, weights = _triangle(matrices.shape[-1])
    logs = _through_eigenvalues(matrices, lambda values: np.log(np.maximum(values, 1e-30)))
    return logs[..., rows, columns] * weights


def matrices_of(vectors: Array, power: float = 1) -> Array:
    """The matrices that `log_vectors` was given, raised to `power`."""
    size = math.isqrt(2 * vectors.shape[-1])
    rows, columns, weights = _triangle(size)
    logs = np.zeros((*vectors.shape[:-1], size, size))
    logs[..., columns, rows] = vectors / weights  # eigh reads the lower triangle alone
    return _through_eigenvalues(logs, lambda values: np.exp(power * values))


def _through_eigenvalues(matrices: Array, function: Callable[[Array], Array]) -> Array:
    values, axes = np.linalg.eigh(matrices)
    return (axes * function(values)[..., None, :]) @ axes.swapaxes(-1, -2)


@cache
def _triangle(size: int) -> tuple[Array, Array, Array]:
    rows, columns = np.triu_indices(size)
    return rows, columns, np.where(rows == columns, 1, math.sqrt(2))
