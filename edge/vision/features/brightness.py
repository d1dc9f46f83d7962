"""How grey is distributed over the part, as a whole or ring by ring."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from edge.arrays import Array
from edge.vision.features.base import FeatureSet
from edge.vision.view import View

_GREYS = np.arange(256) / 255


class _ByRings(FeatureSet, frozen=True):
    rings: Annotated[int, Meta(ge=1, le=16)] = 1  # of equal depth from the part's edge, the outermost first

    def shares(self, view: View, bins: int) -> Array:
        """[rings, bins]; each line sums to 1, or to 0 for an empty ring."""
        if self.rings == 1:
            counts = cv2.calcHist([view.grey], [0], view.mask, [bins], [0, 256])
        else:
            mask = np.ones_like(view.grey) if view.mask is None else view.mask
            depth = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, cv2.DIST_MASK_5)[1:-1, 1:-1]
            ring = (depth * (self.rings / (float(depth.max()) + 0.01))).astype(np.uint8)
            counts = cv2.calcHist([ring, view.grey], [0, 1], mask, [self.rings, bins], [0, self.rings, 0, 256])
        counts = counts.reshape(self.rings, bins)
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def named(self, names: list[str]) -> list[str]:
        return names if self.rings == 1 else [f"ring{ring}_{name}" for ring in range(self.rings) for name in names]


class Histogram(_ByRings, tag="histogram", frozen=True):
    """The grey histogram, plain or cumulative."""

    bins: Annotated[int, Meta(ge=2, le=256)] = 64
    cumulative: bool = False

    def describe(self, view: View) -> Array:
        shares = self.shares(view, self.bins)
        return (shares.cumsum(axis=1) if self.cumulative else shares).ravel()

    def columns(self) -> list[str]:
        return self.named([f"bin{index}" for index in range(self.bins)])


class GreyMoments(_ByRings, tag="grey-moments", frozen=True):
    """The mean and the variance of grey, which runs from 0 to 1."""

    def describe(self, view: View) -> Array:
        shares = self.shares(view, len(_GREYS))
        means = shares @ _GREYS
        return np.column_stack([means, (shares * (_GREYS - means[:, None]) ** 2).sum(axis=1)]).ravel()

    def columns(self) -> list[str]:
        return self.named(["grey_mean", "grey_variance"])
