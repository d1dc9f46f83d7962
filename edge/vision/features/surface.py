"""The default's description of a surface: colour and texture at four scales."""

from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from msgspec import Meta, field, structs

from edge.arrays import Array, empty
from edge.kernels.jets import MAPS, PATTERNS, jets
from edge.kernels.textons import pool_by_word
from edge.vision.features.base import FeatureSet
from edge.vision.pyramid import LEVELS, pyramid
from edge.vision.view import View

_STRIDES = (2, 1, 1, 1)
_PAIRS = np.triu_indices(len(MAPS))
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
        each = max(self.words, 8000 // len(views))
        levels = [[rng.choice(maps, each, axis=1) for maps, _ in self._levels(view)[1]] for view in views]
        sample = np.concatenate(levels, axis=2).transpose(0, 2, 1)
        mean, spread = sample.mean(axis=1, keepdims=True), sample.std(axis=1, keepdims=True) + np.float32(0.05)
        clusters = KMeans(self.words, n_init=1, max_iter=20, random_state=0)
        with threadpool_limits(1, "openmp"):  # threads add up in any order, and a recipe must come out the same twice
            words = np.array([clusters.fit(level).cluster_centers_ for level in (sample - mean) / spread])
        return structs.replace(self, mean_=mean.transpose(0, 2, 1), spread_=spread.transpose(0, 2, 1), words_=words)

    def describe(self, view: View) -> Array:
        colour, levels = self._levels(view)
        moments, tails, covariances, counts, residuals = [], [], [], [], []
        for (maps, _), mean, spread, words in zip(levels, self.mean_, self.spread_, self.words_, strict=True):
            count = maps.shape[1]
            tails.append(np.sort(maps[_TAILED], axis=1)[:, (_TAIL_SHARES * count).astype(int)])
            maps -= mean
            maps /= spread
            centre = maps.mean(axis=1)
            covariances.append(maps @ maps.T / count - np.outer(centre, centre))
            moments.append((centre, np.log(np.abs(covariances[-1].diagonal()) + 0.002) / 2))
            nearest, sums = pool_by_word(maps, words)
            counts.append(np.sqrt(nearest / count))
            residuals.append((sums - nearest[:, None] * words) / (count * np.sqrt(nearest / count + 0.005))[:, None])
        strengths, axes = np.linalg.eigh(np.array(covariances))
        logarithms = axes * np.log(np.abs(strengths) + 0.003)[:, None] @ axes.transpose(0, 2, 1)
        patterns = [np.sqrt(patterns / maps.shape[1]) for maps, patterns in levels]
        blocks = (colour, moments, tails, logarithms[:, *_PAIRS], patterns, counts, residuals)
        return np.concatenate([np.ravel(block) for block in blocks])

    def columns(self) -> list[str]:
        return [column for block in self._columns() for column in block]

    def blocks(self) -> list[int]:
        return [len(block) for block in self._columns()]

    def _columns(self) -> list[list[str]]:
        words = [f"word{word}" for word in range(self.words)]
        at_each_level = (
            [f"{name}_{moment}" for moment in ("mean", "spread") for name in MAPS],
            [f"{MAPS[row]}_q{share}" for row in _TAILED for share in _TAIL_SHARES],
            [f"{MAPS[first]}_with_{MAPS[second]}" for first, second in zip(*_PAIRS, strict=True)],
            [f"pattern{pattern}" for pattern in range(PATTERNS)],
            words,
            [f"{word}_{name}" for word in words for name in MAPS],
        )
        colour = [*MAPS[:3], *(f"{name}_q{share}" for name in MAPS[:3] for share in _COLOUR_SHARES)]
        return [colour, *([f"{name}@{level}" for level in range(LEVELS) for name in block] for block in at_each_level)]

    def _levels(self, view: View) -> tuple[Array, list[tuple[Array, Array]]]:
        own, planes, rims = pyramid(view, self.side)
        levels = [jets(*level) for level in zip(planes, rims, _STRIDES, strict=True)]
        # A sliver may have no pixel at the coarsest scales; the next finer one stands in.
        for level in range(1, LEVELS):
            if levels[level][0].size == 0:
                levels[level] = (levels[level - 1][0].copy(), levels[level - 1][1])
        ordered = np.sort(levels[0][0][:3], axis=1)
        return np.r_[own, ordered[:, (_COLOUR_SHARES * ordered.shape[1]).astype(int)].ravel()], levels
