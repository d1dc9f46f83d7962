"""The discriminants that a committee is chosen from, on principal components."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.models.committee import likeness

_MOST_AXES = 40  # of a curved member's space


class Shape(NamedTuple):
    """A straight member has no `width`."""

    evened: int = 0  # how many of the strongest directions within classes are brought down to one size
    width: float = 0.0  # the Gaussian's variance, as a share of the points' own


class Member(NamedTuple):
    axes: Array | None  # into a curved member's space
    landmarks: Array | None  # [d, landmarks]
    weights: Array
    bias: Array


STRAIGHT = Shape()
SHAPES = (STRAIGHT, *(Shape(evened, width) for evened in (1, 6, 12, 24) for width in (0.25, 1.5)))


def ridges(shape: Shape) -> Sequence[float]:
    """What is added to the scatter within classes."""
    return (1e-2, 1e-3, 1e-4, 1e-5) if shape.width else tuple(10.0 ** -np.arange(1, 8.5, 0.5))


class Fitter:
    """Fits members to one set of centred points."""

    def __init__(self, points: Array, labels: Array, most_landmarks: int) -> None:
        self._points, self._labels = points, labels
        self._shares = (labels == np.arange(labels.max() + 1)[:, None]) / np.bincount(labels)[:, None]
        self._means, within = self._scatter(points)
        variances, axes = np.linalg.eigh(within)
        self._total = float(points.var(axis=0).sum()) + 1e-100
        self._variances, self._axes = np.maximum(variances[::-1], 1e-12 * self._total), axes[:, ::-1]
        # Classes take turns, so that a small one has landmarks too.
        turns = np.random.default_rng(0).random(len(labels)) * np.bincount(labels)[labels]
        self._landmarks = np.argsort(turns)[:most_landmarks]

    def fitted(self, shape: Shape, ridges: Sequence[float]) -> Iterator[Member]:
        """A member for each ridge. They share their axes and landmarks."""
        if not shape.width:
            turned = (self._means @ self._axes).T
            for ridge in ridges:
                weights = self._axes @ (turned / (self._variances + ridge * self._total)[:, None])
                yield _member(None, None, weights, self._means)
            return
        from scipy.linalg import cho_factor, cho_solve

        axes = self._axes / np.sqrt(self._variances + self._variances[min(shape.evened, len(self._variances)) - 1])
        points = self._points @ axes
        variances, strongest = np.linalg.eigh(points.T @ points / len(points))
        axes = axes @ strongest[:, -_MOST_AXES:] / np.sqrt(shape.width * variances[-_MOST_AXES:].sum() + 1e-100)
        landmarks = (self._points[self._landmarks] @ axes).T
        features = features_of(self._points, axes, landmarks)
        means, within = self._scatter(features)
        roughness = features[self._landmarks] + 1e-6 * np.eye(len(within))
        for ridge in ridges:
            factor = cho_factor(within + ridge * roughness, check_finite=False)
            weights = cho_solve(factor, (means - means.mean(axis=0)).T, check_finite=False)
            yield _member(axes, landmarks, weights, means, means.mean(axis=0))

    def _scatter(self, features: Array) -> tuple[Array, Array]:
        means = self._shares @ features
        deviations = features - means[self._labels]
        return means, deviations.T @ deviations / len(features)


def features_of(points: Array, axes: Array | None, landmarks: Array | None) -> Array:
    if axes is None or landmarks is None:
        return points
    return likeness(points @ axes, landmarks, (landmarks**2).sum(axis=0) / 2)


def _member(
    axes: Array | None, landmarks: Array | None, weights: Array, means: Array, origin: Array | float = 0.0
) -> Member:
    """Fisher's rule, with every class as likely as another."""
    return Member(axes, landmarks, weights, -np.einsum("ij,ji->i", means + origin, weights) / 2)
