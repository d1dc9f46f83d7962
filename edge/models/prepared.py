"""What the papers' classifiers may do to the features first. It is learned with them, so inside each fold."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta, field, structs

from edge.arrays import Array, empty
from edge.models.base import Classifier, Rows


class Prepared(Classifier, frozen=True):
    """Selects features, standardises them and reduces them by SVD, in that order, then classifies the points."""

    select: Literal["all", "entropy"] = "all"
    entropy_bins: Annotated[int, Meta(ge=2, le=1024)] = 32
    scale: bool = False
    svd: Annotated[int, Meta(ge=0, le=2048)] = 0  # the components to keep; 0 for no SVD
    kept_: np.ndarray = field(default_factory=empty)
    mean_: np.ndarray = field(default_factory=empty)
    factors_: np.ndarray = field(default_factory=empty)
    axes_: np.ndarray = field(default_factory=empty)
    taught_: np.ndarray = field(default_factory=empty)  # bool, for each class: a fold may lack one

    def fitted_to_points(self, rows: Rows) -> Self:
        """`rows` are prepared, and have every class."""
        raise NotImplementedError

    def scores_of_points(self, points: Array) -> Array:
        raise NotImplementedError

    def fitted(self, rows: Rows) -> Self:
        vectors, learned = rows.vectors, {"taught_": np.bincount(rows.labels, minlength=rows.classes) > 0}
        if self.select == "entropy":
            learned["kept_"] = informative(entropies(vectors[rows.original], self.entropy_bins))
            vectors = vectors[:, learned["kept_"]]
        if self.scale or self.svd:
            mean, spreads = vectors.mean(axis=0, dtype=np.float64), vectors.std(axis=0, dtype=np.float64)
            factors = 1 / np.where(self.scale & (spreads > 1e-6 * np.abs(mean)), spreads, 1)
            learned |= {"mean_": mean.astype(np.float32), "factors_": factors.astype(np.float32)}
            if self.svd:
                axes = np.linalg.svd((vectors - mean) * factors, full_matrices=False)[2]
                learned["axes_"] = np.ascontiguousarray(axes[: self.svd].T, np.float32)
        prepared = structs.replace(self, **learned)
        present, labels = np.unique(rows.labels, return_inverse=True)
        points = prepared.embedded(rows.vectors)
        return prepared.fitted_to_points(replace(rows, vectors=points, labels=labels, classes=len(present)))

    def embedded(self, vectors: Array) -> Array:
        if self.select == "entropy":
            vectors = vectors[:, self.kept_]
        if self.scale or self.svd:
            vectors = (vectors - self.mean_) * self.factors_
        return vectors @ self.axes_ if self.svd else vectors

    def scores(self, vectors: Array) -> Array:
        scores = self.scores_of_points(self.embedded(vectors))
        if scores.shape[1] == len(self.taught_):
            return scores
        return np.where(self.taught_, scores[:, self.taught_.cumsum() - 1], scores.min(axis=1, keepdims=True) - 1)


def entropies(vectors: Array, bins: int) -> Array:
    """Each feature's Shannon entropy in bits, of its histogram between its extremes."""
    shares = np.array([np.histogram(column, bins)[0] for column in vectors.T.astype(np.float64)]) / len(vectors)
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)


def informative(bits: Array) -> Array:
    """The indices of the features whose entropy is not under the mean."""
    return np.flatnonzero(bits >= bits.mean() - 1e-12)
