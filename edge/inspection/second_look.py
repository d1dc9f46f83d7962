"""A second look at each suspect region, to confirm it and to name it."""

from typing import NamedTuple

import cv2
import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.kernels.cells import CELL
from edge.kernels.glcm import glcm
from edge.kernels.pooling import quantiles
from edge.models.base import softmax
from edge.models.discriminant import Discriminant
from edge.models.perceptron import Perceptron
from edge.vision import cells
from edge.vision.framed import Framed
from edge.vision.regions import Region, suspect_regions

EDGE_OF_REGION, _LEAST_PEAK = 0.27, 0.29
_LEVELS, _OFFSETS = 8, ((0, 1), (1, 0), (0, 2), (2, 0))
_SHARES = np.array([0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])


class Suspects(NamedTuple):
    """What the first look found in one frame. The arrays but `suspicion` have a line for each region."""

    suspicion: Array  # each cell's chance of being defective
    regions: list[Region]
    real: Array  # [n, 2]: the chances that it is nothing, and that it is a defect
    kinds: Array  # [n, classes]: its chance of being each, if it is a defect
    vectors: Array


def blocks(classes: int) -> tuple[int, ...]:
    """The lengths of the kinds of feature in a region's vector."""
    return 3, classes, 6, cells.COUNT, cells.COUNT, len(_OFFSETS) * _LEVELS**2, 3 * len(_SHARES)


def first_look(net: Perceptron, framed: Framed) -> Suspects:
    features = cells.cell_features(framed)
    near = cv2.dilate(framed.part, np.ones((3, 3), np.uint8))  # smoothing carries a region one cell beyond the part
    chances = net.probabilities(features.reshape(len(features), -1), near).reshape(-1, *framed.part.shape)
    suspicion = (1 - chances[0]) * framed.part
    # Smoothing joins a defect's pieces, but must not wipe out a sure crack that is one cell wide.
    suspicion = np.maximum(cv2.GaussianBlur(suspicion, (3, 3), 0), suspicion * suspicion * suspicion)
    regions = suspect_regions(suspicion, EDGE_OF_REGION, _LEAST_PEAK)
    peaks = np.array([region.peak for region in regions])
    kinds = np.zeros((len(regions), len(chances) - 1))
    vectors = np.zeros((len(regions), sum(blocks(len(chances) - 1))), np.float32)
    for region, kind, vector in zip(regions, kinds, vectors, strict=True):
        rows, columns = region.window
        kind[:] = chances[1:, rows, columns][:, region.cells].sum(axis=1)
        kind /= kind.sum()
        vector[:] = _describe(region, suspicion, kind, features, framed)
    return Suspects(suspicion, regions, np.c_[1 - peaks, peaks], kinds, vectors)


def _describe(region: Region, suspicion: Array, kind: Array, features: Array, framed: Framed) -> Array:
    """By the first look, shape, cell features, raw GLCM and colour, in the order of `blocks`."""
    rows, columns = region.window
    weights, own = suspicion[region.window][region.cells], features[:, rows, columns][:, region.cells]
    sureness = np.array([region.peak, weights.mean()])
    height, width = region.cells.shape
    at_rim = rows.start == 0 or rows.stop == len(suspicion)
    shape = [*np.log([width, height, width / height, len(weights)]), region.cells.mean(), at_rim]

    pixels = framed.planes[CELL * rows.start : CELL * rows.stop, CELL * columns.start : CELL * columns.stop]
    inside = cv2.resize(region.cells.view(np.uint8), None, fx=CELL, fy=CELL, interpolation=cv2.INTER_NEAREST)
    grey = (pixels[..., 0] * 230 + 190).clip(0, 255).astype(np.uint8)  # the sound surface is at 190
    pairs = glcm(grey, _LEVELS, _OFFSETS, inside) / (CELL**2 * len(weights))
    described = (
        np.log((sureness + 0.003) / (1.003 - sureness)),
        np.log(weights.sum()),
        np.sqrt(kind),
        shape,
        own @ weights / weights.sum(),
        own.std(axis=1),
        np.sqrt(pairs + pairs.transpose(0, 2, 1)),
        quantiles(pixels[inside.view(bool)].T, _SHARES),
    )
    return np.concatenate(described, axis=None)


class Judges(Struct, frozen=True):
    """Two classifiers of regions, which err in different places."""

    known: np.ndarray  # the classes that they were taught
    discriminant: Discriminant
    net: Perceptron

    def scores(self, vectors: Array, classes: int) -> Array:
        """[2, n, classes], around zero; a class that they do not know has zero."""
        own = np.array([self.discriminant.scores(vectors), np.log(self.net.probabilities(vectors.T).T + 1e-3)])
        scores = np.zeros((2, len(vectors), classes))
        scores[..., self.known] = own - own.mean(axis=2, keepdims=True)
        return scores


class Opinion(Struct, frozen=True):
    """The judges' scores for a region, blended with the first look's chances."""

    judges: Judges | None  # None where there were too few regions to teach them
    blend: np.ndarray  # the weights of the two judges and of the first look, then each class's bias

    def chances(self, vectors: Array, first: Array) -> Array:
        """[n, classes], like `first`."""
        if self.judges is None or not len(vectors):
            return first
        return blended(self.blend, self.judges.scores(vectors, first.shape[1]), first)


def blended(blend: Array, scores: Array, first: Array) -> Array:
    return softmax(blend[0] * scores[0] + blend[1] * scores[1] + blend[2] * np.log(first + 0.02) + blend[3:])
