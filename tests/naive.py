"""Slow, obvious twins of the kernels."""

import math

import numpy as np


def reduce(pixels, factor):
    """The unrounded mean of each block."""
    rows, columns = range(0, pixels.shape[0], factor), range(0, pixels.shape[1], factor)
    return np.array([[pixels[y : y + factor, x : x + factor].mean(axis=(0, 1)) for x in columns] for y in rows])


def glcm(gray, levels, offsets, mask=None):
    height, width = gray.shape
    level = gray.astype(int) * levels // 256
    counts = np.zeros((len(offsets), levels, levels), int)
    for n, (dy, dx) in enumerate(offsets):
        for y, x in np.ndindex(height, width):
            if 0 <= y + dy < height and 0 <= x + dx < width and (mask is None or (mask[y, x] and mask[y + dy, x + dx])):
                counts[n, level[y, x], level[y + dy, x + dx]] += 1
    return counts


def inertia(points, labels):
    """The summed squared distance of `points` [n, d] from the means of their clusters."""
    return sum(points[labels == label].var(axis=0).sum() * (labels == label).sum() for label in np.unique(labels))


def eccentricity(region):
    """MATLAB's: from the covariance of the pixels as unit squares."""
    minor, major = np.linalg.eigvalsh(np.cov(np.nonzero(region), bias=True) + np.eye(2) / 12)
    return math.sqrt(max(0, 1 - minor / major))
