"""Classifiers that keep the taught points as templates, and their two metrics."""

from collections.abc import Callable
from typing import Literal, Self

import numpy as np
from msgspec import field, structs

from edge.arrays import Array, empty
from edge.kernels.distances import euclidean
from edge.kernels.symmetric import log_vectors, matrices_of
from edge.models.base import Rows
from edge.models.prepared import Prepared

_ROUNDING = 1e-4  # of a bound that was computed in float32


class Matching(Prepared, frozen=True):
    """With the Förstner metric, a point is the `log_vectors` of a covariance matrix.

    That metric costs an eigenproblem a pair. The Euclidean distance of the logarithms never exceeds it, and comes
    close once all matrices are whitened by their mean, so it rules out most templates first.
    """

    metric: Literal["euclidean", "forstner"] = "euclidean"
    templates_: np.ndarray = field(default_factory=empty)  # sorted by class; whitened, for Förstner
    starts_: np.ndarray = field(default_factory=empty)  # where each class begins
    whitening_: np.ndarray = field(default_factory=empty)
    inverse_roots_: np.ndarray = field(default_factory=empty)  # of the templates' matrices

    def __post_init__(self) -> None:
        if self.metric == "forstner" and (self.select != "all" or self.scale or self.svd):
            raise ValueError("the Förstner metric needs whole matrices; leave select, scale and svd off")

    def fitted_to_points(self, rows: Rows) -> Self:
        rows = rows[np.argsort(rows.labels, kind="stable")]
        learned = {"templates_": rows.vectors, "starts_": np.searchsorted(rows.labels, np.arange(rows.classes))}
        if self.metric == "forstner":
            whitening = matrices_of(rows.vectors.mean(axis=0), -0.5)
            templates = log_vectors(whitening @ matrices_of(rows.vectors) @ whitening).astype(np.float32)
            learned |= {
                "templates_": templates,
                "whitening_": whitening,
                "inverse_roots_": matrices_of(rows.vectors, -0.5).astype(np.float32),
            }
        return structs.replace(self, **learned)

    def distances(self, points: Array, others: Array) -> Array:
        if self.metric == "euclidean":
            return super().distances(points, others)
        inverse_roots = matrices_of(others, -0.5)
        return np.array([_forstner(matrix, inverse_roots) for matrix in matrices_of(points)])

    def template_distances(self, points: Array, matter: Callable[[Array], Array]) -> Array:
        """[n, templates]. Exact where they `matter`, which is asked of one point's distances; elsewhere maybe less."""
        if self.metric == "euclidean":
            return euclidean(points, self.templates_)
        matrices = matrices_of(points)
        bounds = euclidean(log_vectors(self.whitening_ @ matrices @ self.whitening_), self.templates_) * (1 - _ROUNDING)
        for matrix, distances in zip(matrices, bounds, strict=True):
            rough = np.ones(len(distances), bool)
            while len(wanted := np.flatnonzero(matter(distances) & rough)):
                distances[wanted], rough[wanted] = _forstner(matrix, self.inverse_roots_[wanted]), False
        return bounds

    def votes(self, voters: Array) -> Array:
        """[n, classes], from bool [n, templates]."""
        return np.add.reduceat(voters, self.starts_, axis=1, dtype=np.float64)

    def closeness(self, distances: Array) -> Array:
        """[n, classes]: 1 for the class of the nearest template, and towards 0 for those further off."""
        nearest = np.minimum.reduceat(distances, self.starts_, axis=1) + 1e-12
        return nearest.min(axis=1, keepdims=True) / nearest


def _forstner(matrix: Array, inverse_roots: Array) -> Array:
    """The root of the summed squared logs of the generalised eigenvalues, against each of some other matrices."""
    eigenvalues = np.linalg.eigvalsh(inverse_roots @ matrix @ inverse_roots)
    return np.sqrt((np.log(np.maximum(eigenvalues, 1e-30)) ** 2).sum(axis=1))
