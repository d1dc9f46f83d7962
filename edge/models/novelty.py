"""Whether a vector is like anything that was taught."""

from typing import Self

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.models.base import Rows, squared_distances


class Novelty(Struct, frozen=True):
    """The distance to the nearest taught vector, against the distances that taught vectors have to each other."""

    mean: np.ndarray
    spread: np.ndarray
    taught: np.ndarray
    limit: float

    @classmethod
    def fit(cls, rows: Rows) -> Self:
        mean, spread = rows.vectors.mean(axis=0), rows.vectors.std(axis=0)
        spread = spread + 0.1 * spread.mean() + 1e-6
        taught = (rows.vectors - mean) / spread
        distances = squared_distances(taught, taught)
        distances[rows.groups[:, None] == rows.groups] = np.inf
        return cls(mean, spread, taught, 1.2 * float(np.sqrt(np.quantile(distances.min(axis=1), 0.98))) + 1e-6)

    def strangeness(self, vectors: Array, labels: Array) -> Array:
        """For each vector and its best class: over 1 where it is not like that class."""
        return np.sqrt(squared_distances((vectors - self.mean) / self.spread, self.taught).min(axis=1)) / self.limit
