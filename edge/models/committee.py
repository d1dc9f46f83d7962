"""A sum of discriminants, straight and curved, that share one projection."""

from typing import Self

import numpy as np
from msgspec import Struct, field, structs

from edge.arrays import Array, empty

_REACH = 2.0  # times as far out as anything taught


class Curved(Struct, kw_only=True, frozen=True):
    """A discriminant on a point's Gaussian likeness to each of some landmarks."""

    landmarks: np.ndarray  # float32 [d, landmarks]
    half_squares: np.ndarray  # of the landmarks' lengths
    weights: np.ndarray  # [landmarks, classes]


def likeness(points: Array, landmarks: Array, half_squares: Array) -> Array:
    """exp(-distance² / 2), [n, landmarks]."""
    exponents = points @ landmarks
    exponents -= half_squares
    exponents -= np.einsum("ij,ij->i", points, points)[:, None] / 2
    return np.asarray(np.exp(np.maximum(exponents, -30, out=exponents), out=exponents))  # denormals are slow


class Committee(Struct, kw_only=True, frozen=True):
    """The projection's columns: straight scores, straight scores to divide, then each curved member's space."""

    centre: np.ndarray  # [m], taken off first so that float32 is enough
    projection: np.ndarray  # float32 [m, columns]
    centre_points: np.ndarray  # [columns], the centre's projection
    divided: np.ndarray  # bool [columns]: which are divided by the vector's spread
    offsets: np.ndarray  # [columns]
    curved: tuple[Curved, ...]
    usual: np.ndarray = field(default_factory=empty)  # the mean of the taught points
    reach: np.ndarray = field(default_factory=empty)  # weighs squared offsets from it, so that 1 is too far

    def bounded(self, vectors: Array, spread: Array) -> Self:
        """Knowing where these vectors lie. Far from them, a discriminant is sure without cause."""
        points = self._points(vectors, spread)
        # One weight for each member: few spectra leave some of its axes far narrower than new ones will.
        widths = [len(member.landmarks) for member in self.curved]
        owner = np.repeat(np.arange(len(widths) + 1), [points.shape[1] - sum(widths), *widths])
        usual, weights = points.mean(axis=0), 1 / (np.bincount(owner, points.var(axis=0))[owner] + 1e-6)
        farthest = max(float(((points - usual) ** 2 @ weights).max()), 1.0)
        return structs.replace(self, usual=usual, reach=weights / (_REACH**2 * farthest))

    def scores(self, vectors: Array, spread: Array, classes: int) -> tuple[Array, Array]:
        """Scores [n, classes], whose softmax is the probabilities, and whether each vector is within reach."""
        points, start = self._points(vectors, spread), 2 * classes
        scores = points[:, :classes] + points[:, classes:start]
        for member in self.curved:
            own = points[:, start : (start := start + len(member.landmarks))].astype(np.float32)
            scores += likeness(own, member.landmarks, member.half_squares) @ member.weights
        return scores, (points - self.usual) ** 2 @ self.reach <= 1

    def _points(self, vectors: Array, spread: Array) -> Array:
        points = (vectors - self.centre).astype(np.float32) @ self.projection + self.centre_points
        np.divide(points, spread, out=points, where=self.divided)
        return np.asarray(points - self.offsets)
