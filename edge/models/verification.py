"""Verification against templates."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta, field, structs

from edge.arrays import Array, empty
from edge.models.base import Rows
from edge.models.matching import Matching

_PEERS = 64  # of its class, that a template's threshold is taken from


class Verification(Matching, tag="verification", frozen=True):
    """Each taught vector accepts what lies within its threshold; the class with the largest share accepting wins."""

    reach: Annotated[float, Meta(ge=0, le=1)] = 0.25  # the share of its own class that a template accepts
    thresholds_: np.ndarray = field(default_factory=empty)
    sizes_: np.ndarray = field(default_factory=empty)

    def fitted_to_points(self, rows: Rows) -> Self:
        thresholds = []
        for label in range(rows.classes):
            members = rows[rows.labels == label]
            peers = members[np.random.default_rng(0).permutation(len(members))[:_PEERS]]
            for group, distances in zip(members.groups, self.distances(members.vectors, peers.vectors), strict=True):
                others = distances[peers.groups != group]  # its own copies would shrink the threshold
                thresholds.append(np.quantile(others, self.reach) if len(others) else 0.0)
        learned = {"thresholds_": np.array(thresholds), "sizes_": np.bincount(rows.labels)}
        return structs.replace(super().fitted_to_points(rows), **learned)

    def scores_of_points(self, points: Array) -> Array:
        distances = self.template_distances(points, self._accepting)
        # Closeness breaks ties and names a class where none accepts. It takes off less than any two shares differ.
        remoteness = (1 - self.closeness(distances)) * (0.5 / int(self.sizes_.max()) ** 2)
        return self.votes(self._accepting(distances)) / self.sizes_ - remoteness

    def recognises(self, scores: Array) -> bool:
        return bool(scores.max() > 0)

    def _accepting(self, distances: Array) -> Array:
        return distances <= self.thresholds_
