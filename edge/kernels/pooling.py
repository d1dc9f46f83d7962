"""Summing up many local descriptors in a few numbers."""

from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.jit import kernel

_f = np.float32
MOST_ROWS = 16  # descriptors are padded to this, so that loops over them unroll
_BINS = 512
_CHUNK = 256  # descriptors at a time, so that they stay in the first cache


class Pooled(NamedTuple):
    mean: Array  # [d]
    covariance: Array  # [d, d]
    shares: Array  # [k], of the descriptors that are nearest to each word
    residuals: Array  # [k, d], their summed offsets from it, over the count of all


def pooled(descriptors: Array, centre: Array, spread: Array, words: Array) -> Pooled:
    """Moments and word statistics of `descriptors` [d, n], once `centre` [d] is taken off and `spread` divided out."""
    length, count = descriptors.shape
    if not (
        centre.shape == spread.shape == words.shape[1:] == (length,) and length <= MOST_ROWS and count and len(words)
    ):
        raise EdgeError(
            f"descriptors are {[length, count]} and words {list(words.shape)}; give [d, n], [k, d], d <= 16"
        )
    return Pooled(*_pool(*(np.ascontiguousarray(array, _f) for array in (descriptors, centre, spread, words))))


def quantiles(rows: Array, shares: Array) -> Array:
    """[len(rows), len(shares)] for rising `shares`, to about a 512th of each row's range. NaN for a row with one."""
    return _quantiles(np.ascontiguousarray(rows, _f), np.asarray(shares, np.float64))


@kernel
def _pool(descriptors: Array, centre: Array, spread: Array, words: Array) -> tuple[Array, Array, Array, Array]:
    length, count = descriptors.shape
    chunk, weights = np.zeros((MOST_ROWS, _CHUNK), _f), np.zeros((len(words), MOST_ROWS), _f)
    halves = np.zeros(len(words), _f)
    for word in range(len(words)):
        for row in range(length):
            weights[word, row] = words[word, row]
            halves[word] += _f(0.5) * words[word, row] * words[word, row]
    products, sums, shares = (
        np.zeros((MOST_ROWS, MOST_ROWS), _f),
        np.zeros((len(words), length), _f),
        np.zeros(len(words), _f),
    )
    nearest = np.empty(_CHUNK, np.int32)
    for start in range(0, count, _CHUNK):
        size = min(_CHUNK, count - start)
        for row in range(length):
            source, target, offset, scale = descriptors[row, start:], chunk[row], centre[row], _f(1) / spread[row]
            for i in range(size):
                target[i] = (source[i] - offset) * scale
        _add_products(chunk, size, products)
        _find_nearest(chunk, size, weights, halves, nearest)
        for i in range(size):
            own = np.uint32(nearest[i])
            shares[own] += 1
            for row in range(length):
                sums[own, row] += chunk[row, i]

    mean, covariance = np.zeros(length, _f), np.empty((length, length), _f)
    for word in range(len(words)):
        shares[word] /= count
        for row in range(length):
            mean[row] += sums[word, row] / count
            sums[word, row] = sums[word, row] / count - shares[word] * words[word, row]
    for row in range(length):
        for other in range(row + 1):
            covariance[row, other] = covariance[other, row] = products[row, other] / count - mean[row] * mean[other]
    return mean, covariance, shares, sums


@kernel
def _add_products(chunk: Array, size: int, products: Array) -> None:
    """The lower triangle of chunk times its transpose."""
    for row in range(len(chunk)):
        for other in range(0, row + 1, 4):
            first = second = third = fourth = _f(0)
            for i in range(size):
                value = chunk[row, i]
                first, second = first + value * chunk[other, i], second + value * chunk[other + 1, i]
                third, fourth = third + value * chunk[other + 2, i], fourth + value * chunk[other + 3, i]
            for step, total in enumerate((first, second, third, fourth)):
                products[row, other + step] += total


@kernel
def _find_nearest(chunk: Array, size: int, words: Array, halves: Array, nearest: Array) -> None:
    best = np.empty(size, _f)
    for i in range(size):
        best[i], nearest[i] = -np.inf, 0
    for word in range(len(words)):
        weights, half = words[word], halves[word]
        for i in range(size):
            closeness = -half
            for row in range(MOST_ROWS):
                closeness += weights[row] * chunk[row, i]
            # Arithmetic, not a branch: NEON has no conditional store.
            nearest[i] = max(nearest[i], np.int32(word * (closeness > best[i])))
            best[i] = max(best[i], closeness)


@kernel
def _in_order(bits: np.int32) -> np.int32:
    """A float's bits as an integer that sorts as it does, and back. The extremes of floats would not vectorise."""
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@kernel
def _quantiles(rows: Array, shares: Array) -> Array:
    answers = np.empty((len(rows), len(shares)), _f)
    counts, bins = np.empty(_BINS, np.int32), np.empty(rows.shape[1], np.uint32)
    for row in range(len(rows)):
        values = rows[row]
        least, most, total = np.int32(2**31 - 1), np.int32(-(2**31)), _f(0)
        for i in range(len(values)):
            key = _in_order(_f(values[i]).view(np.int32))
            least, most, total = min(least, key), max(most, key), total + values[i]
        low, high = np.int32(_in_order(least)).view(_f), np.int32(_in_order(most)).view(_f)
        if not abs(total) + abs(low) < np.inf:  # np.isfinite is optimised away
            answers[row] = np.nan
            continue
        width = (high - low) / _f(_BINS) + _f(1e-12)
        counts[:] = 0
        for i in range(len(values)):
            bins[i] = min(np.uint32(np.int32((values[i] - low) / width)), np.uint32(_BINS - 1))
        for i in range(len(values)):
            counts[bins[i]] += 1
        at = below = 0
        for index in range(len(shares)):
            rank = shares[index] * len(values)
            while at < _BINS - 1 and below + counts[at] <= rank:
                below, at = below + counts[at], at + 1
            answers[row, index] = low + width * (at + (rank - below) / max(counts[at], 1))
    return answers
