"""Pooling descriptors against a codebook."""

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.jit import kernel


def pool_by_word(descriptors: Array, words: Array) -> tuple[Array, Array]:
    """For `descriptors` [d, n] and `words` [k, d]: how many are nearest to each word [k], and their sums [k, d]."""
    if descriptors.ndim != 2 or words.ndim != 2 or words.shape[1] != len(descriptors) or not len(words):
        raise EdgeError(f"descriptors are {list(descriptors.shape)} and words {list(words.shape)}; give [d, n], [k, d]")
    words = np.ascontiguousarray(words, np.float32)
    descriptors = np.ascontiguousarray(descriptors, np.float32)
    return _pool(descriptors, words @ descriptors, np.float32(0.5) * (words * words).sum(axis=1))


@kernel
def _pool(descriptors: Array, products: Array, half_lengths: Array) -> tuple[Array, Array]:
    count = descriptors.shape[1]
    best, nearest = np.full(count, -np.inf, np.float32), np.zeros(count, np.int32)
    for word in range(len(products)):
        row, half_length = products[word], half_lengths[word]
        for i in range(count):
            closeness = row[i] - half_length
            nearest[i] = np.int32(word) if closeness > best[i] else nearest[i]
            best[i] = max(best[i], closeness)
    counts, sums = np.zeros(len(products), np.float32), np.zeros((len(products), len(descriptors)), np.float32)
    for i in range(count):
        counts[nearest[i]] += 1
        total = sums[nearest[i]]
        for row_index in range(len(descriptors)):
            total[row_index] += descriptors[row_index, i]
    return counts, sums
