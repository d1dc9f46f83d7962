"""Choosing the cells of marked frames that the perceptron is taught with."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Array
from edge.kernels.cells import CELL
from edge.kernels.reduce import reduce
from edge.learn.marked import UNKNOWN, Marks
from edge.messages import Box
from edge.models.perceptron import Perceptron
from edge.vision.cells import cell_features
from edge.vision.framed import Framed, box_around

_USUAL_CELLS = 8500  # in a frame that gives `count` samples; larger frames give more
_MOST_SAMPLES = 6000  # of one frame


class Lesson(NamedTuple):
    """A frame and its marks, all at the working scale."""

    framed: Framed
    mask: Array
    defects: list[tuple[int, Box]]

    @classmethod
    def of(cls, framed: Framed, marks: Marks) -> "Lesson":
        matrix = np.eye(2, 3)[[1, 0] if framed.transposed else [0, 1]] / framed.shrink
        return cls(framed, framed.from_input(marks.mask), _moved(marks.defects, matrix))

    def varied(self, part_colour: Array, rng: Generator) -> "Lesson":
        """Mirrored, stretched, slanted and lit differently; never turned, since the grain's direction tells."""
        height, width = self.mask.shape
        scales = np.exp(rng.uniform(-0.2, 0.2, 2))
        linear = np.diag(scales * rng.choice([-1, 1], 2)) + np.fliplr(np.diag(rng.uniform(-0.06, 0.06, 2)))
        size = tuple(
            max(4, round(length * scale / CELL)) * CELL for length, scale in zip((width, height), scales, strict=True)
        )
        matrix = np.c_[linear, np.divide(size, 2) - linear @ (width / 2, height / 2) + rng.uniform(-2, 2, 2)]
        bgr, mask = (
            cv2.warpAffine(pixels, matrix, size, flags=flags, borderMode=cv2.BORDER_REFLECT)
            for pixels, flags in ((self.framed.bgr, cv2.INTER_CUBIC), (self.mask, cv2.INTER_NEAREST))
        )
        pivot = np.exp(self.framed.colour[0])
        gammas = np.exp(rng.uniform(-0.2, 0.2) + rng.uniform(-0.04, 0.04, 3))
        tones = pivot * (np.arange(256)[:, None] / pivot) ** gammas * np.exp(rng.uniform(-0.25, 0.25))
        bgr = cv2.LUT(bgr, tones.clip(0, 255).astype(np.uint8)[None])
        return Lesson(Framed.of(bgr, part_colour), mask, _moved(self.defects, matrix))


def _moved(defects: list[tuple[int, Box]], matrix: Array) -> list[tuple[int, Box]]:
    def corners(x: int, y: int, width: int, height: int) -> Array:
        return np.array([(x + across, y + down, 1) for across in (0, width) for down in (0, height)])

    return [(kind, box_around(np.rint(corners(*box) @ matrix.T).astype(int))) for kind, box in defects]


def cell_samples(
    lesson: Lesson, count: int, emphasis: Array, rng: Generator, net: Perceptron | None
) -> tuple[Array, Array]:
    """Vectors and labels. `emphasis` weighs each mask value.

    Sound cells are chosen where `net` errs or, without one, where they stand out.
    """
    features = cell_features(lesson.framed)
    features = features.reshape(len(features), -1)
    kinds = np.where(lesson.mask == UNKNOWN, np.uint8(0), lesson.mask)
    cover, marked = (reduce((mask > 0) * np.uint8(255), CELL) / 255 for mask in (kinds, lesson.mask))
    # Half of the best cover nearby, so that a crack which fills no cell still has some.
    defective = (cover > 0.1) & (cover >= 0.5 * cv2.dilate(cover, np.ones((3, 3), np.uint8)))
    labels: Array = cv2.dilate(kinds, np.ones((CELL, CELL), np.uint8))[CELL // 2 :: CELL, CELL // 2 :: CELL] * defective
    _, regions, sizes, _ = cv2.connectedComponentsWithStats(defective.view(np.uint8))
    # Large defects would drown small ones.
    wanted = (
        defective
        * emphasis[labels]
        * count
        / 60
        / np.sqrt(sizes[:, cv2.CC_STAT_AREA].take(regions.astype(int)).clip(1))
    ).ravel()

    sound = ((marked < 0.15) & ~defective & (lesson.framed.part > 0)).ravel()
    share = count / np.sqrt(_USUAL_CELLS * sound.size)
    if net is None:
        telling = features[:6]
        odd = np.abs(telling - telling.mean(axis=1, keepdims=True)).max(axis=0) ** 3 + 1e-9
        near = cv2.dilate(marked, np.ones((5, 5), np.uint8)).ravel() > 0
        weights = (odd / odd.mean() + 3 * near) * sound
        wanted += weights * share / max(weights.mean(), 1e-9)
    else:
        wanted += sound * ((1 - net.probabilities(features)[0]) * 60 * count / _USUAL_CELLS + 0.22 * share)
    chosen = rng.permutation(np.flatnonzero(rng.random(len(wanted)) < wanted))[:_MOST_SAMPLES]
    return features[:, chosen].T.astype(np.float16), labels.ravel()[chosen]
