"""Bringing spectra onto another grid of wavelengths."""

from functools import lru_cache
from typing import Any

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.spectra.spectrum import Spectra

_ROUNDING_STEPS = 0.1  # an end may fall short by this much of a step, as when it is written with fewer digits
_GAP_STEPS = 10
_BLOCK_ROWS = 128  # the product transposes its rows, which is quick while they fit in the cache


def resampled(spectra: Spectra, wavelengths_nm: Array) -> Array:
    """The values [n, m] at the rising `wavelengths_nm`. On the same grid they are not copied."""
    given, wanted = (np.asarray(grid, np.float64).tobytes() for grid in (spectra.wavelengths_nm, wavelengths_nm))
    if given == wanted:
        return spectra.values
    weights = _weights(given, wanted)
    values = np.empty((len(spectra.values), len(wavelengths_nm)))
    for first in range(0, len(values), _BLOCK_ROWS):
        block = slice(first, first + _BLOCK_ROWS)
        values[block] = (weights @ spectra.values[block].T).T
    return values


@lru_cache(maxsize=16)
def _weights(given_bytes: bytes, wanted_bytes: bytes) -> Any:
    """A sparse [wanted, given] matrix: each new point is the mean of the polyline over a window centred on it."""
    from scipy.sparse import csr_array

    given, wanted = np.frombuffer(given_bytes), np.frombuffer(wanted_bytes)
    steps = np.diff(wanted)
    wanted_step = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])
    _refuse_uncovered(given, wanted, wanted_step)
    centre = np.clip(wanted, given[0], given[-1])
    given_step = np.diff(given)
    # Widths add in quadrature, so the window has no width unless the given grid is the finer one.
    half = np.sqrt(np.maximum(wanted_step**2 - given_step[_segment(given, centre)] ** 2, 0)) / 2
    half = np.minimum(half, np.minimum(centre - given[0], given[-1] - centre))
    low, high = centre - half, centre + half
    first = _segment(given, low)
    counts = _segment(given, high) - first + 1
    row = np.repeat(np.arange(len(wanted)), counts)
    segment = first[row] + np.arange(len(row)) - (np.cumsum(counts) - counts)[row]
    start, end = np.maximum(low[row], given[segment]), np.minimum(high[row], given[segment + 1])
    width = (high - low)[row]
    share = np.divide(end - start, width, out=np.ones(len(row)), where=width > 0)
    along = ((start + end) / 2 - given[segment]) / given_step[segment]
    entries = np.r_[share * (1 - along), share * along]
    return csr_array((entries, (np.r_[row, row], np.r_[segment, segment + 1])), shape=(len(wanted), len(given)))


def _segment(grid: Array, points: Array) -> Array:
    return np.clip(np.searchsorted(grid, points, "right") - 1, 0, len(grid) - 2)


def _refuse_uncovered(given: Array, wanted: Array, wanted_step: Array) -> None:
    slack = _ROUNDING_STEPS * wanted_step
    needed = f"{wanted[0]:g} to {wanted[-1]:g} nm is needed; measure over that whole range, or teach on a narrower one"
    if given[0] > wanted[0] + slack[0] or given[-1] < wanted[-1] - slack[-1]:
        raise EdgeError(f"the spectrum covers {given[0]:g} to {given[-1]:g} nm, but {needed}")
    steps, at = np.diff(given), _segment(given, wanted)
    beside = np.maximum(np.r_[0, steps[:-1]], np.r_[steps[1:], 0])
    is_inside = (wanted > given[at] + slack) & (wanted < given[at + 1] - slack)
    gaps = at[is_inside & (steps[at] > _GAP_STEPS * np.maximum(beside[at], wanted_step))]
    if len(gaps):
        raise EdgeError(f"the spectrum has nothing from {given[gaps[0]]:g} to {given[gaps[0] + 1]:g} nm, but {needed}")
