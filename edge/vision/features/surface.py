"""The default's description of a surface: colour and texture at four scales."""

import warnings
from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from msgspec import Meta, field, structs

from edge.arrays import Array, empty
from edge.kernels.jets import MAPS, PATTERNS, jets
from edge.kernels.pooling import pooled, quantiles
from edge.vision.features.base import FeatureSet
from edge.vision.pyramid import LEVELS, pyramid
from edge.vision.view import View

_STRIDES = (2, 2, 1, 1)
_PAIRS = np.tril_indices(len(MAPS))
_COVARIANCE_FLOOR = 0.003 * np.eye(len(MAPS), dtype=np.float32)
_COLOUR_SHARES = np.array([0.005, 0.02, 0.08, 0.25, 0.75, 0.92, 0.98, 0.995])
_TAIL_SHARES = np.array([0.01, 0.1, 0.9, 0.99])
_TAILED = [MAPS.index(name) for name in ("energy", "valley", "ridge", "spot", "red_spot", "yellow_spot")]


class Surface(FeatureSet, tag="surface", frozen=True):
    """Local descriptors at four scales, pooled by moments, tails, covariance and a k-means codebook."""

    side: Annotated[int, Meta(ge=32, le=1024)] = 128  # the part is scaled to cover this many pixels squared
    words: Annotated[int, Meta(ge=2, le=256)] = 32
    mean_: np.ndarray = field(default_factory=empty)
    spread_: np.ndarray = field(default_factory=empty)
    words_: np.ndarray = field(default_factory=empty)

    def fitted(self, views: Sequence[View]) -> Self:
        from sklearn.cluster import KMeans
        from threadpoolctl import threadpool_limits

        rng = np.random.default_rng(0)
        each = max(self.words, 4000 // len(views))
        sample = np.hstack([rng.choice(maps, each, axis=1) for view in views for maps, _ in self._levels(view)[1]]).T
        mean, spread = sample.mean(axis=0), sample.std(axis=0) + np.float32(0.05)
        clusters = KMeans(self.words, n_init=1, max_iter=20, random_state=0)
        # Threads add up in any order, and a recipe must come out the same twice. Flat pictures have too few points.
        with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore"):
            words = clusters.fit((sample - mean) / spread).cluster_centers_
        return structs.replace(self, mean_=mean, spread_=spread, words_=words)

    def describe(self, view: View) -> Array:
        colour, levels = self._levels(view)
        tails = [quantiles(maps[_TAILED], _TAIL_SHARES) for maps, _ in levels]
        patterns = np.sqrt([patterns / maps.shape[1] for maps, patterns in levels])
        pools = [pooled(maps, self.mean_, self.spread_, self.words_) for maps, _ in levels]
        means, covariances, shares, residuals = map(np.array, zip(*pools, strict=True))
        covariances += _COVARIANCE_FLOOR
        moments = np.hstack([means, np.log(covariances.diagonal(axis1=1, axis2=2)) / 2])
        strengths, axes = np.linalg.eigh(covariances)
        logarithms = (axes * np.log(np.abs(strengths))[:, None] @ axes.transpose(0, 2, 1))[:, *_PAIRS]
        at_each_level = (moments, tails, patterns, logarithms, np.sqrt(shares))
        # Sums over the levels change little when the same pattern is photographed at another scale.
        all_shares = shares.sum(axis=0)
        at_any = (
            logarithms.sum(axis=0),
            np.sqrt(all_shares),
            residuals.sum(axis=0) / np.sqrt(all_shares + 0.02)[:, None],
        )
        return np.concatenate((colour, *at_each_level, *at_any), axis=None)

    def columns(self) -> list[str]:
        return [column for block in self._columns() for column in block]

    def blocks(self) -> list[int]:
        return [len(block) for block in self._columns()]

    def _columns(self) -> list[list[str]]:
        words = [f"word{word}" for word in range(self.words)]
        pairs = [f"{MAPS[first]}_with_{MAPS[second]}" for first, second in zip(*_PAIRS, strict=True)]
        at_each_level = (
            [f"{name}_{moment}" for moment in ("mean", "spread") for name in MAPS],
            [f"{MAPS[row]}_q{share}" for row in _TAILED for share in _TAIL_SHARES],
            [f"pattern{pattern}" for pattern in range(PATTERNS)],
            pairs,
            words,
        )
        return [
            [*MAPS[:3], *(f"{name}_q{share}" for name in MAPS[:3] for share in _COLOUR_SHARES)],
            *([f"{name}_level{level}" for level in range(LEVELS) for name in block] for block in at_each_level),
            pairs,
            words,
            [f"{word}_{name}" for word in words for name in MAPS],
        ]

    def _levels(self, view: View) -> tuple[Array, list[tuple[Array, Array]]]:
        own, planes, rims = pyramid(view, self.side)
        levels = [jets(*level) for level in zip(planes, rims, _STRIDES, strict=True)]
        # A sliver may have no pixel at the coarsest scales; the next finer one stands in.
        for level in range(1, LEVELS):
            if levels[level][0].size == 0:
                levels[level] = levels[level - 1]
        return np.append(own, quantiles(levels[0][0][:3], _COLOUR_SHARES)), levels
