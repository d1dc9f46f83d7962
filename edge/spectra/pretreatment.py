"""What is done to a spectrum before a model sees it."""

import math
from functools import lru_cache

import numpy as np
from msgspec import Struct

from edge.arrays import Array


class Pretreatment(Struct, kw_only=True, frozen=True):
    """The standard normal variate, then a Savitzky-Golay filter. With neither, spectra stay raw."""

    snv: bool = False
    window: int = 0  # an odd number of points; 0 for no filter
    order: int = 2
    derivative: int = 2  # per point

    def __str__(self) -> str:
        kind = f"derivative {self.derivative}" if self.derivative else "smoothing"
        steps = ["SNV"] * self.snv + [f"Savitzky-Golay {kind} over {self.window} points"] * bool(self.window)
        return ", then ".join(steps) or "raw"

    def applied(self, values: Array) -> Array:
        """[n, m] from [n, m]. Near each end the filter fits one polynomial, as scipy's does."""
        if self.snv:
            values, spread = centred(values)
            values /= spread
        if not (self.window and len(values)):
            return values
        weights, half = _filter(self.window, self.order, self.derivative), self.window // 2
        # One pass over all rows; what leaks from row to row lies in the ends, which are written again.
        filtered = np.correlate(values.ravel(), weights[half], "same").reshape(values.shape)
        filtered[:, :half] = values[:, : self.window] @ weights[:half].T
        filtered[:, -half:] = values[:, -self.window :] @ weights[-half:].T
        return filtered

    def folded(self, matrix: Array) -> Array:
        """The [m, d] that does to raw spectra what `matrix` does to treated ones, but for SNV's division."""
        if self.window:
            weights, half = _filter(self.window, self.order, self.derivative), self.window // 2
            given, inner, matrix = matrix, matrix[half:-half], np.zeros_like(matrix)
            for shift, weight in enumerate(weights[half]):
                matrix[shift : shift + len(inner)] += weight * inner
            matrix[: self.window] += weights[:half].T @ given[:half]
            matrix[-self.window :] += weights[-half:].T @ given[-half:]
        return matrix - matrix.mean(axis=0) if self.snv else matrix


def centred(values: Array) -> tuple[Array, Array]:
    """Each row less its mean, and its sample standard deviation [n, 1]."""
    points = values.shape[1]
    values = values - values.sum(axis=1, keepdims=True) / points
    return values, np.sqrt(np.einsum("ij,ij->i", values, values) / (points - 1))[:, None]


@lru_cache(maxsize=32)
def _filter(window: int, order: int, derivative: int) -> Array:
    """Row i gives, from a window's values, the fitted polynomial's derivative at the window's point i."""
    half = window // 2
    powers = np.vander(np.linspace(-1, 1, window), order + 1, increasing=True)
    factors = [math.perm(power, derivative) / half**derivative for power in range(derivative, order + 1)]
    return np.asarray((powers[:, : len(factors)] * factors) @ np.linalg.pinv(powers)[derivative:])
