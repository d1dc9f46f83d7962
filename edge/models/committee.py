"""A sum of discriminants, straight and curved, that share one projection."""

import numpy as np
from msgspec import Struct

from edge.arrays import Array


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

    def scores(self, vectors: Array, spread: Array, classes: int) -> Array:
        """[n, classes], whose softmax is the probabilities."""
        points = (vectors - self.centre).astype(np.float32) @ self.projection + self.centre_points
        np.divide(points, spread, out=points, where=self.divided)
        points -= self.offsets
        start = 2 * classes
        scores = points[:, :classes] + points[:, classes:start]
        for member in self.curved:
            own = points[:, start : (start := start + len(member.landmarks))].astype(np.float32)
            scores += likeness(own, member.landmarks, member.half_squares) @ member.weights
        return np.asarray(scores)
