"""Grey-level co-occurrence: the raw matrices, and their statistics."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from edge.arrays import Array
from edge.kernels.glcm import STATISTICS, glcm, glcm_statistics
from edge.vision.features.base import FeatureSet
from edge.vision.view import View

Angle = Literal[0, 45, 90, 135]
Statistic = Literal["contrast", "correlation", "energy", "entropy", "homogeneity"]
_DIRECTIONS = {0: (0, 1), 45: (-1, 1), 90: (-1, 0), 135: (-1, -1)}


class Cooccurrence(FeatureSet, frozen=True):
    levels: Annotated[int, Meta(ge=2, le=256)] = 16
    distance: Annotated[int, Meta(ge=1, le=256)] = 1
    angles: Annotated[tuple[Angle, ...], Meta(min_length=1, max_length=4)] = (0, 45, 90, 135)
    outside: Literal["ignore", "black"] = "ignore"  # what becomes of the pixels that the segmenter left out

    def counts(self, view: View, multiple: int = 1) -> Array:
        distance = self.distance * multiple
        offsets = [(dy * distance, dx * distance) for dy, dx in map(_DIRECTIONS.__getitem__, self.angles)]
        if view.mask is not None and self.outside == "black":
            return glcm(view.grey * view.mask, self.levels, offsets)
        return glcm(view.grey, self.levels, offsets, view.mask)

    def shares(self, view: View, multiple: int = 1) -> Array:
        counts = self.counts(view, multiple)
        return counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), 1)


class RawGlcm(Cooccurrence, tag="raw-glcm", frozen=True):
    """The normalised matrices themselves, one for each angle."""

    def describe(self, view: View) -> Array:
        return self.shares(view).ravel()

    def columns(self) -> list[str]:
        return [f"glcm{angle}_{i}_{j}" for angle in self.angles for i, j in np.ndindex(self.levels, self.levels)]


class GlcmStatistics(Cooccurrence, tag="glcm-stats", frozen=True):
    """Statistics of each angle's matrix, or their means over the angles."""

    statistics: Annotated[tuple[Statistic, ...], Meta(min_length=1, max_length=5)] = STATISTICS  # type: ignore[assignment]
    averaged: bool = False

    def describe(self, view: View) -> Array:
        table = glcm_statistics(self.counts(view))[:, [STATISTICS.index(name) for name in self.statistics]]
        return table.mean(axis=0) if self.averaged else table.ravel()

    def columns(self) -> list[str]:
        if self.averaged or len(self.angles) == 1:
            return list(self.statistics)
        return [f"{name}{angle}" for angle in self.angles for name in self.statistics]
