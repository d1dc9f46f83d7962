"""k nearest neighbours."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta, field, structs

from edge.arrays import Array, empty
from edge.models.base import Classifier, Rows, squared_distances


class Neighbours(Classifier, tag="knn", frozen=True):
    """The `k` nearest taught vectors vote, by Euclidean distance; a tie goes to the nearest class."""

    k: Annotated[int, Meta(ge=1, le=99)] = 1
    vectors_: np.ndarray = field(default_factory=empty)  # sorted by class
    starts_: np.ndarray = field(default_factory=empty)  # where each class begins

    def fitted(self, rows: Rows) -> Self:
        order = np.argsort(rows.labels, kind="stable")
        starts = np.searchsorted(rows.labels[order], np.arange(rows.classes))
        return structs.replace(self, vectors_=rows.vectors[order].astype(np.float64), starts_=starts)

    def scores(self, vectors: Array) -> Array:
        distances = np.sqrt(squared_distances(vectors.astype(np.float64), self.vectors_)) + 1e-12
        k = min(self.k, distances.shape[1])
        voters = distances <= np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
        votes = np.add.reduceat(voters, self.starts_, axis=1, dtype=np.float64)
        nearest = np.minimum.reduceat(distances, self.starts_, axis=1)
        # Closeness stays under one vote, so it only breaks ties, and grades the confidence.
        return (votes + 0.99 * nearest.min(axis=1, keepdims=True) / nearest) / k
