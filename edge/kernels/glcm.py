"""Grey-level co-occurrence matrices and their statistics."""

import math
from collections.abc import Iterable, Sequence
from operator import index

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.inputs import GREY, check_picture, describe, mask_bytes, packed, whole_number
from edge.kernels.jit import kernel
from edge.kernels.pair_counts import count_pairs

STATISTICS = ("contrast", "correlation", "energy", "entropy", "homogeneity")


def glcm(gray: Array, levels: int, offsets: Iterable[Sequence[int]], mask: Array | None = None) -> Array:
    """Count ordered pairs of levels in uint8 `gray` [h, w], where level = value * levels // 256.

    In the int64 result, [n, i, j] is how often a pixel at (y, x) has level i and the one at (y + dy, x + dx) has
    level j, for (dy, dx) = offsets[n]. With a `mask`, both pixels must be where it is non-zero.
    """
    check_picture("glcm", gray, GREY)
    levels = whole_number("glcm", "levels", levels, 2, 256)
    try:
        steps = tuple([(index(dy), index(dx)) for dy, dx in offsets])
    except (TypeError, ValueError):
        raise EdgeError(f"glcm: offsets is {offsets!r}; give whole (dy, dx) pairs, such as [(0, 1), (1, 0)]") from None
    return count_pairs(gray, levels, steps, None if mask is None else mask_bytes("glcm", mask, gray.shape))


def glcm_statistics(counts: Array) -> Array:
    """float64 [..., 5] in the order of `STATISTICS`, for matrices [..., L, L], by MATLAB's definitions.

    With p a matrix over its sum: contrast = sum p (i - j)^2, correlation is Pearson's of i and j, energy = sum p^2,
    entropy = -sum p log2 p, and homogeneity = sum p / (1 + |i - j|).
    Correlation is 1 where i or j does not vary, and an empty matrix gives zeros.
    """
    is_numbers = isinstance(counts, np.ndarray) and counts.dtype.kind in "iuf"
    if not is_numbers or counts.ndim < 2 or not 0 < counts.shape[-1] == counts.shape[-2]:
        raise EdgeError(f"glcm_statistics: counts is {describe(counts)}; give square matrices [..., L, L] from glcm")
    matrices = packed(counts.astype(np.float64, copy=False)).reshape(-1, *counts.shape[-2:])
    statistics = np.zeros((len(matrices), len(STATISTICS)))
    if not _summarise(matrices, statistics):
        raise EdgeError("glcm_statistics: a count is negative or not finite; give matrices from glcm")
    return statistics.reshape(*counts.shape[:-2], len(STATISTICS))


@kernel
def _summarise(matrices: Array, statistics: Array) -> bool:
    """Fill `statistics`, or return False at a value that is no count."""
    levels = matrices.shape[1]
    for n in range(len(matrices)):
        total = sum_i = sum_j = 0.0
        for i in range(levels):
            for j in range(levels):
                count = matrices[n, i, j]
                if not 0 <= count < 1e100:
                    return False
                total, sum_i, sum_j = total + count, sum_i + i * count, sum_j + j * count
        if total < 1e-100:
            continue
        mean_i, mean_j = sum_i / total, sum_j / total
        contrast = energy = entropy = homogeneity = covariance = variance_i = variance_j = 0.0
        for i in range(levels):
            for j in range(levels):
                p = matrices[n, i, j] / total
                if p > 0:
                    contrast += p * (i - j) * (i - j)
                    energy += p * p
                    entropy -= p * math.log2(p)
                    homogeneity += p / (1 + abs(i - j))
                    covariance += p * (i - mean_i) * (j - mean_j)
                    variance_i += p * (i - mean_i) * (i - mean_i)
                    variance_j += p * (j - mean_j) * (j - mean_j)
        varies = min(variance_i, variance_j) > 1e-18  # less is the rounding of the mean
        correlation = covariance / math.sqrt(variance_i * variance_j) if varies else 1.0
        for column, value in enumerate((contrast, correlation, energy, entropy, homogeneity)):
            statistics[n, column] = value
    return True
