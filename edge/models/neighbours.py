"""k nearest neighbours."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from edge.arrays import Array
from edge.models.matching import Matching


class Neighbours(Matching, tag="knn", frozen=True):
    """The `k` nearest taught vectors vote; a tie goes to the nearest class."""

    k: Annotated[int, Meta(ge=1, le=99)] = 1

    def scores_of_points(self, points: Array) -> Array:
        distances = self.template_distances(points, self._nearest)
        # Closeness stays under one vote, so it only breaks ties, and grades the confidence.
        return (self.votes(self._nearest(distances)) + 0.99 * self.closeness(distances)) / self.k

    def _nearest(self, distances: Array) -> Array:
        k = min(self.k, distances.shape[-1])
        return distances <= np.partition(distances, k - 1, axis=-1)[..., k - 1 : k]
